// Buys for pods whose rules the packer cannot express, such as affinity by hostname. It adds one
// machine at a time to the simulation, and sees which pods fit.
import { maxBy } from '../collections.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Option } from '../forecast/option.js';
import type { ZoneBalance } from '../forecast/zones.js';
import { isPerNode, type Counter } from '../scheduling/counters.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { hasRoom } from '../scheduling/quick-check.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Work } from './packing/problem.js';
import { admits } from './pod-batches.js';

export type Queues = [PodClass, Pod[]][];

/** Up to this many options are all tried, even after the search has used up its steps. */
const FEW = 12;

/** The pod classes that affinities by hostname tie together, as sets that have nothing to do with each other. */
export function setsThatShareNodes({ topology }: Simulation, queues: Queues): Queues[] {
  const wantedBy = ([podClass]: Queues[number]): Counter[] =>
    topology.rulesOf(podClass).affinity.filter(isPerNode);
  const wanted = new Set(queues.flatMap(wantedBy));
  if (wanted.size === 0) return [];
  let sets: { counters: Set<Counter>; members: Queues }[] = [];
  for (const queue of queues) {
    const counted = topology.countersOf(queue[0]).filter((counter) => wanted.has(counter));
    const own = [...wantedBy(queue), ...counted];
    if (own.length === 0) continue;
    const tied = sets.filter(({ counters }) => own.some((counter) => counters.has(counter)));
    const counters = new Set([...tied.flatMap((set) => [...set.counters]), ...own]);
    const members = [...tied.flatMap((set) => set.members), queue];
    sets = [...sets.filter((set) => !tied.includes(set)), { counters, members }];
  }
  return sets.map(({ members }) => members);
}

/**
 * The cheapest of the options that take the most pods. Count beats price, since a pod that is left
 * over may have no other pod to run beside.
 */
export function bestSingle(
  { simulation, purchaseOptions }: ClusterForecast,
  queues: Queues,
  { options, work, zones }: { options: Option[]; work: Work; zones: ZoneBalance },
): Option | undefined {
  const suits = (option: Option, podClass: PodClass): boolean =>
    hasRoom(podClass, option.emptyNode) && admits(option, podClass);
  const suitable = options.filter((option) => queues.some(([podClass]) => suits(option, podClass)));
  const bestOf = (candidates: Option[]): Option | undefined => {
    const trials = candidates.map((option) => {
      const mark = simulation.checkpoint();
      const taken = fillInTurns(simulation, queues, option, purchaseOptions.launch(option));
      simulation.rollback(mark);
      work.left -= 50 * (taken + queues.length + 10);
      return { option, taken };
    });
    const best = maxBy(trials, ({ taken }) => taken);
    if (!best?.taken) return undefined;
    const equals = trials.filter(({ taken }) => taken === best.taken).map(({ option }) => option);
    return zones.pick(best.option, equals);
  };
  if (work.left > 0 || suitable.length <= FEW) return bestOf(suitable);
  // To save time, try the options at positions 0, 1, 3, 7, ... of the price list, and the last one.
  const sample = suitable.filter((_, at) => (at & (at + 1)) === 0 || at === suitable.length - 1);
  return bestOf(sample) ?? bestOf(suitable);
}

/**
 * Places one pod of each class in turn, so that no class fills the node before those that must run
 * beside it. Returns how many it placed.
 */
export function fillInTurns(
  simulation: Simulation,
  queues: Queues,
  option: Option,
  simNode: SimulatedNode,
): number {
  const cursors = queues
    .filter(([podClass]) => admits(option, podClass))
    .map(([, pods]) => ({ pods, next: 0 }));
  let taken = 0;
  for (let before = -1; taken > before;) {
    before = taken;
    for (const cursor of cursors) {
      const pod = cursor.pods[cursor.next];
      if (!pod || !simulation.fits(pod, simNode)) continue;
      simulation.place(pod, simNode);
      cursor.next++;
      taken++;
    }
  }
  return taken;
}
