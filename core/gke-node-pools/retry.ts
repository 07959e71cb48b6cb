// Keeps a refused request from being sent in a tight loop, without holding up the other changes.
import type { GkeNodePool, GkeNodePoolStatus } from '../api/gke-node-pool.js';
import { toTimestamp } from '../time.js';
import type { Obstacle } from './intent.js';

export type Retry = NonNullable<GkeNodePoolStatus['retry']>;

export interface Failure extends Obstacle {
  /** The id of the step that must wait. With none, every step does. */
  step?: string;
  /** Nodes had been drained for the request. */
  afterDrain?: boolean;
}

export interface RetryTiming {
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

/** The latest comes first. A new spec is tried at once, so it has none. */
export function retriesOf({ metadata, status }: GkeNodePool): Retry[] {
  const all = [...(status?.retry ? [status.retry] : []), ...(status?.earlierRetries ?? [])];
  return all.filter(({ generation }) => generation === metadata.generation);
}

export function asStatus([retry, ...earlier]: Retry[]): GkeNodePoolStatus {
  return { retry, earlierRetries: earlier.length > 0 ? earlier : undefined };
}

/** The failure that keeps the step from being sent now. A busy cluster would refuse any step. */
export function holdOn(step: string, retries: Retry[], now: number): Retry | undefined {
  const pending = retries.filter(({ at }) => Date.parse(at) > now);
  return pending.find((retry) => (retry.step ?? step) === step) ?? pending.find(isPassing);
}

/** Google has refused the step after two drains, so a third would evict pods for nothing too. */
export function refusalAfterDrains(step: string, resource: GkeNodePool): Retry | undefined {
  return retriesOf(resource).find(
    (retry) => retry.step === step && retry.afterDrain && retry.failures >= 2 && !isPassing(retry),
  );
}

/** The retries with this failure first, in place of the last one of its step. */
export function retriesAfter(
  resource: GkeNodePool,
  failure: Failure,
  timing: RetryTiming,
): Retry[] {
  const retries = retriesOf(resource);
  const last = retries.find(({ step }) => step === failure.step);
  const isAgain = last?.reason === failure.reason && last.afterDrain === failure.afterDrain;
  const failures = isAgain ? last.failures + 1 : 1;
  const { first, longest } = WAITS[isPassing(failure) ? 'passing' : 'lasting'];
  const wait = timing.retryPeriod * Math.min(first * 2 ** (failures - 1), longest);
  const at = toTimestamp(timing.now + wait);
  const others = retries.filter(({ step }) => step && step !== failure.step);
  return [{ ...failure, at, failures, generation: resource.metadata.generation ?? 0 }, ...others];
}
