// Of options that differ only in their zone, picks the one where the group has the fewest machines.
import { ensure, groupBy, minBy, tally } from '../collections.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import type { Choice } from './caps.js';
import type { Option } from './option.js';

export class ZoneBalance {
  private readonly counts = new Map<string, number>();
  private readonly equivalents = new Map<Option[], Map<string, Option[]>>();

  constructor(machines: Machine[], planned: Choice[]) {
    for (const { group, zone } of machines.filter(countsTowardSize)) {
      tally(this.counts, `${group} ${zone}`, 1);
    }
    for (const choice of planned) tally(this.counts, placeOf(choice), 1);
  }

  /** Picks the equivalent option in the emptiest zone that `suits`, and counts it there. */
  pick(option: Option, among: Option[], suits: (other: Option) => boolean = () => true): Option {
    if (option.offering.zone === undefined) return option;
    const alike = ensure(this.equivalents, among, () => groupBy(among, equivalenceKey));
    const isAsLarge = ({ emptyNode }: Option): boolean =>
      option.emptyNode.free.every((amount, slot) => (emptyNode.free[slot] ?? 0) >= amount);
    const equivalents = alike.get(equivalenceKey(option)) ?? [];
    const candidates = [option, ...equivalents.filter((other) => isAsLarge(other) && suits(other))];
    const best = minBy(candidates, (each) => this.counts.get(placeOf(each)) ?? 0)!;
    tally(this.counts, placeOf(best), 1);
    return best;
  }
}

function placeOf({ group, offering }: Choice): string {
  return `${group.key} ${offering.zone}`;
}

/** Options with the same key use the same amount of every cap. */
function equivalenceKey({ group, offering }: Option): string {
  const { monthlyPrice, cpu, memoryMB, spot } = offering;
  return [group.key, monthlyPrice, cpu, memoryMB, spot].join(' ');
}
