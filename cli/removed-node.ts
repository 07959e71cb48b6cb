// Explains why a machine went, from the result of its workflow or the Event that it left.
import { Resource } from '../adapters/kubernetes/paths.js';
import type { TemporalSettings } from '../adapters/temporal/settings.js';
import { maxBy } from '../core/collections.js';
import { UserError } from '../core/errors.js';
import { describeRemoval, type RemovalSummary } from '../core/lifecycle/removal-summary.js';
import { lookAtCluster } from '../workers/live-world.js';
import type { ClusterOptions } from '../workers/options.js';

const ENDED_MACHINES = "WorkflowType = 'vpsieNode' AND ExecutionStatus = 'Completed'";

export async function explainRemoval(
  name: string,
  cluster: ClusterOptions,
  temporal: TemporalSettings,
): Promise<string> {
  const explanation = (await fromTemporal(name, temporal)) ?? (await fromEvents(name, cluster));
  if (explanation) return explanation;
  const hint = temporal.address
    ? ''
    : ' Events expire; pass --temporal-address to look further back.';
  throw new UserError(`There is no node ${name}, and no record of its removal.${hint}`);
}

async function fromTemporal(name: string, settings: TemporalSettings): Promise<string | undefined> {
  const { address } = settings;
  if (!address) return undefined;
  const { connectTemporal } = await import('../adapters/temporal/client.js');
  const client = await connectTemporal({ ...settings, address });
  try {
    // Newest first. The memo is there even where search attributes could not be registered.
    const ended = client.workflow.list({ query: ENDED_MACHINES });
    for await (const { workflowId, runId, memo } of ended) {
      if (memo?.nodeName !== name && !workflowId.endsWith(`/${name}`)) continue;
      const run = client.workflow.getHandle(workflowId, runId);
      const summary = (await run.result()) as RemovalSummary | undefined;
      if (summary) return dated(summary.at, describeRemoval({ node: name, ...summary }));
    }
    return undefined;
  } finally {
    await client.connection.close();
  }
}

async function fromEvents(name: string, options: ClusterOptions): Promise<string | undefined> {
  const fieldSelector = 'involvedObject.kind=VPSieNode,reason=NodeTerminated';
  const events = await lookAtCluster(options, (kube) =>
    kube.list<{ message: string; lastTimestamp: string }>(Resource.events, { fieldSelector }),
  );
  const removals = events.filter(({ message }) => message.startsWith(`Removed node ${name} `));
  const latest = maxBy(removals, ({ lastTimestamp }) => Date.parse(lastTimestamp));
  return latest && dated(latest.lastTimestamp, latest.message);
}

function dated(timestamp: string, explanation: string): string {
  return `${explanation}\nIt went at ${timestamp}.`;
}
