// Shares the price of each node among the pods on it, by what they request.
import { sumOf, tally } from '../collections.js';
import type { Pod } from '../scheduling/pod.js';
import { isExtended, MIB, type Resources } from '../scheduling/quantity.js';

/** In the price lists of the large clouds, a core costs about as much as 7.5 GiB. */
const BYTES_AS_DEAR_AS_A_CORE = 7.5 * 1024 * MIB;
/** Accelerators make up about three quarters of the price of the machines that have them. */
const ACCELERATOR_SHARE = 0.75;

export interface BilledNode {
  price: number;
  allocatable: Resources;
  /** The pods that hold resources on it. */
  pods: Pod[];
}

/** The cost of the pods under each key. What no pod requests is idle, so the parts add up to the prices. */
export function allocateCost<Key>(
  nodes: BilledNode[],
  keyOf: (pod: Pod) => Key,
): { costs: Map<Key, number>; idle: number } {
  const costs = new Map<Key, number>();
  for (const { price, allocatable, pods } of nodes) {
    for (const [resource, weight] of weightsOf(allocatable)) {
      const requestOf = ({ shape }: Pod): number => shape.requests[resource] ?? 0;
      // Pods can request more than a node has, as when its allocatable has shrunk under them.
      const whole = Math.max(allocatable[resource] ?? 0, sumOf(pods, requestOf));
      for (const pod of pods) tally(costs, keyOf(pod), (price * weight * requestOf(pod)) / whole);
    }
  }
  const idle = sumOf(nodes, ({ price }) => price) - sumOf(costs.values(), Number);
  return { costs, idle: Math.max(idle, 0) };
}

export function idleCostOf(nodes: BilledNode[]): number {
  return allocateCost(nodes, () => 'any').idle;
}

export function isAccelerator(resource: string): boolean {
  return isExtended(resource) && /\/(gpu|tpu|mig-.+)$/.test(resource);
}

/** The share of a node's price that each of its resources stands for. */
function weightsOf(allocatable: Resources): [string, number][] {
  const cores = (allocatable.cpu ?? 0) / 1000;
  const memory = (allocatable.memory ?? 0) / BYTES_AS_DEAR_AS_A_CORE;
  const accelerators = Object.keys(allocatable).filter(
    (name) => isAccelerator(name) && allocatable[name],
  );
  const rest = accelerators.length > 0 ? 1 - ACCELERATOR_SHARE : 1;
  const weights: [string, number][] = [
    ['cpu', (rest * cores) / (cores + memory)],
    ['memory', (rest * memory) / (cores + memory)],
    ...accelerators.map((name): [string, number] => [
      name,
      ACCELERATOR_SHARE / accelerators.length,
    ]),
  ];
  return weights.filter(([, weight]) => weight > 0);
}
