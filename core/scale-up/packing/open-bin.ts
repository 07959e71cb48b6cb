import type { Bin, Item, Pattern, Problem } from './problem.js';

const UNLIMITED = 2 ** 30;

/** The bin that is being filled. It is emptied and reused, as this is the innermost loop. */
export class OpenBin {
  bin: Bin;
  readonly free: Float64Array;
  private readonly counts: Int32Array;
  private readonly inside: Item[] = [];
  private readonly counted: Int32Array;
  private readonly obeying: Int32Array;

  constructor({ items, bins, rules }: Problem) {
    this.bin = bins[0]!;
    this.free = new Float64Array(this.bin.capacity.length);
    this.counts = new Int32Array(items.length);
    this.counted = new Int32Array(rules);
    this.obeying = new Int32Array(rules);
  }

  start(bin: Bin): void {
    for (let item = this.inside.at(-1); item; item = this.inside.at(-1)) {
      this.add(item, -this.countOf(item));
    }
    this.bin = bin;
    for (let slot = 0; slot < this.free.length; slot++) this.free[slot] = bin.capacity[slot]!;
  }

  countOf(item: Item): number {
    return this.counts[item.index]!;
  }

  /** How many more of the item fit. */
  howManyFit({ allowed, needs, limits }: Item): number {
    if (allowed[this.bin.index] === 0) return 0;
    let most = UNLIMITED;
    for (let slot = 0; slot < needs.length; slot++) {
      const need = needs[slot]!;
      if (need === 0) continue;
      if (need > this.free[slot]!) return 0;
      if (this.free[slot]! < most * need) most = this.free[slot]! / need;
    }
    for (const { rule, max, counts, obeys } of limits) {
      if (!obeys && this.obeying[rule] === 0) continue;
      const spare = max - this.counted[rule]!;
      if (spare < 0) return 0;
      if (counts && spare < most) most = spare;
    }
    return most | 0;
  }

  /** A negative count takes some out. */
  add(item: Item, count: number): void {
    if (count === 0) return;
    if (this.counts[item.index] === 0) this.inside.push(item);
    this.counts[item.index]! += count;
    if (this.counts[item.index] === 0) {
      const last = this.inside.pop()!;
      if (last !== item) this.inside[this.inside.indexOf(item)] = last;
    }
    for (let slot = 0; slot < item.needs.length; slot++) {
      this.free[slot]! -= item.needs[slot]! * count;
    }
    for (const { rule, counts, obeys } of item.limits) {
      if (counts) this.counted[rule]! += count;
      if (obeys) this.obeying[rule]! += count;
    }
  }

  /** Empties the bin and fills it with the pattern. Returns whether all of it fits. */
  holds({ bin, contents }: Pattern): boolean {
    this.start(bin);
    for (const { item, count } of contents) {
      if (this.howManyFit(item) < count) return false;
      this.add(item, count);
    }
    return true;
  }

  pattern(): Pattern {
    const contents = this.inside.map((item) => ({ item, count: this.countOf(item) }));
    return { bin: this.bin, contents };
  }
}
