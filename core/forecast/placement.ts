// Places pods on nodes that are already in the simulation.
import { Label } from '../api/names.js';
import { compareText, groupBy, sortBy, sumOf, tally } from '../collections.js';
import { sharedClaimsOf } from '../devices/claims.js';
import type { Machine } from '../fleet/machine.js';
import { FILTERS } from '../scheduling/filters.js';
import { CPU, MEMORY, type PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { hasRoom } from '../scheduling/quick-check.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';

/** A GiB weighs about a seventh of a core in most price lists. */
const MILLICORES_PER_BYTE = 140 / 2 ** 30;
const RETRIES = FILTERS.flatMap(({ retry }) => retry ?? []);
const RETRY_MISFITS = RETRIES.map(({ misfit }) => misfit);

/** Groups pods by class: the highest priority first, then those with the most devices, then the largest. */
export function byPodClass(simulation: Simulation, pods: Pod[]): [PodClass, Pod[]][] {
  const size = ({ needs }: PodClass): number => needs[CPU]! + needs[MEMORY]! * MILLICORES_PER_BYTE;
  return [...groupBy(pods, (pod) => simulation.podClasses.of(pod))].sort(
    ([a], [b]) =>
      b.shape.priority - a.shape.priority ||
      (b.devices?.fewest ?? 0) - (a.devices?.fewest ?? 0) ||
      size(b) - size(a) ||
      compareText(a.id, b.id),
  );
}

/** Whether placing another pod can make this one fit, through spread or affinity. */
export function dependsOnOrder({ shape }: Pick<PodClass, 'shape'>): boolean {
  return RETRIES.some((retry) => retry.appliesTo(shape));
}

/** Places each pod on the first node that it fits. Returns those that fit none. */
export function placeAll(simulation: Simulation, pods: Pod[], simNodes: SimulatedNode[]): Pod[] {
  if (pods.length === 0 || simNodes.length === 0) return pods;
  const classes = byPodClass(simulation, pods);
  let queues = classes.map(([podClass, all]) => ({ podClass, all, next: 0, simNodes }));
  while (queues.length > 0) {
    const placed = sumOf(queues, (queue) => fillNodes(simulation, queue));
    const retry = queues.filter(
      ({ podClass, all, next }) => next < all.length && dependsOnOrder(podClass),
    );
    queues = placed > 0 ? retry : [];
  }
  keepSharersTogether(simulation, classes);
  return unplaced(simulation, pods);
}

/**
 * A claim that is allocated on a coming node with room for only some of its pods would strand the rest, so
 * none of them goes there. On any other node, it is the scheduler that decides.
 */
function keepSharersTogether(simulation: Simulation, classes: [PodClass, Pod[]][]): void {
  const uses = classes.flatMap(([{ devices }, pods]) =>
    sharedClaimsOf(devices).flatMap((claim) => pods.map((pod) => ({ claim, pod }))),
  );
  for (const [claim, sharers] of groupBy(uses, (use) => use.claim)) {
    const { nodeName = '', holders } = simulation.devices.holdingOf(claim) ?? {};
    const placed = sharers.filter(({ pod }) => simulation.nodeOf(pod));
    const isSplit = placed.length < sharers.length && placed.length === holders;
    const simNode = simulation.node(nodeName);
    if (!isSplit || !simNode?.isNew || !simNode.node.expectedDevices) continue;
    for (const { pod } of placed) simulation.unplace(pod);
  }
}

interface Queue {
  podClass: PodClass;
  all: Pod[];
  next: number;
  /** The nodes that may still take one of these pods. */
  simNodes: SimulatedNode[];
}

/** Fills each of the queue's nodes in turn, and returns how many pods it took off the queue. */
function fillNodes(simulation: Simulation, queue: Queue): number {
  const first = queue.next;
  const retry: SimulatedNode[] = [];
  for (const simNode of queue.simNodes) {
    while (hasRoom(queue.podClass, simNode)) {
      const pod = queue.all[queue.next];
      if (!pod) return queue.next - first;
      const misfit = simulation.whyNot(pod, simNode);
      if (misfit && RETRY_MISFITS.includes(misfit)) retry.push(simNode);
      if (misfit && misfit !== 'VolumeUnavailable') break;
      if (!misfit) simulation.place(pod, simNode);
      queue.next++;
    }
  }
  queue.simNodes = alternatingZones(retry);
  return queue.next - first;
}

/** A spread lets no zone get far ahead, so one zone's nodes in a row would take few pods in a pass. */
function alternatingZones(simNodes: SimulatedNode[]): SimulatedNode[] {
  const seen = new Map<string | undefined, number>();
  return sortBy(simNodes, [({ node }) => tally(seen, node.labels[Label.zone], 1)]);
}

/** A node in the simulation. It has no `machine` if no NodeGroup owns it. */
export interface ForecastNode {
  simNode: SimulatedNode;
  machine?: Machine;
  /** It takes no pods yet, so the order that its plan found for spread and affinity stands. */
  upcoming: boolean;
  /** Its room is kept for a drain, so only `placeReserved` gives it pods. */
  isReserved?: boolean;
  deadline?: number;
}

/** Gives each machine the pods that it was bought for and still lacks, then places the rest. */
export function placeGrantedFirst(simulation: Simulation, all: Pod[], nodes: ForecastNode[]): void {
  placeGranted(simulation, all, nodes);
  const simNodes = nodes.flatMap(({ simNode, isReserved }) => (isReserved ? [] : simNode));
  placeAll(simulation, unplaced(simulation, all), simNodes);
}

/** Gives each machine the pods that it was bought for and still lacks. */
export function placeGranted(simulation: Simulation, all: Pod[], nodes: ForecastNode[]): void {
  const pods = unplaced(simulation, all);
  if (pods.length === 0) return;
  const queues = groupBy(pods.toReversed(), (pod) => simulation.podClasses.of(pod).id);
  for (const { simNode, machine, upcoming } of nodes.filter((node) => !node.isReserved)) {
    const fits = (pod: Pod): boolean =>
      upcoming ? simulation.fitsIgnoringOrder(pod, simNode) : simulation.fits(pod, simNode);
    for (const { shape, count } of machine?.grant?.pods ?? []) {
      const queue = queues.get(shape);
      if (!queue?.length || !hasRoom(simulation.podClasses.of(queue[0]!), simNode)) continue;
      let lacking = count;
      for (const pod of simNode.pods) if (simulation.podClasses.of(pod).id === shape) lacking--;
      for (; lacking > 0 && queue.length > 0 && fits(queue.at(-1)!); lacking--) {
        simulation.place(queue.pop()!, simNode);
      }
    }
  }
}

export function unplaced(simulation: Simulation, pods: Pod[]): Pod[] {
  return pods.filter((pod) => !simulation.nodeOf(pod));
}
