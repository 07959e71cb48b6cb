// The worker tries dozens of sets of nodes for each that it replaces, and has hours to do so. For a
// large cluster this tries each node in one set only. Every move passes the worker's own checks.
import { sortBy, sumOf } from '../collections.js';
import { capUsage } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { choiceOf, costOf } from '../forecast/option.js';
import { Blockers } from '../scale-down/blockers.js';
import { isBrakeOn } from '../scale-down/brake.js';
import { candidatesOf, priceOf, utilization, type Candidate } from '../scale-down/candidates.js';
import { CostEstimator } from '../scale-down/cost-estimator.js';
import { EvictionPrices } from '../scale-down/eviction-price.js';
import { LARGEST_SET, mayReplace, minimumSaving } from '../scale-down/methods/consolidation.js';
import { PlanBuilder, type RemovalAction } from '../scale-down/plan-builder.js';
import { RemovalSimulator, type Scenario } from '../scale-down/removal-simulator.js';

const MOST_FAILED_DELETES = 100;

/** Leaves the forecast with the removals carried out. `onProgress` gets a share from 0 to 1. */
export function quickRemovals(
  forecast: ClusterForecast,
  onProgress: (share: number) => void,
): RemovalAction[] {
  if (isBrakeOn(forecast.world)) return [];
  const pass = new QuickPass(forecast);
  const all = pass.candidates();
  let failures = 0;
  const staying = sortBy(all, [utilization]).filter((candidate, at) => {
    onProgress(at / all.length / 2);
    const isGone = failures < MOST_FAILED_DELETES && pass.remove(candidate);
    if (!isGone) failures++;
    return !isGone;
  });
  const queue = pass.mostWastefulFirst(staying);
  for (let at = 0; at < queue.length; at += LARGEST_SET) {
    onProgress((1 + at / queue.length) / 2);
    pass.replace(queue.slice(at, at + LARGEST_SET));
  }
  return pass.plan.actions;
}

class QuickPass {
  readonly plan: PlanBuilder;
  private readonly simulator: RemovalSimulator;
  private readonly prices: EvictionPrices;
  private readonly estimator: CostEstimator;

  constructor(private readonly forecast: ClusterForecast) {
    const clock = { now: forecast.world.now, ignoreWaits: true };
    this.plan = new PlanBuilder(forecast, clock);
    this.prices = new EvictionPrices(forecast.world.cluster.pods, this.plan.podBudgets, clock);
    this.estimator = new CostEstimator(forecast.purchaseOptions.onSale(() => true));
    this.simulator = new RemovalSimulator(forecast);
    this.simulator.keepPreferences();
  }

  candidates(): Candidate[] {
    const blockers = new Blockers(this.forecast, this.plan.podBudgets);
    return candidatesOf(this.forecast)
      .filter(({ node, settings }) => node?.ready && settings.scaleDown && settings.consolidate)
      .filter((one) => !blockers.absolute(one) && !blockers.voluntary(one));
  }

  mostWastefulFirst(candidates: Candidate[]): Candidate[] {
    return sortBy(candidates, [(one) => this.estimator.minimumCostOfNodes([one]) / priceOf([one])]);
  }

  remove(candidate: Candidate): boolean {
    const { simulator } = this;
    return (
      simulator.mayFitElsewhere(candidate) && this.take({ toRemove: [candidate], options: [] })
    );
  }

  replace(toRemove: Candidate[]): void {
    const { simulator } = this;
    const pods = simulator.podsOn(toRemove);
    const isTooMany = ({ group }: Candidate): boolean =>
      toRemove.length > this.plan.budgetsOf(group).largestConsolidation;
    if (toRemove.some(isTooMany)) return;
    if (!this.estimator.mayFitWithin(pods, this.priceLimit(toRemove))) return;
    const allows = mayReplace(toRemove);
    const mix = simulator.buyFor({ toRemove, options: [] }, pods, allows);
    if (!mix || !this.savesEnough(mix) || this.take(mix)) return;
    // The scheduler does not pack as tightly as a purchase plan does.
    const larger = simulator.buyFor(mix, simulator.strandedBy(mix), allows);
    if (larger) this.take(larger);
  }

  private take(scenario: Scenario): boolean {
    const { simulator, forecast } = this;
    if (!this.savesEnough(scenario) || simulator.brokenMinimum(scenario)) return false;
    if (!simulator.isWithinCaps(scenario)) return false;
    const outcome = simulator.attempt(scenario);
    if (outcome.blocker) return false;
    this.plan.grant({ ...scenario, code: 'Consolidated', reason: '' }, outcome.purchases);
    // The moves come one after another, so the old machines no longer count against the caps.
    simulator.finishDrains();
    const gone = scenario.toRemove.map(({ machine, group }) => choiceOf(machine, group));
    forecast.caps = forecast.caps.map((cap) => {
      return { ...cap, left: cap.left + sumOf(gone, (choice) => capUsage(cap, choice)) };
    });
    return true;
  }

  private savesEnough({ toRemove, options }: Scenario): boolean {
    return costOf(options) <= this.priceLimit(toRemove);
  }

  private priceLimit(toRemove: Candidate[]): number {
    const least = Math.max(minimumSaving(toRemove), sumOf(toRemove, this.prices.leastSavingOf));
    return priceOf(toRemove) - least;
  }
}
