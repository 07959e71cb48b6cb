import { groupBy, sortBy, sumOf } from '../../collections.js';
import type { Group } from '../../fleet/group.js';
import { countsTowardSize } from '../../fleet/machine.js';
import { costOf, growsOnDemand, type Option } from '../../forecast/option.js';
import type { Pod } from '../../scheduling/pod.js';
import { quickCheck, NODE_FILTERS } from '../../scheduling/quick-check.js';
import { HOUR } from '../../time.js';
import { oldEnoughAt, utilization, priceOf, type Candidate } from '../candidates.js';
import { CostEstimator, subsets } from '../cost-estimator.js';
import type { Pass, RemovalMethod, Saving } from '../method.js';
import type { Scenario, RemovalSimulator } from '../removal-simulator.js';

/**
 * Sets of nodes to replace are drawn from a batch of the most wasteful nodes. While the load is
 * changing, the search runs at every change and its results seldom last, so it is kept short.
 */
const EFFORT = {
  steady: { batchSize: 12, trialsPerBatch: 48 },
  changing: { batchSize: 6, trialsPerBatch: 4 },
};
export const LARGEST_SET = 4;
/** The search ends after this many batches with no saving, or after moving `MAX_WORK` pods. */
const MAX_FAILED_BATCHES = 2;
const MAX_WORK = 12_000;
const MAX_FAILED_DELETES = 100;
const FAILED_DRAIN_MEMORY = 24 * HOUR;

/**
 * Removes machines whose pods fit elsewhere, and replaces sets of machines by cheaper ones. It
 * reads no stored verdict: if it did, each pass could undo the choice of the last, and no
 * stabilization window would ever end.
 */
export const consolidation: RemovalMethod = {
  stabilized: true,
  run(pass, candidates) {
    const eligible = candidates.filter(
      ({ settings }) => settings.scaleDown && settings.consolidate,
    );
    const savings = eligible.length > 0 ? new Search(pass, eligible).run() : [];
    const removed = new Set(savings.flatMap(({ toRemove }) => toRemove));
    return { remaining: candidates.filter((candidate) => !removed.has(candidate)), savings };
  },
};

class Search {
  private readonly simulator: RemovalSimulator;
  private readonly estimator: CostEstimator;
  private readonly effort: (typeof EFFORT)['steady'];
  private readonly remaining: Set<Candidate>;
  private readonly savings: Saving[] = [];
  private readonly tried = new Set<string>();

  constructor(
    private readonly pass: Pass,
    candidates: Candidate[],
  ) {
    this.simulator = pass.simulator;
    const { purchaseOptions } = this.simulator.forecast;
    this.estimator = new CostEstimator(purchaseOptions.onSale(mayBuyToSave));
    for (const { shortage } of purchaseOptions.all) pass.plan.recheck(shortage?.noSavingsUntil);
    this.remaining = new Set(candidates);
    this.effort = candidates.some((one) => pass.prices.isChanging(one))
      ? EFFORT.changing
      : EFFORT.steady;
  }

  run(): Saving[] {
    // A proposal is tried first, so that it does not change while it waits for approval.
    for (const toRemove of this.proposedSets()) this.take(this.cheapestScenario(toRemove));
    this.deleteNodes();
    const limit = this.simulator.work + MAX_WORK;
    const hasWork = (): boolean => this.simulator.work < limit;
    const skipped = new Set([...this.remaining].filter((one) => !this.mayBeReplaced(one)));
    for (let failedBatches = 0; failedBatches < MAX_FAILED_BATCHES && hasWork();) {
      const untried = [...this.remaining].filter((one) => !skipped.has(one));
      const batch = sortBy(untried, [(one) => -this.wastedShare([one])]).slice(
        0,
        this.effort.batchSize,
      );
      if (this.replaceAmong(batch, hasWork)) continue;
      for (const candidate of batch.slice(0, this.effort.batchSize / 2)) skipped.add(candidate);
      failedBatches++;
    }
    return this.savings;
  }

  private deleteNodes(): void {
    let failures = 0;
    for (const candidate of sortBy(this.remaining, [evictionsPerPrice, utilization])) {
      const taken =
        !this.drainFailedRecently(candidate) &&
        this.simulator.mayFitElsewhere(candidate) &&
        this.take({ toRemove: [candidate], options: [] });
      if (!taken && ++failures >= MAX_FAILED_DELETES) return;
    }
  }

  /** It is old enough, and wastes enough to pay for its evictions. Both come with time. */
  private mayBeReplaced(candidate: Candidate): boolean {
    const { plan, prices } = this.pass;
    const { now, ignoreWaits } = plan.clock;
    if (this.isAtScheduledMinimum(candidate.group)) return false;
    if (!ignoreWaits && oldEnoughAt(candidate) > now) {
      plan.recheck(oldEnoughAt(candidate));
      return false;
    }
    const least = prices.leastSavingOf(candidate);
    if (least === 0) return true;
    plan.recheck(prices.nextLookAt(candidate));
    return this.waste([candidate]) >= least;
  }

  /** The sizes that are cheapest while a schedule adds machines would be changed back once it closes. */
  private isAtScheduledMinimum(group: Group): boolean {
    const { spec, scheduled } = group;
    if (!scheduled || spec.minNodes <= (scheduled.own.minNodes ?? 0)) return false;
    return this.pass.plan.machinesOf(group).filter(countsTowardSize).length <= spec.minNodes;
  }

  /** After a failed drain, allow only a single-machine replacement for 24 hours. */
  private drainFailedRecently({ machine }: Candidate): boolean {
    // If the replacement could not be bought, the drain never began.
    if (machine.drainFailure?.code === 'ReplacementFailed') return false;
    return this.pass.plan.clock.now < (machine.drainFailedAt ?? -Infinity) + FAILED_DRAIN_MEMORY;
  }

  private proposedSets(): Candidate[][] {
    const all = [...this.remaining];
    return [...new Set(all.map(({ group }) => group))].flatMap(({ status: { proposal } }) => {
      const toRemove = all.filter(({ machine }) => proposal?.remove.includes(machine.key));
      return toRemove.length === proposal?.remove.length ? [toRemove] : [];
    });
  }

  /** Tries the batch's most promising sets, and takes the best that do not overlap. */
  private replaceAmong(batch: Candidate[], hasWork: () => boolean): boolean {
    const sets = [...subsets(batch, LARGEST_SET)].filter((set) => this.isWorthTrying(set));
    const ranked = sortBy(sets, (set) => [-this.mergeSaving(set), -this.wastedShare(set)]);
    const sizes = [...new Set(sets.map(({ length }) => length))];
    const trials = sizes.flatMap((size) =>
      ranked
        .filter(({ length }) => length === size)
        .slice(0, this.effort.trialsPerBatch / sizes.length),
    );
    const scenarios = trials.flatMap((set) => {
      this.tried.add(keyOf(set));
      return (hasWork() && this.cheapestScenario(set)) || [];
    });
    const best = sortBy(scenarios, [(scenario) => -savedShare(scenario)]);
    return best.filter((scenario) => this.take(scenario)).length > 0;
  }

  private isWorthTrying(set: Candidate[]): boolean {
    // A single node is always tried: its pods may fit on other nodes, which the estimate ignores.
    if (set.length > 1 && this.waste(set) < this.leastSaving(set)) return false;
    const fitsBudgets = [...groupBy(set, ({ group }) => group)].every(
      ([group, { length }]) => length <= this.pass.plan.budgetsOf(group).largestConsolidation,
    );
    return fitsBudgets && !this.tried.has(keyOf(set));
  }

  /**
   * The cheapest of three replacements: one machine for all the pods, a mix for all of them, or a
   * mix for only those that fit on no other node.
   */
  private cheapestScenario(toRemove: Candidate[]): Scenario | undefined {
    if (!toRemove.every((candidate) => this.remaining.has(candidate))) return undefined;
    const deleteOnly = { toRemove, options: [] };
    const all = this.simulator.podsOn(toRemove);
    let best = this.singleReplacement(toRemove, all);
    if (toRemove.some((candidate) => this.drainFailedRecently(candidate))) return best;
    const stranded = this.simulator.strandedBy(deleteOnly);
    for (const pods of stranded.length === all.length ? [stranded] : [stranded, all]) {
      const toBeat = best ? costOf(best.options) - 0.01 : this.priceLimit(toRemove);
      if (!this.estimator.mayFitWithin(pods, toBeat)) continue;
      const mix = this.simulator.buyFor(deleteOnly, pods, mayReplace(toRemove));
      const scenario = this.withNeededMachines(mix);
      if (scenario && costOf(scenario.options) <= toBeat) best = scenario;
    }
    return best;
  }

  /** One replacement machine is safest, as the scheduler cannot spread its pods wrongly. */
  private singleReplacement(toRemove: Candidate[], pods: Pod[]): Scenario | undefined {
    // With no pod to decide the size, the group's preferred one does.
    if (pods.length === 0) return undefined;
    const { podClasses } = this.simulator.simulation;
    const classes = [...new Set(pods.map((pod) => podClasses.of(pod)))];
    for (const option of this.estimator.singleReplacements(toRemove, this.priceLimit(toRemove))) {
      if (!mayReplace(toRemove)(option)) continue;
      if (classes.some((podClass) => quickCheck(podClass, option.emptyNode, NODE_FILTERS)))
        continue;
      const scenario = { toRemove, options: [option] };
      if (this.simulator.isWithinCaps(scenario)) return this.withNeededMachines(scenario);
    }
    return undefined;
  }

  /** The share of their price that one machine for all their pods would save. */
  private mergeSaving(set: Candidate[]): number {
    const [replacement] = this.estimator.singleReplacements(set, this.priceLimit(set));
    return replacement ? 1 - replacement.offering.monthlyPrice / priceOf(set) : 0;
  }

  /** Adds the machines that a minimum size or a stranded pod needs, if that still saves. */
  private withNeededMachines(scenario: Scenario | undefined): Scenario | undefined {
    if (!scenario || !this.savesEnough(scenario)) return undefined;
    const minimum = this.simulator.brokenMinimum(scenario);
    if (minimum) return this.withNeededMachines(this.simulator.addOne(scenario, minimum.group));
    const stranded = this.simulator.strandedBy(scenario);
    if (stranded.length === 0) return scenario;
    const larger = this.simulator.buyFor(scenario, stranded, mayReplace(scenario.toRemove));
    return this.withNeededMachines(larger);
  }

  /** Adds the scenario to the savings if it is still possible on top of the earlier ones. */
  private take(scenario: Scenario | undefined): boolean {
    const { simulator } = this;
    if (!scenario || !this.savesEnough(scenario)) return false;
    if (!scenario.toRemove.every((one) => this.remaining.has(one))) return false;
    if (simulator.brokenMinimum(scenario) || !simulator.isWithinCaps(scenario)) return false;
    if (simulator.attempt(scenario).blocker) return false;
    for (const candidate of scenario.toRemove) this.remaining.delete(candidate);
    this.savings.push({ ...scenario, code: 'Consolidated', reason: describe(scenario) });
    return true;
  }

  /** The most that replacements may cost. */
  private priceLimit(toRemove: Candidate[]): number {
    return priceOf(toRemove) - this.leastSaving(toRemove) + 1e-6;
  }

  private leastSaving(toRemove: Candidate[]): number {
    return Math.max(minimumSaving(toRemove), sumOf(toRemove, this.pass.prices.leastSavingOf));
  }

  private savesEnough({ toRemove, options }: Scenario): boolean {
    // A plain removal is worth finding however young its pods are, since scale-in may carry it out.
    if (options.length === 0) return priceOf(toRemove) + 1e-6 >= minimumSaving(toRemove);
    return costOf(options) <= this.priceLimit(toRemove);
  }

  private waste(set: Candidate[]): number {
    return priceOf(set) - this.estimator.minimumCostOfNodes(set);
  }

  private wastedShare(set: Candidate[]): number {
    return this.waste(set) / (priceOf(set) || 1);
  }
}

function mayBuyToSave(option: Option): boolean {
  return growsOnDemand(option) && option.shortage?.noSavingsUntil === undefined;
}

/** Pods are never moved to a group with a lower priority. */
export function mayReplace(toRemove: Candidate[]): (option: Option) => boolean {
  const priority = Math.max(...toRemove.map(({ group }) => group.spec.priority ?? 0));
  return (option) => mayBuyToSave(option) && (option.group.spec.priority ?? 0) >= priority;
}

function savedShare({ toRemove, options }: Scenario): number {
  return (priceOf(toRemove) - costOf(options)) / priceOf(toRemove);
}

/** This is always above zero, or a node could be swapped for an equal one without end. */
export function minimumSaving(toRemove: Candidate[]): number {
  return Math.max(0.01, ...toRemove.map(({ settings }) => settings.minMonthlySavings));
}

/** Nodes compete for the same free room, so those that save the most for each eviction come first. */
function evictionsPerPrice({ pods, machine }: Candidate): number {
  return pods.length / (machine.monthlyPrice || 1);
}

function keyOf(set: Candidate[]): string {
  return set
    .map(({ machine }) => machine.key)
    .sort()
    .join();
}

function describe({ toRemove, options }: Scenario): string {
  if (options.length === 0) return 'its pods fit on other nodes';
  const old = toRemove.map(({ machine }) => machine.nodeName ?? machine.key).sort();
  const sizes = options.map(({ offering }) => `size ${offering.id}`).sort();
  return `${sizes.join(' + ')} can replace ${old.join(' + ')} for less`;
}
