// kube-scheduler's default score plugins, with their weights. It is modelled on the scheduler and not
// on our planners, so that a run shows what becomes of their assumptions.
import { sumOf } from '../core/collections.js';
import { CPU, MEMORY } from '../core/scheduling/pod-class.js';
import type { Pod } from '../core/scheduling/pod.js';
import { nodeMeets } from '../core/scheduling/preferences.js';
import { crowdingScores, percent, spreadScores } from '../core/scheduling/scores.js';
import type { SimulatedNode } from '../core/scheduling/simulated-node.js';
import type { Simulation } from '../core/scheduling/simulation.js';
import { tolerates } from '../core/scheduling/taints.js';

const TAINT_WEIGHT = 3;
const PREFERENCE_WEIGHT = 2;

/** A score for each of the feasible nodes. The scheduler takes the highest. */
export function scoreNodes(simulation: Simulation, pod: Pod, feasible: SimulatedNode[]): number[] {
  const spread = spreadScores(pod, feasible, simulation.nodes());
  const taints = taintScores(pod, feasible);
  const preferred = preferenceScores(simulation, pod, feasible);
  return feasible.map(
    (simNode, at) =>
      resourceScores(pod, simNode) +
      spread[at]! +
      TAINT_WEIGHT * taints[at]! +
      PREFERENCE_WEIGHT * sumOf(preferred, (scores) => scores[at]!),
  );
}

/** The scores of NodeAffinity, InterPodAffinity and PodTopologySpread for the pod's own preferences. */
function preferenceScores(simulation: Simulation, pod: Pod, feasible: SimulatedNode[]): number[][] {
  const { preferences } = pod.shape;
  if (!preferences) return [];
  const podClass = simulation.podClasses.of(pod);
  const ofNodes = feasible.map(() => 0);
  const ofPods = feasible.map(() => 0);
  const crowding = feasible.map(() => 0);
  for (const preference of preferences) {
    const rules = simulation.rulesWith(podClass, preference);
    const spread = rules.spread.at(-1);
    const domains = new Set(
      feasible.map(({ node }) => node.labels[spread?.counter.topologyKey ?? '']),
    );
    feasible.forEach(({ node }, at) => {
      if (preference.kind === 'NodeAffinity' && nodeMeets(preference, pod, node)) {
        ofNodes[at]! += preference.weight;
      } else if (preference.kind === 'PodAffinity') {
        ofPods[at]! += preference.weight * rules.affinity.at(-1)!.at(node);
      } else if (preference.kind === 'PodAntiAffinity') {
        ofPods[at]! -=
          preference.weight * rules.antiAffinity[pod.shape.antiAffinity.length]!.at(node);
      } else if (preference.kind === 'TopologySpread') {
        crowding[at]! +=
          spread!.counter.at(node) * Math.log(domains.size + 2) + spread!.maxSkew - 1;
      }
    });
  }
  const [least, most] = [Math.min(...ofPods), Math.max(...ofPods)];
  const heaviest = Math.max(...ofNodes, 1);
  return [
    ofNodes.map((sum) => percent(sum / heaviest)),
    ofPods.map((sum) => percent((sum - least) / (most - least || 1))),
    crowdingScores(crowding),
  ];
}

/** NodeResourcesFit, which prefers the least allocated node, and NodeResourcesBalancedAllocation. */
function resourceScores({ shape: { requests } }: Pod, { free, node }: SimulatedNode): number {
  const cpuLeft = (free[CPU]! - (requests.cpu ?? 0)) / (node.allocatable.cpu || 1);
  const memoryLeft = (free[MEMORY]! - (requests.memory ?? 0)) / (node.allocatable.memory || 1);
  const leastAllocated = (percent(cpuLeft) + percent(memoryLeft)) / 2;
  return Math.floor(leastAllocated) + percent(1 - Math.abs(cpuLeft - memoryLeft) / 2);
}

/** TaintToleration prefers the nodes with the fewest PreferNoSchedule taints. */
function taintScores(pod: Pod, feasible: SimulatedNode[]): number[] {
  const counts = feasible.map(
    ({ node }) =>
      node.taints.filter((taint) => taint.effect === 'PreferNoSchedule' && !tolerates(pod, taint))
        .length,
  );
  const most = Math.max(...counts, 1);
  return counts.map((count) => 100 - percent(count / most));
}
