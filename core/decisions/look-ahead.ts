// Brings the forecasts up to date for both decisions, so that they keep the same room.
import { sortBy, uniqBy } from '../collections.js';
import { withForecasts, type Forecasted } from '../demand/forecast/room.js';
import type { World } from '../forecast/cluster-forecast.js';
import { isSameJson } from '../json.js';
import { planPurchases, type Unschedulable } from '../scale-up/plan-purchases.js';
import { needsNode, workloadKey } from '../scheduling/pod.js';
import { isolatingFaults } from './isolation.js';

/** A machine would suit a pod that is refused for one of these causes, so the pod is real demand. */
const ONLY_HELD_BACK: Unschedulable['code'][] = [
  'Halted',
  'ScaleUpDisabled',
  'Pinned',
  'AtCap',
  'BackOff',
  'Delayed',
];

/** Pending pods count as demand, unless no machine could take them. */
export function lookAhead(world: World): Forecasted {
  const withAllPods = withForecasts(world);
  // Finding such pods takes a plan, which is worth its time only before a forecast changes.
  if (isSameJson(forecastsOf(withAllPods.world), forecastsOf(world))) return withAllPods;
  const stuck = workloadsThatCannotGrow(world);
  return stuck.size > 0 ? withForecasts(world, stuck) : withAllPods;
}

function forecastsOf({ fleet }: World): unknown[] {
  return fleet.groups.map(({ status }) => status.forecast);
}

/** One pending pod stands for each workload, so that a large burst is not planned twice. */
function workloadsThatCannotGrow(world: World): Set<string> {
  const { pods } = world.cluster;
  const samples = uniqBy(sortBy(pods.filter(needsNode), ['createdAt', 'key']), workloadKey);
  if (samples.length === 0) return new Set();
  const running = pods.filter(({ nodeName }) => nodeName);
  const cluster = { ...world.cluster, pods: [...running, ...samples] };
  const { unschedulable } = isolatingFaults(planPurchases)({ ...world, cluster });
  const stuck = unschedulable.filter(({ code }) => !ONLY_HELD_BACK.includes(code));
  return new Set(stuck.map(({ pod }) => workloadKey(pod)));
}
