// The NodeGroups that would take over a cluster's nodes as they are.
import { API_VERSION, Label } from '../api/names.js';
import { nodeGroupSpec, type NodeGroupSpec } from '../api/node-group.js';
import { groupBy, pick, sortBy, sumOf, tally } from '../collections.js';
import type { Cluster } from '../scheduling/cluster.js';
import { nodeSetsOf, selectedKeys, type NodeSet } from './marks.js';
import type { PricedNode } from './nodes.js';

export interface GroupManifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string };
  spec: NodeGroupSpec;
}

type Requirement = NonNullable<NodeGroupSpec['requirements']>[number];

export const MOST_NODES_IN_A_GROUP = 1000;
/** Cheaper machines are often smaller, and a replacement starts before its old node goes. */
const ROOM_TO_GROW = 4;
const LEAST_MAX_NODES = 20;
/** The loss of a larger machine than this takes many pods with it. */
const MOST_CORES = 32;

/**
 * One group for each set of taints and of labels that pods select, which for most clusters is one
 * in all. Spot nodes have groups with a lower priority, so that no Spot machine is bought to replace
 * an on-demand one. Each GPU model has a group too, since only a group that names the model compares
 * the machine types that can have it.
 */
export function starterGroups(
  priced: PricedNode[],
  cluster: Cluster,
  hasOwnList: boolean,
): GroupManifest[] {
  const selected = [...selectedKeys(cluster)].sort();
  const sets = nodeSetsOf(priced).map((set) => ({
    ...set,
    labels: pick(set.labels, selected),
    // A user's own list of offerings may not say which GPU a size has.
    gpu: hasOwnList ? undefined : set.gpu,
  }));
  const kinds = groupBy(sets, ({ provider, spot, gpu, labels, taints }) =>
    JSON.stringify([provider.name, spot, gpu, labels, taints]),
  );
  const drafts = [...kinds.values()]
    .map((alike) => ({ spec: specFor(alike, hasOwnList), hasGpu: Boolean(alike[0]!.gpu) }))
    // Nodes with a mark that no NodeGroup may set, such as a taint under kubernetes.io/, get none.
    .filter(({ spec }) => nodeGroupSpec.safeParse(spec).success);
  const uses = new Map<string, number>();
  return sortBy(drafts, ({ spec, hasGpu }) => [
    -(spec.priority ?? 0),
    hasGpu,
    spec.taints?.length ?? 0,
    -spec.maxNodes,
  ]).map(({ spec, hasGpu }) => {
    const stem = hasGpu ? 'gpu' : nameFor(spec);
    const serial = tally(uses, stem, 1);
    const name = serial > 1 ? `${stem}-${serial}` : stem;
    return {
      apiVersion: API_VERSION,
      kind: 'NodeGroup',
      metadata: { name, namespace: 'kube-system' },
      spec,
    };
  });
}

function nameFor({ priority, taints = [] }: NodeGroupSpec): string {
  const purpose = taints
    .map(({ value = '' }) => value)
    .find((value) => /^[a-z]{1,30}$/.test(value) && value !== 'true');
  return purpose ?? (priority ? 'spot' : 'workers');
}

function specFor(sets: NodeSet[], hasOwnList: boolean): NodeGroupSpec {
  const { provider, spot, gpu, labels, taints } = sets[0]!;
  const members = sets.flatMap((set) => set.members);
  const requirements = hasOwnList ? [] : limitsFor(members);
  if (gpu) requirements.push({ key: gpu.key, operator: 'In', values: [gpu.value] });
  if (spot) requirements.push({ key: Label.capacityType, operator: 'In', values: ['spot'] });
  const wanted = Math.max(members.length * ROOM_TO_GROW, LEAST_MAX_NODES);
  return {
    minNodes: 0,
    maxNodes: Math.min(wanted, MOST_NODES_IN_A_GROUP),
    ...(spot && { priority: -1 }),
    ...provider.starter?.locationOf(members.map(({ node }) => node)),
    ...(requirements.length > 0 && { requirements }),
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(taints.length > 0 && { taints }),
  };
}

/** Narrows a provider's whole catalogue to plain machines, and admits every one that is in use. */
function limitsFor(members: PricedNode[]): Requirement[] {
  const cores = members.map(({ offering }) => offering.cpu);
  const zones = [...new Set(members.flatMap(({ offering }) => offering.zone ?? []))].sort();
  // In a large cluster, the smallest machines would use up the nodes that a group may have.
  const fewest = Math.min(Math.floor(sumOf(cores, Number) / MOST_NODES_IN_A_GROUP), ...cores);
  const most = Math.max(MOST_CORES, ...cores);
  const requirements: (Requirement | false)[] = [
    ...(members[0]!.provider.starter?.requirementsFor(members.map(({ node }) => node)) ?? []),
    fewest > 2 && { key: Label.cpu, operator: 'Gt', values: [String(fewest - 1)] },
    { key: Label.cpu, operator: 'Lt', values: [String(most + 1)] },
    zones.length > 0 && { key: Label.zone, operator: 'In', values: zones },
  ];
  return requirements.filter((one) => one !== false);
}
