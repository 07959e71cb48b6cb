// Finds a valuable way to fill one bin, either greedily or by a bounded search.
import { memoized, sumOf } from '../../collections.js';
import type { OpenBin } from './open-bin.js';
import type { Item, Pattern, Work } from './problem.js';

// Looking `Math` up in these loops is slow inside a sandboxed context, such as a test's.
const { ceil, max, min, sqrt } = Math;

const SEARCH_STEPS = 1500;

interface KnapsackInput {
  items: Item[];
  /** By item index. */
  values: ArrayLike<number>;
  wanted: number[];
  work: Work;
}

/**
 * Keeps adding the item with the most value for its share of the free capacity, so that a resource
 * weighs more as it runs out. Returns the value added.
 */
export function fillGreedily(
  openBin: OpenBin,
  { items, values, wanted, work }: KnapsackInput,
): number {
  const open = [...items];
  let total = 0;
  for (;;) {
    work.left -= open.length + 4;
    let best: Item | undefined;
    let bestScore = 0;
    let bestRoom = 0;
    let kept = 0;
    for (const item of open) {
      const capacity = min(openBin.howManyFit(item), wanted[item.index]! - openBin.countOf(item));
      if (capacity <= 0) continue;
      open[kept++] = item;
      const score = values[item.index]! / shareOf(item, openBin.free);
      if (score <= bestScore) continue;
      best = item;
      bestScore = score;
      bestRoom = capacity;
    }
    if (!best) return total;
    open.length = kept;
    const count = ceil(bestRoom / 4);
    openBin.add(best, count);
    total += values[best.index]! * count;
  }
}

/**
 * The share of what is free that the item takes. CPU, memory and the pod count weigh together, as a
 * Euclidean length. Any other dimension, such as GPUs, weighs alone, since it usually sets the price.
 */
function shareOf({ needs }: Item, free: Float64Array): number {
  let squares = 0;
  let other = 0;
  for (let slot = 0; slot < needs.length; slot++) {
    if (needs[slot]! === 0) continue;
    const share = needs[slot]! / free[slot]!;
    if (slot < 3) squares += share ** 2;
    else other = max(other, 2 * share ** 2);
  }
  return sqrt(max(squares, other));
}

/** Looks, from an empty bin, for a pattern worth more than `floor`. */
export type Finder = (openBin: OpenBin, input: KnapsackInput, floor: number) => Pattern | undefined;

export const findGreedily: Finder = (openBin, input, floor) => {
  fillGreedily(openBin, input);
  const pattern = openBin.pattern();
  const worth = sumOf(pattern.contents, ({ item, count }) => input.values[item.index]! * count);
  return worth > floor ? pattern : undefined;
};

export const findByBranchAndBound: Finder = (openBin, input, floor) => {
  const { values, wanted, work } = input;
  const density = memoized((item: Item) => values[item.index]! / shareOf(item, openBin.free));
  const items = input.items
    .filter((item) => openBin.howManyFit(item) > 0)
    .sort((first, second) => density(second) - density(first));
  const upperBound = new UpperBound(openBin, items, input);
  let best: Pattern | undefined;
  let stepsLeft = SEARCH_STEPS;
  const visit = (from: number, value: number): void => {
    if (value > floor) {
      floor = value;
      best = openBin.pattern();
    }
    for (let at = from; at < items.length && stepsLeft-- > 0; at++) {
      const item = items[at]!;
      const most = min(openBin.howManyFit(item), wanted[item.index]!);
      if (most === 0) continue;
      if (value + upperBound.from(at) <= floor) return;
      openBin.add(item, most);
      for (let count = most; count > 0; count--) {
        visit(at + 1, value + count * values[item.index]!);
        openBin.add(item, -1);
      }
    }
  };
  visit(0, 0);
  work.left -= 3 * (SEARCH_STEPS - stepsLeft) + 12 * items.length;
  return best;
};

/** Weightings of the first two dimensions, CPU and memory, which usually run out first. */
const BLENDS = [0, 0.25, 0.5, 0.75, 1];

/**
 * An upper bound on the value that the items from some position on can add to the bin. Each measure
 * is a blend of CPU and memory, or one other dimension, such as GPUs.
 */
class UpperBound {
  private readonly totals: Float64Array;
  private readonly measures: number;
  /** By position and measure: the most value that any later item gives for a unit of it. */
  private readonly rates: Float64Array;

  constructor(
    private readonly openBin: OpenBin,
    items: Item[],
    { values, wanted }: KnapsackInput,
  ) {
    const measures = (this.measures = BLENDS.length + openBin.free.length - 2);
    this.totals = new Float64Array(items.length + 1);
    this.rates = new Float64Array((items.length + 1) * measures);
    for (let at = items.length - 1; at >= 0; at--) {
      const item = items[at]!;
      const value = values[item.index]!;
      const most = min(wanted[item.index]!, openBin.howManyFit(item));
      this.totals[at] = this.totals[at + 1]! + value * most;
      for (let which = 0; which < measures; which++) {
        const cell = at * measures + which;
        const rate = value / (this.measure(item.needs, which) + 1e-12);
        this.rates[cell] = max(rate, this.rates[cell + measures]!);
      }
    }
  }

  from(at: number): number {
    let bound = this.totals[at]!;
    for (let which = 0; which < this.measures; which++) {
      const capacity = this.measure(this.openBin.free, which) + 1e-9;
      bound = min(bound, capacity * this.rates[at * this.measures + which]!);
    }
    return bound;
  }

  private measure(amounts: ArrayLike<number>, which: number): number {
    const blend = BLENDS[which];
    if (blend === undefined) return amounts[which - BLENDS.length + 2]!;
    const { capacity } = this.openBin.bin;
    return (
      (blend * amounts[0]!) / (capacity[0]! + 1) + ((1 - blend) * amounts[1]!) / (capacity[1]! + 1)
    );
  }
}
