// Buys as if pods' preferences were required, and relaxes them one by one where they cannot be met.
import { groupBy, maxBy, sortBy } from '../collections.js';
import { blockingCap, capsAfter } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { costOf, failureRank, type Option, type Purchase } from '../forecast/option.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { withZonesOf } from '../scheduling/domains.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { describePreferences, hasSoftTaint, preferencesOf } from '../scheduling/preferences.js';
import { couldHost } from '../scheduling/quick-check.js';
import type { Preference } from '../scheduling/shape.js';
import type { BuyRequest } from './buy.js';
import type { PlannedPurchase } from './launches.js';

type Buy = (request: BuyRequest) => Purchase[];

/** Pods of one class, and the preferences that they are bought for with. */
interface Wish {
  podClass: PodClass;
  pods: Pod[];
  /** The most important first. */
  preferences: Preference[];
  /** The sets of them that a round has enforced already, as JSON. */
  tried: Set<string>;
}

/** Only a pod with a long list of preferences that all fail needs more than three. */
const MOST_ROUNDS = 6;

/**
 * Calls `buy` for the pods that machines on their way cannot take. No pod goes without a machine
 * for the sake of a preference: under a cap, the least important are given up until none does.
 */
export function buyPreferring(
  forecast: ClusterForecast,
  request: BuyRequest,
  buy: Buy,
): PlannedPurchase[] {
  const { simulation } = forecast;
  const wishes = wishesOf(forecast, request);
  const buyIgnoring = (): Purchase[] => buy(afterUpcoming(forecast, request));
  if (wishes.length === 0) return buyIgnoring();

  const mark = simulation.checkpoint();
  const plainCost = costOf(buyIgnoring());
  const plainLeft = unplaced(simulation, request.pods).length;
  const longest = maxBy(wishes, ({ preferences }) => preferences.length)!.preferences.length;
  for (let count = Math.min(longest, MOST_ROUNDS); count > 0; count--) {
    simulation.rollback(mark);
    const shortened = wishes.map((wish) => {
      return { ...wish, preferences: wish.preferences.slice(0, count), tried: new Set<string>() };
    });
    const { purchases, honoured } = buyInRounds(forecast, request, shortened, buy);
    if (unplaced(simulation, request.pods).length > plainLeft) continue;
    const extra = costOf(purchases) - plainCost;
    const note = `${describePreferences(honoured)} added ${extra.toFixed(2)} a month to the plan`;
    const isDearer = extra >= 0.01 && honoured.length > 0;
    return isDearer ? purchases.map((purchase) => ({ ...purchase, note })) : purchases;
  }
  simulation.rollback(mark);
  return buyIgnoring();
}

/** A pod's preferences are ignored only if every group that could run it says so. */
function wishesOf(forecast: ClusterForecast, request: BuyRequest): Wish[] {
  const { simulation, purchaseOptions } = forecast;
  if (request.pods.length === 0) return [];
  const onSale = purchaseOptions.onSale(request.allows ?? (() => true));
  const anyIsTainted = onSale.some(({ emptyNode }) => hasSoftTaint(emptyNode.node));
  const respecting = onSale.filter(({ group }) => group.spec.preferencePolicy !== 'Ignore');
  const pods = request.pods.filter(({ shape }) => anyIsTainted || shape.preferences);
  return [...groupBy(pods, (pod) => simulation.podClasses.of(pod))]
    .filter(([podClass]) => respecting.some(({ emptyNode }) => couldHost(podClass, emptyNode)))
    .map(([podClass, alike]) => {
      const preferences = preferencesOf(podClass.shape, anyIsTainted);
      return { podClass, pods: alike, preferences, tried: new Set() };
    });
}

function buyInRounds(
  forecast: ClusterForecast,
  request: BuyRequest,
  wishes: Wish[],
  buy: Buy,
): { purchases: Purchase[]; honoured: Preference[] } {
  const { simulation, purchaseOptions } = forecast;
  const purchases: Purchase[] = [];
  const honoured: Preference[] = [];
  const rest = (): BuyRequest => ({
    ...request,
    earlier: [...(request.earlier ?? []), ...purchases],
    caps: capsAfter(request.caps ?? forecast.caps, purchases),
  });
  const likely = leastLikelyToFail(purchaseOptions.onSale(request.allows ?? (() => true)));
  const allows = (option: Option): boolean => likely.has(option);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { caps = [] } = rest();
    const options = [...likely].filter((option) => !blockingCap(caps, option));
    const enforced = wishes.flatMap((wish) => {
      const pods = unplaced(simulation, wish.pods);
      const podClass = pods[0] && nextAttempt(forecast, wish, pods[0], options);
      return podClass ? { podClass, pods } : [];
    });
    if (enforced.every(({ podClass }) => podClass.enforced.length === 0)) break;
    for (const { podClass, pods } of enforced) {
      for (const pod of pods) simulation.reclassify(pod, podClass);
    }
    purchases.push(...buy(afterUpcoming(forecast, { ...rest(), allows })));
    for (const { podClass, pods } of enforced) {
      if (pods.some((pod) => simulation.nodeOf(pod))) honoured.push(...podClass.enforced);
      simulation.relax(pods);
    }
  }
  purchases.push(...buy(afterUpcoming(forecast, rest())));
  return { purchases, honoured };
}

/**
 * The class that enforces each preference, from the most important down, that some option meets
 * beside those before it. Rules between pods are judged only after a round has tried them, since
 * the pods that they are about may be bought for in that round.
 */
function nextAttempt(
  { simulation }: ClusterForecast,
  { podClass, preferences, tried }: Wish,
  pod: Pod,
  options: Option[],
): PodClass {
  const { podClasses } = simulation;
  const isPossible = (some: Preference[]): boolean => {
    const stricter = podClasses.enforcing(podClass, some);
    const hosts = options.filter(({ emptyNode }) => couldHost(stricter, emptyNode));
    if (tried.size === 0) return hosts.length > 0;
    simulation.reclassify(pod, stricter);
    const fits = hosts.some(({ emptyNode }) => simulation.fits(pod, emptyNode));
    simulation.relax([pod]);
    return fits;
  };
  const kept: Preference[] = [];
  for (const preference of preferences)
    if (isPossible([...kept, preference])) kept.push(preference);
  while (kept.length > 0 && tried.has(JSON.stringify(kept))) kept.pop();
  tried.add(JSON.stringify(kept));
  return podClasses.enforcing(podClass, kept);
}

/** Pods that are down matter more than a preference for offerings that have been failing. */
function leastLikelyToFail(options: Option[]): Set<Option> {
  const best = sortBy(options, failureRank)[0];
  const rank = best && failureRank(best).join();
  return new Set(options.filter((option) => failureRank(option).join() === rank));
}

/** The request for those of its pods that have no room on a machine which is on its way. */
function afterUpcoming(forecast: ClusterForecast, request: BuyRequest): BuyRequest {
  const { simulation, nodes, purchaseOptions } = forecast;
  const upcoming = nodes.filter((node) => node.upcoming).map(({ simNode }) => simNode);
  const choosy = unplaced(simulation, request.pods).filter(({ shape }) => shape.preferences);
  if (upcoming.length > 0 && choosy.length > 0) {
    const onSale = purchaseOptions.onSale(request.allows ?? (() => true));
    // The only node that there is would satisfy any spread, so zones that are on sale count too.
    const zones = onSale.map(({ emptyNode }) => emptyNode.node);
    const isEnforced = choosy.some((pod) => simulation.podClasses.of(pod).enforced.length > 0);
    withZonesOf(simulation, isEnforced ? zones : [], () => placeAll(simulation, choosy, upcoming));
  }
  return { ...request, pods: unplaced(simulation, request.pods) };
}
