import { jest } from '@jest/globals';
import { Batch } from '../../workers/batch.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('acts once, after half a second of quiet', () => {
  const act = jest.fn();
  const batch = new Batch(act);
  batch.add();
  jest.advanceTimersByTime(400);
  batch.add();
  jest.advanceTimersByTime(499);
  expect(act).not.toHaveBeenCalled();
  jest.advanceTimersByTime(10_000);
  expect(act).toHaveBeenCalledTimes(1);
});

test('acts after five seconds though the changes never stop', () => {
  const act = jest.fn();
  const batch = new Batch(act);
  for (let elapsed = 0; elapsed < 5000; elapsed += 100) {
    expect(act).not.toHaveBeenCalled();
    batch.add();
    jest.advanceTimersByTime(100);
  }
  expect(act).toHaveBeenCalledTimes(1);
});
