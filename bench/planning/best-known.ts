import { simulateWorkloads } from '../../core/forecast/cluster-forecast.js';
import { buyCheapest } from '../../core/scale-up/buy.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { worldOf, type PlanningCase } from './cases.js';
import { firstFitDecreasing } from './first-fit.js';

/** Some thirty times what the planner spends on such a case. */
const LONG_SEARCH = 6e7;

/** The case's own figure, or else the cheapest plan that we can find with time to spare. */
export function bestKnownCost(each: PlanningCase): number {
  if (each.bestKnown) return each.bestKnown;
  const world = worldOf(each);
  const forecast = simulateWorkloads(world);
  const searched = buyCheapest(forecast, { pods: forecast.pending, effort: LONG_SEARCH });
  const plans = [searched, planPurchases(world), firstFitDecreasing(world)];
  return Math.min(...plans.map(({ monthlyCost }) => monthlyCost));
}
