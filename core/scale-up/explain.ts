// Explains, group by group, why no machine is bought for a pod.
import { compareText, groupBy, memoized } from '../collections.js';
import { whyOutOfReach } from '../devices/reasons.js';
import type { Group } from '../fleet/group.js';
import { FAILURE_WORDS } from '../forecast/backoff.js';
import { blockingCap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option } from '../forecast/option.js';
import type { Misfit } from '../scheduling/filter.js';
import type { Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import { describeMisfit, whyNoSizeFits } from './nearest-size.js';
import { nearness, refusal, type Refusal } from './refusal.js';

const MAX_GROUPS_NAMED = 8;

const byGroup = memoized((options: Option[]) => groupBy(options, ({ group }) => group));

/** Explains against the simulation as it stands, and against the forecast's caps. */
export function explain(forecast: ClusterForecast, pod: Pod, groups: Group[]): Refusal {
  const confined = whyConfined(forecast, pod);
  if (confined) return confined;
  const all = groups
    .map((group) => explainGroup(forecast, pod, group))
    .sort((a, b) => nearness(b) - nearness(a) || compareText(a.reason, b.reason));
  const [nearest] = all;
  if (!nearest) return refusal('NoNodeGroup', 'there is no NodeGroup to buy from');
  const reasons = all.slice(0, MAX_GROUPS_NAMED).map(({ reason }) => reason);
  if (all.length > reasons.length) reasons.push(`and ${all.length - reasons.length} more groups`);
  return { ...nearest, reason: reasons.join('; ') };
}

/** A claim that is allocated where no new node could reach it makes every group's reason the same. */
function whyConfined(
  { simulation, purchaseOptions }: ClusterForecast,
  pod: Pod,
): Refusal | undefined {
  const { devices } = simulation.podClasses.of(pod);
  const nodes = devices ? purchaseOptions.all.map(({ emptyNode }) => emptyNode.node) : [];
  const why = devices && nodes.length > 0 && whyOutOfReach(simulation.devices, devices, nodes);
  return why
    ? refusal('DeviceClaimUnavailable', `${why}, so no new machine would help`)
    : undefined;
}

function explainGroup(forecast: ClusterForecast, pod: Pod, group: Group): Refusal {
  const podClass = forecast.simulation.podClasses.of(pod);
  const options = byGroup(forecast.purchaseOptions.all).get(group) ?? [];
  if (options.length === 0) return whyNoOptions(forecast, group);
  const largeEnough = options.filter(({ emptyNode }) => couldHost(podClass, emptyNode));
  const [smallest] = largeEnough;
  if (!smallest) {
    const unusual = forecast.purchaseOptions
      .consideredBy(group)
      .filter(
        ({ offering, emptyNode }) => offering.onlyIfNeeded && !couldHost(podClass, emptyNode),
      );
    return whyNoSizeFits(forecast.simulation, podClass, [...options, ...unusual]);
  }
  const isUnhelpful = ({ unhelpful }: Option): boolean => unhelpful.has(podClass.id);
  const ranked = [...largeEnough.filter(({ lastBackoff }) => lastBackoff), ...largeEnough];
  const usable = ranked.find((option) => !isUnhelpful(option) && !misfitOn(forecast, pod, option));
  if (usable) {
    if (!group.halted && !growsOnDemand(usable)) {
      return refusal('ScaleUpDisabled', `${group.key} has scale-up turned off`);
    }
    return whyNotOnSale(forecast, usable) ?? describeMisfit('TopologySpread', podClass, usable);
  }
  if (largeEnough.some(isUnhelpful)) {
    return refusal('Unhelpful', `${group.key} bought a machine for it, and it did not run there`);
  }
  return describeMisfit(misfitOn(forecast, pod, smallest), podClass, smallest);
}

function misfitOn(forecast: ClusterForecast, pod: Pod, option: Option): Misfit | undefined {
  const { simulation, purchaseOptions } = forecast;
  // The empty node lacks its DaemonSets' pods, which matter for affinity and anti-affinity.
  const misfit = simulation.whyNot(pod, option.emptyNode);
  if (option.daemons.length === 0 || (misfit && misfit !== 'PodAffinity')) return misfit;
  const mark = simulation.checkpoint();
  const withDaemons = simulation.whyNot(pod, purchaseOptions.launch(option));
  simulation.rollback(mark);
  return withDaemons;
}

/** Why the group cannot buy this option just now, whatever the pod. */
export function whyNotOnSale(forecast: ClusterForecast, option: Option): Refusal | undefined {
  const { group, offering, lastBackoff } = option;
  if (group.halted) return refusal('Halted', `${group.key} ${group.halted.reason}`);
  const cap = blockingCap(forecast.caps, option);
  if (cap) return refusal(cap.pin ? 'Pinned' : 'AtCap', `${group.key} ${cap.reason}`);
  if (option.isDrained) {
    return refusal('BackOff', `${group.key} waits, as node pool ${offering.id} is being drained`);
  }
  if (!lastBackoff || forecast.purchaseOptions.isOnSale(option)) return undefined;
  const words = FAILURE_WORDS[lastBackoff.code] ?? 'failed';
  return refusal(
    'BackOff',
    `${group.key} waits to try the size ${offering.id} again, as it ${words}`,
  );
}

/** Why the group can buy no machine at all. */
export function whyCannotBuy(forecast: ClusterForecast, group: Group): Refusal {
  const [cheapest] = byGroup(forecast.purchaseOptions.all).get(group) ?? [];
  return (cheapest && whyNotOnSale(forecast, cheapest)) ?? whyNoOptions(forecast, group);
}

function whyNoOptions({ purchaseOptions }: ClusterForecast, { key, halted }: Group): Refusal {
  if (halted) return refusal('NoOffering', `${key} ${halted.reason}`);
  const fault = purchaseOptions.faults.get(key);
  const words = fault ? `has a size that cannot be read (${fault})` : 'allows no size on sale';
  return refusal('NoOffering', `${key} ${words}`);
}
