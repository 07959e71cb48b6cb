import type { Client } from '@temporalio/client';
import { pause } from '../adapters/abort.js';
import { causeOf } from '../adapters/temporal/client.js';
import { changedSignal } from '../workflows/changes.js';
import { runningOf, type DesiredWorkflows, type DispatcherOptions } from './dispatcher.js';

/**
 * Signals the workflows whose resource is gone, so that they notice and end. They have no timer,
 * and nobody has signalled a deletion that happened while no replica was the leader.
 */
export async function keepWakingOrphans(
  { temporal, until, log }: DispatcherOptions,
  desired: DesiredWorkflows,
): Promise<void> {
  while (!until.aborted) {
    await wakeOrphans(temporal, desired).catch((error: unknown) => {
      if (!until.aborted) log.warn(`Could not end orphaned workflows: ${causeOf(error)}`);
    });
    await pause(desired.byNameEvery, until);
  }
}

async function wakeOrphans({ workflow }: Client, desired: DesiredWorkflows): Promise<void> {
  const wanted = new Set((await desired.list()).map(({ id }) => id));
  for await (const { workflowId } of workflow.list({ query: runningOf(desired.types) })) {
    if (wanted.has(workflowId)) continue;
    // The list runs a moment behind, so the workflow may have ended already.
    await workflow
      .getHandle(workflowId)
      .signal(changedSignal)
      .catch(() => undefined);
  }
}
