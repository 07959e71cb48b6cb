import { compareText, ensure, sortBy, uniqBy } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import type { Capped } from '../demand/capped.js';
import { backoffs } from '../forecast/backoff.js';
import { capsAfter, type Cap } from '../forecast/caps.js';
import {
  simulateWorkloads,
  placeSpareDemand,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { withLearnedStatus } from '../forecast/learning.js';
import { costOf, growsOnDemand } from '../forecast/option.js';
import { unplaced } from '../forecast/placement.js';
import { SCHEDULING_TIMEOUT } from '../forecast/unhelpful.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { quickCheck, NODE_AND_RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { eligibleAt, whyIneligible } from './eligibility.js';
import { Explainer, whyNotOnSale, type Refusal } from './explain.js';
import { toLaunches, type Launch } from './launches.js';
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
  const forecast = simulateWorkloads(withLearnedStatus(input));
  const required = meetDemands(forecast, forecast.demands, []);
  const spareDemands = placeSpareDemand(forecast, required.purchases);
  const spare = meetDemands(forecast, spareDemands, required.purchases);
  const demands = [...forecast.demands, ...spareDemands];
  const purchases = [...required.purchases, ...spare.purchases];

  const caps = capsAfter(forecast.caps, purchases);
  const unschedulable = explainAll(forecast, caps);
  const capped = [
    ...required.capped,
    ...spare.capped,
    ...unmetGroupDemand(forecast, demands, caps),
    ...groupsThatCouldHelp(forecast, required.left, caps),
  ];
  const hasUnmetDemand = unschedulable.length > 0 || capped.length > 0;
  return {
    launch: toLaunches(forecast, purchases, demands),
    unschedulable,
    waiting: waitingIn(forecast),
    monthlyCost: costOf(purchases),
    capped: sortBy(
      uniqBy(capped, ({ group }) => group),
      ['group'],
    ),
    recheckAt: nextChange(forecast, hasUnmetDemand),
  };
}

/** Why each group's own demand, such as its headroom, still lacks room. */
function unmetGroupDemand(forecast: ClusterForecast, demands: Demand[], caps: Cap[]): Capped[] {
  return demands.flatMap(({ name, group, pods }) => {
    if (!group || group.halted) return [];
    const [pod] = unplaced(forecast.simulation, pods);
    if (!pod) return [];
    const { reason } = new Explainer(forecast, caps).explain(pod, [group]);
    return { group: group.key, reason: `its ${name} is short: ${reason}` };
  });
}

function explainAll(forecast: ClusterForecast, caps: Cap[]): Unschedulable[] {
  const { simulation, pending } = forecast;
  const left = unplaced(simulation, pending);
  if (left.length === 0) return [];
  const explainer = new Explainer(forecast, caps);
  const known = new Map<PodClass, Refusal>();
  const why = (pod: Pod): Refusal =>
    whyIneligible(forecast, pod) ??
    ensure(known, simulation.podClasses.of(pod), () => explainer.explain(pod));
  return left
    .map((pod) => ({ pod, ...why(pod) }))
    .sort((first, second) => compareText(first.pod.key, second.pod.key));
}

/** The groups that have a size for one of these pods, but may not buy it now. */
function groupsThatCouldHelp(forecast: ClusterForecast, pods: Pod[], caps: Cap[]): Capped[] {
  if (pods.length === 0) return [];
  const podClasses = [...new Set(pods.map((pod) => forecast.simulation.podClasses.of(pod)))];
  return forecast.purchaseOptions.all.flatMap((option) => {
    const { group, emptyNode } = option;
    const reason = !group.halted && whyNotOnSale(forecast, option, caps)?.reason;
    const helps =
      reason &&
      podClasses.some((podClass) => !quickCheck(podClass, emptyNode, NODE_AND_RESOURCE_FILTERS));
    return helps && growsOnDemand(option) ? { group: group.key, reason } : [];
  });
}

function waitingIn({
  simulation,
  nodes: forecastNodes,
  pending,
}: ClusterForecast): PurchasePlan['waiting'] {
  const existing = new Set(forecastNodes.map(({ simNode }) => simNode));
  return pending.flatMap((pod) => {
    const simNode = simulation.nodeOf(pod);
    return simNode && existing.has(simNode) ? { pod, on: simNode.name } : [];
  });
}

function nextChange(
  { world, simulation, purchaseOptions, nodes: forecastNodes, pending }: ClusterForecast,
  hasUnmetDemand: boolean,
): number | undefined {
  const simNodes = new Set(pending.map((pod) => simulation.nodeOf(pod)));
  const awaited = forecastNodes.filter(({ simNode }) => simNodes.has(simNode));
  const times = [
    ...pending.map((pod) => eligibleAt(world, pod)),
    ...awaited.map(
      ({ deadline, machine }) =>
        deadline ?? (machine?.grant && machine.readyAt ? machine.readyAt + SCHEDULING_TIMEOUT : 0),
    ),
    ...(hasUnmetDemand ? backoffs(world.fleet, world.now).map(({ until }) => until) : []),
    ...(hasUnmetDemand
      ? purchaseOptions.all.flatMap(({ unhelpful }) => [...unhelpful.values()])
      : []),
  ].filter((time) => time > world.now);
  return times.length > 0 ? times.reduce((first, second) => Math.min(first, second)) : undefined;
}
