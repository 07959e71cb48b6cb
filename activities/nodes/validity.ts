import { activityInfo, Context } from '@temporalio/activity';
import type { Validity } from '../../core/decisions/scale-requests.js';
import { SECOND } from '../../core/time.js';
import { unlessExpired } from '../handover.js';

const VALID_FOR = 30 * SECOND;

/** Call it before reading the world: a decision is as old as what it was made from. */
export function validFromNow(now = Date.now()): Validity {
  return { ...activityInfo().workflowExecution, until: now + VALID_FOR };
}

/** Another replica may have made the decision, so this uses the wall clock, which can step back. */
export function isFresh({ until }: Validity, now: number): boolean {
  return Math.abs(now - (until - VALID_FOR)) < VALID_FOR;
}

/** False in a workflow that was reset to just after a decision, and in a worker that was frozen. */
export function isStillValid(validity: Validity, now = Date.now()): boolean {
  return validity.runId === activityInfo().workflowExecution?.runId && isFresh(validity, now);
}

/**
 * Whether the run that made a decision is still open, since only that run knows of it.
 * Terminating or resetting a workflow does not stop what it has asked for.
 */
export async function isDeciderRunning({ workflowId = '', runId }: Validity): Promise<boolean> {
  const { workflow } = Context.current().client;
  const run = await workflow.getHandle(workflowId, runId).describe().catch(unlessExpired);
  return run?.status.name === 'RUNNING';
}
