import { sizeChoiceOf, type Group } from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import { blockingCap, type Cap, type Choice } from './caps.js';
import type { ClusterForecast } from './cluster-forecast.js';
import { tiersOf, type Option } from './option.js';
import { ZoneBalance } from './zones.js';

/**
 * What a group buys when no pod decides the size: its preferred size, or else its cheapest, in the
 * zone where it has the fewest machines. Undefined if it can buy nothing now.
 */
export function defaultOption(
  { purchaseOptions, world }: ClusterForecast,
  group: Group,
  caps: Cap[],
  planned: Choice[],
): Option | undefined {
  const isAllowed = (option: Option): boolean =>
    option.group === group && !option.fallback?.awaitedSpot.length && !blockingCap(caps, option);
  const [tier] = tiersOf(purchaseOptions.onSale(isAllowed));
  if (!tier) return undefined;
  const name = sizeChoiceOf(group).preferredInstanceType ?? '';
  const preferred = tier.filter(({ offering }) => answersTo(offering, name));
  // A size that its DaemonSets overfill would never run a pod.
  const viable = tier.filter(({ emptyNode }) => emptyNode.free.every((amount) => amount >= 0));
  const candidates = [preferred, viable].find(({ length }) => length > 0) ?? tier;
  const price = candidates[0]?.offering.monthlyPrice;
  const cheapest = candidates.filter(({ offering }) => offering.monthlyPrice === price);
  return new ZoneBalance(world.fleet.machines, planned).pick(cheapest[0]!, cheapest);
}
