// The one migration of workflows. Today's code cannot replay a run that another release began, so
// that run is ended and a new one starts from the resource.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { pause } from '../adapters/abort.js';
import { TASK_QUEUE } from '../adapters/temporal/client.js';
import { hasBegun } from '../adapters/temporal/history.js';
import { SECOND } from '../core/time.js';
import { HISTORY_FORMAT, type RunMemo } from '../workflows/history-format.js';

const LONGEST_WAIT = 60 * SECOND;

interface OlderRun {
  workflowId: string;
  runId: string;
  format: number;
}

export function mayBeOlder({ memo }: Pick<WorkflowExecutionInfo, 'memo'>): boolean {
  return formatOf(memo) !== HISTORY_FORMAT;
}

/** Asks about the run itself, since a listing lags, and a new run has no format until it begins. */
export async function findOlderRun(
  temporal: Client,
  { workflowId, runId }: WorkflowExecutionInfo,
): Promise<OlderRun | undefined> {
  if (!(await hasBegun(temporal, workflowId, runId))) return undefined;
  const run = await temporal.workflow.getHandle(workflowId, runId).describe();
  const isOlder = run.status.name === 'RUNNING' && mayBeOlder(run);
  return isOlder ? { workflowId, runId, format: formatOf(run.memo) } : undefined;
}

export async function hasOlderRuns(temporal: Client): Promise<boolean> {
  const query = `TaskQueue = '${TASK_QUEUE}' AND ExecutionStatus = 'Running'`;
  for await (const run of temporal.workflow.list({ query })) {
    if (mayBeOlder(run) && (await findOlderRun(temporal, run))) return true;
  }
  return false;
}

/** Waits for the leader to replace them, but not for ever: an old replica may be the one that leads. */
export async function untilReplaced(temporal: Client, until: AbortSignal): Promise<void> {
  const patience = AbortSignal.any([until, AbortSignal.timeout(LONGEST_WAIT)]);
  while (!patience.aborted && (await hasOlderRuns(temporal).catch(() => true))) {
    await pause(SECOND / 2, patience);
  }
}

function formatOf({ historyFormat = 1 }: RunMemo = {}): number {
  return historyFormat;
}
