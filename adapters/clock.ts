/** The time as activities see it, so that a test can step it forward. */
export interface Clock {
  /** The time of day, for whatever is stored or compared with something stored. */
  now(): number;
  /** See `monotonicNow`. */
  monotonic(): number;
}

export const systemClock: Clock = { now: () => Date.now(), monotonic: monotonicNow };

/**
 * Milliseconds on a clock that never steps, for every age, deadline and wait that lives in memory.
 * The time of day can be set back or forward at any moment. A value means nothing to another
 * process, so it is never stored.
 */
export function monotonicNow(): number {
  return performance.now();
}
