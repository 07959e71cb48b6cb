import { sumOf } from '../../../collections.js';
import { Greedy } from './greedy.js';
import { Packing, type Bin, type Load, type Pattern, type Problem, type Work } from './problem.js';
import { Relaxation, type Relaxed } from './relaxation.js';

/** The simplex keeps a square table of the items, so past this only the greedy packing is made. */
const MOST_ITEMS = 600;
/** A saving below this share is not searched for. */
const CLOSE_ENOUGH = 0.003;
const MOST_DETOURS = 3;

/** The cheapest packing found within the work allowed. The same problem gives the same answer. */
export function pack(whole: Problem, work: Work): Load[] {
  if (whole.items.length === 0 || whole.bins.length === 0) return [];
  const problem = { ...whole, bins: undominated(whole) };
  return new Search(problem, work).run().loads;
}

/** Rounds the fractional packing a few bins at a time, then tries other roundings. */
class Search {
  private readonly greedy: Greedy;
  private readonly start: Packing;
  private best: Packing;

  constructor(
    private readonly problem: Problem,
    private readonly work: Work,
  ) {
    this.greedy = new Greedy(problem, work);
    this.start = Packing.empty(problem);
    for (const { index } of problem.items) {
      if (this.greedy.values[index] === 0) this.start.wanted[index] = 0;
    }
    this.best = this.greedy.complete(this.start);
  }

  run(): Packing {
    if (this.problem.items.length > MOST_ITEMS || this.work.left <= 0) return this.best;
    const root = this.relax(this.start, this.best.loads);
    for (let detours = 0; detours <= MOST_DETOURS; detours++) {
      this.dive(this.start, root, detours);
      if (this.work.left <= 0) break;
    }
    return this.best;
  }

  private relax(packing: Packing, known: Pattern[]): Relaxed {
    return new Relaxation(this.problem, packing, this.work).solve(known);
  }

  /** A detour takes a step other than the one that the fractions favour. */
  private dive(packing: Packing, relaxed: Relaxed, detours: number): void {
    let rank = 0;
    for (const next of this.steps(packing, relaxed)) {
      if (rank > detours || (this.work.left > 0 && this.isHopeless(packing, relaxed))) return;
      this.consider(this.greedy.complete(next));
      if (this.work.left <= 0) return;
      if (!next.isComplete()) this.dive(next, this.relax(next, relaxed.patterns), detours - rank);
      rank++;
    }
  }

  private *steps(packing: Packing, { loads }: Relaxed): Generator<Packing> {
    const take = (from: Packing, load: Load, times: number): number =>
      from.add(this.greedy.shrink(from.trim(load), from), times);
    // All the whole bins at once; then one fewer of each, which leaves more to rearrange.
    for (const spare of [0, 1]) {
      const next = packing.copy();
      const taken = sumOf(loads, (load) => take(next, load, Math.floor(load.times + 1e-6) - spare));
      if (taken > 0) yield next;
    }
    for (const load of loads) {
      const next = packing.copy();
      if (take(next, load, 1) > 0) yield next;
    }
  }

  private isHopeless({ cost }: Packing, { bound }: Relaxed): boolean {
    return this.best.isComplete() && cost + bound >= this.best.cost * (1 - CLOSE_ENOUGH);
  }

  private consider(packing: Packing): void {
    if (packing.beats(this.best, this.problem.items)) this.best = packing;
  }
}

/** Drops each bin that a cheaper one matches in every way, such as its twin in another zone. */
function undominated({ items, bins }: Problem): Bin[] {
  const choices = [...new Set(items.map(({ allowed }) => allowed))];
  const covers = (better: Bin, worse: Bin): boolean =>
    worse.room.every((amount, slot) => amount <= better.room[slot]!) &&
    worse.draws.every((draw, cap) => draw >= better.draws[cap]!) &&
    choices.every((allowed) => allowed[worse.index]! <= allowed[better.index]!);
  const kept: Bin[] = [];
  for (const bin of bins) if (!kept.some((other) => covers(other, bin))) kept.push(bin);
  return kept;
}
