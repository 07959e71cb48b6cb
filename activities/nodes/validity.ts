import { activityInfo, Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { SECOND } from '../../core/time.js';

/** Ties a decision to the run that made it, for a short time. */
export interface Validity {
  runId?: string;
  until: number;
}

const SHELF_LIFE = 30 * SECOND;

/** Call it before reading the world: a decision is as old as what it was made from. */
export function validFromNow(): Validity {
  return { runId: activityInfo().workflowExecution?.runId, until: Date.now() + SHELF_LIFE };
}

/** False in a workflow that was reset to just after a decision, and in a worker that was frozen. */
export function isStillValid({ runId, until }: Validity): boolean {
  // Another replica may have made it, so its age is by the time of day, which may have stepped back.
  const age = Date.now() - (until - SHELF_LIFE);
  return runId === activityInfo().workflowExecution?.runId && Math.abs(age) < SHELF_LIFE;
}

/** Terminating or resetting a workflow does not stop its activities, on this replica or another. */
export async function isRunOpen(): Promise<boolean> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  try {
    const { status } = await client.workflow.getHandle(workflowId, runId).describe();
    return status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
