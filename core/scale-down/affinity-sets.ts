// When all the pods of a set that must run together are evicted, the scheduler puts the first one
// back wherever it fits, without a thought for the rest.
import { groupBy, uniqBy } from '../collections.js';
import { placeAll } from '../forecast/placement.js';
import type { Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { goesFirst, type Rules } from '../scheduling/topology.js';

/** The unplaced pods that would be stranded by some node which the first of their set could get. */
export function strandedByFirst(
  simulation: Simulation,
  pods: Pod[],
  simNodes: SimulatedNode[],
): Pod[] {
  const { podClasses, topology } = simulation;
  const rulesOf = (pod: Pod): Rules => topology.rulesOf(podClasses.of(pod));
  const tied = pods.filter(({ shape }) => shape.affinity.length > 0);
  return [...groupBy(tied, (pod) => rulesOf(pod).affinity[0]).values()].flatMap((set) => {
    const firsts = uniqBy(set, (pod) => podClasses.of(pod)).filter((pod) =>
      goesFirst(rulesOf(pod)),
    );
    const strands = (first: Pod, simNode: SimulatedNode): boolean => {
      const mark = simulation.checkpoint();
      simulation.place(first, simNode);
      const left = placeAll(
        simulation,
        set.filter((pod) => pod !== first),
        simNodes,
      );
      simulation.rollback(mark);
      return left.length > 0;
    };
    const isAtRisk = firsts.some((first) => {
      const feasible = simNodes.filter((simNode) => simulation.fits(first, simNode));
      const oneInEach = uniqBy(feasible, (simNode) => domainOf(rulesOf(first), simNode));
      return oneInEach.some((simNode) => strands(first, simNode));
    });
    return isAtRisk ? set : [];
  });
}

/** The same for all the nodes that the pod's affinity takes for one place. */
export function domainOf({ affinity }: Rules, { node }: SimulatedNode): string {
  return JSON.stringify(affinity.map(({ topologyKey }) => node.labels[topologyKey]));
}
