// How kube-scheduler ranks the nodes that pass its filters.
import { Label } from '../api/names.js';
import { tally } from '../collections.js';
import { CPU, MEMORY } from './pod-class.js';
import type { Pod } from './pod.js';
import type { SimulatedNode } from './simulated-node.js';

/** The scheduler spreads every workload that has no constraint of its own by these. */
const DEFAULT_SPREAD = [
  { topologyKey: Label.hostname, maxSkew: 3 },
  { topologyKey: Label.zone, maxSkew: 5 },
];
const SPREAD_WEIGHT = 2;
/** The plugin TaintToleration outweighs those for resources. */
const TAINT_WEIGHT = 3;

/**
 * The share of its scarcer resource that the node would have left after taking these requests.
 * The default plugins NodeResourcesFit (least allocated) and NodeResourcesBalancedAllocation add
 * up to this score, and the scheduler picks the highest.
 */
export function resourceScore(simNode: SimulatedNode, cpu: number, memory: number): number {
  const { excluded, free, node, isLastResort } = simNode;
  if (excluded) return -Infinity;
  const cpuLeft = (free[CPU]! - cpu) / (node.allocatable.cpu || 1);
  const memoryLeft = (free[MEMORY]! - memory) / (node.allocatable.memory || 1);
  return Math.min(cpuLeft, memoryLeft) - (isLastResort ? TAINT_WEIGHT : 0);
}

/** PodTopologySpread prefers the domains with the fewest of the pod's replicas. Up to 200 points. */
export function spreadScores(pod: Pod, feasible: SimulatedNode[], all: SimulatedNode[]): number[] {
  const { spread, preferences } = pod.shape;
  const hasOwn = spread.length > 0 || preferences?.some(({ kind }) => kind === 'TopologySpread');
  if (!pod.owner || hasOwn) return feasible.map(() => 0);
  const replicas = all.map((simNode) => countReplicas(pod, simNode));
  const crowding = feasible.map(() => 0);
  for (const { topologyKey, maxSkew } of DEFAULT_SPREAD) {
    const counts = new Map<string | undefined, number>();
    all.forEach(({ node }, at) => tally(counts, node.labels[topologyKey], replicas[at]!));
    const domains = feasible.map(({ node }) => node.labels[topologyKey]);
    const weight = Math.log(new Set(domains).size + 2);
    domains.forEach((domain, at) => {
      if (domain !== undefined) crowding[at]! += (counts.get(domain) ?? 0) * weight + maxSkew - 1;
    });
  }
  return crowdingScores(crowding).map((score) => SPREAD_WEIGHT * score);
}

/** The least crowded node gets 100. */
export function crowdingScores(crowding: number[]): number[] {
  const rounded = crowding.map(Math.round);
  const most = Math.max(...rounded);
  const least = Math.min(...rounded);
  return rounded.map((one) => percent(most === 0 ? 1 : (most + least - one) / most));
}

function countReplicas({ namespace, owner }: Pod, { pods }: SimulatedNode): number {
  let count = 0;
  for (const other of pods) {
    const isReplica = other.owner?.name === owner?.name && other.namespace === namespace;
    if (isReplica && other.terminatingAt === undefined) count++;
  }
  return count;
}

export function percent(share: number): number {
  return Math.floor(100 * share);
}
