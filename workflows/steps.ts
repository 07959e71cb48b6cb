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

const retry = { initialInterval: '500ms', maximumInterval: '30s' } as const;

/** Quick, repeatable steps. They run in the workflow's own worker, which saves a round trip. */
export function quickSteps<A = Activities>(
  options?: LocalActivityOptions,
): ActivityInterfaceFor<A> {
  return proxyLocalActivities<A>({
    startToCloseTimeout: '1m',
    localRetryThreshold: '5s',
    retry,
    ...options,
  });
}

/** Steps that wait on the outside world. A missed heartbeat moves them to another worker. */
export function longSteps<A = Activities>(options?: ActivityOptions): ActivityInterfaceFor<A> {
  return proxyActivities<A>({
    startToCloseTimeout: '5m',
    heartbeatTimeout: '8s',
    retry,
    ...options,
  });
}

/** The step's result, or undefined once its attempts or its time have run out. */
export async function unlessExhausted<T>(step: Promise<T>): Promise<T | undefined> {
  try {
    return await step;
  } catch (error) {
    if (isCancellation(error)) throw error;
    if (error instanceof TemporalFailure) return undefined;
    throw error;
  }
}
