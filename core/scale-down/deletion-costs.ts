// Which pods get a deletion cost, and which one. A ReplicaSet removes the pods with the lowest first.
import { groupBy, sortBy, uniqBy } from '../collections.js';
import { digest } from '../digest.js';
import type { Machine } from '../fleet/machine.js';
import { holdsResources, isMovable, workloadKey, type Pod } from '../scheduling/pod.js';
import { SECOND } from '../time.js';

/** Our deletion costs lie in this range, which tells them from those that users set. */
export const OUR_COSTS = { lowest: -1_999_999_999, highest: -1_000_000_001 };

/** Without a cost, ours is to be taken off the pod. */
export interface CostChange {
  pod: Pod;
  cost?: number;
}

/** A node's zone, and the cost that its pods are to have. */
export interface Place {
  zone?: string;
  cost?: number;
}

/** The lower half of the range is for spare nodes. */
const SPARE = 499_000_000;
/** Each half has this many costs for every tick of time, and starts over after some three years. */
const TIES = 50;
const TICK = 10 * SECOND;
const TICKS = SPARE / TIES;

export function isOurCost(cost: number | undefined): boolean {
  return cost !== undefined && cost >= OUR_COSTS.lowest && cost <= OUR_COSTS.highest;
}

/**
 * Spare nodes are emptied first, and then the newest, which undoes a scale-up in the reverse of its
 * order. The cost depends on no other machine, so that it seldom has to be written again.
 */
export function deletionCostOn({ key, createdAt }: Machine, isSpare: boolean): number {
  // Machines that were bought together must still be emptied one after another.
  const tieBreak = parseInt(digest(key).slice(0, 6), 16) % TIES;
  const newness = (Math.floor(createdAt / TICK) % TICKS) * TIES + tieBreak;
  return OUR_COSTS.highest - newness - (isSpare ? SPARE : 0);
}

/** @param places By node name. */
export function costChanges(pods: Pod[], places: Map<string, Place>): CostChange[] {
  const isAnyWanted = [...places.values()].some(({ cost }) => cost !== undefined);
  const live = pods.filter(
    (pod) => (isAnyWanted || isOurCost(pod.deletionCost)) && holdsResources(pod) && isMovable(pod),
  );
  return [...groupBy(live, workloadKey).values()].flatMap((replicas) => {
    const wanted = replicas.every(isSteerable)
      ? costsFor(replicas, places)
      : new Map<Pod, number>();
    return replicas
      .filter((pod) => !hasOwnCost(pod) && pod.deletionCost !== wanted.get(pod))
      .map((pod) => ({ pod, cost: wanted.get(pod) }));
  });
}

/** Only ReplicaSets read the cost. A workload that orders or spreads its own pods is left to do so. */
function isSteerable(pod: Pod): boolean {
  const { spread, antiAffinity, preferences } = pod.shape;
  const spreads =
    spread.length > 0 ||
    antiAffinity.length > 0 ||
    preferences?.some(({ kind }) => kind === 'TopologySpread' || kind === 'PodAntiAffinity');
  return pod.owner?.kind === 'ReplicaSet' && !spreads && !hasOwnCost(pod);
}

export function hasOwnCost({ deletionCost }: Pod): boolean {
  return deletionCost !== undefined && !isOurCost(deletionCost);
}

/**
 * Pods with no cost go last, and among them the ReplicaSet keeps its own spread. So as far as its
 * replicas allow, it is left with pods on two nodes and in each of its zones.
 */
function costsFor(replicas: Pod[], places: Map<string, Place>): Map<Pod, number> {
  const placeOf = ({ nodeName = '' }: Pod): Place => places.get(nodeName) ?? {};
  const lastToGo = sortBy(replicas, (pod) => [
    -(placeOf(pod).cost ?? 0),
    pod.nodeName,
    pod.createdAt,
    pod.name,
  ]);
  const unmarked = new Set([
    ...lastToGo.filter(({ nodeName }) => nodeName === lastToGo[0]!.nodeName),
    ...uniqBy(lastToGo, ({ nodeName }) => nodeName).slice(0, 2),
    ...uniqBy(lastToGo, (pod) => placeOf(pod).zone),
  ]);
  const costs = new Map<Pod, number>();
  for (const pod of replicas) {
    const { cost } = placeOf(pod);
    if (cost !== undefined && !unmarked.has(pod)) costs.set(pod, cost);
  }
  return costs;
}
