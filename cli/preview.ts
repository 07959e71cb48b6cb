import { afterPurchases } from '../core/decisions/after-purchases.js';
import type { World } from '../core/forecast/cluster-forecast.js';
import { planPurchases } from '../core/scale-up/plan-purchases.js';
import type { Launch, PurchasePlan } from '../core/scale-up/plan-purchases.js';
import { planRemovals, type RemovalPlan } from '../core/scale-down/plan-removals.js';

export interface Preview extends Pick<PurchasePlan, 'unschedulable' | 'waiting' | 'capped'> {
  /** For pending pods, then to replace what is removed. */
  launch: Launch[];
  removals: RemovalPlan;
}

/** What the worker would do, were there no waiting periods and no disruption budgets. */
export function preview(world: World): Preview {
  const purchases = planPurchases(world);
  const removals = planRemovals({ ...afterPurchases(world, purchases.launch), ignoreWaits: true });
  const replacements = removals.actions.flatMap(({ launch }) => launch);
  return { ...purchases, launch: [...purchases.launch, ...replacements], removals };
}
