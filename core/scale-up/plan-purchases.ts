import { compareText, ensure, groupBy } from '../collections.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { EXPENDABLE_BELOW, followsNodes, isExpendable, type Pod } from '../scheduling/pod.js';
import { parseDuration } from '../time.js';
import { backoffs } from '../forecast/backoff.js';
import { buyCheapest, costOf, type Purchase } from './buy.js';
import { capsAfter } from '../forecast/caps.js';
import { Explainer, growsOnDemand, refusal, whyNotOnSale, type Refusal } from './explain.js';
import { headroomGroupOf } from '../demand/headroom.js';
import { toLaunches, type Launch } from './launches.js';
import { withLessons } from '../forecast/learning.js';
import {
  keepHeadroom,
  simulateWorkloads,
  type ClusterForecast,
  type World,
} from '../forecast/cluster-forecast.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { missingForMinimum, topUp, type Capped, type TopUp } from '../demand/top-up.js';
import { PATIENCE } from '../forecast/unhelpful.js';
import { quickCheck, NODE_AND_RESOURCE_FILTERS } from '../scheduling/quick-check.js';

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
  /** When time alone will change the plan. */
  recheckAt?: number;
}

const DELAY_ANNOTATION = 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay';

/** What to buy for pending pods, minimum sizes and headroom. The same input gives the same plan. */
export function planPurchases(input: World): PurchasePlan {
  const outlook = simulateWorkloads(withLessons(input));
  const { simulation } = outlook;
  const homeless = unplaced(simulation, [...unreplaced(outlook), ...outlook.pending]);
  const pods = homeless.filter((pod) => !setAside(outlook, pod));
  const forPods = buyWithMinimums(outlook, pods);
  const forHeadroom = buyHeadroom(outlook, forPods.purchases);
  const purchases = [...forPods.purchases, ...forHeadroom.purchases];

  const unschedulable = explainAll(outlook, purchases);
  const capped = [
    ...forPods.capped,
    ...forHeadroom.capped,
    ...cappedFor(outlook, unplaced(simulation, pods), purchases),
  ];
  const wanting = unschedulable.length > 0 || capped.length > 0;
  return {
    launch: toLaunches(outlook, purchases),
    unschedulable,
    waiting: waitingIn(outlook),
    monthlyCost: costOf(purchases),
    capped: [...groupBy(capped, ({ group }) => group).values()]
      .flatMap((same) => same.slice(0, 1))
      .sort((first, second) => compareText(first.group, second.group)),
    recheckAt: nextChange(outlook, wanting),
  };
}

/** The pods of leaving machines, but for those whose replacements are still to come. */
function unreplaced({ world, displaced }: ClusterForecast): Pod[] {
  const { machines } = world.fleet;
  const arriving = new Set(machines.filter((m) => m.state === 'arriving').map(({ key }) => key));
  const replaced = new Set(
    machines
      .filter(({ retirement }) => retirement?.replacements?.some((key) => arriving.has(key)))
      .map(({ nodeName }) => nodeName),
  );
  return displaced.filter(({ nodeName }) => !replaced.has(nodeName));
}

/** Why no machine is bought for the pod, whatever is on sale. */
function setAside({ simulation, world }: ClusterForecast, pod: Pod): Refusal | undefined {
  if (followsNodes(pod)) {
    return refusal(
      'Expendable',
      "it is a StateMonitor's, and more nodes would call for more of them",
    );
  }
  if (isExpendable(pod)) {
    return refusal('Expendable', `its priority, ${pod.priority}, is below ${EXPENDABLE_BELOW}`);
  }
  if (pod.shape.claimsDevices) {
    return refusal('Unsupported', 'it uses resourceClaims, and no size is known to satisfy them');
  }
  if (delayedUntil(pod) > world.now) {
    return refusal('Delayed', `it asks to wait ${pod.annotations[DELAY_ANNOTATION]} first`);
  }
  if (graceEnd(world, pod) > world.now) {
    return refusal('Delayed', 'it is younger than unschedulablePodGracePeriodSeconds');
  }
  const problem = simulation.volumeProblem(pod);
  return problem ? refusal('VolumeUnavailable', problem) : undefined;
}

function graceEnd({ fleet }: World, { createdAt, nodeName }: Pod): number {
  return fleet.pace?.podGraceMs && !nodeName ? createdAt + fleet.pace.podGraceMs : 0;
}

function delayedUntil({ annotations, createdAt }: Pod): number {
  const delay = annotations[DELAY_ANNOTATION];
  return delay === undefined ? 0 : createdAt + (parseDuration(delay) ?? 0);
}

/** A minimum's machines may hold the pods, or the pods' machines meet it. The better way wins. */
function buyWithMinimums(outlook: ClusterForecast, pods: Pod[]): TopUp {
  const { simulation } = outlook;
  const attempt = (minimumsFirst: boolean): TopUp & { score: number[] } => {
    const purchases: Purchase[] = [];
    const place = (): Pod[] =>
      placeAll(
        simulation,
        unplaced(simulation, pods),
        purchases.map(({ host }) => host),
      );
    const reachMinimums = (): Capped[] => {
      const added = topUp(outlook, missingForMinimum(outlook, purchases), purchases);
      purchases.push(...added.purchases);
      return added.capped;
    };
    if (minimumsFirst) reachMinimums();
    const caps = capsAfter(outlook.caps, purchases);
    const bought = buyCheapest(outlook, { pods, earlier: purchases, caps, allows: growsOnDemand });
    purchases.push(...bought.purchases);
    const capped = reachMinimums();
    return { purchases, capped, score: [capped.length, place().length, costOf(purchases)] };
  };
  if (pods.length === 0 || missingForMinimum(outlook, []).length === 0) return attempt(false);
  const mark = simulation.checkpoint();
  const other = attempt(true);
  simulation.rollback(mark);
  const podsFirst = attempt(false);
  const gap = other.score.map((score, at) => score - podsFirst.score[at]!).find(Boolean) ?? 0;
  if (gap > 0) return podsFirst;
  simulation.rollback(mark);
  return attempt(true);
}

function buyHeadroom(outlook: ClusterForecast, earlier: Purchase[]): TopUp {
  const pods = unplaced(outlook.simulation, keepHeadroom(outlook, earlier));
  const caps = capsAfter(outlook.caps, earlier);
  const { purchases, left } = buyCheapest(outlook, { pods, caps, allows: growsOnDemand });
  const capped = [...groupBy(left, headroomGroupOf)].flatMap(([key, [pod]]) => {
    const groups = outlook.world.fleet.groups.filter((each) => each.key === key && !each.halted);
    if (!key || !pod || groups.length === 0) return [];
    const { reason } = new Explainer(outlook, capsAfter(caps, purchases)).explain(pod, groups);
    return { group: key, reason: `its headroom is short: ${reason}` };
  });
  return { purchases, capped };
}

function explainAll(outlook: ClusterForecast, purchases: Purchase[]): Unschedulable[] {
  const { simulation, pending } = outlook;
  const left = unplaced(simulation, pending);
  if (left.length === 0) return [];
  const explainer = new Explainer(outlook, capsAfter(outlook.caps, purchases));
  const known = new Map<PodClass, Refusal>();
  const why = (pod: Pod): Refusal =>
    setAside(outlook, pod) ?? ensure(known, simulation.kinds.of(pod), () => explainer.explain(pod));
  return left
    .map((pod) => ({ pod, ...why(pod) }))
    .sort((first, second) => compareText(first.pod.key, second.pod.key));
}

/** The groups that have a machine for one of these pods, and may not buy it. */
function cappedFor(outlook: ClusterForecast, pods: Pod[], purchases: Purchase[]): Capped[] {
  if (pods.length === 0) return [];
  const kinds = [...new Set(pods.map((pod) => outlook.simulation.kinds.of(pod)))];
  const caps = capsAfter(outlook.caps, purchases);
  return outlook.market.options.flatMap((option) => {
    const { group, blank } = option;
    const reason = !group.halted && whyNotOnSale(outlook, option, caps)?.reason;
    const helps =
      reason && kinds.some((kind) => !quickCheck(kind, blank, NODE_AND_RESOURCE_FILTERS));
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
  wanting: boolean,
): number | undefined {
  const hosts = new Set(pending.map((pod) => simulation.hostOf(pod)));
  const awaited = rooms.filter(({ host }) => hosts.has(host));
  const times = [
    ...pending.map((pod) => Math.max(delayedUntil(pod), graceEnd(world, pod))),
    ...awaited.map(
      ({ deadline, machine }) =>
        deadline ?? (machine?.grant && machine.readyAt ? machine.readyAt + PATIENCE : 0),
    ),
    ...(wanting ? backoffs(world.fleet, world.now).map(({ until }) => until) : []),
    ...(wanting ? market.options.flatMap(({ unhelpful }) => [...unhelpful.values()]) : []),
  ].filter((time) => time > world.now);
  return times.length > 0 ? times.reduce((first, second) => Math.min(first, second)) : undefined;
}
