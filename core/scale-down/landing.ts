// Predicts where evicted pods will be scheduled. We cannot steer them, so a removal is judged by
// what kube-scheduler would do, and not by the tightest packing that exists.
import { groupBy } from '../collections.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { CPU, MEMORY } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { isUntried } from '../scheduling/untried.js';
import { MINUTE } from '../time.js';
import {
  simulateWorkloads,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { byKind, dependsOnOrder, placeAll, unplaced } from '../forecast/placement.js';
import { resourceScore } from '../scheduling/scores.js';

/**
 * To save time, pods first try a shortlist of the emptiest nodes: one for each pod, plus this many.
 */
const SHORTLIST = 16;

/** The order of eviction: large pods go while there is most room. */
export function largestFirst(simulation: Simulation, pods: Pod[]): Pod[] {
  return byKind(simulation, pods).flatMap(([, alike]) => alike);
}

/**
 * Places the pods in order as the scheduler would, and returns those left without a node.
 * `giveUp` stops at the first that can never have one.
 */
export function land(
  simulation: Simulation,
  pods: Pod[],
  hosts: SimulatedNode[],
  giveUp = false,
): Pod[] {
  if (pods.length === 0) return pods;
  let likely: SimulatedNode[] | undefined;
  let waiting = pods;
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length;
    for (const pod of waiting) {
      // The shortlist is made only once a pod has been placed, as many attempts fail at the first
      // pod.
      const host =
        (likely && emptiestFor(simulation, pod, likely)) ?? emptiestFor(simulation, pod, hosts);
      if (host) {
        simulation.place(pod, host);
        likely ??= emptiest(hosts, pods.length + SHORTLIST);
      } else if (giveUp && !dependsOnOrder(pod)) return [pod];
    }
    waiting = unplaced(simulation, waiting).filter(dependsOnOrder);
  }
  return unplaced(simulation, pods);
}

function emptiest(hosts: SimulatedNode[], count: number): SimulatedNode[] {
  if (hosts.length <= 2 * count) return hosts;
  const shares = new Float64Array(hosts.length);
  for (let at = 0; at < hosts.length; at++) shares[at] = resourceScore(hosts[at]!, 0, 0);
  const least = shares.toSorted().at(-count)!;
  const above = hosts.filter((_, at) => shares[at]! > least);
  return [...above, ...hosts.filter((_, at) => shares[at] === least)].slice(0, count);
}

function emptiestFor(
  simulation: Simulation,
  pod: Pod,
  hosts: SimulatedNode[],
): SimulatedNode | undefined {
  const { needs } = simulation.kinds.of(pod);
  const cpu = needs[CPU]!;
  const memory = needs[MEMORY]!;
  let best: SimulatedNode | undefined;
  let bestScore = -Infinity;
  for (const host of hosts) {
    const { free } = host;
    // This only saves time: most nodes fail here, and `fits` has the last word on the rest.
    if ((cpu > 0 && cpu > free[CPU]!) || (memory > 0 && memory > free[MEMORY]!)) continue;
    const score = resourceScore(host, cpu, memory);
    if (score <= bestScore || !simulation.fits(pod, host)) continue;
    best = host;
    bestScore = score;
  }
  return best;
}

/** The nodes that can take an evicted pod right now. */
export function openHosts({ rooms }: ClusterForecast): SimulatedNode[] {
  return rooms.filter(({ host, unopened }) => !unopened && !host.closed).map(({ host }) => host);
}

/** The forecast, with room reserved where the scheduler would put the pods of leaving machines. */
export function simulateRescheduling(world: World): ClusterForecast {
  const outlook = simulateWorkloads(world);
  const { simulation, displaced } = outlook;
  const untried = world.cluster.pods.filter((pod) => isNextInLine(pod, world.now));
  if (displaced.length > 0) {
    const mark = simulation.checkpoint();
    const homeless = unplaced(simulation, displaced).length;
    if (landDisplaced(outlook).length > homeless) simulation.rollback(mark);
  }
  land(simulation, unplaced(simulation, untried), openHosts(outlook));
  return outlook;
}

/** Pods go to the replacements that were bought for them, so as to leave other room free. */
function landDisplaced(outlook: ClusterForecast): Pod[] {
  const { simulation, displaced, rooms, world } = outlook;
  for (const pod of displaced) simulation.unplace(pod);
  const byNode = groupBy(displaced, ({ nodeName }) => nodeName);
  for (const { nodeName, retirement } of world.fleet.machines) {
    if (!retirement?.replacements) continue;
    const own = rooms.filter(({ machine }) =>
      retirement.replacements?.includes(machine?.key ?? ''),
    );
    const hosts = own.map(({ host }) => host);
    placeAll(simulation, byNode.get(nodeName) ?? [], hosts);
  }
  const rest = largestFirst(simulation, unplaced(simulation, displaced));
  const everywhere = rooms.map(({ host }) => host);
  return placeAll(simulation, land(simulation, rest, openHosts(outlook)), everywhere);
}

/**
 * Whether the scheduler is about to try the pod. An older untried pod must have another scheduler.
 */
function isNextInLine(pod: Pod, now: number): boolean {
  return isUntried(pod) && now - pod.createdAt < MINUTE;
}
