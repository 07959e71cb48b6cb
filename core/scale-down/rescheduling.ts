// Predicts where evicted pods will be scheduled. We do not choose their nodes, so a removal is judged by
// what kube-scheduler would do, and not by the tightest packing that exists.
import { sortBy } from '../collections.js';
import {
  simulateWorkloads,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { byPodClass, dependsOnOrder, placeAll, unplaced } from '../forecast/placement.js';
import { CPU, MEMORY, type PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { resourceScore, spreadScores } from '../scheduling/scores.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { isUntried } from '../scheduling/untried.js';
import { MINUTE } from '../time.js';

/** To save time, pods first try the emptiest nodes: one for each pod, plus this many. */
const SHORTLIST = 16;
/** Room is scarce for a pod that fits on no more nodes than this. */
const FEW_NODES = 16;

/** The order of eviction: large pods go while there is most room. */
export function largestFirst(simulation: Simulation, pods: Pod[]): Pod[] {
  return classesInEvictionOrder(simulation, pods).flatMap(([, alike]) => alike);
}

/** Pods whose preferences are kept go before the others, which could take the room that they prefer. */
export function classesInEvictionOrder(simulation: Simulation, pods: Pod[]): [PodClass, Pod[]][] {
  return sortBy(byPodClass(simulation, pods), [([{ enforced }]) => enforced.length === 0]);
}

/**
 * Places the pods in order as the scheduler would, and returns those left without a node.
 * `giveUp` stops at the first that can never have one.
 */
export function reschedule(
  simulation: Simulation,
  pods: Pod[],
  simNodes: SimulatedNode[],
  giveUp = false,
): Pod[] {
  if (pods.length === 0) return pods;
  const mayFitLater = (pod: Pod): boolean => dependsOnOrder(simulation.podClasses.of(pod));
  let shortlist: SimulatedNode[] | undefined;
  let waiting = pods;
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length;
    for (const pod of waiting) {
      // Many attempts fail at the first pod, so the shortlist is made only after it.
      const simNode =
        (shortlist && bestFor(simulation, pod, shortlist)) ?? bestFor(simulation, pod, simNodes);
      if (simNode) {
        simulation.place(pod, simNode);
        shortlist ??= emptiest(simNodes, pods.length + SHORTLIST);
      } else if (giveUp && !mayFitLater(pod)) return [pod];
    }
    waiting = unplaced(simulation, waiting).filter(mayFitLater);
  }
  return unplaced(simulation, pods);
}

function emptiest(simNodes: SimulatedNode[], count: number): SimulatedNode[] {
  if (simNodes.length <= 2 * count) return simNodes;
  const scores = new Float64Array(simNodes.length);
  for (let at = 0; at < simNodes.length; at++) scores[at] = resourceScore(simNodes[at]!, 0, 0);
  const least = scores.toSorted().at(-count)!;
  const above = simNodes.filter((_, at) => scores[at]! > least);
  return [...above, ...simNodes.filter((_, at) => scores[at] === least)].slice(0, count);
}

/**
 * The scheduler prefers empty nodes, and even more those with few of the pod's replicas. Counting
 * those is slow, so it is done only where room is scarce and the choice could strand another pod.
 */
function bestFor(
  simulation: Simulation,
  pod: Pod,
  simNodes: SimulatedNode[],
): SimulatedNode | undefined {
  const { needs } = simulation.podClasses.of(pod);
  const cpu = needs[CPU]!;
  const memory = needs[MEMORY]!;
  const few: SimulatedNode[] = [];
  let best: SimulatedNode | undefined;
  let bestScore = -Infinity;
  for (const simNode of simNodes) {
    const { free } = simNode;
    // This only saves time: most nodes fail here, and `fits` decides for the rest.
    if ((cpu > 0 && cpu > free[CPU]!) || (memory > 0 && memory > free[MEMORY]!)) continue;
    const score = resourceScore(simNode, cpu, memory);
    const isScarce = few.length <= FEW_NODES;
    if ((!isScarce && score <= bestScore) || !simulation.fits(pod, simNode)) continue;
    if (isScarce) few.push(simNode);
    if (score <= bestScore) continue;
    best = simNode;
    bestScore = score;
  }
  if (few.length <= 1 || few.length > FEW_NODES) return best;
  const scores = spreadScores(pod, few, few).map(
    (spread, at) => spread + 100 * resourceScore(few[at]!, cpu, memory),
  );
  return few[scores.indexOf(Math.max(...scores))];
}

/** The nodes that can take an evicted pod right now. */
export function readyNodes({ nodes }: ClusterForecast): SimulatedNode[] {
  return nodes
    .filter(({ simNode, upcoming }) => !upcoming && !simNode.excluded)
    .map(({ simNode }) => simNode);
}

/** The forecast, with room reserved where the scheduler would put the pods of leaving machines. */
export function simulateRescheduling(world: World): ClusterForecast {
  const forecast = simulateWorkloads(world);
  const { simulation, displaced } = forecast;
  const untried = world.cluster.pods.filter((pod) => isAboutToBeTried(pod, world.now));
  if (displaced.length > 0) {
    const mark = simulation.checkpoint();
    const leftOver = unplaced(simulation, displaced).length;
    if (rescheduleDisplaced(forecast).length > leftOver) simulation.rollback(mark);
  }
  reschedule(simulation, unplaced(simulation, untried), readyNodes(forecast));
  return forecast;
}

/** Replacements count as ready, since the drains that they were bought for wait for them. */
function rescheduleDisplaced(forecast: ClusterForecast): Pod[] {
  const { simulation, displaced, nodes, world } = forecast;
  for (const pod of displaced) simulation.unplace(pod);
  const keys = new Set(world.fleet.machines.flatMap((one) => one.retirement?.replacements ?? []));
  const awaited = nodes.filter(({ machine, upcoming }) => upcoming && keys.has(machine?.key ?? ''));
  const simNodes = [...readyNodes(forecast), ...awaited.map(({ simNode }) => simNode)];
  const rest = reschedule(simulation, largestFirst(simulation, displaced), simNodes);
  const everywhere = nodes.map(({ simNode }) => simNode);
  return placeAll(simulation, rest, everywhere);
}

/** A pod that stays untried for a minute is taken to have another scheduler. */
function isAboutToBeTried(pod: Pod, now: number): boolean {
  return isUntried(pod) && now - pod.createdAt < MINUTE;
}
