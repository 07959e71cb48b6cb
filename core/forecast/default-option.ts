import { minBy } from '../collections.js';
import { peakOf } from '../demand/forecast/history.js';
import { sizeChoiceOf, type Group } from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import { CPU, MEMORY } from '../scheduling/pod-class.js';
import { MIB } from '../scheduling/quantity.js';
import { blockingCap, type Cap, type Choice } from './caps.js';
import type { ClusterForecast } from './cluster-forecast.js';
import { NEARLY_AS_CHEAP, needsNewPool } from './new-pools.js';
import { tiersOf, type Option } from './option.js';
import { ZoneBalance } from './zones.js';

/**
 * What a group buys when no pod decides the size: its preferred size, or else its cheapest that is
 * large enough, in the zone where it has the fewest machines. Undefined if it can buy nothing now.
 */
export function defaultOption(
  { purchaseOptions, world }: ClusterForecast,
  group: Group,
  caps: Cap[],
  planned: Choice[],
): Option | undefined {
  const isAllowed = (option: Option): boolean =>
    option.group === group &&
    !option.onlyFor &&
    !option.fallback?.awaitedSpot.length &&
    !blockingCap(caps, option);
  const [tier] = tiersOf(purchaseOptions.onSale(isAllowed));
  if (!tier) return undefined;
  const name = sizeChoiceOf(group).preferredInstanceType ?? '';
  const preferred = tier.filter(({ offering }) => answersTo(offering, name));
  // A size that its DaemonSets overfill would never run a pod.
  const viable = tier.filter(({ emptyNode }) => emptyNode.free.every((amount) => amount >= 0));
  const candidates =
    [preferred, largeEnough(viable, group, world.now), viable].find(({ length }) => length > 0) ??
    tier;
  const isNew = needsNewPool(world.fleet.machines, planned);
  const priceOf = (option: Option): number =>
    option.offering.monthlyPrice * (isNew(option) ? NEARLY_AS_CHEAP : 1);
  const price = priceOf(minBy(candidates, priceOf)!);
  const cheapest = candidates.filter((option) => priceOf(option) === price);
  return new ZoneBalance(world.fleet.machines, planned).pick(cheapest[0]!, cheapest);
}

/**
 * A machine takes one of the places under `maxNodes`, and pods fill it before larger ones are
 * bought. So it must hold its share of the most pods that the group has lately had, or else be the largest.
 */
function largeEnough(options: Option[], { spec, status }: Group, now: number): Option[] {
  const peak = peakOf(status.forecast?.history, now);
  if (!peak) return options;
  const podsOn = ({ emptyNode: { free } }: Option): number =>
    Math.min(free[CPU]! / (peak.millicores || 1), free[MEMORY]! / (peak.memoryMiB * MIB || 1));
  const share = Math.min(peak.pods / spec.maxNodes, Math.max(...options.map(podsOn)));
  return options.filter((option) => podsOn(option) >= share);
}
