// For pods that must share a node with others, which packing cannot express: try a machine in the
// simulation, and see who fits.
import { minBy } from '../collections.js';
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

/** So many options are all tried even once the work has run out. */
const FEW = 12;

/** The kinds that follow others onto a node, with the kinds that they follow. */
export function inseparable({ topology }: Simulation, queues: Queues): Queues {
  const pullsOn = (kind: PodClass): unknown[] => topology.rulesOf(kind).affinity.filter(isPerNode);
  const pulls = new Set(queues.flatMap(([kind]) => pullsOn(kind)));
  if (pulls.size === 0) return [];
  return queues.filter(
    ([kind]) => pullsOn(kind).length > 0 || topology.countersOf(kind).some((c) => pulls.has(c)),
  );
}

/** The cheapest of the options that take the most pods: those left may have nobody to follow. */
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
    const best = minBy(trials, ({ taken }) => -taken);
    if (!best?.taken) return undefined;
    const equals = trials.filter(({ taken }) => taken === best.taken).map(({ option }) => option);
    return zones.pick(best.option, equals, () => true);
  };
  if (work.left > 0 || hopeful.length <= FEW) return bestOf(hopeful);
  // Ever wider steps up the price list, and the largest, stand in for the rest.
  const sample = hopeful.filter((_, at) => (at & (at + 1)) === 0 || at === hopeful.length - 1);
  return bestOf(sample) ?? bestOf(hopeful);
}

/** One pod of each kind in turn, so that leaders leave room for followers. */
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
