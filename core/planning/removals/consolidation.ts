// Looks for nodes to delete, and for M nodes that N cheaper ones can replace.
import { groupBy, minBy } from '../../collections.js';
import { costOf } from '../purchases/buy.js';
import { growsOnDemand } from '../purchases/explain.js';
import { fullness, priceOf, rankBy, type Candidate } from './candidates.js';
import type { Pass } from './pass.js';
import type { Move, Rehearsal } from './rehearsal.js';
import type { Saving } from './scale-down.js';
import { Appraiser, subsets } from './waste.js';

/** Sets are drawn from this many of the most wasteful nodes at a time. */
const POOL = 12;
const LARGEST_SET = 4;
const TRIALS_PER_POOL = 24;
/** The search ends after so many pools, or so many that yield nothing. */
const MOST_POOLS = 16;
const MOST_BARREN_POOLS = 2;

/** Keeps the savings that it finds in the rehearsal, and returns them. */
export function consolidate(pass: Pass, all: Candidate[]): Saving[] {
  const candidates = all.filter((candidate) => isEligible(pass, candidate));
  return candidates.length > 0 ? new Search(pass, candidates).run() : [];
}

function isEligible({ ledger }: Pass, { machine, settings }: Candidate): boolean {
  if (!settings.scaleDown || !settings.consolidate) return false;
  const oldEnoughAt = (machine.readyAt ?? machine.createdAt) + settings.minNodeAgeMs;
  ledger.recheck(oldEnoughAt);
  return ledger.clock.ignoreWaits || oldEnoughAt <= ledger.clock.now;
}

class Search {
  private readonly rehearsal: Rehearsal;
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
    // A proposal is tried first, so that it stands for as long as it can.
    for (const victims of this.proposedSets()) this.take(this.cheapestMove(victims));
    const byClaim = rankBy([...this.remaining], (one) => [!wasChosen(one), fullness(one)]);
    for (const victim of byClaim) this.take({ victims: [victim], options: [] });

    const passedOver = new Set<Candidate>();
    for (let pools = 0, barren = 0; pools < MOST_POOLS && barren < MOST_BARREN_POOLS; pools++) {
      const pool = this.mostWasteful([...this.remaining].filter((one) => !passedOver.has(one)));
      if (this.replaceAmong(pool)) continue;
      for (const candidate of pool.slice(0, POOL / 2)) passedOver.add(candidate);
      barren++;
    }
    return this.savings;
  }

  private proposedSets(): Candidate[][] {
    const all = [...this.remaining];
    return [...new Set(all.map(({ group }) => group))].flatMap(({ status: { proposal } }) => {
      const victims = all.filter(({ machine }) => proposal?.remove.includes(machine.key));
      return victims.length === proposal?.remove.length ? [victims] : [];
    });
  }

  private mostWasteful(candidates: Candidate[]): Candidate[] {
    const ranked = rankBy(candidates, (one) => [!wasChosen(one), -this.wastedShare([one])]);
    return ranked.slice(0, POOL);
  }

  /** Tries the pool's most promising sets, and takes the best that do not overlap. */
  private replaceAmong(pool: Candidate[]): boolean {
    const sets = [...subsets(pool, LARGEST_SET)].filter((set) => this.isWorthTrying(set));
    const bySize = [...groupBy(sets, ({ length }) => length).values()];
    const trials = bySize.flatMap((same) =>
      rankBy(same, (set) => [-this.wastedShare(set)]).slice(0, TRIALS_PER_POOL / bySize.length),
    );
    for (const set of trials) this.tried.add(keyOf(set));
    const moves = trials.flatMap((set) => this.cheapestMove(set) ?? []);
    const before = this.savings.length;
    for (const move of rankBy(moves, (one) => [-savingOf(one) / priceOf(one.victims)]))
      this.take(move);
    return this.savings.length > before;
  }

  private isWorthTrying(set: Candidate[]): boolean {
    // One node may gain from free room elsewhere, which the appraisal does not see.
    if (set.length > 1 && this.waste(set) < leastSaving(set)) return false;
    const fitsBudgets = [...groupBy(set, ({ group }) => group)].every(
      ([group, { length }]) => length <= this.pass.ledger.budgetsOf(group).largestMove,
    );
    return fitsBudgets && !this.tried.has(keyOf(set));
  }

  /** Buys for the pods that find no room elsewhere, or for all of them: whichever saves more. */
  private cheapestMove(victims: Candidate[]): Move | undefined {
    if (!victims.every((victim) => this.remaining.has(victim))) return undefined;
    const alone = { victims, options: [] };
    const all = this.rehearsal.podsOn(victims);
    const stranded = this.rehearsal.strandedBy(alone);
    const orders = stranded.length === all.length ? [stranded] : [stranded, all];
    const affordable = priceOf(victims) - leastSaving(victims);
    const moves = orders
      .filter((pods) => this.appraiser.worth(pods) <= affordable)
      .flatMap((pods) => this.completed(this.rehearsal.buyFor(alone, pods, growsOnDemand)) ?? []);
    return minBy(moves, ({ options }) => costOf(options));
  }

  /** The move with what minNodes and the scheduler's habits add to it, if it still pays. */
  private completed(move: Move | undefined): Move | undefined {
    if (!move || !pays(move)) return undefined;
    const short = this.rehearsal.shortGroup(move);
    if (short) return this.completed(this.rehearsal.addOne(move, short));
    const stranded = this.rehearsal.strandedBy(move);
    if (stranded.length === 0) return move;
    return this.completed(this.rehearsal.buyFor(move, stranded, growsOnDemand));
  }

  private take(move: Move | undefined): void {
    if (!move || !pays(move) || !move.victims.every((one) => this.remaining.has(one))) return;
    if (this.rehearsal.shortGroup(move) || !this.rehearsal.isWithinCaps(move)) return;
    if (!Array.isArray(this.rehearsal.attempt(move))) return;
    for (const victim of move.victims) this.remaining.delete(victim);
    this.savings.push({ ...move, code: 'Consolidated', reason: describe(move) });
  }

  private waste(set: Candidate[]): number {
    return priceOf(set) - this.appraiser.worthOfNodes(set);
  }

  private wastedShare(set: Candidate[]): number {
    return this.waste(set) / (priceOf(set) || 1);
  }
}

/** An earlier pass chose it, and its window is running. */
function wasChosen({ machine }: Candidate): boolean {
  return machine.verdict?.removable === true;
}

function savingOf({ victims, options }: Move): number {
  return priceOf(victims) - costOf(options);
}

/** Never nothing: swapping a node for its equal would go on for ever. */
function leastSaving(victims: Candidate[]): number {
  return Math.max(0.01, ...victims.map(({ settings }) => settings.minMonthlySavings));
}

function pays(move: Move): boolean {
  return savingOf(move) >= leastSaving(move.victims) - 1e-6;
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
