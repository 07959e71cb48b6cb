// Bin packing with prices: put the items into the cheapest bins. This folder knows nothing of
// Kubernetes; an item is a batch of pods, and a bin is a size that can be bought.

/**
 * While an item with `obeys` is in a bin, the bin may hold at most `max` items with `counts`.
 * Limits with the same `rule` number share one count.
 */
export interface PerNodeLimit {
  rule: number;
  max: number;
  counts: boolean;
  obeys: boolean;
}

export interface Item {
  /** Its place in `Problem.items`. */
  index: number;
  count: number;
  needs: number[];
  /** By bin index, 1 where it may go. Items with the same choice share the array. */
  allowed: Uint8Array;
  /** When caps leave some out, a higher rank goes first. The lowest is 0. */
  rank: number;
  limits: PerNodeLimit[];
}

export interface Bin {
  index: number;
  /** Above zero. */
  price: number;
  capacity: number[];
  /** How much of each cap one such bin uses. */
  capUsage: number[];
}

export interface Problem {
  items: Item[];
  /** Cheapest first. */
  bins: Bin[];
  caps: number[];
  /** How many rule numbers the items' limits use. */
  rules: number;
}

/** One way to fill a bin. */
export interface Pattern {
  bin: Bin;
  contents: { item: Item; count: number }[];
}

/** A pattern, and how many bins are filled with it. */
export interface Load extends Pattern {
  times: number;
}

/** Steps that may still be taken. Counting them, not time, keeps plans repeatable. */
export interface Work {
  left: number;
}

const SLACK = 1e-9;

/** The bins filled so far, the items still wanted, and what is left of the caps. */
export class Packing {
  private constructor(
    readonly loads: Load[],
    readonly wanted: number[],
    readonly caps: number[],
    public cost: number,
  ) {}

  static empty({ items, caps }: Problem): Packing {
    const wanted = items.map(({ count }) => count);
    return new Packing([], wanted, [...caps], 0);
  }

  copy(): Packing {
    return new Packing([...this.loads], [...this.wanted], [...this.caps], this.cost);
  }

  isComplete(): boolean {
    return this.wanted.every((count) => count === 0);
  }

  /** How many more such bins the caps allow. */
  affords({ capUsage }: Bin): number {
    let most = Infinity;
    for (let cap = 0; cap < capUsage.length; cap++) {
      if (capUsage[cap]! > 0)
        most = Math.min(most, Math.floor(this.caps[cap]! / capUsage[cap]! + SLACK));
    }
    return most;
  }

  /** The pattern, less what is no longer wanted. */
  trim(pattern: Pattern): Pattern {
    if (pattern.contents.every(({ item, count }) => count <= this.wanted[item.index]!)) {
      return pattern;
    }
    const contents = pattern.contents
      .map(({ item, count }) => ({ item, count: Math.min(count, this.wanted[item.index]!) }))
      .filter(({ count }) => count > 0);
    return { bin: pattern.bin, contents };
  }

  /** Adds it up to `most` times, as far as all of it is wanted and the caps allow. */
  add({ bin, contents }: Pattern, most: number): number {
    let times = contents.length > 0 ? Math.min(most, this.affords(bin)) : 0;
    for (const { item, count } of contents) {
      times = Math.min(times, Math.floor(this.wanted[item.index]! / count));
    }
    if (times <= 0) return 0;
    for (const { item, count } of contents) this.wanted[item.index]! -= count * times;
    bin.capUsage.forEach((usage, cap) => (this.caps[cap]! -= usage * times));
    this.cost += bin.price * times;
    this.loads.push({ bin, contents, times });
    return times;
  }

  /** The better packing leaves out fewer items, highest rank first, or else costs less. */
  beats(other: Packing, items: Item[]): boolean {
    const gaps: number[] = [];
    for (const { index, rank } of items) {
      gaps[rank] = (gaps[rank] ?? 0) + this.wanted[index]! - other.wanted[index]!;
    }
    return (gaps.findLast((gap) => gap) ?? this.cost - other.cost + SLACK) < 0;
  }
}
