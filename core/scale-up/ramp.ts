// While the load climbs steadily, buying only for the pods that are pending would give each pod or two
// a small machine. So those machines are sized for the pods that are about to come as well.
import { groupBy, sortBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import { capsAfter } from '../forecast/caps.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import type { Purchase } from '../forecast/option.js';
import { placeAll } from '../forecast/placement.js';
import { removalSettings } from '../scale-down/settings.js';
import { isExpendable, isMovable, type Pod } from '../scheduling/pod.js';
import { fromTimestamp } from '../time.js';
import { buyCheapest, type BuyRequest } from './buy.js';

/** A ramp is growth in each of this many steps of time, and it is expected to go on for as many. */
const STEPS = 3;
/** The packer's time grows with the pods, and this many are enough to size a machine. */
const MOST_EXPECTED = 200;
const SLACK = 1e-6;

/**
 * Buys for the request's pods. On a ramp the machines may be larger than those pods need, but none is
 * bought that holds only expected pods.
 */
export function buyAhead(forecast: ClusterForecast, request: BuyRequest): Purchase[] {
  const { simulation } = forecast;
  const mark = simulation.checkpoint();
  const plain = buyCheapest(forecast, request).purchases;
  const groups = [...new Set(plain.map(({ group }) => group))];
  const expected = groups.flatMap((group) => expectedPods(forecast.world, group));
  // A purchase that is large beside the ramp fills its machines well enough by itself.
  if (expected.length <= request.pods.length) return plain;

  simulation.rollback(mark);
  const existing = forecast.nodes.map(({ simNode }) => simNode);
  const pods = [...request.pods, ...placeAll(simulation, expected, existing)];
  const allows: BuyRequest['allows'] = (option) =>
    groups.includes(option.group) && (request.allows?.(option) ?? true);
  const { purchases } = buyCheapest(forecast, { ...request, pods, allows });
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

/** Copies of the group's newest pods, as many as the next `STEPS` steps would bring at the usual rate. */
function expectedPods({ cluster, fleet, now }: World, group: Group): Pod[] {
  const { loadStepMs, rampShare } = removalSettings(group.spec);
  const since = now - STEPS * loadStepMs;
  // Pods are replaced all the time, but only a group that has not shrunk can be growing.
  const shrunkAt = fromTimestamp(group.status.lastScaleDownTime) ?? -Infinity;
  if (loadStepMs === 0 || shrunkAt > since) return [];

  const nodeNames = new Set(
    fleet.machines.filter((one) => one.group === group.key).map(({ nodeName }) => nodeName),
  );
  const recent = cluster.pods.filter(
    (pod) =>
      pod.createdAt > since &&
      isMovable(pod) &&
      !isExpendable(pod) &&
      pod.claims.length === 0 &&
      (!pod.nodeName || nodeNames.has(pod.nodeName)),
  );
  const steps = groupBy(recent, ({ createdAt }) =>
    Math.max(Math.floor((now - createdAt) / loadStepMs), 0),
  );
  if (steps.size < STEPS) return [];
  // The median leaves out a burst in one of the steps.
  const usual = sortBy(steps.values(), ['length'])[Math.floor(STEPS / 2)]!.length;
  const count = Math.min(Math.round(usual * STEPS * rampShare), MOST_EXPECTED);
  return Array.from({ length: count }, (_, at) => {
    const model = recent[Math.floor((at * recent.length) / count)]!;
    const key = `${model.key}/expected-${at}`;
    return { ...model, key, uid: key, nodeName: undefined, nominatedNodeName: undefined };
  });
}
