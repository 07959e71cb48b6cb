import { ensure, sumOf } from '../../collections.js';
import { exactEffort, packExactly } from './exact.js';
import { Greedy } from './greedy.js';
import { Packing, type Bin, type Load, type Pattern, type Problem, type Work } from './problem.js';
import { Relaxation, type Relaxed } from './relaxation.js';

/** The simplex keeps a square table of the items, so past this only the greedy packing is made. */
const MAX_ITEMS = 600;
/** A saving below this share is not searched for. */
const CLOSE_ENOUGH = 0.003;
const MAX_DETOURS = 16;
/** The most steps that the exact search may take, for the whole problem and for a remainder. */
const EXACT_WHOLE = 150_000;
const EXACT_REST = 3000;
const SEARCH_NODE_EFFORT = 2000;

/** The cheapest packing found within the work allowed. The same problem gives the same answer. */
export function pack(whole: Problem, work: Work): Load[] {
  if (whole.items.length === 0 || whole.bins.length === 0) return [];
  const problem = { ...whole, bins: undominated(whole) };
  return new Search(problem, work).run().loads;
}

/** A node of the search tree: a partial packing, and the branches explored from it so far. */
interface SearchNode {
  packing: Packing;
  relaxed: Relaxed;
  steps: Iterator<Packing>;
  branches: SearchNode[];
}

/**
 * Solves the problem with fractional bins, rounds a few bins at a time, and then tries other
 * roundings (limited discrepancy search).
 */
class Search {
  private readonly greedy: Greedy;
  private best: Packing;
  /** The lowest cost at which each remainder has been reached. */
  private readonly reached = new Map<string, number>();

  constructor(
    private readonly problem: Problem,
    private readonly work: Work,
  ) {
    this.greedy = new Greedy(problem, work);
    this.best = this.greedy.complete(this.start());
  }

  run(): Packing {
    if (this.problem.items.length > MAX_ITEMS || this.work.left <= 0) return this.best;
    if (this.finishExactly(this.start(), EXACT_WHOLE)) return this.best;
    const root = this.searchNode(this.start(), this.best.loads);
    let detours = 0;
    do this.dive(root, detours);
    while (++detours <= MAX_DETOURS && this.work.left > 0);
    return this.best;
  }

  /** An item that fits no bin is not asked for. */
  private start(): Packing {
    const packing = Packing.empty(this.problem);
    for (const { index } of this.problem.items) {
      if (this.greedy.values[index] === 0) packing.wanted[index] = 0;
    }
    return packing;
  }

  private searchNode(packing: Packing, known: Pattern[]): SearchNode {
    this.work.left -= SEARCH_NODE_EFFORT;
    const relaxed = new Relaxation(this.problem, packing, this.work).solve(known);
    return { packing, relaxed, steps: this.steps(packing, relaxed), branches: [] };
  }

  /** Follows the best branches down the tree. It may take a lower-ranked one `detours` times. */
  private dive(searchNode: SearchNode, detours: number): void {
    for (let rank = 0; rank <= detours; rank++) {
      if (this.work.left > 0 && this.isHopeless(searchNode)) return;
      const branch = searchNode.branches[rank] ?? this.branch(searchNode);
      if (!branch) return;
      this.work.left -= 10;
      this.dive(branch, detours - rank);
      if (this.work.left <= 0) return;
    }
  }

  /** Takes the next new step, and finishes it greedily in case the work runs out. */
  private branch({ steps, relaxed, branches }: SearchNode): SearchNode | undefined {
    for (let step = steps.next(); !step.done; step = steps.next()) {
      const next = step.value;
      const remainder = next.wanted.join();
      if (next.cost >= (this.reached.get(remainder) ?? Infinity)) continue;
      this.reached.set(remainder, next.cost);
      const exact = this.finishExactly(next, EXACT_REST);
      if (!exact) this.consider(this.greedy.complete(next));
      if (this.work.left <= 0) return undefined;
      if (exact) continue;
      branches.push(this.searchNode(next, relaxed.patterns));
      return branches.at(-1);
    }
    return undefined;
  }

  private *steps(packing: Packing, { loads, values }: Relaxed): Generator<Packing> {
    const take = (from: Packing, pattern: Pattern, times: number): number =>
      from.add(this.greedy.shrink(from.trim(pattern), from), times);
    // First take all the whole bins at once. Then take one fewer of each, to leave more choices.
    for (const spare of [0, 1]) {
      const next = packing.copy();
      const taken = sumOf(loads, (load) => take(next, load, Math.floor(load.times + 1e-6) - spare));
      if (taken > 0) yield next;
    }
    const singly = (patterns: Pattern[]): Packing[] =>
      patterns.flatMap((pattern) => {
        const next = packing.copy();
        return take(next, pattern, 1) > 0 ? next : [];
      });
    yield* singly(loads.slice(0, MAX_DETOURS));
    yield* singly(this.greedy.fillings(packing, values));
  }

  private finishExactly(packing: Packing, mostEffort: number): boolean {
    const effort = exactEffort(this.problem, packing);
    if (effort > mostEffort) return false;
    this.work.left -= effort;
    const finished = packExactly(this.problem, packing);
    if (finished) this.consider(finished);
    return finished !== undefined;
  }

  private consider(packing: Packing): void {
    if (packing.beats(this.best, this.problem.items)) this.best = packing;
  }

  private isHopeless({ packing, relaxed }: SearchNode): boolean {
    const least = packing.cost + relaxed.bound;
    return this.best.isComplete() && least >= this.best.cost * (1 - CLOSE_ENOUGH);
  }
}

/** Drops each bin that a cheaper one matches in every way, such as a size in a second zone. */
function undominated({ items, bins }: Problem): Bin[] {
  const choices = [...new Set(items.map(({ allowed }) => allowed))];
  const covers = (better: Bin, worse: Bin): boolean =>
    worse.capacity.every((amount, slot) => amount <= better.capacity[slot]!) &&
    worse.capUsage.every((usage, cap) => usage >= better.capUsage[cap]!);
  const keptByFamily = new Map<string, Bin[]>();
  return bins.filter((bin) => {
    const takes = choices.map((allowed) => allowed[bin.index]);
    const family = [...takes, ...bin.capUsage.map(Math.sign)].join('');
    const kept = ensure(keptByFamily, family, () => []);
    if (kept.some((other) => covers(other, bin))) return false;
    kept.push(bin);
    return true;
  });
}
