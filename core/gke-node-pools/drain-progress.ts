// What a pool's workflow keeps from one round of a drain to the next.
import { uniqBy } from '../collections.js';
import type { Node } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';

type Member = Pick<Node, 'uid'>;

/** Nodes and pods are given by UID, except that `emptyAt` has the nodes' names. */
export interface PoolDrainMemory {
  /**
   * The nodes that the drain began with and has yet to empty. Only these count as progress, or an
   * autoscaler that adds nodes would keep a drain going for ever.
   */
  awaited: string[];
  emptied: string[];
  /** For each node that has no pods and waits for something else, how far into the drain that began. */
  emptyAt: Record<string, number>;
  /** One evicted pod of each workload, which is enough to recognise its successors and budgets. */
  evicted: EvictedPod[];
  /** The pods that held up the last round. */
  stalls: { pod?: string; reason: string }[];
}

type EvictedPod = Pick<Pod, 'key' | 'namespace' | 'labels'> & { workload: string };

export function newDrainMemory(nodes: Member[]): PoolDrainMemory {
  return { awaited: uidsOf(nodes), emptied: [], emptyAt: {}, evicted: [], stalls: [] };
}

export function occupied<T extends Member>({ emptied }: PoolDrainMemory, nodes: T[]): T[] {
  const known = new Set(emptied);
  return nodes.filter(({ uid }) => !known.has(uid));
}

export function isAnyAwaited({ awaited }: PoolDrainMemory, nodes: Member[]): boolean {
  return nodes.some(({ uid }) => awaited.includes(uid));
}

/** Counts the nodes as occupied again, since pods may have come after they were seen empty. */
export function withOccupied(memory: PoolDrainMemory, nodes: Member[]): PoolDrainMemory {
  const uids = uidsOf(nodes);
  return { ...memory, emptied: memory.emptied.filter((uid) => !uids.includes(uid)) };
}

export function withEmptied(memory: PoolDrainMemory, nodes: Member[]): PoolDrainMemory {
  const uids = uidsOf(nodes);
  const awaited = memory.awaited.filter((uid) => !uids.includes(uid));
  return { ...memory, awaited, emptied: [...memory.emptied, ...uids] };
}

export function withEvicted(memory: PoolDrainMemory, pods: Pod[]): PoolDrainMemory {
  const added = pods.map(({ key, namespace, name, labels, owner }) => ({
    key,
    namespace,
    labels,
    workload: `${namespace}/${owner?.name ?? name}`,
  }));
  return { ...memory, evicted: uniqBy([...memory.evicted, ...added], (pod) => pod.workload) };
}

function uidsOf(nodes: Member[]): string[] {
  return nodes.flatMap(({ uid }) => uid ?? []);
}
