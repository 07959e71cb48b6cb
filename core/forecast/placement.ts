// Places pods on nodes that are already in the simulation.
import { compareText, groupBy } from '../collections.js';
import type { Grant } from '../api/vpsie-node.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { CPU, MEMORY, type PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { quickCheck, RESOURCE_FILTERS } from '../scheduling/quick-check.js';

/** A GiB weighs about a seventh of a core in most price lists. */
const MILLICORES_PER_BYTE = 140 / 2 ** 30;

/** Groups pods by class: the highest priority first, then the largest. */
export function byKind(simulation: Simulation, pods: Pod[]): [PodClass, Pod[]][] {
  const bulk = ({ needs }: PodClass): number => needs[CPU]! + needs[MEMORY]! * MILLICORES_PER_BYTE;
  return [...groupBy(pods, (pod) => simulation.kinds.of(pod))].sort(
    ([a], [b]) =>
      b.shape.priority - a.shape.priority || bulk(b) - bulk(a) || compareText(a.id, b.id),
  );
}

/**
 * Whether placing another pod can make this one fit, through a spread constraint or an affinity.
 */
export function dependsOnOrder({ shape }: Pick<PodClass, 'shape'>): boolean {
  return shape.spread.length > 0 || shape.affinity.length > 0;
}

/** Places each pod on the first node that it fits. Returns those that fit none. */
export function placeAll(simulation: Simulation, pods: Pod[], hosts: SimulatedNode[]): Pod[] {
  if (hosts.length === 0) return pods;
  let queues = byKind(simulation, pods).map(([kind, all]) => ({ kind, all, next: 0, hosts }));
  while (queues.length > 0) {
    let placed = 0;
    for (const queue of queues) placed += sweep(simulation, queue);
    const hopeful = queues.filter(
      ({ kind, all, next }) => next < all.length && dependsOnOrder(kind),
    );
    queues = placed > 0 ? hopeful : [];
  }
  return unplaced(simulation, pods);
}

interface Queue {
  kind: PodClass;
  all: Pod[];
  next: number;
  /** The nodes that may still take one of these pods. */
  hosts: SimulatedNode[];
}

/** Fills each of the queue's nodes in turn, and returns how many pods it took off the queue. */
function sweep(simulation: Simulation, queue: Queue): number {
  const first = queue.next;
  const hopeful: SimulatedNode[] = [];
  for (const host of queue.hosts) {
    while (!quickCheck(queue.kind, host, RESOURCE_FILTERS)) {
      const pod = queue.all[queue.next];
      if (!pod) return queue.next - first;
      const misfit = simulation.whyNot(pod, host);
      if (misfit === 'TopologySpread' || misfit === 'PodAffinity') hopeful.push(host);
      if (misfit && misfit !== 'VolumeUnavailable') break;
      if (!misfit) simulation.place(pod, host);
      queue.next++;
    }
  }
  queue.hosts = hopeful;
  return queue.next - first;
}

export interface Granted {
  host: SimulatedNode;
  grant?: Grant;
  /**
   * The node takes no pods yet, so the order that its plan found for spread and affinity stands.
   */
  unopened: boolean;
}

/** Gives each machine the pods that it was bought for and still lacks. Returns the rest. */
export function followGrants(simulation: Simulation, pods: Pod[], machines: Granted[]): Pod[] {
  const queues = groupBy(pods.toReversed(), (pod) => simulation.kinds.of(pod).id);
  for (const { host, grant, unopened } of machines) {
    for (const { shape, count } of grant?.pods ?? []) {
      const queue = queues.get(shape);
      if (!queue?.length) continue;
      if (quickCheck(simulation.kinds.of(queue[0]!), host, RESOURCE_FILTERS)) continue;
      let lacking = count;
      for (const pod of host.pods) if (simulation.kinds.of(pod).id === shape) lacking--;
      for (let pod = queue.at(-1); pod && lacking > 0; pod = queue.at(-1), lacking--) {
        if (!(unopened ? simulation.fitsIgnoringOrder(pod, host) : simulation.fits(pod, host)))
          break;
        simulation.place(pod, host);
        queue.pop();
      }
    }
  }
  return unplaced(simulation, pods);
}

export function unplaced(simulation: Simulation, pods: Pod[]): Pod[] {
  return pods.filter((pod) => !simulation.hostOf(pod));
}
