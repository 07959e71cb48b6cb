// When all the pods of a set that must run together are evicted, the scheduler puts the first one
// back wherever it fits, without a thought for the rest.
import { groupBy, uniqBy } from '../collections.js';
import { placeAll } from '../forecast/placement.js';
import { CPU, MEMORY } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { resourceScore } from '../scheduling/scores.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { goesFirst, type Rules } from '../scheduling/topology.js';

/** Of the nodes that fit a set's first pod, those that the set must be safe on. */
type Choices = (simulation: Simulation, first: Pod, feasible: SimulatedNode[]) => SimulatedNode[];

/** In a large cluster, the scheduler may stop looking once this many nodes fit. */
const FEWEST_NODES_SCORED = 100;
/** Plugins that we do not model, such as ImageLocality, may add this much to a node's score. */
const SCORE_MARGIN = 0.1;

/** A move that only saves money takes no risk. */
export const anyNode: Choices = (_simulation, _first, feasible) => feasible;

/** Some node nearly always fits one pod and not the set, so a replacement counts only those that could win. */
export const bestScoredNodes: Choices = (simulation, first, feasible) => {
  if (first.shape.preferences) return feasible;
  const { needs } = simulation.podClasses.of(first);
  const scores = feasible.map((simNode) => resourceScore(simNode, needs[CPU]!, needs[MEMORY]!));
  const unseen = Math.max(feasible.length - FEWEST_NODES_SCORED, 0);
  const lowestWinner = scores.toSorted((one, other) => other - one)[unseen]!;
  return feasible.filter((_, at) => scores[at]! >= lowestWinner - SCORE_MARGIN);
};

/** The sets among these unplaced pods that have no member left on any node. */
export function affinitySets(simulation: Simulation, pods: Pod[]): Pod[][] {
  const tied = pods.filter(({ shape }) => shape.affinity.length > 0);
  const sets = groupBy(tied, (pod) => rulesOf(simulation, pod).affinity[0]);
  return [...sets.values()].filter((set) => firstsOf(simulation, set).length > 0);
}

/** Whether some node that the set's first pod could get would leave others of the set without one. */
export function mayBeSplit(
  simulation: Simulation,
  set: Pod[],
  simNodes: SimulatedNode[],
  choices: Choices,
): boolean {
  const strands = (first: Pod, simNode: SimulatedNode): boolean => {
    const mark = simulation.checkpoint();
    simulation.place(first, simNode);
    const rest = set.filter((pod) => pod !== first);
    const left = placeAll(simulation, rest, simNodes);
    simulation.rollback(mark);
    return left.length > 0;
  };
  return firstsOf(simulation, set).some((first) => {
    const rules = rulesOf(simulation, first);
    const feasible = simNodes.filter((simNode) => simulation.fits(first, simNode));
    const oneInEach = uniqBy(choices(simulation, first, feasible), (one) => domainOf(rules, one));
    return oneInEach.some((simNode) => strands(first, simNode));
  });
}

export function selectsItself(simulation: Simulation, pod: Pod): boolean {
  return pod.shape.affinity.length > 0 && rulesOf(simulation, pod).mayGoFirst;
}

/** The same for all the nodes that the pod's affinity takes for one place. */
export function domainOf({ affinity }: Rules, { node }: SimulatedNode): string {
  return JSON.stringify(affinity.map(({ topologyKey }) => node.labels[topologyKey]));
}

function firstsOf(simulation: Simulation, set: Pod[]): Pod[] {
  const oneOfEachClass = uniqBy(set, (pod) => simulation.podClasses.of(pod));
  return oneOfEachClass.filter((pod) => goesFirst(rulesOf(simulation, pod)));
}

function rulesOf({ topology, podClasses }: Simulation, pod: Pod): Rules {
  return topology.rulesOf(podClasses.of(pod));
}
