import { sortBy, uniqBy } from 'es-toolkit';
import { compareText, ensure } from '../collections.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { backoffs } from '../forecast/backoff.js';
import { capsAfter, type Cap } from '../forecast/caps.js';
import { Explainer, whyNotOnSale, type Refusal } from './explain.js';
import { toLaunches, type Launch } from './launches.js';
import { withLessons } from '../forecast/learning.js';
import {
  simulateWorkloads,
  placeSpareDemand,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { unplaced } from '../forecast/placement.js';
import type { Capped } from '../demand/top-up.js';
import { PATIENCE } from '../forecast/unhelpful.js';
import { quickCheck, NODE_AND_RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import type { Demand } from '../demand/demand.js';
import { costOf, growsOnDemand } from '../forecast/option.js';
import { eligibleAt, whyIneligible } from './eligibility.js';
import { meetDemands } from './meet-demands.js';

export type { Launch };

export interface Unschedulable extends Refusal {
  pod: Pod;
}

export interface PurchasePlan {
  launch: Launch[];
  unschedulable: Unschedulable[];
  /** Pods with room already: `on` is a Node's name, or the key of a machine that has none yet. */
  waiting: { pod: Pod; on: string }[];
  /** The price of `launch`. */
  monthlyCost: number;
  /** Groups that would buy more but for a cap, a pin or a back-off. */
  capped: Capped[];
  /** When the plan will change even if nothing in the cluster does. */
  recheckAt?: number;
}

/** What to buy to meet every demand. The same input gives the same plan. */
export function planPurchases(input: World): PurchasePlan {
  const outlook = simulateWorkloads(withLessons(input));
  const required = meetDemands(outlook, outlook.demands, []);
  const spareDemands = placeSpareDemand(outlook, required.purchases);
  const spare = meetDemands(outlook, spareDemands, required.purchases);
  const demands = [...outlook.demands, ...spareDemands];
  const purchases = [...required.purchases, ...spare.purchases];

  const caps = capsAfter(outlook.caps, purchases);
  const unschedulable = explainAll(outlook, caps);
  const capped = [
    ...required.capped,
    ...spare.capped,
    ...unmetGroupDemand(outlook, demands, caps),
    ...groupsThatCouldHelp(outlook, required.left, caps),
  ];
  const hasUnmetDemand = unschedulable.length > 0 || capped.length > 0;
  return {
    launch: toLaunches(outlook, purchases, demands),
    unschedulable,
    waiting: waitingIn(outlook),
    monthlyCost: costOf(purchases),
    capped: sortBy(
      uniqBy(capped, ({ group }) => group),
      ['group'],
    ),
    recheckAt: nextChange(outlook, hasUnmetDemand),
  };
}

/** Why each group's own demand, such as its headroom, still lacks room. */
function unmetGroupDemand(outlook: ClusterForecast, demands: Demand[], caps: Cap[]): Capped[] {
  return demands.flatMap(({ name, group, pods }) => {
    if (!group || group.halted) return [];
    const [pod] = unplaced(outlook.simulation, pods);
    if (!pod) return [];
    const { reason } = new Explainer(outlook, caps).explain(pod, [group]);
    return { group: group.key, reason: `its ${name} is short: ${reason}` };
  });
}

function explainAll(outlook: ClusterForecast, caps: Cap[]): Unschedulable[] {
  const { simulation, pending } = outlook;
  const left = unplaced(simulation, pending);
  if (left.length === 0) return [];
  const explainer = new Explainer(outlook, caps);
  const known = new Map<PodClass, Refusal>();
  const why = (pod: Pod): Refusal =>
    whyIneligible(outlook, pod) ??
    ensure(known, simulation.kinds.of(pod), () => explainer.explain(pod));
  return left
    .map((pod) => ({ pod, ...why(pod) }))
    .sort((first, second) => compareText(first.pod.key, second.pod.key));
}

/** The groups that have a size for one of these pods, but may not buy it now. */
function groupsThatCouldHelp(outlook: ClusterForecast, pods: Pod[], caps: Cap[]): Capped[] {
  if (pods.length === 0) return [];
  const podClasses = [...new Set(pods.map((pod) => outlook.simulation.kinds.of(pod)))];
  return outlook.market.options.flatMap((option) => {
    const { group, blank } = option;
    const reason = !group.halted && whyNotOnSale(outlook, option, caps)?.reason;
    const helps =
      reason && podClasses.some((kind) => !quickCheck(kind, blank, NODE_AND_RESOURCE_FILTERS));
    return helps && growsOnDemand(option) ? { group: group.key, reason } : [];
  });
}

function waitingIn({ simulation, rooms, pending }: ClusterForecast): PurchasePlan['waiting'] {
  const existing = new Set(rooms.map(({ host }) => host));
  return pending.flatMap((pod) => {
    const host = simulation.hostOf(pod);
    return host && existing.has(host) ? { pod, on: host.name } : [];
  });
}

function nextChange(
  { world, simulation, market, rooms, pending }: ClusterForecast,
  hasUnmetDemand: boolean,
): number | undefined {
  const hosts = new Set(pending.map((pod) => simulation.hostOf(pod)));
  const awaited = rooms.filter(({ host }) => hosts.has(host));
  const times = [
    ...pending.map((pod) => eligibleAt(world, pod)),
    ...awaited.map(
      ({ deadline, machine }) =>
        deadline ?? (machine?.grant && machine.readyAt ? machine.readyAt + PATIENCE : 0),
    ),
    ...(hasUnmetDemand ? backoffs(world.fleet, world.now).map(({ until }) => until) : []),
    ...(hasUnmetDemand ? market.options.flatMap(({ unhelpful }) => [...unhelpful.values()]) : []),
  ].filter((time) => time > world.now);
  return times.length > 0 ? times.reduce((first, second) => Math.min(first, second)) : undefined;
}
