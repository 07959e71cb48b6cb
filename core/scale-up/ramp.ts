// While the load keeps changing, buying only for the pods that are pending would give each pod or two
// a small machine that suits only them. So machines are sized for the pods that are about to come as well.
import { copyOf, evenSample, groupBy, sortBy, sumOf } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import { countsUntil, stepStartAt } from '../demand/forecast/history.js';
import type { Group } from '../fleet/group.js';
import { capsAfter } from '../forecast/caps.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import type { Purchase } from '../forecast/option.js';
import { placeAll } from '../forecast/placement.js';
import { removalSettings } from '../scale-down/settings.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { isWorthMoving, workloadKey, type Pod } from '../scheduling/pod.js';
import { fromTimestamp, MINUTE } from '../time.js';
import { buyCheapest, type BuyRequest } from './buy.js';
import { sizesForMix } from './sizes-for-mix.js';

/** A ramp is growth in each of this many steps of time, and it is expected to go on for as many. */
const STEPS = 3;
/** A load is changing if its pods date from this many of the last `LOOK_BACK_STEPS` steps. */
const CHANGING_STEPS = 4;
const LOOK_BACK_STEPS = 18;
/** A changing load is expected to grow by this share, or by as many pods as that time has brought. */
const SHARE_OF_LOAD = 0.1;
/** A load is spiky if it has lost this share of its pods in one of the last `SPIKY_STEPS` steps. */
const SHARP_FALL = 0.15;
const SPIKY_STEPS = 6;
/** The packer's time grows with the pods, and this many are enough to size a machine. */
const MOST_EXPECTED = 200;
const SLACK = 1e-6;

/**
 * Buys for the request's pods. Under a changing load the machines may be larger than those pods
 * need, but none is bought that holds only expected pods.
 *
 * @param demands Those that the request is for. A forecast's room is part of the expected growth.
 */
export function buyAhead(
  forecast: ClusterForecast,
  request: BuyRequest,
  demands: Demand[],
): Purchase[] {
  const { simulation } = forecast;
  const mark = simulation.checkpoint();
  const plain = buyCheapest(forecast, request).purchases;
  const groups = [...new Set(plain.map(({ group }) => group))];
  const expected = groups.flatMap((group) => {
    const room = demands.filter((demand) => demand.isOptional && demand.group?.key === group.key);
    const held = sumOf(room, ({ pods }) => pods.length);
    return expectedPods(forecast.world, group, held);
  });
  // A purchase that is large beside the expected growth fills its machines well enough by itself.
  const cpuOf = (some: Pod[]): number => sumOf(some, ({ shape }) => shape.requests.cpu ?? 0);
  if (expected.length <= request.pods.length || cpuOf(expected) < cpuOf(request.pods)) return plain;

  simulation.rollback(mark);
  // Expected pods that prefer to be apart would not fill a larger machine.
  const isRespected = groups.some(({ spec }) => spec.preferencePolicy !== 'Ignore');
  for (const pod of expected) {
    const podClass = simulation.podClasses.of(pod);
    const preferences = (isRespected && pod.shape.preferences) || [];
    simulation.reclassify(pod, simulation.podClasses.enforcing(podClass, preferences));
  }
  const existing = forecast.nodes.map(({ simNode }) => simNode);
  const pods = [...request.pods, ...placeAll(simulation, expected, existing)];
  const onSale = forecast.purchaseOptions.onSale(
    (option) => groups.includes(option.group) && (request.allows?.(option) ?? true),
  );
  const classesOf = (some: Pod[]): PodClass[] => some.map((pod) => simulation.podClasses.of(pod));
  const sizes = sizesForMix(onSale, classesOf([...request.pods, ...expected]));
  const allows: BuyRequest['allows'] = (option) => sizes.includes(option);
  // The expected pods are a guess, so the greedy packing is good enough for them.
  const { purchases } = buyCheapest(forecast, { ...request, pods, allows, effort: 0 });
  for (const pod of [...expected, ...request.pods]) simulation.unplace(pod);

  const largestFirst = sortBy(purchases, [({ offering }) => -offering.monthlyPrice]);
  const hosts = [...(request.earlier ?? []), ...largestFirst].map(({ simNode }) => simNode);
  const left = placeAll(simulation, request.pods, hosts);
  const used = largestFirst.filter(({ simNode }) =>
    [...simNode.pods].some(({ daemon }) => !daemon),
  );
  // The machines that are dropped may be the on-demand ones that made room for the spot ones.
  const caps = request.caps ?? forecast.caps;
  const passesCap = capsAfter(caps, used).some(
    (cap, at) => cap.left < Math.min(caps[at]!.left, -SLACK),
  );
  if (left.length > 0 || passesCap) {
    simulation.rollback(mark);
    return buyCheapest(forecast, request).purchases;
  }
  for (const purchase of purchases)
    if (!used.includes(purchase)) simulation.removeNode(purchase.simNode);
  return used;
}

/** Whether a group that is buying now has lately grown in a way that says that it will go on. */
export function isExpectedToGrow(world: World, group: Group): boolean {
  // A steep rise buys several times before its pods have come in enough steps to show a ramp.
  const since = world.now - STEPS * removalSettings(group.spec).loadStepMs;
  const machines = world.fleet.machines.filter((one) => one.group === group.key);
  const firstAt = Math.min(...machines.map(({ createdAt }) => createdAt));
  const hasJustGrown = machines.some(
    ({ createdAt }) => createdAt > Math.max(since, firstAt + MINUTE),
  );
  return hasJustGrown || expectedPods(world, group, 0).length > 0;
}

/** Copies of the group's pods, in its own mix of workloads, for the growth beyond the room that is held. */
function expectedPods({ cluster, fleet, now }: World, group: Group, held: number): Pod[] {
  const { loadStepMs } = removalSettings(group.spec);
  if (loadStepMs === 0) return [];
  const nodeNames = new Set(
    fleet.machines.filter((one) => one.group === group.key).map(({ nodeName }) => nodeName),
  );
  const pods = cluster.pods.filter(
    (pod) =>
      isWorthMoving(pod) &&
      pod.claims.length === 0 &&
      !pod.shape.claimsDevices &&
      (!pod.nodeName || nodeNames.has(pod.nodeName)),
  );
  const stepsAgo = ({ createdAt }: Pod): number =>
    Math.max(Math.floor((now - createdAt) / loadStepMs), 0);
  const isRecent = (pod: Pod): boolean => stepsAgo(pod) < LOOK_BACK_STEPS;
  // A database that has gained no pod in that time is not expected to, nor is a job that came once.
  const isGrowing = (replicas: Pod[]): boolean =>
    replicas.some(isRecent) && new Set(replicas.map(stepsAgo)).size > 1;
  const workloads = groupBy(sortBy(pods, [workloadKey]), workloadKey);
  const models = [...workloads.values()].filter(isGrowing).flat();
  const arrivals = Array.from({ length: LOOK_BACK_STEPS }, () => 0);
  for (const pod of models.filter(isRecent)) arrivals[stepsAgo(pod)]!++;
  const usual = isSpiky(group, now) ? 0 : usualGrowth(models.length, arrivals);
  const growth = Math.max(rampGrowth(group, arrivals, now), usual);
  const count = Math.min(Math.max(Math.round(growth) - held, 0), MOST_EXPECTED);
  return evenSample(models, count).map((model, at) => {
    const key = `${model.key}/expected-${at}`;
    return copyOf(model, { key, uid: key, nodeName: undefined, nominatedNodeName: undefined });
  });
}

/**
 * How many pods the next `STEPS` steps would bring at the rate of the last ones.
 *
 * @param arrivals How many of the group's pods were created in each step, the latest first.
 */
function rampGrowth({ spec, status }: Group, arrivals: number[], now: number): number {
  const { loadStepMs, rampShare } = removalSettings(spec);
  // Pods are replaced all the time, but only a group that has not shrunk can be growing.
  const shrunkAt = fromTimestamp(status.lastScaleDownTime) ?? -Infinity;
  const latest = arrivals.slice(0, STEPS).sort((a, b) => a - b);
  if (shrunkAt > now - STEPS * loadStepMs || latest.includes(0)) return 0;
  // The median leaves out a burst in one of the steps.
  return latest[Math.floor(STEPS / 2)]! * STEPS * rampShare;
}

/** One or two bursts are no sign that more pods will come. */
function usualGrowth(podCount: number, arrivals: number[]): number {
  if (arrivals.filter(Boolean).length < CHANGING_STEPS) return 0;
  return Math.min(podCount * SHARE_OF_LOAD, sumOf(arrivals.slice(1), Number));
}

/** What a spiky load gains is soon gone again, so a larger machine would not fill. */
function isSpiky({ status }: Group, now: number): boolean {
  const history = status.forecast?.history;
  if (!history) return false;
  const counts = countsUntil(history, stepStartAt(history, now)).slice(-SPIKY_STEPS - 1);
  return counts.slice(1).some((count, at) => count < counts[at]! * (1 - SHARP_FALL));
}
