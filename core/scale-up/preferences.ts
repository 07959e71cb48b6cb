// Buys as if pods' preferences were required, and relaxes them one by one where they cannot be met.
import { Label } from '../api/names.js';
import { groupBy, maxBy, sortBy } from '../collections.js';
import { blockingCap, capsAfter } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { costOf, failureRank, type Option, type Purchase } from '../forecast/option.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { withZonesOf } from '../scheduling/domains.js';
import type { NodeSelectorTerm } from '../scheduling/objects.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import {
  describePreferences,
  hasSoftTaint,
  preferencesOf,
  withPodsPerNode,
} from '../scheduling/preferences.js';
import { couldHost } from '../scheduling/quick-check.js';
import type { Preference, Shape } from '../scheduling/shape.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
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

interface Attempt {
  purchases: Purchase[];
  /** The preferences under which some pod was placed. */
  honoured: Preference[];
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
  const attempt = (change: (wish: Wish) => Preference[]): Attempt => {
    simulation.rollback(mark);
    const changed = wishes.map((wish) => ({
      ...wish,
      preferences: change(wish),
      tried: new Set<string>(),
    }));
    return buyInRounds(forecast, request, changed, buy);
  };
  const leavesMore = (): boolean => unplaced(simulation, request.pods).length > plainLeft;
  const longest = maxBy(wishes, ({ preferences }) => preferences.length)!.preferences.length;
  for (let count = Math.min(longest, MOST_ROUNDS); count > 0; count--) {
    let result = attempt(({ preferences }) => preferences.slice(0, count));
    const machines = result.purchases.length;
    if (leavesMore() && machines > 1) {
      // The caps allow no more machines, so pods that prefer a node each share these evenly.
      result = attempt(({ preferences, pods }) =>
        preferences
          .slice(0, count)
          .map((one) => withPodsPerNode(one, Math.ceil(pods.length / machines))),
      );
    }
    if (!leavesMore()) return withCostNoted(result, plainCost);
  }
  simulation.rollback(mark);
  return buyIgnoring();
}

function withCostNoted({ purchases, honoured }: Attempt, plainCost: number): PlannedPurchase[] {
  const extra = costOf(purchases) - plainCost;
  if (extra < 0.01 || honoured.length === 0) return purchases;
  const note = `${describePreferences(honoured)} added ${extra.toFixed(2)} a month to the plan`;
  return purchases.map((purchase) => ({ ...purchase, note }));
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
): Attempt {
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
  const hostsUnder = (some: Preference[]): SimulatedNode[] => {
    const stricter = podClasses.enforcing(podClass, some);
    return options.map(({ emptyNode }) => emptyNode).filter((one) => couldHost(stricter, one));
  };
  const isPossible = (some: Preference[]): boolean => {
    if (tried.size === 0) return hostsUnder(some).length > 0;
    simulation.reclassify(pod, podClasses.enforcing(podClass, some));
    const fits = hostsUnder(some).some((simNode) => simulation.fits(pod, simNode));
    simulation.relax([pod]);
    return fits;
  };
  const kept: Preference[] = [];
  for (const preference of preferences) {
    if (!isPossible([...kept, preference])) continue;
    const { shape } = podClasses.enforcing(podClass, kept);
    kept.push(
      preference.kind === 'NodeAffinity'
        ? {
            ...preference,
            waivedOn: lostDomains(shape, hostsUnder(kept), hostsUnder([...kept, preference])),
          }
        : preference,
    );
  }
  while (kept.length > 0 && tried.has(JSON.stringify(kept))) kept.pop();
  tried.add(JSON.stringify(kept));
  return podClasses.enforcing(podClass, kept);
}

/** The domains that the pod must spread over, and in which a node affinity would leave it no size. */
function lostDomains(
  { spread, antiAffinity }: Shape,
  before: SimulatedNode[],
  after: SimulatedNode[],
): NodeSelectorTerm[] {
  const keys = new Set([...spread, ...antiAffinity].map(({ topologyKey }) => topologyKey));
  keys.delete(Label.hostname);
  return [...keys].flatMap((key) => {
    const domainsOf = (hosts: SimulatedNode[]): Set<string> =>
      new Set(hosts.flatMap(({ node }) => node.labels[key] ?? []));
    const left = domainsOf(after);
    const values = [...domainsOf(before)].filter((domain) => !left.has(domain));
    return values.length > 0 ? { matchExpressions: [{ key, operator: 'In', values }] } : [];
  });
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
