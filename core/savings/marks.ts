// What sets some of a cluster's nodes apart, so that they need a NodeGroup of their own.
import type { ProviderModule } from '../../providers/provider.js';
import type { Taint } from '../api/object.js';
import { groupBy, sortBy } from '../collections.js';
import { daemonPodsOf } from '../forecast/purchase-options.js';
import type { Cluster } from '../scheduling/cluster.js';
import type { Labels } from '../scheduling/objects.js';
import type { Shape } from '../scheduling/shape.js';
import { formatTaint } from '../scheduling/taints.js';
import { isAccelerator } from './allocation.js';
import { sharedLabels, sharedTaints, type PricedNode } from './nodes.js';

/** Nodes that can be in only one group: those of a pool, or a single node that is in none. */
export interface NodeSet {
  members: PricedNode[];
  provider: ProviderModule;
  pool?: string;
  spot: boolean;
  /** The label that names their GPU model. */
  gpu?: { key: string; value: string };
  /** Those that a person set, and that all of the nodes have. */
  labels: Labels;
  taints: Taint[];
}

const SYSTEM_LABEL = /(^|\.)(kubernetes\.io|k8s\.io|autoscaler\.vpsie\.com)\//;

export function nodeSetsOf(priced: PricedNode[]): NodeSet[] {
  return [...groupBy(priced, (one) => one.pool ?? one).values()].map((members) => {
    const { provider, pool, offering } = members[0]!;
    const nodes = members.map(({ node }) => node);
    const labels = sharedLabels(nodes).filter(([key]) => !isSystemLabel(key, provider));
    // A provider that has pools taints the nodes that have GPUs or Arm processors itself. A taint
    // under its own domain, such as the usual one for Spot, is a person's, and new pools lack it.
    const isProviders = ({ key }: Taint): boolean => isAccelerator(key) || SYSTEM_LABEL.test(key);
    const taints = sharedTaints(nodes).filter((taint) => !pool || !isProviders(taint));
    const key = provider.starter?.gpuLabel ?? '';
    const value = nodes[0]!.labels[key];
    return {
      ...{ members, provider, pool, spot: Boolean(offering.spot) },
      gpu: value ? { key, value } : undefined,
      labels: Object.fromEntries(labels.sort()),
      taints: sortBy(taints, [formatTaint]),
    };
  });
}

/** Kubernetes, the provider or we put it on a node, so a NodeGroup need not. */
export function isSystemLabel(key: string, { starter }: ProviderModule): boolean {
  return SYSTEM_LABEL.test(key) || (starter?.systemLabels.test(key) ?? false);
}

/** The keys of the node labels that some pod's rules read. */
export function selectedKeys(cluster: Cluster): Set<string> {
  const shapes = new Set([...cluster.pods, ...daemonPodsOf(cluster)].map(({ shape }) => shape));
  return new Set([...shapes].flatMap(keysReadBy));
}

function keysReadBy({ nodeSelector = {}, nodeAffinity = [], preferences = [] }: Shape): string[] {
  const preferred = preferences.flatMap((one) => (one.kind === 'NodeAffinity' ? one.term : []));
  const expressions = [...nodeAffinity, ...preferred].flatMap(
    (term) => term.matchExpressions ?? [],
  );
  return [...Object.keys(nodeSelector), ...expressions.map(({ key }) => key)];
}
