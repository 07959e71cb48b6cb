// A pool's labels, taints, tags and sysctls. A request replaces each set whole, and GKE and other
// people add to them too, so we take out only the entries that we put there.
import type { GkeTaint } from '../../providers/gke/core/api.js';
import type { GkeNodePoolStatus } from '../api/gke-node-pool.js';
import type { Entries } from './desired.js';

/** The keys of our own entries in each set. */
export type Applied = NonNullable<GkeNodePoolStatus['applied']>;

/** GKE gives these to GPU, TPU, Arm, Windows and gVisor pools, to keep ordinary pods off. */
const GKE_TAINTS = [
  'nvidia.com/gpu=present',
  'google.com/tpu=present',
  'kubernetes.io/arch=arm64',
  'node.kubernetes.io/os=windows',
  'sandbox.gke.io/runtime=gvisor',
];
/** Those that GKE's own autoscaler also leaves out when it asks for a pool. */
const UNDECLARED_TAINT = /^(nvidia\.com\/gpu|google\.com\/tpu|sandbox\.gke\.io\/runtime)$/;
const SANDBOX_KEY = /^sandbox\.gke\.io\//;
/** GKE adds these to whatever set it is sent. */
const GKE_RESOURCE_LABEL = /^goog-/;
const GKE_TAG = /^gke-.*-[0-9a-f]{8}-node$/;

function taintKey({ key, effect }: GkeTaint): string {
  return `${key}:${effect}`;
}

function isGkeTaint({ key, value, effect }: GkeTaint): boolean {
  return effect === 'NO_SCHEDULE' && GKE_TAINTS.includes(`${key}=${value}`);
}

export function keysOf(entries: Entries): Applied {
  return {
    nodeLabels: Object.keys(entries.labels),
    resourceLabels: Object.keys(entries.resourceLabels),
    taints: entries.taints.map(taintKey),
    networkTags: entries.tags,
    sysctls: Object.keys(entries.linuxNodeConfig?.sysctls ?? {}),
  };
}

/** An entry stays ours until it has left both the spec and the pool. */
export function appliedAfter(
  before: Partial<Applied>,
  { declared, actual, adopted }: { declared: Entries; actual: Entries; adopted: boolean },
): Applied {
  const named = keysOf(declared);
  const present = keysOf(actual);
  const keys = (set: keyof Applied): string[] => {
    const kept = [...named[set], ...present[set]].filter((key) => before[set]?.includes(key));
    // What an adopted pool had already stays its own, even if the spec names it for a while.
    const added = named[set].filter((key) => !adopted || !present[set].includes(key));
    return [...new Set([...kept, ...added])].sort();
  };
  return {
    nodeLabels: keys('nodeLabels'),
    resourceLabels: keys('resourceLabels'),
    taints: keys('taints'),
    networkTags: keys('networkTags'),
    sysctls: keys('sysctls'),
  };
}

/** The declared entries, and those of the pool that are not ours. */
export function mergeEntries(declared: Entries, actual: Entries, ours: Applied): Entries {
  const named = keysOf(declared);
  const theirTaints = actual.taints.filter((taint) => {
    const key = taintKey(taint);
    return !named.taints.includes(key) && (isGkeTaint(taint) || !ours.taints.includes(key));
  });
  const theirTags = actual.tags.filter((tag) => !ours.networkTags.includes(tag));
  const sysctls = {
    ...without(actual.linuxNodeConfig?.sysctls ?? {}, (key) => ours.sysctls.includes(key)),
    ...declared.linuxNodeConfig?.sysctls,
  };
  return {
    labels: {
      ...without(actual.labels, (key) => ours.nodeLabels.includes(key) && !SANDBOX_KEY.test(key)),
      ...declared.labels,
    },
    resourceLabels: {
      ...without(ownResourceLabels(actual), (key) => ours.resourceLabels.includes(key)),
      ...declared.resourceLabels,
    },
    taints: [...declared.taints, ...theirTaints],
    tags: [...new Set([...declared.tags, ...theirTags])],
    linuxNodeConfig: { ...actual.linuxNodeConfig, sysctls },
  };
}

export function ownResourceLabels({ resourceLabels }: Entries): Record<string, string> {
  return without(resourceLabels, (key) => GKE_RESOURCE_LABEL.test(key));
}

/** GKE gives a new pool its own again, and refuses a request that declares some of them. */
export function withoutGkeEntries<T extends Entries>(entries: T): T {
  return {
    ...entries,
    labels: without(entries.labels, (key) => SANDBOX_KEY.test(key)),
    resourceLabels: ownResourceLabels(entries),
    taints: entries.taints.filter(({ key }) => !UNDECLARED_TAINT.test(key)),
    tags: entries.tags.filter((tag) => !GKE_TAG.test(tag)),
  };
}

export function without<T extends object>(fields: T, isDropped: (key: string) => boolean): T {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !isDropped(key))) as T;
}
