// Buys for pods whose rules the packer cannot express, such as affinity by hostname. It adds one
// machine at a time to the simulation, and sees which pods fit.
import { maxBy } from 'es-toolkit';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { admits } from './pod-batches.js';
import type { Option } from '../forecast/option.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Work } from './packing/problem.js';
import type { ZoneBalance } from '../forecast/zones.js';
import { quickCheck, RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { isPerNode } from '../scheduling/counters.js';

export type Queues = [PodClass, Pod[]][];

/** Up to this many options are all tried, even after the search has used up its steps. */
const FEW = 12;

/** The pod classes with an affinity by hostname, and the classes that they must run beside. */
export function inseparable({ topology }: Simulation, queues: Queues): Queues {
  const pullsOn = (kind: PodClass): unknown[] => topology.rulesOf(kind).affinity.filter(isPerNode);
  const pulls = new Set(queues.flatMap(([kind]) => pullsOn(kind)));
  if (pulls.size === 0) return [];
  return queues.filter(
    ([kind]) => pullsOn(kind).length > 0 || topology.countersOf(kind).some((c) => pulls.has(c)),
  );
}

/**
 * The cheapest of the options that take the most pods. Count beats price, since a pod that is left
 * over may have no other pod to run beside.
 */
export function bestSingle(
  { simulation, market }: ClusterForecast,
  queues: Queues,
  { options, work, zones }: { options: Option[]; work: Work; zones: ZoneBalance },
): Option | undefined {
  const suits = (option: Option, kind: PodClass): boolean =>
    !quickCheck(kind, option.blank, RESOURCE_FILTERS) && admits(option, kind);
  const hopeful = options.filter((option) => queues.some(([kind]) => suits(option, kind)));
  const bestOf = (candidates: Option[]): Option | undefined => {
    const trials = candidates.map((option) => {
      const mark = simulation.checkpoint();
      const taken = fillInTurns(simulation, queues, { option, host: market.launch(option) });
      simulation.rollback(mark);
      work.left -= 50 * (taken + queues.length + 10);
      return { option, taken };
    });
    const best = maxBy(trials, ({ taken }) => taken);
    if (!best?.taken) return undefined;
    const equals = trials.filter(({ taken }) => taken === best.taken).map(({ option }) => option);
    return zones.pick(best.option, equals, () => true);
  };
  if (work.left > 0 || hopeful.length <= FEW) return bestOf(hopeful);
  // To save time, try the options at positions 0, 1, 3, 7, ... of the price list, and the last one.
  const sample = hopeful.filter((_, at) => (at & (at + 1)) === 0 || at === hopeful.length - 1);
  return bestOf(sample) ?? bestOf(hopeful);
}

/**
 * Places one pod of each class in turn, so that no class fills the node before those that must run
 * beside it. Returns how many it placed.
 */
export function fillInTurns(
  simulation: Simulation,
  queues: Queues,
  { option, host }: { option: Option; host: SimulatedNode },
): number {
  const lines = queues
    .filter(([kind]) => admits(option, kind))
    .map(([, pods]) => ({ pods, next: 0 }));
  let taken = 0;
  for (let before = -1; taken > before;) {
    before = taken;
    for (const line of lines) {
      const pod = line.pods[line.next];
      if (!pod || !simulation.fits(pod, host)) continue;
      simulation.place(pod, host);
      line.next++;
      taken++;
    }
  }
  return taken;
}
