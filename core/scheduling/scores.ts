// How kube-scheduler ranks the nodes that pass its filters.
import { CPU, MEMORY } from './pod-class.js';
import type { SimulatedNode } from './simulated-node.js';

/** The plugin TaintToleration outweighs those for resources. */
const TAINT_WEIGHT = 3;

/**
 * The share of its scarcer resource that the node would have left after taking these requests.
 * The default plugins NodeResourcesFit (least allocated) and NodeResourcesBalancedAllocation add
 * up to this score, and the scheduler picks the highest.
 */
export function resourceScore(simNode: SimulatedNode, cpu: number, memory: number): number {
  const { excluded, free, node, isLastResort } = simNode;
  if (excluded) return -Infinity;
  const cpuLeft = (free[CPU]! - cpu) / (node.allocatable.cpu || 1);
  const memoryLeft = (free[MEMORY]! - memory) / (node.allocatable.memory || 1);
  return Math.min(cpuLeft, memoryLeft) - (isLastResort ? TAINT_WEIGHT : 0);
}
