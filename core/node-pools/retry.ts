// Keeps a refused request from being sent in a tight loop.
import type { GkeNodePool, GkeNodePoolStatus } from '../resources/gke-node-pool.js';
import { toTimestamp } from '../time.js';
import type { Obstacle } from './intent.js';

export type Retry = NonNullable<GkeNodePoolStatus['retry']>;

export interface Clock {
  now: number;
  /** The first wait after a refusal. */
  retryPeriod: number;
}

/** These pass by themselves, and soon. */
const PASSING = ['Busy', 'RateLimited', 'Stale', 'Unavailable'];
/** In retry periods: with the default, from 2 s to 1 minute, and from 30 s to 30 minutes. */
const WAITS = { passing: { first: 1 / 15, longest: 2 }, lasting: { first: 1, longest: 60 } };

export function isPassing({ reason }: Obstacle): boolean {
  return PASSING.includes(reason);
}

/** A new spec deserves a new attempt. */
export function lastFailure({ metadata, status }: GkeNodePool): Retry | undefined {
  return status?.retry?.generation === metadata.generation ? status?.retry : undefined;
}

export function afterFailure(resource: GkeNodePool, failure: Obstacle, clock: Clock): Retry {
  const last = lastFailure(resource);
  const failures = last?.reason === failure.reason ? last.failures + 1 : 1;
  const { first, longest } = WAITS[isPassing(failure) ? 'passing' : 'lasting'];
  const wait = clock.retryPeriod * Math.min(first * 2 ** (failures - 1), longest);
  return {
    at: toTimestamp(clock.now + wait),
    failures,
    generation: resource.metadata.generation ?? 0,
    reason: failure.reason,
    message: failure.message,
  };
}
