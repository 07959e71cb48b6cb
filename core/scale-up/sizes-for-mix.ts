// A plan can put the pods that need CPU on one machine and those that need memory on another. Pods
// that come later are placed by the scheduler, which gives every node some of each workload.
import { sumOf } from '../collections.js';
import { tiersOf, type Option } from '../forecast/option.js';
import { CPU, MEMORY, PODS, type PodClass } from '../scheduling/pod-class.js';
import { couldHost } from '../scheduling/quick-check.js';

/** A size may cost this many times as much as the best, for the same pods. */
const TOLERANCE = 1.02;
/** A machine that the pods would fill less than this is charged for the difference. */
const LEAST_FILL = 0.5;

/**
 * The options that are about the cheapest for machines that each get the same mix of pods. All are
 * returned if the pods cannot be mixed like that.
 *
 * @param mix The class of each pod that is pending or expected.
 */
export function sizesForMix(options: Option[], mix: PodClass[]): Option[] {
  const classes = [...new Set(mix)];
  if (classes.some(keepsApart)) return options;
  const totals = [CPU, MEMORY, PODS].map((slot) => ({
    slot,
    amount: sumOf(mix, ({ needs }) => needs[slot]!),
  }));
  const machinesFor = ({ emptyNode: { free } }: Option): number =>
    Math.max(...totals.map(({ slot, amount }) => amount / Math.max(free[slot]!, 1)));
  // Larger machines are a little cheaper for each core, but only if they fill.
  const costOfMix = (option: Option): number =>
    option.offering.monthlyPrice * Math.max(machinesFor(option), LEAST_FILL);

  // Sizes are compared within a tier, so that priorities and shortages still come first.
  return tiersOf(options).flatMap((tier) => {
    const least = Math.min(...tier.map(costOfMix));
    const best = tier.filter((option) => costOfMix(option) <= least * TOLERANCE);
    const suitsAll = classes.every((one) =>
      best.some(({ emptyNode }) => couldHost(one, emptyNode)),
    );
    return suitsAll ? best : tier;
  });
}

/** Such pods may need more machines than their requests would fill. */
function keepsApart({ shape, drivers }: PodClass): boolean {
  if (shape.claimsDevices) return true;
  return [shape.antiAffinity, shape.spread, shape.hostPorts, drivers].some(
    ({ length }) => length > 0,
  );
}
