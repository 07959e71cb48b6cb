// A person who shares the cluster, and who answers the autoscaler's questions truthfully.
import { isUnmatched, isUnproven } from '../../core/fleet/machine.js';
import { Annotation, API_VERSION, Label } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Api } from '../../sandbox/api.js';
import { Path } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { PODS, type Snapshot } from './stages.js';
import type { BilledMachine } from './cloud.js';

const RECORDS = `/apis/${API_VERSION}/namespaces/default/vpsienodes`;

/** A machine that fails rolls a rollout back, which lasts until a person sends `roll`. */
export async function rollAgain(
  sandbox: Sandbox,
  { group }: Snapshot,
): Promise<string | undefined> {
  if (!group?.status?.rollout?.rollback || group.metadata.deletionTimestamp) return undefined;
  await sandbox.temporal('workflow', 'signal', '-w', 'nodegroup/default/web', '--name', 'roll');
  return 'the rollout was rolled back, and a person sends roll';
}

/** Answers one open question. The next may look different once the worker has acted on this one. */
export async function answerQuestion(
  api: Api,
  machines: BilledMachine[],
  { records }: Snapshot,
): Promise<string | undefined> {
  const held = new Set(records.map(({ status }) => status?.hostname));
  const hasStray = machines.some((one) => one.ours && !one.deletedBy && !held.has(one.nodeName));
  // A failed purchase ends by itself, unless the cloud shows a machine that may be its own.
  const isStuck = (one: VpsieNode): boolean =>
    isUnmatched(one) && one.status?.request?.stalled === true && !hasStray;
  const asking = records.filter((one) => isUnproven(one) || isStuck(one));
  // An answer that the worker has yet to act on is waited for, unless it is no longer true.
  const isAnswered = (one: VpsieNode): boolean =>
    one.metadata.annotations?.[Annotation.confirmed] === answerFor(one, records, machines);
  const [record] = asking;
  if (!record || asking.some(isAnswered)) return undefined;
  const { name, resourceVersion } = record.metadata;
  const answer = answerFor(record, records, machines);
  const annotations = { [Annotation.confirmed]: answer };
  await api.patch(`${RECORDS}/${name}`, { metadata: { resourceVersion, annotations } });
  return `${name} asks about ${record.status?.hostname}, and a person answers ${answer}`;
}

export function answerFor(
  record: VpsieNode,
  records: VpsieNode[],
  machines: BilledMachine[],
): string {
  const { hostname, doubt } = record.status ?? {};
  const ours = machines.filter((machine) => machine.ours);
  if (ours.some(({ nodeName }) => nodeName === hostname)) return 'true';
  const held = new Set(records.map(({ status }) => status?.hostname));
  const other = ours.find(
    ({ nodeName, deletedBy }) =>
      !deletedBy && !held.has(nodeName) && doubt?.candidates.includes(nodeName),
  );
  return other?.nodeName ?? 'false';
}

/** A machine that was handed back keeps the group's labels and pods, until its owner clears them. */
export async function takeBack(
  api: Api,
  machines: BilledMachine[],
  { nodes, pods }: Snapshot,
): Promise<void> {
  for (const node of nodes) {
    const { name, labels = {}, resourceVersion } = node.metadata;
    const isTheirs = machines.some(({ nodeName, ours }) => nodeName === name && !ours);
    if (!isTheirs || Label.vpsieNode in labels) continue;
    if (labels.app) {
      const metadata = { resourceVersion, labels: { app: null } };
      await api.patch(`${Path.nodes}/${name}`, { metadata });
    }
    for (const pod of pods.filter(({ spec }) => spec?.nodeName === name)) {
      await api.delete(`${PODS}/${pod.metadata.name}`);
    }
  }
}
