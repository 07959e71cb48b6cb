import { compareText, groupBy, sumOf } from '../core/collections.js';
import { countsAgainstCaps } from '../core/fleet/machine.js';
import type { Offering } from '../core/fleet/offering.js';
import { describePrices, withAges, type PricesUsed } from '../core/fleet/price-sources.js';
import { priceSourcesIn } from '../core/groups/current-prices.js';
import type { PoolPlan } from '../core/gke-node-pools/preview.js';
import { PurchaseOptions } from '../core/forecast/purchase-options.js';
import type { World } from '../core/forecast/cluster-forecast.js';
import type { Launch } from '../core/scale-up/plan-purchases.js';
import { blockerCosts, remedyFor } from '../core/scale-down/remedies.js';
import { Simulation } from '../core/scheduling/simulation.js';
import type { Preview } from '../core/decisions/preview.js';
import { counted } from '../core/text.js';
import { money } from './print.js';
import { table } from './table.js';

/** The form that scripts rely on; docs/plan.md describes it. */
export function toJson(plan: Preview, world: World, pools: PoolPlan[], allNotes: string[]): string {
  const launch = plan.launch.map(({ group, offering, pods }) => ({
    nodeGroup: group,
    offering: offering.id,
    zone: offering.zone ?? null,
    pods: pods.map(({ key }) => key),
  }));
  const remove = plan.removals.actions
    .flatMap(({ machines, code, reason }) =>
      machines.map(({ nodeName, key }) => ({ node: nodeName ?? key, code, reason })),
    )
    .sort((first, second) => compareText(first.node, second.node));
  const unschedulable = plan.unschedulable.map(({ pod, code, reason }) => {
    return { pod: pod.key, code, reason };
  });
  // Prices add up with binary noise, as in 0.1 + 0.2.
  const monthlyCost = Number(priceOf(plan.launch).toFixed(6));
  const nodePools = pools.length > 0 ? pools : undefined;
  const notes = allNotes.length > 0 ? allNotes : undefined;
  const used = pricesOf(plan, world);
  const prices = used.length > 0 ? used : undefined;
  return JSON.stringify(
    { launch, remove, unschedulable, monthlyCost, prices, nodePools, notes },
    null,
    2,
  );
}

function pricesOf({ launch }: Preview, { fleet, now }: World): PricesUsed[] {
  const purchases = launch.map(({ offering }) => offering);
  return withAges(priceSourcesIn(fleet.groups, fleet.machines, purchases), now);
}

export function toTables(plan: Preview, world: World): string {
  const sections = [
    launches(plan, world),
    removals(plan),
    blocked(plan, world),
    unschedulable(plan),
    describePrices(pricesOf(plan, world)),
    summary(plan, world),
  ];
  return sections.filter(Boolean).join('\n\n');
}

/** `3 (large)` where the provider's id says little. */
export function sizeName({ id, aliases }: Offering): string {
  return aliases?.[0] && !id.includes(aliases[0]) ? `${id} (${aliases[0]})` : id;
}

function launches({ launch }: Preview, world: World): string {
  const fullness = fullnessIn(world);
  const rows = launch.map((each) => ({
    GROUP: each.group,
    SIZE: sizeName(each.offering),
    ZONE: each.offering.zone ?? '-',
    MONTHLY: money(each.offering.monthlyPrice),
    PODS: each.pods.length,
    CPU: fullness(each, 'cpu'),
    MEMORY: fullness(each, 'memory'),
    WHY: each.reason,
  }));
  const title = `Launch ${counted(launch.length, 'machine')} for ${money(priceOf(launch))} a month:`;
  return table(title, rows);
}

/** The share of a machine's allocatable that its pods and DaemonSets request. */
function fullnessIn(world: World): (launch: Launch, resource: string) => string {
  const { all: options } = new PurchaseOptions(new Simulation(world.cluster), world);
  return ({ group, offering: { id, zone }, pods }, resource) => {
    const option = options.find(
      (each) => each.group.key === group && each.offering.id === id && each.offering.zone === zone,
    );
    const room = option?.emptyNode.node.allocatable[resource];
    if (!room) return '-';
    const used = sumOf([...option.daemons, ...pods], ({ shape }) => shape.requests[resource] ?? 0);
    return `${Math.floor((100 * used) / room)}%`;
  };
}

function removals({ removals: { actions } }: Preview): string {
  const rows = actions.flatMap(({ machines, code, reason }) =>
    machines.map(({ key, nodeName, group, offering, monthlyPrice }) => ({
      NODE: nodeName ?? key,
      GROUP: group,
      SIZE: offering,
      MONTHLY: money(monthlyPrice),
      WHY: `${code}: ${reason}`,
    })),
  );
  const replacements = actions.flatMap(({ launch }) => launch);
  const saving = removedPrice(actions) - priceOf(replacements);
  const net =
    replacements.length > 0 ? ` after ${counted(replacements.length, 'replacement')}` : '';
  const effect = `${saving < 0 ? 'adding' : 'saving'} ${money(Math.abs(saving))} a month${net}`;
  const title = `Remove ${counted(rows.length, 'node')}, ${effect}:`;
  return table(title, rows);
}

/** The nodes that a person could free, with what they cost. */
function blocked({ removals: { verdicts } }: Preview, { fleet }: World): string {
  const machines = new Map(fleet.machines.map((machine) => [machine.key, machine]));
  const kept = verdicts.flatMap(({ machine: key, removable, code, reason }) => {
    const machine = machines.get(key);
    if (!machine || removable || !remedyFor(code)) return [];
    return { ...machine, node: machine.nodeName ?? key, code, reason };
  });
  const rows = kept.map(({ node, group, monthlyPrice, code, reason }) => {
    return { NODE: node, GROUP: group, MONTHLY: money(monthlyPrice), WHY: `${code}: ${reason}` };
  });
  const cost = money(sumOf(kept, ({ monthlyPrice }) => monthlyPrice));
  const title = `Blockers keep ${counted(kept.length, 'node')}, at ${cost} a month:`;
  const waysOut = blockerCosts(kept).map(({ code, reason }) => `${code} ${reason}`);
  return [table(title, rows), ...waysOut].join('\n');
}

function unschedulable({ unschedulable: all }: Preview): string {
  const alike = groupBy(all, ({ pod, code, reason }) =>
    [pod.namespace, pod.owner?.name ?? pod.name, code, reason].join('\n'),
  );
  const rows = [...alike.values()].flatMap(([first, ...others]) => {
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    return first ? { POD: first.pod.key + more, WHY: `${first.code}: ${first.reason}` } : [];
  });
  return table(`No machine for ${counted(all.length, 'pod')}:`, rows);
}

function summary({ launch, removals, waiting, capped }: Preview, { fleet }: World): string {
  const before = sumOf(fleet.machines.filter(countsAgainstCaps), (each) => each.monthlyPrice);
  const after = before + priceOf(launch) - removedPrice(removals.actions);
  const isIdle = launch.length === 0 && removals.actions.length === 0;
  const lines = [
    waiting.length > 0 && `There is room already for ${counted(waiting.length, 'pending pod')}.`,
    ...capped.map(
      ({ group, reason }) => `Held back${reason.includes(group) ? '' : ` in ${group}`}: ${reason}.`,
    ),
    removals.brake,
    isIdle
      ? `Nothing to launch or remove. Monthly cost: ${money(before)}.`
      : `Monthly cost: ${money(before)} now, ${money(Math.max(after, 0))} after this plan.`,
  ];
  return lines.filter(Boolean).join('\n');
}

function priceOf(launch: Launch[]): number {
  return sumOf(launch, ({ offering }) => offering.monthlyPrice);
}

function removedPrice(actions: Preview['removals']['actions']): number {
  return sumOf(
    actions.flatMap(({ machines }) => machines),
    ({ monthlyPrice }) => monthlyPrice,
  );
}
