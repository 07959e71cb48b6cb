// Machines that no pod asks for: a group's minimum, and the replacement of an empty node.
import { compareText } from '../collections.js';
import { sizeBounds, sizeChoiceOf, type Group } from '../fleet/group.js';
import { countsTowardSize } from '../fleet/machine.js';
import { answersTo } from '../fleet/offering.js';
import { tiersOf, type Purchase } from '../scale-up/buy.js';
import { blockingCap, capsAfter, type Cap } from '../forecast/caps.js';
import { whyNoOptions, whyNotOnSale } from '../scale-up/explain.js';
import type { Option } from '../forecast/market.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { ZoneBalance } from '../forecast/zones.js';

/** One machine of a group's preferred size, or else its cheapest. */
interface Demand {
  group: string;
  reason: string;
}

export interface Extra extends Purchase {
  reason?: string;
  replaces?: string[];
}

export interface Capped {
  group: string;
  reason: string;
}

export interface TopUp {
  purchases: Extra[];
  /** One for each machine that could not be bought. */
  capped: Capped[];
}

export function missingForMinimum({ world }: ClusterForecast, planned: Purchase[]): Demand[] {
  const { groups, machines } = world.fleet;
  const members = [
    ...machines.filter(countsTowardSize).map(({ group }) => group),
    ...planned.map(({ group }) => group.key),
  ];
  return groups
    .filter(({ halted }) => !halted)
    .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || compareText(a.key, b.key))
    .flatMap(({ key, spec }) => {
      const { min } = sizeBounds(spec);
      const length = min - members.filter((group) => group === key).length;
      const reason = `to reach ${spec.replicas === undefined ? 'minNodes' : 'replicas'} ${min}`;
      return Array.from({ length }, () => ({ group: key, reason }));
    });
}

export function topUp(outlook: ClusterForecast, demands: Demand[], planned: Purchase[]): TopUp {
  const result: TopUp = { purchases: [], capped: [] };
  let caps = capsAfter(outlook.caps, planned);
  for (const { group: wanted, reason } of demands) {
    const group = outlook.world.fleet.groups.find(({ key }) => key === wanted);
    if (!group) continue;
    const option = choose(outlook, group, caps, [...planned, ...result.purchases]);
    if (typeof option === 'string') {
      result.capped.push({ group: group.key, reason: option });
      continue;
    }
    const host = outlook.market.launch(option);
    result.purchases.push({ group, offering: option.offering, host, reason });
    caps = capsAfter(caps, [option]);
  }
  return result;
}

/** The option to buy, or why there is none. Among equals, the zone with the fewest machines. */
function choose(
  outlook: ClusterForecast,
  group: Group,
  caps: Cap[],
  planned: Purchase[],
): Option | string {
  const { market, world } = outlook;
  const options = market.options.filter((option) => option.group === group);
  const [tier] = tiersOf(
    options.filter(
      (each) => market.isOnSale(each) && !each.fallback?.barredFrom[0] && !blockingCap(caps, each),
    ),
  );
  if (!tier) {
    const refusal = options[0] && whyNotOnSale(outlook, options[0], caps);
    return (refusal ?? whyNoOptions(outlook, group)).reason;
  }
  const name = sizeChoiceOf(group).preferredInstanceType ?? '';
  const preferred = tier.filter(({ offering }) => answersTo(offering, name));
  // A size that its DaemonSets overfill would never run a pod.
  const viable = tier.filter(({ blank }) => blank.free.every((amount) => amount >= 0));
  const candidates = [preferred, viable].find(({ length }) => length > 0) ?? tier;
  const price = candidates[0]?.offering.monthlyPrice;
  const cheapest = candidates.filter(({ offering }) => offering.monthlyPrice === price);
  const zones = new ZoneBalance(world.fleet.machines, planned);
  return zones.pick(cheapest[0]!, cheapest, () => true);
}
