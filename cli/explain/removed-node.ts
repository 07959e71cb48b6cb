// Explains why a machine went: from its VPSieNode while that is kept, then from the result of its
// workflow, or else from the Event that it left.
import type { Client } from '@temporalio/client';
import type { Command } from 'commander';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { maxBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { toMachine } from '../../core/fleet/machine.js';
import { eventsOf } from '../../core/history/events.js';
import { describeRemoval, removalSummaryOf } from '../../core/lifecycle/removal-summary.js';
import type { RemovalSummary } from '../../core/lifecycle/removal-summary.js';
import { viewOf } from '../../core/lifecycle/view.js';
import { toTimestamp } from '../../core/time.js';
import { lookAtCluster } from '../../workers/live-world.js';
import { clusterOptions } from '../../workers/options.js';
import { sentence } from './lines.js';

const ENDED_MACHINES = "WorkflowType = 'vpsieNode' AND ExecutionStatus = 'Completed'";

/**
 * For a machine that is gone while its VPSieNode is still there, as after a preemption.
 *
 * @param nodeUid That of the Node of this name, if there is one. It may be a stranger's by now.
 */
export function explainRecord(
  name: string,
  records: VpsieNode[],
  nodeUid?: string,
): string | undefined {
  const named = records.filter(
    ({ metadata, status }) => metadata.name === name || status?.nodeName === name,
  );
  const gone = named
    .filter((one) => toMachine(one).state === 'gone')
    .filter(({ status }) => nodeUid === undefined || status?.nodeUID === nodeUid);
  const record = maxBy(gone, ({ metadata }) => Date.parse(metadata.creationTimestamp));
  if (!record) return undefined;
  const view = viewOf(record);
  const [first] = eventsOf({ key: name, sightings: [{ at: view.since, view }] });
  if (first?.type === 'NotDelivered') {
    const headline = sentence(`Node ${name} was never delivered (${first.code}): ${first.reason}`);
    return `${headline}\nIt failed at ${toTimestamp(first.at)}.`;
  }
  const summary = removalSummaryOf(view, view.deletedAt ?? view.since);
  return dated(summary.at, describeRemoval({ ...summary, node: summary.node ?? name }));
}

export async function explainRemoval(name: string, command: Command): Promise<string> {
  const { TemporalUnreachable } = await import('../../adapters/temporal/client.js');
  const { withTemporal } = await import('../history/temporal.js');
  let hint = '';
  const fromHistory = await withTemporal(command, (client) => fromTemporal(name, client)).catch(
    (error: unknown) => {
      if (!(error instanceof TemporalUnreachable)) throw error;
      hint = ` Events expire, and Temporal, which looks further back, cannot be read. ${error.message}`;
    },
  );
  const explanation = fromHistory ?? (await fromEvents(name, command));
  if (explanation) return explanation;
  throw new UserError(`There is no node ${name}, and no record of its removal.${hint}`);
}

async function fromTemporal(name: string, client: Client): Promise<string | undefined> {
  // Newest first. The memo is there even where search attributes could not be registered.
  const ended = client.workflow.list({ query: ENDED_MACHINES });
  for await (const { workflowId, runId, memo } of ended) {
    if (memo?.nodeName !== name && !workflowId.endsWith(`/${name}`)) continue;
    const run = client.workflow.getHandle(workflowId, runId);
    const summary = (await run.result()) as RemovalSummary | undefined;
    if (summary) return dated(summary.at, describeRemoval({ node: name, ...summary }));
  }
  return undefined;
}

async function fromEvents(name: string, command: Command): Promise<string | undefined> {
  const fieldSelector = 'involvedObject.kind=VPSieNode,reason=NodeTerminated';
  const events = await lookAtCluster(clusterOptions(command), (kube) =>
    kube.list<{ message: string; lastTimestamp: string }>(Resource.events, { fieldSelector }),
  );
  const removals = events.filter(({ message }) => message.startsWith(`Removed node ${name} `));
  const latest = maxBy(removals, ({ lastTimestamp }) => Date.parse(lastTimestamp));
  return latest && dated(latest.lastTimestamp, latest.message);
}

function dated(timestamp: string, explanation: string): string {
  return `${explanation}\nIt went at ${timestamp}.`;
}
