// A saving must leave each pod's preferences met as well as they are now, and need not improve them.
import type { Machine } from '../fleet/machine.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { isPerNode, type Counter } from '../scheduling/counters.js';
import type { Node } from '../scheduling/node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { isWorthMoving, type Pod } from '../scheduling/pod.js';
import { asCount, hasSoftTaint, nodeMeets, preferencesOf } from '../scheduling/preferences.js';
import type { Preference } from '../scheduling/shape.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Rules } from '../scheduling/topology.js';

/**
 * Enforces what holds of the preferences of the pods on these nodes, unless their group opts out.
 * Returns the pods for which that is anything.
 */
export function keepPreferences(forecast: ClusterForecast, simNodes?: SimulatedNode[]): Pod[] {
  const { simulation, nodes, purchaseOptions, world } = forecast;
  const optedOut = new Set(ignoringMachines(world));
  const anyIsTainted =
    nodes.some(({ simNode }) => hasSoftTaint(simNode.node)) ||
    purchaseOptions.all.some(({ emptyNode }) => hasSoftTaint(emptyNode.node));
  const kept: [Pod, PodClass][] = [];
  for (const { simNode, machine } of nodes) {
    if (simNodes && !simNodes.includes(simNode)) continue;
    if (machine && optedOut.has(machine)) continue;
    for (const pod of simNode.pods) {
      if (!(anyIsTainted || pod.shape.preferences) || !isWorthMoving(pod)) continue;
      const podClass = simulation.podClasses.of(pod);
      const met = preferencesOf(pod.shape, anyIsTainted).flatMap(
        (one) => asMet(one, podClass, simNode.node, simulation.rulesWith(podClass, one)) ?? [],
      );
      if (met.length > 0) kept.push([pod, simulation.podClasses.enforcing(podClass, met)]);
    }
  }
  for (const [pod, podClass] of kept) simulation.reclassify(pod, podClass);
  return kept.map(([pod]) => pod);
}

/** For pods whose nodes are draining: enforces each preference that one of these nodes can still meet. */
export function keepPreferencesInReach(
  { simulation, world }: ClusterForecast,
  pods: Pod[],
  simNodes: SimulatedNode[],
): void {
  const { podClasses } = simulation;
  const optedOut = new Set(ignoringMachines(world).map(({ nodeName }) => nodeName));
  const anyIsTainted = simNodes.some(({ node }) => hasSoftTaint(node));
  for (const pod of pods.filter(({ nodeName }) => !optedOut.has(nodeName))) {
    for (const preference of preferencesOf(pod.shape, anyIsTainted)) {
      const before = podClasses.of(pod);
      simulation.reclassify(pod, podClasses.enforcing(before, [...before.enforced, preference]));
      if (!simNodes.some((simNode) => simulation.fits(pod, simNode)))
        simulation.reclassify(pod, before);
    }
  }
}

function ignoringMachines({ fleet }: World): Machine[] {
  const groups = fleet.groups.filter(({ spec }) => spec.preferencePolicy === 'Ignore');
  return fleet.machines.filter(({ group }) => groups.some(({ key }) => key === group));
}

/** A pod that stays loses its preferred affinity if the pods that it selects are all moved away. */
export function isLeftAlone(simulation: Simulation, pod: Pod): boolean {
  const podClass = simulation.podClasses.of(pod);
  const node = simulation.nodeOf(pod)?.node;
  if (!node) return false;
  return podClass.enforced.some((preference) => {
    if (preference.kind !== 'PodAffinity') return false;
    return !asMet(preference, podClass, node, simulation.rulesWith(podClass, preference));
  });
}

/** The rule that keeps the preference as well met as on this node. Undefined if there is nothing to lose. */
function asMet(
  preference: Preference,
  podClass: PodClass,
  node: Node,
  { spread, affinity, antiAffinity }: Rules,
): Preference | undefined {
  const others = (counter: Counter): number => counter.at(node) - Number(counter.selects(podClass));
  switch (preference.kind) {
    case 'Taint':
    case 'NodeAffinity':
      return nodeMeets(preference, podClass, node) ? preference : undefined;
    case 'PodAffinity':
      return others(affinity.at(-1)!) > 0 ? preference : undefined;
    case 'PodAntiAffinity': {
      const counter = antiAffinity[podClass.shape.antiAffinity.length]!;
      // An anti-affinity that is broken already is kept from getting worse.
      return others(counter) <= 0 ? preference : { ...preference, atMost: counter.at(node) };
    }
    case 'TopologySpread': {
      const { counter } = spread.at(-1)!;
      if (node.labels[counter.topologyKey] === undefined) return undefined;
      const { constraint } = preference;
      // Every new node starts at zero, so a spread by hostname is kept as a count on each node.
      const lowest = isPerNode(counter) ? 0 : counter.minimum(constraint.minDomains);
      const maxSkew = Math.max(constraint.maxSkew, counter.at(node) - lowest);
      const kept = isPerNode(counter) ? asCount(constraint, maxSkew) : { ...constraint, maxSkew };
      return { ...preference, constraint: kept };
    }
  }
}
