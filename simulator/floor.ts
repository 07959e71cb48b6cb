// The least that CPU and memory could cost, if machines and pods could be cut up freely.
import { minBy } from '../core/collections.js';
import type { Group } from '../core/fleet/group.js';
import { PurchaseOptions } from '../core/forecast/purchase-options.js';
import type { Scenario } from '../core/manifests/scenario.js';
import { CPU, MEMORY } from '../core/scheduling/pod-class.js';
import { Simulation } from '../core/scheduling/simulation.js';

export interface Requests {
  cpu: number;
  memory: number;
}

/** Returns the monthly floor of any requests. Each machine must still run its DaemonSets. */
export function floorFor({ cluster, offerings }: Scenario): (requests: Requests) => number {
  // Every offering counts, so that runs with different NodeGroups have the same floor.
  const spec = { minNodes: 0, maxNodes: 0, spotConfig: { enabled: true } };
  const anySize: Group = { key: 'default/floor', spec, status: {}, catalogue: offerings };
  const fleet = { groups: [anySize], machines: [], limits: {} };
  const { all } = new PurchaseOptions(new Simulation(cluster), { cluster, fleet, now: 0 });
  // These are the amounts that one unit of money buys.
  const sizes = all
    .map(({ emptyNode: { free }, offering: { monthlyPrice } }) => ({
      cpu: free[CPU]! / monthlyPrice,
      memory: free[MEMORY]! / monthlyPrice,
    }))
    .filter(({ cpu, memory }) => cpu > 0 && memory > 0);
  const best = sizes.filter(
    (one) => !sizes.some((other) => other.cpu > one.cpu && other.memory > one.memory),
  );
  // With two resources, a cheapest mix needs at most two sizes.
  const pairs = best.flatMap((first, at) => best.slice(at).map((second) => ({ first, second })));
  return (requests) => {
    const costs = pairs.map(({ first, second }) => costOfMix(requests, first, second));
    return minBy(costs, Number) ?? 0;
  };
}

function costOfMix({ cpu, memory }: Requests, first: Requests, second: Requests): number {
  const determinant = first.cpu * second.memory - second.cpu * first.memory;
  const onFirst = (cpu * second.memory - second.cpu * memory) / determinant;
  const onSecond = (first.cpu * memory - cpu * first.memory) / determinant;
  const firstAlone = Math.max(cpu / first.cpu, memory / first.memory);
  return onFirst >= 0 && onSecond >= 0 ? Math.min(onFirst + onSecond, firstAlone) : firstAlone;
}
