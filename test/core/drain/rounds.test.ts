import {
  boundedRetryAfter,
  isForceDue,
  pauseBetweenRounds,
  timeLeft,
} from '../../../core/drain/rounds.js';
import { MINUTE } from '../../../core/time.js';

test.each([
  [false, 9, false, 1],
  [false, 10, false, 0],
  [true, 9, false, 6],
  [true, 10, true, 5],
  [true, 15, false, 0],
])('a drain of 10 minutes with force %s, after %d', (force, minutes, isForced, minutesLeft) => {
  const limits = { timeoutMs: 10 * MINUTE, force };
  expect(isForceDue(limits, minutes * MINUTE)).toBe(isForced);
  expect(timeLeft(limits, minutes * MINUTE)).toBe(minutesLeft * MINUTE);
});

test.each([
  [false, 60],
  [true, 6],
])('with force %s, a Retry-After of an hour in minute 4 of 10 lasts %d', (force, minutes) => {
  const limits = { timeoutMs: 10 * MINUTE, force };
  expect(boundedRetryAfter(limits, 4 * MINUTE, 60 * MINUTE)).toBe(minutes * MINUTE);
});

test('a drain that is blocked for 10 minutes takes fewer than 40 rounds', () => {
  let rounds = 0;
  for (let waited = 0; waited < 10 * MINUTE; waited += pauseBetweenRounds(waited)) rounds++;
  expect(rounds).toBeLessThan(40);
});
