// Reads the machines' histories as data. No workflow code runs, so any release's histories will do.
import { WorkflowNotFoundError, type Client, type WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { trimmedUntil } from '../../adapters/temporal/history-limit.js';
import { activityResults, completedAt, millisecondsOf } from '../../adapters/temporal/history.js';
import type { History } from '../../adapters/temporal/history.js';
import { CLAIM_WORKFLOW_ID } from '../../adapters/temporal/namespace.js';
import { groupBy, sortBy } from '../../core/collections.js';
import { isMachineView } from '../../core/history/events.js';
import type { MachineLog, Sighting, Span } from '../../core/history/events.js';
import type { Coverage } from '../../core/history/gaps.js';
import { isNamed, type Subject } from '../../core/history/selection.js';
import { toTimestamp } from '../../core/time.js';

const READS_AT_ONCE = 12;

export interface Histories {
  logs: MachineLog[];
  coverage: Pick<Coverage, 'beganAt' | 'retentionMs' | 'trimmedUntil'>;
}

export async function readHistories(
  client: Client,
  span: Span,
  subject?: Subject,
): Promise<Histories> {
  const isLive = `(ExecutionStatus = 'Running' OR CloseTime >= '${toTimestamp(span.since)}')`;
  const runs: WorkflowExecutionInfo[] = [];
  const query = `WorkflowType = 'vpsieNode' AND ${isLive}`;
  for await (const run of client.workflow.list({ query })) runs.push(run);

  const inOrder = sortBy(runs, [({ startTime }) => startTime.getTime()]);
  const chains = [...groupBy(inOrder, ({ workflowId }) => workflowId)].filter(
    ([, own]) => own[0]!.startTime.getTime() <= span.until && mayBeAbout(own, subject),
  );
  const limit = pLimit(READS_AT_ONCE);
  const fetch = ({ workflowId, runId }: WorkflowExecutionInfo): Promise<History | undefined> =>
    limit(() => unlessGone(client.workflow.getHandle(workflowId, runId).fetchHistory()));
  const logs = await Promise.all(
    chains.map(async ([id, own]) => logsIn(id, await Promise.all(own.map(fetch)))),
  );
  return { logs: logs.flat(), coverage: await readCoverage(client, inOrder[0]) };
}

/** The runs of one workflow id, oldest first. One that completed ends a life, since a name can be used again. */
export function logsIn(workflowId: string, histories: (History | undefined)[]): MachineLog[] {
  const key = workflowId.replace(/^node\//, '');
  const logs: MachineLog[] = [{ key, sightings: [] }];
  for (const history of histories) {
    if (!history) continue;
    const log = logs.at(-1)!;
    log.sightings.push(...sightingsIn(history));
    log.endedAt = completedAt(history);
    if (log.endedAt) logs.push({ key, sightings: [] });
  }
  return logs.filter(({ sightings }) => sightings.length > 0);
}

function sightingsIn(history: History): Sighting[] {
  return activityResults(history).flatMap(({ at, result }) => {
    const view = [result, (result as { view?: unknown } | null)?.view].find(isMachineView);
    return view ? { at, view } : [];
  });
}

/** The memo spares reading most histories. A run that has none yet is read. */
function mayBeAbout(runs: WorkflowExecutionInfo[], subject?: Subject): boolean {
  if (subject?.kind === 'Node') {
    const { name } = subject;
    return runs.some(
      ({ workflowId, memo }) => memo?.nodeName === name || workflowId.endsWith(`/${name}`),
    );
  }
  const groups = runs.flatMap(({ memo }) => (memo?.nodeGroup as string | undefined) ?? []);
  if (subject?.kind !== 'NodeGroup' || groups.length === 0) return true;
  return groups.some((group) => isNamed(group, subject));
}

/** The claim is the first workflow that a worker starts in a database, and it stays open. */
async function readCoverage(
  client: Client,
  oldest?: WorkflowExecutionInfo,
): Promise<Histories['coverage']> {
  const { namespace } = client.options;
  const [claim, { config }, trimmed] = await Promise.all([
    unlessGone(client.workflow.getHandle(CLAIM_WORKFLOW_ID).describe()),
    client.workflowService.describeNamespace({ namespace }),
    trimmedUntil(client),
  ]);
  const starts = [claim, oldest].flatMap((run) => run?.startTime.getTime() ?? []);
  return {
    beganAt: Math.min(...starts, Date.now()),
    retentionMs: millisecondsOf(config?.workflowExecutionRetentionTtl),
    trimmedUntil: trimmed,
  };
}

/** Retention may delete a history between the listing and the read. */
function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  });
}
