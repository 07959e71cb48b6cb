import { jest } from '@jest/globals';
import { HOUR } from '../../core/time.js';
import { Timers } from '../../sandbox/timers.js';

afterEach(() => jest.useRealTimers());

test('waits for longer than one setTimeout can', () => {
  jest.useFakeTimers();
  const action = jest.fn();
  new Timers().after(720 * HOUR, action);
  jest.advanceTimersByTime(720 * HOUR - 1);
  expect(action).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1);
  expect(action).toHaveBeenCalledTimes(1);
});
