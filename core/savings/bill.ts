// Who spends what a cluster costs now, and on which machines it is spent before and after.
import { groupBy, sortBy, sumOf, tally } from '../collections.js';
import { toCents, type Offering } from '../fleet/offering.js';
import { holdsResources, type Pod } from '../scheduling/pod.js';
import { allocateCost } from './allocation.js';
import type { PricedNode } from './nodes.js';
import { workloadOf } from './workloads.js';

export interface Share {
  name: string;
  monthlyCost: number;
}

export interface Bill {
  /** With the idle cost, these add up to the nodes' prices to the cent. The dearest come first. */
  namespaces: Share[];
  workloads: (Share & { pods: number })[];
  idleMonthlyCost: number;
}

export type Size = Pick<Offering, 'id' | 'machineType' | 'spot' | 'monthlyPrice'>;

export interface MachineCounts {
  type: string;
  spot: boolean;
  now: { nodes: number; monthlyCost: number };
  after: { nodes: number; monthlyCost: number };
}

export function billOf(priced: PricedNode[], pods: Pod[]): Bill {
  const podsOn = groupBy(pods.filter(holdsResources), ({ nodeName }) => nodeName);
  const nodes = priced.map(({ node, offering }) => ({
    price: offering.monthlyPrice,
    allocatable: node.allocatable,
    pods: podsOn.get(node.name) ?? [],
  }));
  const { costs, idle } = allocateCost(nodes, ({ namespace }) => namespace);
  const [idleMonthlyCost = 0, ...amounts] = inWholeCents([idle, ...costs.values()]);
  const namespaces = [...costs.keys()].map((name, at) => ({ name, monthlyCost: amounts[at]! }));
  const counts = new Map<string, number>();
  for (const pod of nodes.flatMap((node) => node.pods)) tally(counts, workloadOf(pod), 1);
  const workloads = [...allocateCost(nodes, workloadOf).costs].map(([name, cost]) => {
    return { name, monthlyCost: toCents(cost), pods: counts.get(name) ?? 0 };
  });
  return {
    namespaces: dearestFirst(namespaces),
    workloads: dearestFirst(workloads),
    idleMonthlyCost,
  };
}

export function totalOf(sizes: Size[]): number {
  return toCents(sumOf(sizes, ({ monthlyPrice }) => monthlyPrice));
}

export function machineCounts(now: Size[], after: Size[]): MachineCounts[] {
  const keyOf = ({ id, machineType = id, spot }: Size): string => `${machineType} ${Boolean(spot)}`;
  const rows = [...groupBy([...now, ...after], keyOf)].map(([key, [size]]) => {
    const count = (sizes: Size[]): MachineCounts['now'] => {
      const own = sizes.filter((other) => keyOf(other) === key);
      return { nodes: own.length, monthlyCost: totalOf(own) };
    };
    const { id, machineType: type = id, spot = false } = size!;
    return { type, spot, now: count(now), after: count(after) };
  });
  return sortBy(rows, [(row) => -row.now.monthlyCost, (row) => -row.after.monthlyCost, 'type']);
}

function dearestFirst<T extends Share>(shares: T[]): T[] {
  return sortBy(shares, [({ monthlyCost }) => -monthlyCost, 'name']);
}

/** Rounds the running total, and not each amount, so that the rounded amounts add up to the whole. */
function inWholeCents(amounts: number[]): number[] {
  let total = 0;
  return amounts.map((amount) => {
    const before = toCents(total);
    total += amount;
    return toCents(toCents(total) - before);
  });
}
