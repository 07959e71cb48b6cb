import type { Filter, Misfit, NodeScope } from './filter.js';
import { FILTERS } from './filters.js';
import type { PodClass } from './pod-class.js';
import type { SimulatedNode } from './simulated-node.js';

type NodeFilters = readonly Extract<Filter, { scope: NodeScope }>[];

/** Would the node take such a pod if it had room? */
export const NODE_FILTERS = inScopes('node');
/** Has the node room for such a pod? */
export const RESOURCE_FILTERS = inScopes('resources');
export const NODE_AND_RESOURCE_FILTERS = inScopes('node', 'resources');
/** Would the node take such a pod beside its present pods, whatever the pod's size? */
export const SIZE_INDEPENDENT_FILTERS = inScopes('node', 'podsOnNode');

/**
 * Runs some of the filters, to rule a node out for a whole class of pods. The node need not be in
 * a simulation. Passing is no proof that a pod fits: only `Simulation.fits` runs every filter.
 */
export function quickCheck(
  podClass: PodClass,
  simNode: SimulatedNode,
  filters: NodeFilters,
): Misfit | undefined {
  for (let at = 0; at < filters.length; at++) {
    const misfit = filters[at]!.check(podClass, simNode);
    if (misfit) return misfit;
  }
  return undefined;
}

function inScopes(...scopes: NodeScope[]): NodeFilters {
  return FILTERS.filter((filter) => filter.scope !== 'cluster').filter(({ scope }) =>
    scopes.includes(scope),
  );
}
