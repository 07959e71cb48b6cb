// The worker tries dozens of sets of nodes for each that it replaces, and has hours to do so. For a
// large cluster this tries each node in one set, and then alone. Every move passes the worker's own checks.
import { evenSample, sortBy, sumOf } from '../collections.js';
import { capUsage } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { choiceOf, costOf, type Option } from '../forecast/option.js';
import { Blockers } from '../scale-down/blockers.js';
import { isBrakeOn } from '../scale-down/brake.js';
import { candidatesOf, priceOf, utilization, type Candidate } from '../scale-down/candidates.js';
import { CostEstimator } from '../scale-down/cost-estimator.js';
import { EvictionPrices } from '../scale-down/eviction-price.js';
import { LARGEST_SET, mayReplace, minimumSaving } from '../scale-down/methods/consolidation.js';
import { PlanBuilder, type RemovalAction } from '../scale-down/plan-builder.js';
import { RemovalSimulator, type Scenario } from '../scale-down/removal-simulator.js';
import { NODE_FILTERS, quickCheck } from '../scheduling/quick-check.js';

const MOST_FAILED_DELETES = 100;
const SAMPLE_SIZE = 60;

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
  pass.replaceAll(pass.mostWastefulFirst(staying), (share) => onProgress((1 + share) / 2));
  return pass.plan.actions;
}

/** What replacing the nodes would save in a month, as an even sample of them shows it. */
export function sampledSaving(
  forecast: ClusterForecast,
  onProgress: (share: number) => void,
): number {
  if (isBrakeOn(forecast.world)) return 0;
  const pass = new QuickPass(forecast);
  const all = sortBy(pass.candidates(), [({ machine }) => machine.monthlyPrice]);
  const sample = evenSample(all, Math.min(all.length, SAMPLE_SIZE));
  pass.replaceAll(sample, onProgress);
  const saving = sumOf(pass.plan.actions, ({ monthlySaving }) => monthlySaving);
  return saving > 0 ? (saving * priceOf(all)) / priceOf(sample) : 0;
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

  replaceAll(queue: Candidate[], onProgress: (share: number) => void): void {
    for (let at = 0; at < queue.length; at += LARGEST_SET) {
      onProgress(at / queue.length);
      const set = queue.slice(at, at + LARGEST_SET);
      if (!this.replaceTogether(set)) set.forEach((candidate) => this.replaceAlone(candidate));
    }
  }

  private replaceTogether(toRemove: Candidate[]): boolean {
    const { simulator } = this;
    const pods = simulator.podsOn(toRemove);
    const isTooMany = ({ group }: Candidate): boolean =>
      toRemove.length > this.plan.budgetsOf(group).largestConsolidation;
    if (toRemove.some(isTooMany)) return false;
    if (!this.estimator.mayFitWithin(pods, this.priceLimit(toRemove))) return false;
    const mix = simulator.buyFor({ toRemove, options: [] }, pods, mayReplace(toRemove));
    return mix !== undefined && this.take(mix);
  }

  /** A machine in the same zone suits the node's volumes and spreads as well as the node does. */
  private replaceAlone(candidate: Candidate): void {
    const toRemove = [candidate];
    const { podClasses } = this.simulator.simulation;
    const classes = [...new Set(candidate.pods.map((pod) => podClasses.of(pod)))];
    const suits = (option: Option): boolean =>
      option.offering.zone === candidate.machine.zone &&
      mayReplace(toRemove)(option) &&
      !classes.some((podClass) => quickCheck(podClass, option.emptyNode, NODE_FILTERS));
    const option = [...this.estimator.singleReplacements(toRemove, this.priceLimit(toRemove))].find(
      suits,
    );
    if (option) this.take({ toRemove, options: [option] });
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
