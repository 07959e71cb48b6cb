// Keeps the embedded server's database from filling its disk before the retention period is over.
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { HOUR, MINUTE } from '../../core/time.js';
import { pause } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import { causeOf, connectTemporal, TASK_QUEUE } from './client.js';
import type { Database } from './database.js';

/** SQLite's search cannot sort, so the oldest runs are found by asking for one age after another. */
const AGES_IN_HOURS = [384, 192, 96, 48, 24, 12, 6, 3, 1, 0];
const RUNS_PER_ROUND = 200;
const TRIM_MARK_ID = 'history-trimmed';

export async function limitHistories(
  database: Database,
  address: string,
  log: Logger,
  until: AbortSignal,
): Promise<void> {
  const round = async (): Promise<void> => {
    await database.trimCopies();
    if (!(await database.isTooLarge())) return;
    const client = await connectTemporal({ address, namespace: 'default', tls: false });
    const runs = await deleteOldestRuns(client, Date.now(), (time) =>
      noteTrimming(client, time),
    ).finally(() => client.connection.close());
    log.info({ runs }, "Deleted the oldest closed histories, to make room on Temporal's disk");
  };
  for (await pause(MINUTE, until); !until.aborted; await pause(MINUTE, until)) {
    await round().catch((error: unknown) => {
      if (!until.aborted) log.warn(`Could not limit Temporal's database: ${causeOf(error)}`);
    });
  }
}

/** Returns how many it deleted. A run that is open is never among them. */
export async function deleteOldestRuns(
  client: Client,
  now = Date.now(),
  beforeDeleting?: (closedBefore: number) => Promise<void>,
): Promise<number> {
  const { namespace } = client.options;
  for (const hours of AGES_IN_HOURS) {
    const before = new Date(now - hours * HOUR).toISOString();
    const { executions } = await client.workflowService.listWorkflowExecutions({
      namespace,
      query: `ExecutionStatus != "Running" AND CloseTime < "${before}"`,
      pageSize: RUNS_PER_ROUND,
    });
    if (executions.length > 0) await beforeDeleting?.(now - hours * HOUR);
    for (const { execution: workflowExecution } of executions) {
      await client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution });
    }
    if (executions.length > 0) return executions.length;
  }
  return 0;
}

/** Histories that closed before this time may have been deleted early. Undefined if none was. */
export async function trimmedUntil(client: Client): Promise<number | undefined> {
  try {
    const { memo } = await client.workflow.getHandle(TRIM_MARK_ID).describe();
    return Number(memo?.until);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/**
 * The mark is the memo of a workflow that never runs, so it is lost only with the histories. A disk
 * that is too full to take it must still be freed.
 */
async function noteTrimming(client: Client, until: number): Promise<void> {
  const note = async (): Promise<void> => {
    if (((await trimmedUntil(client)) ?? 0) >= until) return;
    await client.workflow.start('historyTrimmed', {
      workflowId: TRIM_MARK_ID,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      taskQueue: `${TASK_QUEUE}-unpolled`,
      // Rounds follow each minute, and rounding up spares most of them a new mark.
      memo: { until: Math.ceil(until / HOUR) * HOUR },
      staticSummary: 'Tells the history command that old histories were deleted. It never runs.',
    });
  };
  await note().catch(() => undefined);
}
