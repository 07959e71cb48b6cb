import { buyCheapest } from '../../core/scale-up/buy.js';
import { simulateWorkloads } from '../../core/forecast/cluster-forecast.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { worldOf, type PlanningCase } from './cases.js';
import { firstFitDecreasing } from './first-fit.js';

/** Some thirty times what the planner spends on such a case. */
const LONG_SEARCH = 6e7;

/** The case's own figure, or else the cheapest plan that we can find with time to spare. */
export function bestKnownCost(each: PlanningCase): number {
  if (each.bestKnown) return each.bestKnown;
  const world = worldOf(each);
  const outlook = simulateWorkloads(world);
  const searched = buyCheapest(outlook, { pods: outlook.pending, effort: LONG_SEARCH });
  const plans = [searched, planPurchases(world), firstFitDecreasing(world)];
  return Math.min(...plans.map(({ monthlyCost }) => monthlyCost));
}
