// kube-scheduler's default score plugins, with their weights. It is modelled on the scheduler and not
// on our planners, so that a run shows what becomes of their assumptions.
import { Label } from '../core/api/names.js';
import { tally } from '../core/collections.js';
import { CPU, MEMORY } from '../core/scheduling/pod-class.js';
import type { Pod } from '../core/scheduling/pod.js';
import type { SimulatedNode } from '../core/scheduling/simulated-node.js';
import { tolerates } from '../core/scheduling/taints.js';

/** The scheduler spreads every workload that has no constraint of its own by these. */
const DEFAULT_SPREAD = [
  { topologyKey: Label.hostname, maxSkew: 3 },
  { topologyKey: Label.zone, maxSkew: 5 },
];
const SPREAD_WEIGHT = 2;
const TAINT_WEIGHT = 3;

/** A score for each of the feasible nodes. The scheduler takes the highest. */
export function scoreNodes(pod: Pod, feasible: SimulatedNode[], all: SimulatedNode[]): number[] {
  const spread = spreadScores(pod, feasible, all);
  const taints = taintScores(pod, feasible);
  return feasible.map(
    (simNode, at) =>
      resourceScores(pod, simNode) + SPREAD_WEIGHT * spread[at]! + TAINT_WEIGHT * taints[at]!,
  );
}

/** NodeResourcesFit, which prefers the least allocated node, and NodeResourcesBalancedAllocation. */
function resourceScores({ shape: { requests } }: Pod, { free, node }: SimulatedNode): number {
  const cpuLeft = (free[CPU]! - (requests.cpu ?? 0)) / (node.allocatable.cpu || 1);
  const memoryLeft = (free[MEMORY]! - (requests.memory ?? 0)) / (node.allocatable.memory || 1);
  const leastAllocated = (percent(cpuLeft) + percent(memoryLeft)) / 2;
  return Math.floor(leastAllocated) + percent(1 - Math.abs(cpuLeft - memoryLeft) / 2);
}

/** PodTopologySpread prefers the domains with the fewest of the pod's replicas. */
function spreadScores(pod: Pod, feasible: SimulatedNode[], all: SimulatedNode[]): number[] {
  if (!pod.owner || pod.shape.spread.length > 0) return feasible.map(() => 0);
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
  const rounded = crowding.map(Math.round);
  const most = Math.max(...rounded);
  const least = Math.min(...rounded);
  return rounded.map((one) => (most === 0 ? 100 : percent((most + least - one) / most)));
}

function countReplicas({ namespace, owner }: Pod, { pods }: SimulatedNode): number {
  let count = 0;
  for (const other of pods) {
    const isReplica = other.owner?.name === owner?.name && other.namespace === namespace;
    if (isReplica && other.terminatingAt === undefined) count++;
  }
  return count;
}

/** TaintToleration prefers the nodes with the fewest PreferNoSchedule taints. */
function taintScores(pod: Pod, feasible: SimulatedNode[]): number[] {
  const counts = feasible.map(
    ({ node }) =>
      node.taints.filter((taint) => taint.effect === 'PreferNoSchedule' && !tolerates(pod, taint))
        .length,
  );
  const most = Math.max(...counts, 1);
  return counts.map((count) => 100 - percent(count / most));
}

function percent(share: number): number {
  return Math.floor(100 * share);
}
