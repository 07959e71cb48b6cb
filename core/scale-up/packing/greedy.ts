import { ensure, groupBy, minBy, sumOf } from '../../collections.js';
import { fillGreedily } from './knapsack.js';
import { OpenBin } from './open-bin.js';
import type { Bin, Item, Packing, Pattern, Problem, Work } from './problem.js';

/** How many other items, and how many bins, are weighed for one machine. */
const MAX_COMPANIONS = 40;
const MAX_BINS = 16;
/** With more items than this, larger bins are tried only while they keep getting better. */
const VERY_MANY = 600;
/** When caps decide, an item's value is multiplied by this beside an item of a higher rank. */
const OUTRANKED = 1e-3;

interface Run {
  packing: Packing;
  /** Choose bins by how little of the caps they use, and not by price. */
  capsDecide: boolean;
  /** The items still wanted, and some that no longer are. */
  open: Item[];
  shortlists: Map<Item, Bin[]>;
}

/** Fills one bin at a time, starting each with the most valuable item left. */
export class Greedy {
  /** What each item costs in the best bin that is filled with only that item; 0 if it fits none. */
  readonly values: number[];
  private readonly openBin: OpenBin;
  /** For each item, the first that fits an empty bin the same way, to share cached results. */
  private readonly models: Item[];
  private cursor = 0;

  constructor(
    private readonly problem: Problem,
    private readonly work: Work,
  ) {
    this.openBin = new OpenBin(problem);
    const alike = new Map<Uint8Array, Map<string, Item>>();
    this.models = problem.items.map((item) => {
      const own = item.limits.filter(({ counts, obeys }) => counts && obeys).map(({ max }) => max);
      const models = ensure(alike, item.allowed, () => new Map<string, Item>());
      return ensure(models, `${item.needs.join()} ${Math.min(...own)}`, () => item);
    });
    const priced = new Map<Item, number>();
    this.values = this.models.map((model) =>
      ensure(priced, model, () => {
        const bin = minBy(problem.bins, (each) => this.priceEach(model, each))!;
        return Number.isFinite(this.priceEach(model, bin)) ? this.priceEach(model, bin) : 0;
      }),
    );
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

  /** A well-filled pattern for each bin, the least wasteful at these values first. */
  fillings(packing: Packing, prices: ArrayLike<number>): Pattern[] {
    const { openBin, work } = this;
    const { wanted } = packing;
    const items = this.problem.items.filter(({ index }) => wanted[index]! > 0);
    // An item that is worth nothing at the margin should still take spare room.
    const values = this.values.map((value, index) => Math.max(0, prices[index]!) + value / 100);
    return this.problem.bins
      .map((bin) => {
        openBin.start(bin);
        const waste = bin.price - fillGreedily(openBin, { items, values, wanted, work });
        return { waste, pattern: openBin.pattern() };
      })
      .sort((first, second) => first.waste - second.waste)
      .map(({ pattern }) => pattern);
  }

  /** The same contents in the cheapest bin that holds them. */
  shrink(pattern: Pattern, packing: Packing): Pattern {
    const { contents } = pattern;
    const used = pattern.bin.capacity.map((_, slot) =>
      sumOf(contents, ({ item, count }) => item.needs[slot]! * count),
    );
    const bin = this.problem.bins.find(
      (each) =>
        each === pattern.bin ||
        (each.price < pattern.bin.price &&
          used.every((amount, slot) => amount === 0 || amount <= each.capacity[slot]!) &&
          contents.every(({ item }) => item.allowed[each.index]) &&
          packing.affords(each) > 0),
    );
    return { bin: bin ?? pattern.bin, contents };
  }

  private run(packing: Packing, capsDecide: boolean): Packing {
    const { values } = this;
    const isWanted = ({ index }: Item): boolean => packing.wanted[index]! > 0 && values[index]! > 0;
    const seeds = this.problem.items
      .filter(isWanted)
      .sort((a, b) => (capsDecide ? b.rank - a.rank : 0) || values[b.index]! - values[a.index]!);
    const run: Run = { packing, capsDecide, open: seeds, shortlists: new Map() };
    for (const [position, seed] of seeds.entries()) {
      if (position % 16 === 15) run.open = run.open.filter(isWanted);
      while (isWanted(seed)) {
        const pattern = this.bestAround(seed, run);
        if (!pattern) break;
        packing.add(this.shrink(pattern, packing), Infinity);
      }
    }
    return packing;
  }

  private bestAround(seed: Item, run: Run): Pattern | undefined {
    const { open, packing, capsDecide } = run;
    const { openBin, work } = this;
    const bins = this.binsFor(seed, run);
    if (bins.length === 0) return undefined;
    const items = this.companions(seed, bins.at(-1)!, open, packing);
    const values = capsDecide ? this.valuesBeside(seed) : this.values;
    const input = { items, values, wanted: packing.wanted, work };
    let best: Pattern | undefined;
    let bestScore = 0;
    for (const bin of bins) {
      openBin.start(bin);
      openBin.add(seed, 1);
      const value = values[seed.index]! + fillGreedily(openBin, input);
      const score = value / (capsDecide ? scarcityOf(bin, packing) : bin.price);
      if (score > bestScore) {
        best = openBin.pattern();
        bestScore = score;
      } else if (this.problem.items.length > VERY_MANY && !capsDecide) {
        break;
      }
    }
    return best;
  }

  private valuesBeside(seed: Item): number[] {
    return this.problem.items.map(
      ({ index, rank }) => this.values[index]! * (rank < seed.rank ? OUTRANKED : 1),
    );
  }

  private priceEach(item: Item, bin: Bin): number {
    this.openBin.start(bin);
    return bin.price / this.openBin.howManyFit(item);
  }

  /** The bins to try for an item: of a long list, the best at each doubling of the price. */
  private binsFor(seed: Item, { packing, shortlists }: Run): Bin[] {
    const model = this.models[seed.index]!;
    const affordable = (bin: Bin): boolean => packing.affords(bin) > 0;
    const priceEach = (bin: Bin): number => this.priceEach(model, bin);
    if (shortlists.get(model)?.every(affordable) === false) shortlists.delete(model);
    return ensure(shortlists, model, () => {
      this.work.left -= this.problem.bins.length;
      const bins = this.problem.bins.filter((bin) => affordable(bin) && priceEach(bin) < Infinity);
      if (bins.length <= MAX_BINS) return bins;
      const bands = groupBy(bins, ({ price }) => Math.floor(Math.log2(price / bins[0]!.price)));
      const best = [...bands.values()].map((band) => minBy(band, priceEach)!);
      return [...new Set([...best, bins.at(-1)!])];
    });
  }

  /** The items to try beside the seed: of a long list, a rotating sample of those that fit. */
  private companions(seed: Item, bin: Bin, open: Item[], { wanted }: Packing): Item[] {
    if (open.length <= MAX_COMPANIONS) return open;
    this.openBin.start(bin);
    this.openBin.add(seed, 1);
    const chosen = new Set([seed]);
    const stride = Math.ceil(open.length / MAX_COMPANIONS / 2);
    const first = this.cursor++;
    for (let lap = 0; lap < Math.min(stride, 4) && chosen.size < MAX_COMPANIONS; lap++) {
      for (let at = (first + lap) % stride; at < open.length; at += stride) {
        const item = open[at]!;
        if (wanted[item.index]! > 0 && this.openBin.howManyFit(item) > 0) chosen.add(item);
      }
    }
    return [...chosen];
  }
}

/** The share of the tightest cap that the bin takes. Its price only breaks ties. */
function scarcityOf({ capUsage, price }: Bin, { caps }: Packing): number {
  const shares = capUsage.map((usage, cap) => (usage > 0 ? usage / caps[cap]! : 0));
  return Math.max(0, ...shares) + price * 1e-12;
}
