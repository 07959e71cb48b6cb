// The scheduler may put a small pod in the only room that a larger one could use. So where room is
// tight, pods are evicted a size at a time, the largest first, across all the nodes being drained.
import { groupBy, sortBy, sumOf } from '../collections.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { byPodClass } from '../forecast/placement.js';
import { affinitySets, domainOf, selectsItself } from '../scale-down/affinity-sets.js';
import { keepPreferencesInReach } from '../scale-down/kept-preferences.js';
import { classesInEvictionOrder, readyNodes } from '../scale-down/rescheduling.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { goesFirst } from '../scheduling/topology.js';
import { isStopping, tierOf } from './drained-pods.js';

/** The room that the ready nodes have for one class of pods, counted in such pods. */
interface Room {
  podClass: PodClass;
  pods: Pod[];
  inAll: number;
  mostOnOneNode: number;
}

/** What a drain has evicted so far. */
interface Drained {
  since: number;
  stopping: Pod[];
}

/**
 * Of the pods that are to move, those that can go together and find a node wherever the scheduler
 * puts each. Identical pods fit in any order, so the largest can go unless others are on their way.
 */
export function safeToEvictTogether(forecast: ClusterForecast, moving: Pod[]): Pod[] {
  const { simulation, displaced } = forecast;
  const mark = simulation.checkpoint();
  for (const pod of displaced) simulation.unplace(pod);
  keepPreferencesInReach(forecast, moving, readyNodes(forecast));
  const batch = byPodClass(simulation, stillToBeMade(forecast)).map((alike) =>
    roomFor(forecast, alike),
  );
  for (const alike of sortBy(classesInEvictionOrder(simulation, moving), [firstTier])) {
    const next = roomFor(forecast, alike);
    const larger = [...batch, next];
    // Room is not counted in devices, so pods with claims go one class at a time.
    const isAtRisk = (room: Room): boolean => !!room.podClass.devices || mayRunOut(room, larger);
    if (batch.length > 0 && larger.some(isAtRisk)) break;
    batch.push(next);
  }
  simulation.rollback(mark);
  return batch.flatMap(({ pods }) => pods);
}

/**
 * For a replacement that has to be made: pods that must run together go before all others, a set
 * at a time, so that the first of them finds the new node empty and chooses it.
 */
export function affinitySetFirst(forecast: ClusterForecast, tier: Pod[], drain: Drained): Pod[] {
  const { simulation, displaced, world } = forecast;
  const open = new Set(readyNodes(forecast));
  const isAboutToBind = (pod: Pod): boolean =>
    !pod.nodeName && pod.createdAt >= drain.since && open.has(simulation.nodeOf(pod)!);
  const moving = [...drain.stopping, ...world.cluster.pods.filter(isAboutToBind)];
  const mark = simulation.checkpoint();
  for (const pod of [...displaced, ...moving]) simulation.unplace(pod);
  const [set] = affinitySets(simulation, [...moving, ...tier]);
  simulation.rollback(mark);
  if (set) return tier.filter((pod) => set.includes(pod));
  // The first of a set has its node, and no other pod may take the room of the rest.
  const isMember = (pod: Pod): boolean => selectsItself(simulation, pod);
  return moving.some(isMember) ? tier.filter(isMember) : tier;
}

/** The successors of evicted pods that are still stopping. */
function stillToBeMade({ world, displaced }: ClusterForecast): Pod[] {
  const stopping = world.cluster.pods.filter((pod) => isStopping(pod, world.now));
  const uids = new Set(stopping.map(({ uid }) => uid));
  return displaced.filter(({ uid }) => uids.has(uid));
}

function firstTier([, pods]: [PodClass, Pod[]]): number {
  return Math.min(...pods.map(tierOf));
}

function roomFor(forecast: ClusterForecast, [podClass, pods]: [PodClass, Pod[]]): Room {
  const { antiAffinity, hostPorts } = podClass.shape;
  const perNode = antiAffinity.length + hostPorts.length > 0 ? 1 : Infinity;
  const { simulation } = forecast;
  const roomOn = ({ free }: SimulatedNode): number =>
    Math.floor(Math.min(perNode, ...multiplesOf(podClass, free)));
  const feasible = readyNodes(forecast).filter((simNode) => simulation.fits(pods[0]!, simNode));
  // Pods that must run together have only the room in the domain where the first of them lands.
  const rules = simulation.topology.rulesOf(podClass);
  const domains = goesFirst(rules) ? groupBy(feasible, (one) => domainOf(rules, one)).values() : [];
  const inAll = Math.min(...[feasible, ...domains].map((some) => sumOf(some, roomOn)));
  return { podClass, pods, inAll, mostOnOneNode: Math.max(0, ...feasible.map(roomOn)) };
}

/** Whether the batch could use up this room, if each of its pods landed where it takes the most. */
function mayRunOut({ podClass, inAll, mostOnOneNode }: Room, batch: Room[]): boolean {
  const takenBy = (other: PodClass): number =>
    Math.min(Math.ceil(Math.max(...multiplesOf(podClass, other.needs))), mostOnOneNode);
  return inAll === 0 || inAll < sumOf(batch, (one) => one.pods.length * takenBy(one.podClass));
}

/** For each resource that the class requests, how many of its requests these amounts hold. */
function multiplesOf({ needs }: PodClass, amounts: number[]): number[] {
  return needs.flatMap((need, slot) => (need > 0 ? (amounts[slot] ?? 0) / need : []));
}
