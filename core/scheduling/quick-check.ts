import type { Filter, Misfit, NodeFilter } from './filter.js';
import { FILTERS } from './filters.js';
import type { PodClass } from './pod-class.js';
import type { SimulatedNode } from './simulated-node.js';

/** Would the node take such a pod if it had room? */
export const NODE_FILTERS = inScopes('node');
export const RESOURCE_FILTERS = inScopes('resources');
const NODE_AND_RESOURCE_FILTERS = inScopes('node', 'resources');
/** Would the node take such a pod beside its present pods, whatever the pod's size? */
export const SIZE_INDEPENDENT_FILTERS = inScopes('node', 'podsOnNode');

/**
 * Runs some of the filters, to rule a node out for a whole class of pods. The node need not be in
 * a simulation. Passing is no proof that a pod fits: only `Simulation.fits` runs every filter.
 */
export function quickCheck(
  podClass: PodClass,
  simNode: SimulatedNode,
  filters: NodeFilter[],
): Misfit | undefined {
  for (let at = 0; at < filters.length; at++) {
    const misfit = filters[at]!.check(podClass, simNode);
    if (misfit) return misfit;
  }
  return undefined;
}

export function hasRoom(podClass: PodClass, simNode: SimulatedNode): boolean {
  return !quickCheck(podClass, simNode, RESOURCE_FILTERS);
}

/** Whether the node would take such a pod and has room for it, whatever other pods there are. */
export function couldHost(podClass: PodClass, simNode: SimulatedNode): boolean {
  return !quickCheck(podClass, simNode, NODE_AND_RESOURCE_FILTERS);
}

function inScopes(...scopes: Filter['scope'][]): NodeFilter[] {
  return FILTERS.filter((filter): filter is NodeFilter => scopes.includes(filter.scope));
}
