// How activities are run. Every retry and timeout of the product is set here or by a caller.
import {
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  TemporalFailure,
  type ActivityInterfaceFor,
  type ActivityOptions,
  type LocalActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../activities/nodes/index.js';

/**
 * These attempts take about three minutes. A step that still fails, or whose error is not
 * retryable, fails its workflow, which Temporal then starts again from its resource.
 */
const retry = { initialInterval: '500ms', maximumInterval: '30s', maximumAttempts: 12 } as const;

/** Quick, repeatable steps. They run in the workflow's own worker, which saves a round trip. */
export function localSteps<A = Activities>(
  options?: LocalActivityOptions,
): ActivityInterfaceFor<A> {
  return proxyLocalActivities<A>({
    startToCloseTimeout: '1m',
    localRetryThreshold: '5s',
    retry,
    ...options,
  });
}

/** Steps that start only once Temporal has stored all that came before, on any worker. */
export function remoteSteps<A = Activities>(options?: ActivityOptions): ActivityInterfaceFor<A> {
  return proxyActivities<A>({ startToCloseTimeout: '30s', retry, ...options });
}

/** A cancellation and a bug in the workflow are not failures of a step, and must not be caught. */
export function isStepFailure(error: unknown): error is TemporalFailure {
  return error instanceof TemporalFailure && !isCancellation(error);
}

/** The step's result, or undefined if it has failed for good or its time has run out. */
export async function unlessFailed<T>(step: Promise<T>): Promise<T | undefined> {
  try {
    return await step;
  } catch (error) {
    if (isStepFailure(error)) return undefined;
    throw error;
  }
}

/** For work that nothing awaits, whose cancellation would otherwise be an unhandled rejection. */
export function inBackground(work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    if (!isCancellation(error)) throw error;
  });
}
