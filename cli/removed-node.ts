// Explains why a machine went, from the result of its workflow or the Event that it left.
import { KubeClient } from '../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../adapters/kubernetes/kubeconfig.js';
import { Resource } from '../adapters/kubernetes/paths.js';
import type { TemporalSettings } from '../adapters/temporal/settings.js';
import { minBy } from '../core/collections.js';
import { UserError } from '../core/errors.js';
import { describeRemoval, type RemovalSummary } from '../core/lifecycle/removal-summary.js';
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
    for await (const { workflowId, runId, memo } of client.workflow.list({
      query: ENDED_MACHINES,
    })) {
      if (memo?.nodeName !== name && !workflowId.endsWith(`/${name}`)) continue;
      const farewell = (await client.workflow.getHandle(workflowId, runId).result()) as
        RemovalSummary | undefined;
      if (farewell) return dated(farewell.at, describeRemoval({ node: name, ...farewell }));
    }
    return undefined;
  } finally {
    await client.connection.close();
  }
}

async function fromEvents(name: string, options: ClusterOptions): Promise<string | undefined> {
  const config = loadKubeconfig({ path: options.kubeconfig, context: options.context });
  const kube = new KubeClient(config, { readOnly: true });
  const fieldSelector = 'involvedObject.kind=VPSieNode,reason=NodeTerminated';
  const events = await kube
    .list<{ message: string; lastTimestamp: string }>(Resource.events, { fieldSelector })
    .finally(() => kube.close());
  const latest = minBy(
    events.filter(({ message }) => message.startsWith(`Removed node ${name} `)),
    ({ lastTimestamp }) => -Date.parse(lastTimestamp),
  );
  return latest && dated(latest.lastTimestamp, latest.message);
}

function dated(timestamp: string, explanation: string): string {
  return `${explanation}\nIt went at ${timestamp}.`;
}
