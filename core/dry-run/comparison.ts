// Keeps, for a dry run, what happened beside what we would have done, and what each has cost.
import { groupBy, sumOf } from '../collections.js';
import type { Preview } from '../decisions/preview.js';
import { countsAgainstCaps } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import type { World } from '../forecast/cluster-forecast.js';
import { priceSourcesIn } from '../groups/current-prices.js';
import { needsNode } from '../scheduling/pod.js';
import { MONTH } from '../time.js';
import type { Entry, Side } from './entry.js';
import type { WatchedNode } from './watched-pools.js';

/** The cluster at one moment, and our plan for it. */
export interface Look {
  /** The nodes of the watched pools, and the groups' own machines. */
  nodes: WatchedNode[];
  pendingPods: number;
  prices?: Entry['prices'];
  plan: Pick<Preview, 'launch' | 'removals'>;
}

export interface Comparison {
  entry: Entry;
  nodes: WatchedNode[];
}

/** @param real The world as it is, with no pool treated as adopted. */
export function lookOf(real: World, watched: WatchedNode[], plan: Look['plan']): Look {
  const own = real.fleet.machines.filter(countsAgainstCaps).map((machine) => ({
    name: machine.nodeName ?? machine.key,
    offering: machine.offering,
    monthlyPrice: machine.monthlyPrice || undefined,
  }));
  return {
    nodes: [...own, ...watched],
    pendingPods: real.cluster.pods.filter(needsNode).length,
    prices: priceSourcesIn(
      real.fleet.groups,
      real.fleet.machines,
      plan.launch.map(({ offering }) => offering),
    ),
    plan,
  };
}

export function compare(before: Comparison | undefined, look: Look, now: number): Comparison {
  const { nodes, pendingPods, prices, plan } = look;
  const removed = plan.removals.actions.flatMap(({ machines }) => machines);
  const monthlyCost = sumOf(nodes, ({ monthlyPrice }) => monthlyPrice ?? 0);
  const spent = before && carriedOn(before.entry, now);
  const known = before?.nodes ?? nodes;
  const entry = {
    startedAt: before?.entry.startedAt ?? now,
    at: now,
    pendingPods,
    prices,
    unpriced: nodes
      .filter(({ monthlyPrice }) => monthlyPrice === undefined)
      .map(({ name }) => name),
    actual: {
      nodes: nodes.length,
      monthlyCost: toCents(monthlyCost),
      cost: spent?.actual.cost ?? 0,
      add: countsOf(notIn(known, nodes)),
      remove: countsOf(notIn(nodes, known)),
    },
    planned: {
      nodes: nodes.length + plan.launch.length - removed.length,
      monthlyCost: toCents(
        monthlyCost +
          sumOf(plan.launch, ({ offering }) => offering.monthlyPrice) -
          sumOf(removed, (one) => one.monthlyPrice),
      ),
      cost: spent?.planned.cost ?? 0,
      add: countsOf(plan.launch.map(({ offering }) => ({ offering: offering.id }))),
      remove: countsOf(removed),
    },
  };
  return { entry, nodes };
}

/** The entry at a later time, if nothing has changed. */
export function carriedOn(entry: Entry, now: number): Entry {
  const months = Math.max(0, now - entry.at) / MONTH;
  const later = (side: Side): Side => ({ ...side, cost: side.cost + side.monthlyCost * months });
  const actual = { ...later(entry.actual), add: {}, remove: {} };
  return { ...entry, at: now, actual, planned: later(entry.planned) };
}

function notIn(others: WatchedNode[], nodes: WatchedNode[]): WatchedNode[] {
  const names = new Set(others.map(({ name }) => name));
  return nodes.filter(({ name }) => !names.has(name));
}

function countsOf(nodes: { offering: string }[]): Record<string, number> {
  const counts = [...groupBy(nodes, ({ offering }) => offering)].map(
    ([id, { length }]) => [id, length] as const,
  );
  return Object.fromEntries(counts.sort());
}
