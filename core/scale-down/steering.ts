// Lets workloads' own scale-in empty the nodes that we want gone, so that no pod has to be evicted.
// A taint keeps new pods off the nodes that are not needed, and a deletion cost makes a ReplicaSet
// remove the pods of the newest machines first, which undoes a scale-up in the order that it was made.
import { TaintKey } from '../api/names.js';
import type { Taint } from '../api/object.js';
import { groupBy, minBy, sortBy, uniqBy } from '../collections.js';
import { digest } from '../digest.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import { isSteeredAway, type Node } from '../scheduling/node.js';
import { holdsResources, isMovable, workloadKey, type Pod } from '../scheduling/pod.js';
import { Label } from '../api/names.js';
import { fromTimestamp, HOUR, SECOND } from '../time.js';
import { K } from './eviction-price.js';
import { removalSettings } from './settings.js';
import type { Verdict } from './verdicts.js';

export const SCALE_IN_TAINT: Taint = { key: TaintKey.scaleIn, effect: 'PreferNoSchedule' };

/** Our deletion costs lie in this range, which tells them from those that users set. */
export const OUR_COSTS = { lowest: -1_999_999_999, highest: -1_000_000_000 };

/** What has to change on the nodes and the pods. */
export interface Steering {
  taints: { node: Node; isOn: boolean }[];
  /** Without a cost, ours is to be taken off the pod. */
  costs: { pod: Pod; cost?: number }[];
  /** When the marks will be out of date, even if nothing changes. */
  recheckAt: number;
}

/** What the pods on one node are to be marked with. */
interface Place {
  machine?: Machine;
  zone?: string;
  cost?: number;
}

/** A group that has neither grown nor shrunk for this long is at rest, and its pods are unmarked. */
const AT_REST_AFTER = 24 * HOUR;

export function isOurCost(cost: number | undefined): boolean {
  return cost !== undefined && cost >= OUR_COSTS.lowest && cost <= OUR_COSTS.highest;
}

export function planSteering(world: World, verdicts: Verdict[]): Steering {
  const { cluster, fleet, now } = world;
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const removable = new Set(verdicts.filter((one) => one.removable).map(({ machine }) => machine));
  const members = groupBy(fleet.machines, ({ group }) => group);
  const unneeded = new Set<Node>();
  const places = new Map<string, Place>(cluster.nodes.map(({ name, labels }) => [name, { zone: labels[Label.zone] }]));

  for (const group of fleet.groups.filter(shrinks)) {
    const machines = members.get(group.key) ?? [];
    const isChanging = hasChangingLoad(group, machines, now);
    for (const machine of machines) {
      const node = nodeOf(machine, nodes);
      if (!node) continue;
      const isUnneeded = machine.state === 'leaving' || removable.has(machine.key);
      if (isUnneeded) unneeded.add(node);
      const cost = isUnneeded || isChanging ? costOf(machine, isUnneeded) : undefined;
      places.set(node.name, { zone: node.labels[Label.zone], machine, cost });
    }
  }
  const leaving = new Set(fleet.machines.filter(({ state }) => state === 'leaving').map(({ nodeName }) => nodeName));
  const isSettled = (name: string | undefined): boolean => leaving.has(name);
  const taints = cluster.nodes
    .filter((node) => !isSettled(node.name) && isSteeredAway(node) !== unneeded.has(node))
    .map((node) => ({ node, isOn: unneeded.has(node) }));
  const costs = changedCosts(cluster.pods, places).filter(({ pod }) => !isSettled(pod.nodeName));
  const restsAt = fleet.groups.map(({ status }) => (fromTimestamp(status.lastScaleTime) ?? 0) + AT_REST_AFTER);
  return { taints, costs, recheckAt: Math.min(...restsAt.filter((time) => time > now)) };
}

function shrinks({ spec, halted }: Group): boolean {
  return (!halted || halted.code === 'Broken') && removalSettings(spec).scaleDown;
}

/** One burst of purchases is no sign of a changing load. A removal or a later purchase is. */
function hasChangingLoad({ spec, status }: Group, machines: Machine[], now: number): boolean {
  const recent = (time: number | undefined): boolean => time !== undefined && now - time < AT_REST_AFTER;
  if (K.always || recent(fromTimestamp(status.lastScaleDownTime))) return true;
  const firstAt = minBy(machines, ({ createdAt }) => createdAt)?.createdAt ?? now;
  const { loadStepMs } = removalSettings(spec);
  return machines.some(({ createdAt, grant }) => recent(createdAt) && createdAt > firstAt + loadStepMs && !grant?.replaces);
}

/** It is fixed for the machine, so that a pod is written to once, and again only if its node is unneeded. */
function costOf({ key, createdAt }: Machine, isUnneeded: boolean): number {
  // Machines that were bought together must still be emptied one after another.
  const tieBreak = parseInt(digest(key).slice(0, 6), 16) % 16;
  const order = (Math.floor(createdAt / (10 * SECOND)) % 3e7) * 16 + tieBreak;
  return OUR_COSTS.highest - order - (isUnneeded && K.first ? 5e8 : 0);
}

function changedCosts(pods: Pod[], places: Map<string, Place>): Steering['costs'] {
  const isAnyWanted = [...places.values()].some(({ cost }) => cost !== undefined);
  const live = pods.filter(
    (pod) => (isAnyWanted || isOurCost(pod.deletionCost)) && holdsResources(pod) && isMovable(pod),
  );
  return [...groupBy(live, workloadKey).values()].flatMap((replicas) => {
    const wanted = isSteerable(replicas) ? costsFor(replicas, places) : new Map<Pod, number>();
    return replicas
      .filter(({ deletionCost }) => deletionCost === undefined || isOurCost(deletionCost))
      .filter((pod) => pod.deletionCost !== wanted.get(pod))
      .map((pod) => ({ pod, cost: wanted.get(pod) }));
  });
}

/** Only ReplicaSets read the cost. A workload that orders or spreads its own pods is left to do so. */
function isSteerable(replicas: Pod[]): boolean {
  return replicas.every(
    ({ owner, shape, prefersSpread, deletionCost }) =>
      owner?.kind === 'ReplicaSet' &&
      !prefersSpread &&
      shape.spread.length + shape.antiAffinity.length === 0 &&
      (deletionCost === undefined || isOurCost(deletionCost)),
  );
}

/**
 * Pods with no cost go last, and among them the ReplicaSet keeps its own spread. So however far it
 * scales in, it is left with pods on two nodes and in each of its zones.
 */
function costsFor(replicas: Pod[], places: Map<string, Place>): Map<Pod, number> {
  const placeOf = ({ nodeName = '' }: Pod): Place => places.get(nodeName) ?? {};
  const lastFirst = sortBy(replicas, [(pod) => -(placeOf(pod).cost ?? 0), 'nodeName', 'createdAt', 'name']);
  const unmarked = new Set(K.nokeep ? [] : [
    ...lastFirst.filter(({ nodeName }) => nodeName === lastFirst[0]!.nodeName),
    ...uniqBy(lastFirst, ({ nodeName }) => nodeName).slice(0, 2),
    ...uniqBy(lastFirst, (pod) => placeOf(pod).zone),
  ]);
  const costs = new Map<Pod, number>();
  for (const pod of replicas) {
    const { cost } = placeOf(pod);
    if (cost !== undefined && !unmarked.has(pod)) costs.set(pod, cost);
  }
  return costs;
}
