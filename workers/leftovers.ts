// The workflows of a feature that has been turned off would fail for ever on missing activities.
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { Logger } from '../adapters/telemetry/logger.js';
import { causeOf } from '../adapters/temporal/client.js';
import { runningOf } from './dispatcher.js';

/** Nothing is lost: with the feature on again, they start afresh from their resources. */
export async function endLeftovers(temporal: Client, types: string[], log: Logger): Promise<void> {
  if (types.length === 0) return;
  try {
    for await (const { workflowId } of temporal.workflow.list({ query: runningOf(types) })) {
      await temporal.workflow
        .getHandle(workflowId)
        .terminate('Its feature is off')
        .catch((error: unknown) => {
          // The list runs a moment behind, so it may have ended by itself.
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
      log.info({ workflowId }, 'Ended a workflow whose feature is off');
    }
  } catch (error) {
    log.warn(`Could not end the workflows of the features that are off: ${causeOf(error)}`);
  }
}
