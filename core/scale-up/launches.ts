import { compareText, groupBy, minBy } from '../collections.js';
import { offeringKey, type Offering } from '../fleet/offering.js';
import type { Pod } from '../scheduling/pod.js';
import { asName } from '../text.js';
import { isHeadroom } from '../demand/headroom.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Extra } from '../demand/top-up.js';

export interface Launch {
  group: string;
  offering: Offering;
  pods: Pod[];
  /** For `grant.pods`. It also counts the headroom that the machine keeps. */
  shapes: { shape: string; count: number }[];
  reason: string;
  /** Keep its Node closed until the whole plan can open. */
  hold: boolean;
  replaces?: string[];
}

/** What the purchases hold in the simulation now, in a stable order. */
export function toLaunches(outlook: ClusterForecast, purchases: Extra[]): Launch[] {
  const { kinds } = outlook.simulation;
  const tight = placementMatters(outlook, purchases);
  const launches = purchases.map(({ group, offering, host, reason, replaces }): Launch => {
    const guests = [...host.pods].filter(({ daemon }) => !daemon);
    const pods = guests.filter((pod) => !isHeadroom(pod)).sort((a, b) => compareText(a.key, b.key));
    const shapes = [...groupBy(guests, (pod) => kinds.of(pod).id)]
      .map(([shape, { length }]) => ({ shape, count: length }))
      .sort((first, second) => compareText(first.shape, second.shape));
    return {
      group: group.key,
      offering,
      pods,
      shapes,
      reason: reason ?? (pods.length > 0 ? boughtFor(pods) : 'to keep headroom'),
      hold: tight && pods.some(({ nodeName }) => !nodeName),
      ...(replaces && { replaces }),
    };
  });
  return launches.sort(
    (a, b) =>
      compareText(a.group, b.group) ||
      b.offering.monthlyPrice - a.offering.monthlyPrice ||
      compareText(offeringKey(a.offering), offeringKey(b.offering)) ||
      compareText(a.pods[0]?.key ?? '~', b.pods[0]?.key ?? '~'),
  );
}

/** With one machine, or pods that are all alike, the scheduler cannot spoil the plan. */
function placementMatters(
  { simulation, rooms, pending }: ClusterForecast,
  purchases: Extra[],
): boolean {
  const coming = new Set([...rooms.filter((r) => r.unopened), ...purchases].map((r) => r.host));
  const pods = pending.filter((pod) => coming.has(simulation.hostOf(pod)!));
  const differ = (traitOf: (pod: Pod) => unknown): boolean =>
    pods.some((pod) => traitOf(pod) !== traitOf(pods[0]!));
  if (!differ((pod) => simulation.hostOf(pod))) return false;
  return differ((pod) => simulation.kinds.of(pod)) || pods[0]!.shape.spread.length > 0;
}

function boughtFor(pods: Pod[]): string {
  const workloads = groupBy(pods, workloadOf);
  const [name] = minBy(workloads, ([, members]) => -members.length) ?? [];
  const others = workloads.size - 1;
  const rest = others > 0 ? ` and ${others} other workload${others > 1 ? 's' : ''}` : '';
  return `bought for ${pods.length} pod${pods.length > 1 ? 's' : ''} of ${name}${rest}`;
}

/** People know a ReplicaSet by its Deployment's name. */
function workloadOf({ namespace, name, owner, labels }: Pod): string {
  const suffix = `-${labels['pod-template-hash']}`;
  const full = asName(owner?.name ?? name);
  return `${namespace}/${full.endsWith(suffix) ? full.slice(0, -suffix.length) : full}`;
}
