import { compareText, ensure, minBy, sortBy, uniqBy } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import type { Capped } from '../demand/capped.js';
import { readDemands } from '../demand/sources.js';
import { countsTowardSize } from '../fleet/machine.js';
import { backoffs } from '../forecast/backoff.js';
import { capsAfter } from '../forecast/caps.js';
import {
  simulateWorkloads,
  placeSpareDemand,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { withLearnedStatus, type LearnedStatus } from '../forecast/learning.js';
import { costOf, growsOnDemand } from '../forecast/option.js';
import { unplaced } from '../forecast/placement.js';
import { SCHEDULING_TIMEOUT } from '../forecast/unhelpful.js';
import { planRequests } from '../provisioning-requests/plan-requests.js';
import { openRequests } from '../provisioning-requests/request.js';
import type { RequestOutcome } from '../provisioning-requests/status.js';
import { simulateRescheduling } from '../scale-down/rescheduling.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { isMovable, needsNode, type Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import { eligibleAt, whyIneligible } from './eligibility.js';
import { explain, whyNotOnSale } from './explain.js';
import { toLaunches, type Launch } from './launches.js';
import { meetDemands } from './meet-demands.js';
import type { Refusal } from './refusal.js';

export type { Launch };

export interface Unschedulable extends Omit<Refusal, 'code'> {
  code: Refusal['code'] | 'ProvisioningRequest';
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
  /** What was found for each ProvisioningRequest. Absent if there is nothing to tell any. */
  requests?: RequestOutcome[];
  /** The open Nodes whose room the requests count on. Absent if there are none. */
  bookedNodes?: string[];
  /** By group, what its joined nodes have newly shown. The plan has used it already. */
  learned: Map<string, LearnedStatus>;
  /** When the plan will change even if nothing in the cluster does. */
  recheckAt?: number;
}

/** What to buy to meet every demand. The same input gives the same plan. */
export function planPurchases(input: World): PurchasePlan {
  const { world, learned } = withLearnedStatus(input);
  if (!mayNeedMachines(world))
    return { launch: [], unschedulable: [], waiting: [], monthlyCost: 0, capped: [], learned };
  const packed = planOn(simulateWorkloads(world));
  // A removal was granted because its pods fit where the scheduler would put them. Our own packing
  // may miss that arrangement, and must not buy for a shortage that will not come.
  const isDraining = world.fleet.machines.some(({ state }) => state === 'leaving');
  const inDoubt = packed.launch.some(
    ({ pods }) => pods.length === 0 || pods.some(({ nodeName }) => nodeName),
  );
  const rescheduled = isDraining && inDoubt ? planOn(simulateRescheduling(world)) : packed;
  const isBetter =
    rescheduled.monthlyCost < packed.monthlyCost &&
    rescheduled.unschedulable.length <= packed.unschedulable.length &&
    packed.launch.every(
      ({ attempt }) => !attempt || rescheduled.launch.some((other) => other.attempt === attempt),
    );
  return { ...(isBetter ? rescheduled : packed), learned };
}

/** False if nothing asks for room or for a machine, which is quick to see without a forecast. */
function mayNeedMachines({ cluster, fleet }: World): boolean {
  if (openRequests(fleet).length > 0) return true;
  const leaving = new Set(
    fleet.machines.filter((one) => !countsTowardSize(one)).map(({ nodeName }) => nodeName),
  );
  const isDisplaced = (pod: Pod): boolean => leaving.has(pod.nodeName) && isMovable(pod);
  if (cluster.pods.some((pod) => needsNode(pod) || isDisplaced(pod))) return true;
  const sizeOf = (key?: string): number =>
    fleet.machines.filter((one) => one.group === key && countsTowardSize(one)).length;
  const input = { fleet, pending: [], displaced: [], podsIn: () => [] };
  return (
    readDemands('spare', input).length > 0 ||
    readDemands('required', input).some(
      ({ group, pods, minMachines = 0 }) => pods.length > 0 || sizeOf(group?.key) < minMachines,
    )
  );
}

function planOn(forecast: ClusterForecast): Omit<PurchasePlan, 'learned'> {
  const divisible = forecast.demands.filter(({ isAtomic }) => !isAtomic);
  const required = meetDemands(forecast, divisible, []);
  const requests = planRequests(forecast, required.purchases);
  const earlier = [...required.purchases, ...requests.reserved];
  const spareDemands = placeSpareDemand(forecast, earlier);
  const spare = meetDemands(forecast, spareDemands, earlier);
  const demands = [...forecast.demands, ...requests.demands, ...spareDemands];
  const purchases = [...required.purchases, ...requests.purchases, ...spare.purchases];

  const after = { ...forecast, caps: capsAfter(forecast.caps, [...earlier, ...spare.purchases]) };
  const unschedulable = explainAll(after);
  const capped = [
    ...required.capped,
    ...spare.capped,
    ...unmetGroupDemand(after, demands),
    ...groupsThatCouldHelp(after, required.left),
  ];
  const firstOfEachGroup = uniqBy(capped, ({ group }) => group);
  const hasUnmetDemand = unschedulable.length > 0 || capped.length > 0 || requests.isUnmet;
  return {
    launch: toLaunches(forecast, purchases, demands),
    unschedulable,
    waiting: waitingIn(forecast),
    monthlyCost: costOf(purchases),
    capped: sortBy(firstOfEachGroup, ['group']),
    ...(requests.outcomes.length > 0 && { requests: requests.outcomes }),
    ...(requests.openNodes.length > 0 && { bookedNodes: requests.openNodes }),
    recheckAt: nextChange(forecast, hasUnmetDemand, requests.recheckTimes),
  };
}

/** Why each group's own demand, such as its headroom, still lacks room. */
function unmetGroupDemand(forecast: ClusterForecast, demands: Demand[]): Capped[] {
  return demands.flatMap(({ name, group, pods, isOptional }) => {
    if (!group || group.halted || isOptional) return [];
    const [pod] = unplaced(forecast.simulation, pods);
    if (!pod) return [];
    const { reason } = explain(forecast, pod, [group]);
    return { group: group.key, reason: `its ${name} is short: ${reason}` };
  });
}

function explainAll(forecast: ClusterForecast): Unschedulable[] {
  const { simulation, pending, consumers, world } = forecast;
  const known = new Map<PodClass, Refusal>();
  const consuming = new Set(consumers.withoutPurchase(pending));
  const asConsumer = (pod: Pod): Omit<Unschedulable, 'pod'> | undefined =>
    consuming.has(pod)
      ? { code: 'ProvisioningRequest', reason: consumers.whyNoMachine(pod), constraint: 'unknown' }
      : undefined;
  const why = (pod: Pod): Omit<Unschedulable, 'pod'> =>
    asConsumer(pod) ??
    whyIneligible(forecast, pod) ??
    ensure(known, simulation.podClasses.of(pod), () => explain(forecast, pod, world.fleet.groups));
  const refusals = unplaced(simulation, pending).map((pod) => ({ pod, ...why(pod) }));
  return refusals.sort((first, second) => compareText(first.pod.key, second.pod.key));
}

/** The groups that have a size for one of these pods, but may not buy it now. */
function groupsThatCouldHelp(forecast: ClusterForecast, pods: Pod[]): Capped[] {
  if (pods.length === 0) return [];
  const podClasses = [...new Set(pods.map((pod) => forecast.simulation.podClasses.of(pod)))];
  return forecast.purchaseOptions.all.flatMap((option) => {
    const { group, emptyNode } = option;
    const reason = !group.halted && whyNotOnSale(forecast, option)?.reason;
    const helps = reason && podClasses.some((podClass) => couldHost(podClass, emptyNode));
    return helps && growsOnDemand(option) ? { group: group.key, reason } : [];
  });
}

function waitingIn({ simulation, nodes, pending }: ClusterForecast): PurchasePlan['waiting'] {
  const existing = new Set(nodes.map(({ simNode }) => simNode));
  return pending.flatMap((pod) => {
    const simNode = simulation.nodeOf(pod);
    return simNode && existing.has(simNode) ? { pod, on: simNode.name } : [];
  });
}

function nextChange(
  forecast: ClusterForecast,
  hasUnmetDemand: boolean,
  otherTimes: number[],
): number | undefined {
  const { world, simulation, purchaseOptions, nodes, pending } = forecast;
  const simNodes = new Set(pending.map((pod) => simulation.nodeOf(pod)));
  const times = [...otherTimes, ...pending.map((pod) => eligibleAt(world, pod))];
  for (const { machine, deadline } of nodes.filter(({ simNode }) => simNodes.has(simNode))) {
    if (deadline !== undefined) times.push(deadline);
    else if (machine?.grant && machine.readyAt) times.push(machine.readyAt + SCHEDULING_TIMEOUT);
  }
  if (hasUnmetDemand) {
    for (const { until } of backoffs(world.fleet, world.now)) times.push(until);
    for (const { unhelpful } of purchaseOptions.all) times.push(...unhelpful.values());
  }
  const future = times.filter((time) => time > world.now);
  return minBy(future, (time) => time);
}
