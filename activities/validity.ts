import { activityInfo } from '@temporalio/activity';
import { SECOND } from '../core/time.js';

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
  return runId === activityInfo().workflowExecution?.runId && Date.now() < until;
}
