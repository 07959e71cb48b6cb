import type { Machine } from '../core/fleet/machine.js';
import { grantFieldsOf } from '../core/fleet/offering.js';
import type { World } from '../core/planning/purchases/outlook.js';
import { planPurchases } from '../core/planning/purchases/plan-purchases.js';
import type { Launch, PurchasePlan } from '../core/planning/purchases/plan-purchases.js';
import { planRemovals, type RemovalPlan } from '../core/planning/removals/plan-removals.js';

export interface Preview extends Pick<PurchasePlan, 'unschedulable' | 'waiting' | 'capped'> {
  /** For pending pods, then to replace what is removed. */
  launch: Launch[];
  removals: RemovalPlan;
}

/** What the worker would do, were there no waiting periods and no disruption budgets. */
export function preview(world: World): Preview {
  const purchases = planPurchases(world);
  // The two plans share the caps, so the second must see what the first has bought.
  const bought = purchases.launch.map((launch, index) => toArriving(launch, index, world.now));
  const fleet = { ...world.fleet, machines: [...world.fleet.machines, ...bought] };
  const removals = planRemovals({ ...world, fleet, ignoreWaits: true });
  const replacements = removals.actions.flatMap(({ launch }) => launch);
  return { ...purchases, launch: [...purchases.launch, ...replacements], removals };
}

function toArriving(
  { group, offering, shapes, reason }: Launch,
  index: number,
  now: number,
): Machine {
  const { id, zone, monthlyPrice, cpu, memoryMB } = offering;
  const size = { zone, monthlyPrice, cpu, memoryMB };
  return {
    ...size,
    key: `${group} (new ${index})`,
    group,
    state: 'arriving',
    offering: id,
    createdAt: now,
    grant: { ...grantFieldsOf(offering), plan: 'preview', reason, pods: shapes },
  };
}
