import { Resource } from '../../adapters/kubernetes/paths.js';

/** Enough to tell whether a pod may be evicted, where it could run, and whether its volume could follow. */
export const DRAIN_INPUTS = [
  Resource.nodes,
  Resource.pods,
  Resource.disruptionBudgets,
  Resource.namespaces,
  Resource.volumes,
  Resource.claims,
  Resource.storageClasses,
  Resource.csiNodes,
];
