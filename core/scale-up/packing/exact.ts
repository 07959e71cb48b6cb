// The very cheapest packing of a few items, by dynamic programming over every subset of them.
import { OpenBin } from './open-bin.js';
import type { Bin, Item, Packing, Pattern, Problem } from './problem.js';

/** About how many steps `packExactly` would take. */
export function exactEffort({ bins }: Problem, { wanted }: Packing): number {
  let subsets = 1;
  let splits = 1;
  for (const count of wanted) {
    subsets *= count + 1;
    splits *= ((count + 1) * (count + 2)) / 2;
  }
  return splits / 4 + subsets * bins.length * 2;
}

/** Undefined when the caps do not allow the cheapest way. */
export function packExactly(problem: Problem, start: Packing): Packing | undefined {
  const subsets = new Subsets(problem.items, start.wanted);
  const openBin = new OpenBin(problem);
  const bins = problem.bins.filter((bin) => start.affords(bin) > 0);
  const cheapestBins: (Bin | undefined)[] = [];
  const prices = new Float64Array(subsets.size).fill(Infinity);
  const costs = new Float64Array(subsets.size);
  const firstBins = new Int32Array(subsets.size);
  for (let subset = 1; subset < subsets.size; subset++) {
    const contents = subsets.contents(subset);
    cheapestBins[subset] = bins.find((bin) => openBin.holds({ bin, contents }));
    prices[subset] = cheapestBins[subset]?.price ?? Infinity;
    let cheapest = Infinity;
    subsets.eachPart(subset, (part) => {
      const cost = prices[part]! + costs[subset - part]!;
      if (cost >= cheapest) return;
      cheapest = cost;
      firstBins[subset] = part;
    });
    costs[subset] = cheapest;
  }
  const packing = start.copy();
  for (let rest = subsets.size - 1; rest > 0; rest -= firstBins[rest]!) {
    const part = firstBins[rest]!;
    const bin = cheapestBins[part];
    if (!bin || packing.add({ bin, contents: subsets.contents(part) }, 1) === 0) return undefined;
  }
  return packing;
}

/** Numbers each subset, with one digit for the count of each item. */
class Subsets {
  readonly size: number;
  private readonly digits: { item: Item; unit: number; base: number }[] = [];

  constructor(items: Item[], wanted: number[]) {
    let unit = 1;
    for (const item of items.filter(({ index }) => wanted[index]! > 0)) {
      const base = wanted[item.index]! + 1;
      this.digits.push({ item, unit, base });
      unit *= base;
    }
    this.size = unit;
  }

  contents(subset: number): Pattern['contents'] {
    return this.digits
      .map(({ item, unit, base }) => ({ item, count: ((subset / unit) | 0) % base }))
      .filter(({ count }) => count > 0);
  }

  /** Visits the parts of the subset that include its first item, which some bin must hold. */
  eachPart(subset: number, visit: (part: number) => void): void {
    const walk = (position: number, part: number, least: number): void => {
      const digit = this.digits[position];
      if (!digit) return visit(part);
      const most = ((subset / digit.unit) | 0) % digit.base;
      if (most === 0) return walk(position + 1, part, least);
      for (let count = least; count <= most; count++) {
        walk(position + 1, part + count * digit.unit, 0);
      }
    };
    walk(0, 0, 1);
  }
}
