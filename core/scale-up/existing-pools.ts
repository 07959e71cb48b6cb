// A new pool takes minutes to make, and providers limit how many there may be. So pods get machines
// from the pools that exist if that is nearly as cheap. Consolidation can move them later.
import { groupBy, sortBy } from '../collections.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { costOf, tiersOf, type Option, type Purchase } from '../forecast/option.js';
import { unplaced } from '../forecast/placement.js';
import { NEARLY_AS_CHEAP, needsNewPool } from '../forecast/new-pools.js';
import type { BuyRequest } from './buy.js';

/** How much dearer than the cheapest a plan may be, by the number of new pools that it needs. */
const TOLERANCES = [NEARLY_AS_CHEAP, 1.1, 1.05];

/** Calls `buy` with fewer and then more new pools, and keeps the first result that is cheap enough. */
export function buyWithFewNewPools(
  forecast: ClusterForecast,
  request: BuyRequest,
  buy: (request: BuyRequest) => Purchase[],
): Purchase[] {
  const { simulation, purchaseOptions, world } = forecast;
  const mark = simulation.checkpoint();
  const cheapest = buy(request);
  if (!cheapest.some(({ offering }) => offering.needsPool)) return cheapest;
  const isNew = needsNewPool(world.fleet.machines, request.earlier ?? []);
  const byPool = groupBy(cheapest.filter(isNew), ({ offering }) => offering.id);
  if (byPool.size === 0) return cheapest;

  const pools = sortBy(byPool, [([, purchases]) => -costOf(purchases)]).map(([id]) => id);
  const left = unplaced(simulation, request.pods).length;
  const eligible = asGoodAs(cheapest, purchaseOptions.onSale(request.allows ?? (() => true)));
  for (const [count, tolerance] of TOLERANCES.slice(0, pools.length).entries()) {
    const opened = pools.slice(0, count);
    const allows = (option: Option): boolean =>
      eligible.has(option) && (!isNew(option) || opened.includes(option.offering.id));
    simulation.rollback(mark);
    const purchases = buy({ ...request, allows });
    const placesAll = unplaced(simulation, request.pods).length <= left;
    if (placesAll && costOf(purchases) <= costOf(cheapest) * tolerance) return purchases;
  }
  simulation.rollback(mark);
  return buy(request);
}

/** Priorities, Spot and recent failures matter more than the wait, so no later tier is used. */
function asGoodAs(purchases: Purchase[], options: Option[]): Set<Option> {
  const bought = new Set(purchases.map(({ offering }) => offering));
  const tiers = tiersOf(options);
  const last = tiers.findLastIndex((tier) => tier.some(({ offering }) => bought.has(offering)));
  return new Set(tiers.slice(0, last + 1).flat());
}
