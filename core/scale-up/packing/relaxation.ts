// The cheapest packing if bins could be bought in fractions, by column generation: the simplex
// prices the items, and a knapsack looks for a pattern that is worth more than its bin.
import { groupBy, memoized, minBy, sumOf } from '../../collections.js';
import { findByBranchAndBound, findGreedily, type Finder } from './knapsack.js';
import { OpenBin } from './open-bin.js';
import type { Bin, Item, Load, Packing, Pattern, Problem, Work } from './problem.js';
import { Simplex, type Column } from './simplex.js';

export interface Relaxed {
  /** Most used first. `times` is a fraction. */
  loads: Load[];
  /** A lower bound on the cost of packing the rest, as far as the knapsack search could tell. */
  bound: number;
  /** Patterns worth starting from when less is left. */
  patterns: Pattern[];
  /** What one more of each item would cost, by item index. */
  values: Float64Array;
}

interface PatternColumn extends Column {
  pattern?: Pattern;
}

/** A pattern must beat its bin's price by this factor to be worth a pivot. */
const WORTHWHILE = 1.001;
const PATTERNS_PER_ROUND = 6;

const sizeKeyIn = memoized(({ items }: Problem) => {
  const choices = [...new Set(items.map(({ allowed }) => allowed))];
  return memoized(({ index, capacity }: Bin) =>
    [...capacity, ...choices.map((allowed) => allowed[index])].join(),
  );
});

export class Relaxation {
  private readonly openBin: OpenBin;
  private readonly items: Item[];
  /** Each entry has the bins that hold the same items, such as one size in several groups. */
  private readonly sizes: Bin[][];
  private readonly rowOf: number[] = [];
  private readonly simplex: Simplex<PatternColumn>;
  private readonly fixed: PatternColumn[];
  private columns: PatternColumn[] = [];
  private cursor = 0;

  constructor(
    private readonly problem: Problem,
    private readonly packing: Packing,
    private readonly work: Work,
  ) {
    this.openBin = new OpenBin(problem);
    this.items = problem.items.filter(({ index }) => packing.wanted[index]! > 0);
    const affordable = problem.bins.filter((bin) => packing.affords(bin) > 0);
    this.sizes = [...groupBy(affordable, sizeKeyIn(problem)).values()];
    this.items.forEach(({ index }, row) => (this.rowOf[index] = row));
    const highestPrice = problem.bins.at(-1)!.price;
    const unit = (row: number, entry: number, cost = 0): Column => {
      return { cost, rows: [row], entries: [entry] };
    };
    const leftOut = this.items.map(({ rank }, row) =>
      unit(row, 1, 4 * highestPrice * 8 ** Math.min(rank, 4)),
    );
    const unspent = packing.caps.map((_, cap) => unit(this.items.length + cap, 1));
    const surplus = this.items.map((_, row) => unit(row, -1));
    const targets = [
      ...this.items.map(({ index }) => packing.wanted[index]!),
      ...packing.caps.map(() => 1),
    ];
    this.fixed = [...leftOut, ...unspent, ...surplus];
    this.simplex = new Simplex<PatternColumn>([...leftOut, ...unspent], targets, work);
  }

  solve(known: Pattern[]): Relaxed {
    const { simplex, packing } = this;
    let fresh = known
      .map((pattern) => packing.trim(pattern))
      .filter(({ bin, contents }) => contents.length > 0 && packing.affords(bin) > 0);
    this.work.left -= 8 * (known.length + this.items.length);
    do {
      this.columns.push(...fresh.map((pattern) => this.toColumn(pattern)));
      simplex.optimise([...this.fixed, ...this.columns]);
      this.forgetWorst();
      fresh = this.price(findGreedily);
      if (fresh.length === 0) fresh = this.price(findByBranchAndBound);
    } while (fresh.length > 0 && this.work.left > 0);
    const loads = simplex.basis
      .flatMap(({ pattern }, row) => (pattern ? { ...pattern, times: simplex.levels[row]! } : []))
      .filter(({ times }) => times > 1e-6)
      .sort((first, second) => second.times - first.times);
    const patterns = this.columns.flatMap(({ pattern }) => pattern ?? []);
    return { loads, bound: simplex.objective(), patterns, values: this.values() };
  }

  private values(): Float64Array {
    const values = new Float64Array(this.problem.items.length);
    this.items.forEach(({ index }, row) => (values[index] = this.simplex.duals[row]!));
    return values;
  }

  private toColumn(pattern: Pattern): PatternColumn {
    const { bin, contents } = pattern;
    const rows = contents.map(({ item }) => this.rowOf[item.index]!);
    const entries = contents.map(({ count }) => count);
    bin.capUsage.forEach((usage, cap) => {
      if (usage === 0) return;
      rows.push(this.items.length + cap);
      entries.push(usage / this.packing.caps[cap]!);
    });
    return { cost: bin.price, rows, entries, pattern };
  }

  private forgetWorst(): void {
    const keep = 2 * this.items.length + 16;
    if (this.columns.length < 2 * keep) return;
    const loss = (column: Column): number => this.simplex.reducedCost(column) / column.cost;
    this.columns = this.columns
      .map((column) => ({ column, loss: loss(column) }))
      .sort((first, second) => first.loss - second.loss)
      .slice(0, keep)
      .map(({ column }) => column);
  }

  /** Looks for a few patterns that improve the solution, resuming at the last bin tried. */
  private price(find: Finder): Pattern[] {
    const { sizes, work } = this;
    const values = this.values();
    const items = this.items.filter(({ index }) => values[index]! > 1e-9);
    const input = { items, values, wanted: this.packing.wanted, work };
    const found: Pattern[] = [];
    for (let tried = 0; tried < sizes.length && work.left > 0; tried++) {
      const bin = minBy(sizes[this.cursor++ % sizes.length]!, (one) => this.priceWithCaps(one))!;
      this.openBin.start(bin);
      const pattern = find(this.openBin, input, this.priceWithCaps(bin) * WORTHWHILE);
      if (pattern && found.push(pattern) === PATTERNS_PER_ROUND) break;
    }
    return found;
  }

  private priceWithCaps({ price, capUsage }: Bin): number {
    const capCost = ([cap, usage]: [number, number]): number =>
      usage && (-this.simplex.duals[this.items.length + cap]! * usage) / this.packing.caps[cap]!;
    return price + sumOf(capUsage.entries(), capCost);
  }
}
