import { ensure, groupBy, minBy, sumOf } from '../../../collections.js';
import { Basket } from './basket.js';
import { fillGreedily } from './knapsack.js';
import type { Bin, Item, Packing, Pattern, Problem, Work } from './problem.js';

/** How many other items, and how many bins, are weighed for one machine. */
const MOST_COMPANIONS = 40;
const MOST_BINS = 16;
/** Under caps, what an item counts for beside one of a higher rank. */
const OUTRANKED = 1e-3;

/** Packs a bin at a time around the dearest item left. Quick at any size. */
export class Greedy {
  /** What one of each item costs in a bin full of its like; 0 if it fits none. */
  readonly values: number[];
  private readonly basket: Basket;
  private readonly shortlists = new Map<Item, Bin[]>();
  private cursor = 0;

  constructor(
    private readonly problem: Problem,
    private readonly work: Work,
  ) {
    this.basket = new Basket(problem);
    this.values = problem.items.map(() => 0);
    for (const bin of problem.bins) {
      this.basket.start(bin);
      for (const item of problem.items) {
        const each = bin.price / this.basket.roomFor(item);
        if (each < (this.values[item.index] || Infinity)) this.values[item.index] = each;
      }
    }
  }

  /** The better of packing by price and, if that leaves items out, by what the caps have left. */
  complete(start: Packing): Packing {
    const byPrice = this.run(start.copy(), false);
    if (this.problem.items.every(({ index }) => !byPrice.wanted[index] || !this.values[index])) {
      return byPrice;
    }
    const byCaps = this.run(start.copy(), true);
    return byCaps.beats(byPrice, this.problem.items) ? byCaps : byPrice;
  }

  /** The same contents in the cheapest bin that holds them. */
  shrink(pattern: Pattern, packing: Packing): Pattern {
    const { contents } = pattern;
    const used = pattern.bin.room.map((_, slot) =>
      sumOf(contents, ({ item, count }) => item.needs[slot]! * count),
    );
    const bin = this.problem.bins.find(
      (each) =>
        each === pattern.bin ||
        (used.every((amount, slot) => amount === 0 || amount <= each.room[slot]!) &&
          contents.every(({ item }) => item.allowed[each.index]) &&
          packing.affords(each) > 0),
    );
    return { bin: bin ?? pattern.bin, contents };
  }

  private run(packing: Packing, scarce: boolean): Packing {
    const { values } = this;
    const isWanted = ({ index }: Item): boolean => packing.wanted[index]! > 0 && values[index]! > 0;
    const seeds = this.problem.items
      .filter(isWanted)
      .sort((a, b) => (scarce ? b.rank - a.rank : 0) || values[b.index]! - values[a.index]!);
    let open = seeds;
    for (const [position, seed] of seeds.entries()) {
      if (position % 16 === 15) open = open.filter(isWanted);
      while (isWanted(seed)) {
        const pattern = this.bestAround(seed, { open, packing, scarce });
        if (!pattern) break;
        packing.add(this.shrink(pattern, packing), Infinity);
      }
    }
    return packing;
  }

  private bestAround(
    seed: Item,
    { open, packing, scarce }: { open: Item[]; packing: Packing; scarce: boolean },
  ): Pattern | undefined {
    const { basket, work } = this;
    const bins = this.binsFor(seed, packing);
    if (bins.length === 0) return undefined;
    const items = this.companions(seed, bins.at(-1)!, open, packing);
    const values = scarce ? this.valuesBeside(seed) : this.values;
    const shelf = { items, values, wanted: packing.wanted, work };
    let best: Pattern | undefined;
    let bestScore = 0;
    for (const bin of bins) {
      basket.start(bin);
      basket.add(seed, 1);
      const value = values[seed.index]! + fillGreedily(basket, shelf);
      const score = value / (scarce ? scarcityOf(bin, packing) : bin.price);
      if (score > bestScore) [best, bestScore] = [basket.pattern(), score];
    }
    return best;
  }

  private valuesBeside(seed: Item): number[] {
    return this.problem.items.map(
      ({ index, rank }) => this.values[index]! * (rank < seed.rank ? OUTRANKED : 1),
    );
  }

  /** Of a long list, only the bin that suits the seed best at each doubling of the price. */
  private binsFor(seed: Item, packing: Packing): Bin[] {
    const affordable = (bin: Bin): boolean => packing.affords(bin) > 0;
    if (this.shortlists.get(seed)?.every(affordable) === false) this.shortlists.delete(seed);
    const roomIn = (bin: Bin): number => {
      this.basket.start(bin);
      return this.basket.roomFor(seed);
    };
    const shortlist = (): Bin[] => {
      const bins = this.problem.bins.filter((bin) => roomIn(bin) > 0 && affordable(bin));
      if (bins.length <= MOST_BINS) return bins;
      const bands = groupBy(bins, ({ price }) => Math.floor(Math.log2(price / bins[0]!.price)));
      const best = [...bands.values()].map((band) => minBy(band, (b) => b.price / roomIn(b))!);
      return [...new Set([...best, bins.at(-1)!])];
    };
    // What a spent cap rules out differs from one packing to the next, so is not kept.
    const uncapped = packing.caps.length === 0 || this.problem.bins.every(affordable);
    return uncapped ? ensure(this.shortlists, seed, shortlist) : shortlist();
  }

  /** Of a long list, a rolling sample of those that can share a bin with the seed. */
  private companions(seed: Item, bin: Bin, open: Item[], { wanted }: Packing): Item[] {
    if (open.length <= MOST_COMPANIONS) return open;
    this.basket.start(bin);
    this.basket.add(seed, 1);
    const chosen = new Set([seed]);
    const stride = Math.ceil(open.length / MOST_COMPANIONS / 2);
    const first = this.cursor++;
    for (let lap = 0; lap < Math.min(stride, 4) && chosen.size < MOST_COMPANIONS; lap++) {
      for (let at = (first + lap) % stride; at < open.length; at += stride) {
        const item = open[at]!;
        if (wanted[item.index]! > 0 && this.basket.roomFor(item) > 0) chosen.add(item);
      }
    }
    return [...chosen];
  }
}

/** The share of the tightest cap that the bin takes. Its price only breaks ties. */
function scarcityOf({ draws, price }: Bin, { caps }: Packing): number {
  const shares = draws.map((draw, cap) => (draw > 0 ? draw / caps[cap]! : 0));
  return Math.max(0, ...shares) + price * 1e-12;
}
