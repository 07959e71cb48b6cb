// Places pods on nodes that are already in the simulation.
import type { Grant } from '../api/vpsie-node.js';
import { compareText, groupBy } from '../collections.js';
import { CPU, MEMORY, type PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { quickCheck, RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';

/** A GiB weighs about a seventh of a core in most price lists. */
const MILLICORES_PER_BYTE = 140 / 2 ** 30;

/** Groups pods by class: the highest priority first, then the largest. */
export function byPodClass(simulation: Simulation, pods: Pod[]): [PodClass, Pod[]][] {
  const size = ({ needs }: PodClass): number => needs[CPU]! + needs[MEMORY]! * MILLICORES_PER_BYTE;
  return [...groupBy(pods, (pod) => simulation.podClasses.of(pod))].sort(
    ([a], [b]) =>
      b.shape.priority - a.shape.priority || size(b) - size(a) || compareText(a.id, b.id),
  );
}

/** Whether placing another pod can make this one fit, through spread or affinity. */
export function dependsOnOrder({ shape }: Pick<PodClass, 'shape'>): boolean {
  return shape.spread.length > 0 || shape.affinity.length > 0;
}

/** Places each pod on the first node that it fits. Returns those that fit none. */
export function placeAll(simulation: Simulation, pods: Pod[], simNodes: SimulatedNode[]): Pod[] {
  if (simNodes.length === 0) return pods;
  let queues = byPodClass(simulation, pods).map(([podClass, all]) => ({
    podClass,
    all,
    next: 0,
    simNodes,
  }));
  while (queues.length > 0) {
    let placed = 0;
    for (const queue of queues) placed += fillNodes(simulation, queue);
    const retry = queues.filter(
      ({ podClass, all, next }) => next < all.length && dependsOnOrder(podClass),
    );
    queues = placed > 0 ? retry : [];
  }
  return unplaced(simulation, pods);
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
    while (!quickCheck(queue.podClass, simNode, RESOURCE_FILTERS)) {
      const pod = queue.all[queue.next];
      if (!pod) return queue.next - first;
      const misfit = simulation.whyNot(pod, simNode);
      if (misfit === 'TopologySpread' || misfit === 'PodAffinity') retry.push(simNode);
      if (misfit && misfit !== 'VolumeUnavailable') break;
      if (!misfit) simulation.place(pod, simNode);
      queue.next++;
    }
  }
  queue.simNodes = retry;
  return queue.next - first;
}

export interface GrantedNode {
  simNode: SimulatedNode;
  grant?: Grant;
  /** It takes no pods yet, so the order that its plan found for spread and affinity stands. */
  upcoming: boolean;
}

/** Gives each machine the pods that it was bought for and still lacks. Returns the rest. */
export function followGrants(simulation: Simulation, pods: Pod[], machines: GrantedNode[]): Pod[] {
  const queues = groupBy(pods.toReversed(), (pod) => simulation.podClasses.of(pod).id);
  for (const { simNode, grant, upcoming } of machines) {
    for (const { shape, count } of grant?.pods ?? []) {
      const queue = queues.get(shape);
      if (!queue?.length) continue;
      if (quickCheck(simulation.podClasses.of(queue[0]!), simNode, RESOURCE_FILTERS)) continue;
      let lacking = count;
      for (const pod of simNode.pods) if (simulation.podClasses.of(pod).id === shape) lacking--;
      for (let pod = queue.at(-1); pod && lacking > 0; pod = queue.at(-1), lacking--) {
        if (
          !(upcoming ? simulation.fitsIgnoringOrder(pod, simNode) : simulation.fits(pod, simNode))
        )
          break;
        simulation.place(pod, simNode);
        queue.pop();
      }
    }
  }
  return unplaced(simulation, pods);
}

export function unplaced(simulation: Simulation, pods: Pod[]): Pod[] {
  return pods.filter((pod) => !simulation.nodeOf(pod));
}
