import { groupBy } from '../../collections.js';
import type { Pod } from '../../scheduling/pod.js';
import { HOUR } from '../../time.js';
import { costOf, growsOnDemand, type Option } from '../../forecast/option.js';
import { fullness, priceOf, rankBy, type Candidate } from '../candidates.js';
import type { Pass, RemovalMethod, Saving } from '../method.js';
import type { Move, RemovalSimulator } from '../removal-simulator.js';
import { Appraiser, subsets } from '../waste.js';
import { quickCheck, NODE_FILTERS } from '../../scheduling/quick-check.js';

/** Sets of nodes to replace are drawn from a batch of this many of the most wasteful nodes. */
const POOL = 12;
const LARGEST_SET = 4;
const TRIALS_PER_POOL = 48;
/** The search ends after this many batches with no saving, or after moving `MAX_WORK` pods. */
const MOST_BARREN_POOLS = 2;
const MOST_WORK = 12_000;
const MOST_FAILED_DELETES = 100;
const MISFIRE_MEMORY = 24 * HOUR;

/**
 * Removes machines whose pods fit elsewhere, and replaces sets of machines by cheaper ones. It
 * reads no stored verdict: if it did, each pass could undo the choice of the last, and no
 * stabilization window would ever end.
 */
export const consolidation: RemovalMethod = {
  stabilized: true,
  run(pass, candidates) {
    const eligible = candidates.filter((candidate) => isEligible(pass, candidate));
    const savings = eligible.length > 0 ? new Search(pass, eligible).run() : [];
    const removed = new Set(savings.flatMap(({ victims }) => victims));
    return { remaining: candidates.filter((candidate) => !removed.has(candidate)), savings };
  },
};

function isEligible({ ledger }: Pass, { machine, settings }: Candidate): boolean {
  if (!settings.scaleDown || !settings.consolidate) return false;
  const oldEnoughAt = (machine.readyAt ?? machine.createdAt) + settings.minNodeAgeMs;
  ledger.recheck(oldEnoughAt);
  return ledger.clock.ignoreWaits || oldEnoughAt <= ledger.clock.now;
}

class Search {
  private readonly rehearsal: RemovalSimulator;
  private readonly appraiser: Appraiser;
  private readonly remaining: Set<Candidate>;
  private readonly savings: Saving[] = [];
  private readonly tried = new Set<string>();

  constructor(
    private readonly pass: Pass,
    candidates: Candidate[],
  ) {
    this.rehearsal = pass.rehearsal;
    const { market } = this.rehearsal.outlook;
    const onSale = market.options.filter((one) => market.isOnSale(one) && growsOnDemand(one));
    this.appraiser = new Appraiser(onSale);
    this.remaining = new Set(candidates);
  }

  run(): Saving[] {
    // A proposal is tried first, so that it does not change while it waits for approval.
    for (const victims of this.proposedSets()) this.take(this.cheapestMove(victims));
    this.deleteNodes();
    const limit = this.rehearsal.work + MOST_WORK;
    const hasWork = (): boolean => this.rehearsal.work < limit;
    const passedOver = new Set<Candidate>();
    for (let barren = 0; barren < MOST_BARREN_POOLS && hasWork();) {
      const pool = this.mostWasteful([...this.remaining].filter((one) => !passedOver.has(one)));
      if (this.replaceAmong(pool, hasWork)) continue;
      for (const candidate of pool.slice(0, POOL / 2)) passedOver.add(candidate);
      barren++;
    }
    return this.savings;
  }

  private deleteNodes(): void {
    let failures = 0;
    for (const victim of rankBy([...this.remaining], (one) => [fullness(one)])) {
      const taken = !this.hasMisfired(victim) && this.take({ victims: [victim], options: [] });
      if (!taken && ++failures >= MOST_FAILED_DELETES) return;
    }
  }

  /** After a failed drain, allow only a single-machine replacement for 24 hours. */
  private hasMisfired({ machine }: Candidate): boolean {
    return this.pass.ledger.clock.now < (machine.drainFailedAt ?? -Infinity) + MISFIRE_MEMORY;
  }

  private proposedSets(): Candidate[][] {
    const all = [...this.remaining];
    return [...new Set(all.map(({ group }) => group))].flatMap(({ status: { proposal } }) => {
      const victims = all.filter(({ machine }) => proposal?.remove.includes(machine.key));
      return victims.length === proposal?.remove.length ? [victims] : [];
    });
  }

  private mostWasteful(candidates: Candidate[]): Candidate[] {
    const ranked = rankBy(candidates, (one) => [-this.wastedShare([one])]);
    return ranked.slice(0, POOL);
  }

  /** Tries the batch's most promising sets, and takes the best that do not overlap. */
  private replaceAmong(pool: Candidate[], hasWork: () => boolean): boolean {
    const sets = [...subsets(pool, LARGEST_SET)].filter((set) => this.isWorthTrying(set));
    const bySize = [...groupBy(sets, ({ length }) => length).values()];
    const trials = bySize.flatMap((same) =>
      rankBy(same, (set) => [-this.mergeSaving(set), -this.wastedShare(set)]).slice(
        0,
        TRIALS_PER_POOL / bySize.length,
      ),
    );
    const moves = trials.flatMap((set) => {
      this.tried.add(keyOf(set));
      return (hasWork() && this.cheapestMove(set)) || [];
    });
    const best = rankBy(moves, (move) => [-savingOf(move) / priceOf(move.victims)]);
    return best.filter((move) => this.take(move)).length > 0;
  }

  private isWorthTrying(set: Candidate[]): boolean {
    // A single node is always tried: its pods may fit on other nodes, which the estimate ignores.
    if (set.length > 1 && this.waste(set) < leastSaving(set)) return false;
    const fitsBudgets = [...groupBy(set, ({ group }) => group)].every(
      ([group, { length }]) => length <= this.pass.ledger.budgetsOf(group).largestMove,
    );
    return fitsBudgets && !this.tried.has(keyOf(set));
  }

  /**
   * The cheapest of three replacements: one machine for all the pods, a mix for all of them, or a
   * mix for only those that fit on no other node.
   */
  private cheapestMove(victims: Candidate[]): Move | undefined {
    if (!victims.every((victim) => this.remaining.has(victim))) return undefined;
    const alone = { victims, options: [] };
    const all = this.rehearsal.podsOn(victims);
    let best = this.merged(victims, all);
    if (victims.some((victim) => this.hasMisfired(victim))) return best;
    const stranded = this.rehearsal.strandedBy(alone);
    for (const pods of stranded.length === all.length ? [stranded] : [stranded, all]) {
      const toBeat = best ? costOf(best.options) - 0.01 : affordable(victims);
      if (this.appraiser.worth(pods) > toBeat) continue;
      const move = this.completed(this.rehearsal.buyFor(alone, pods, mayReplace(victims)));
      if (move && costOf(move.options) <= toBeat) best = move;
    }
    return best;
  }

  /**
   * Replaces the nodes by one machine, which is safest: the scheduler cannot spread its pods
   * wrongly.
   */
  private merged(victims: Candidate[], pods: Pod[]): Move | undefined {
    // With no pod to decide the size, the group's preferred one does.
    if (pods.length === 0) return undefined;
    const podClasses = [...new Set(pods.map((pod) => this.rehearsal.simulation.kinds.of(pod)))];
    for (const option of this.appraiser.holders(victims, affordable(victims))) {
      if (!mayReplace(victims)(option)) continue;
      if (podClasses.some((kind) => quickCheck(kind, option.blank, NODE_FILTERS))) continue;
      const move = { victims, options: [option] };
      if (this.rehearsal.isWithinCaps(move)) return this.completed(move);
    }
    return undefined;
  }

  /** The share of their price that one machine for all their pods would save. */
  private mergeSaving(set: Candidate[]): number {
    const [holder] = this.appraiser.holders(set, affordable(set));
    return holder ? 1 - holder.offering.monthlyPrice / priceOf(set) : 0;
  }

  /**
   * Adds the machines that a minimum size or the scheduler's spreading requires, if it still saves
   * enough.
   */
  private completed(move: Move | undefined): Move | undefined {
    if (!move || !pays(move)) return undefined;
    const minimum = this.rehearsal.brokenMinimum(move);
    if (minimum) return this.completed(this.rehearsal.addOne(move, minimum.group));
    const stranded = this.rehearsal.strandedBy(move);
    if (stranded.length === 0) return move;
    return this.completed(this.rehearsal.buyFor(move, stranded, mayReplace(move.victims)));
  }

  /** Adds the scenario to the savings if it is still possible on top of the earlier ones. */
  private take(move: Move | undefined): boolean {
    if (!move || !pays(move) || !move.victims.every((one) => this.remaining.has(one))) return false;
    if (this.rehearsal.brokenMinimum(move) || !this.rehearsal.isWithinCaps(move)) return false;
    if (this.rehearsal.attempt(move).blocker) return false;
    for (const victim of move.victims) this.remaining.delete(victim);
    this.savings.push({ ...move, code: 'Consolidated', reason: describe(move) });
    return true;
  }

  private waste(set: Candidate[]): number {
    return priceOf(set) - this.appraiser.worthOfNodes(set);
  }

  private wastedShare(set: Candidate[]): number {
    return this.waste(set) / (priceOf(set) || 1);
  }
}

/** Pods are never moved to a group with a lower priority. */
function mayReplace(victims: Candidate[]): (option: Option) => boolean {
  const priority = Math.max(...victims.map(({ group }) => group.spec.priority ?? 0));
  return (option) => growsOnDemand(option) && (option.group.spec.priority ?? 0) >= priority;
}

function savingOf({ victims, options }: Move): number {
  return priceOf(victims) - costOf(options);
}

/** The most that replacements may cost. */
function affordable(victims: Candidate[]): number {
  return priceOf(victims) - leastSaving(victims) + 1e-6;
}

/** This is always above zero, or a node could be swapped for an equal one without end. */
function leastSaving(victims: Candidate[]): number {
  return Math.max(0.01, ...victims.map(({ settings }) => settings.minMonthlySavings));
}

function pays(move: Move): boolean {
  return costOf(move.options) <= affordable(move.victims);
}

function keyOf(set: Candidate[]): string {
  return set
    .map(({ machine }) => machine.key)
    .sort()
    .join();
}

function describe({ victims, options }: Move): string {
  if (options.length === 0) return 'its pods fit on other nodes';
  const old = victims.map(({ machine }) => machine.nodeName ?? machine.key).sort();
  const sizes = options.map(({ offering }) => offering.id).sort();
  return `${sizes.join(' + ')} can replace ${old.join(' + ')} for less`;
}
