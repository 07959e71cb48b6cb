import type { Grant } from '../api/vpsie-node.js';
import { compareText, groupBy, maxBy, sortBy } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import type { Machine } from '../fleet/machine.js';
import { offeringKey, type Offering } from '../fleet/offering.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Purchase } from '../forecast/option.js';
import type { Pod } from '../scheduling/pod.js';
import type { Shape } from '../scheduling/shape.js';
import { asName } from '../text.js';

export interface PlannedPurchase extends Purchase {
  /** Without one, the launch names the pods that the machine is for. */
  reason?: string;
  /** A clause to follow the reason. */
  note?: string;
  /** The keys of the machines that it replaces. */
  replaces?: string[];
  /** Set if it is for a ProvisioningRequest, whose machines are bought together or not at all. */
  attempt?: string;
}

/** A purchase as plain data, which no longer refers to the simulation. */
export interface Launch {
  group: string;
  offering: Offering;
  /** Without placeholder pods, except those of the ProvisioningRequest that it is for. */
  pods: Pod[];
  /** The pods by class, for `grant.pods`. Placeholder pods are counted too. */
  shapes: NonNullable<Grant['pods']>;
  reason: string;
  /** The clause that ends `reason` and says what preferences cost, if they do. */
  note?: string;
  /** Keep its Node for the pods that are planned for it. */
  hold: boolean;
  replaces?: string[];
  attempt?: string;
}

/** Describes each purchase with the pods that are on it in the simulation, in a stable order. */
export function toLaunches(
  forecast: ClusterForecast,
  purchases: PlannedPurchase[],
  demands: Demand[],
): Launch[] {
  const { podClasses } = forecast.simulation;
  const headroom = new Set(headroomIn(demands));
  const needsHold = placementMatters(forecast, purchases, [...headroom]);
  const placeholders = new Map<Pod, Demand>();
  for (const demand of demands.filter((each) => each.placeholders)) {
    for (const pod of demand.pods) placeholders.set(pod, demand);
  }
  const launches = purchases.map((purchase): Launch => {
    const { group, offering, simNode, reason, note, replaces, attempt } = purchase;
    const placed = [...simNode.pods].filter(({ daemon }) => !daemon);
    const pods = placed
      .filter((pod) => !placeholders.has(pod) || (attempt && placeholders.get(pod)!.isAtomic))
      .sort((a, b) => compareText(a.key, b.key));
    const shapes = [...groupBy(placed, (pod) => podClasses.of(pod).id)]
      .map(([shape, { length }]) => ({ shape, count: length }))
      .sort((first, second) => compareText(first.shape, second.shape));
    const purpose =
      pods.length > 0 ? boughtFor(pods) : `to keep ${placeholders.get(placed[0]!)?.name}`;
    return {
      group: group.key,
      offering,
      pods,
      shapes,
      reason: [reason ?? purpose, note].filter(Boolean).join('; '),
      hold:
        attempt !== undefined ||
        (needsHold &&
          (pods.some(({ nodeName }) => !nodeName) || placed.some((pod) => headroom.has(pod)))),
      ...(note && { note }),
      ...(replaces && { replaces }),
      ...(attempt && { attempt }),
    };
  });
  return sortBy(launches, [
    ({ group }) => group,
    ({ offering }) => -offering.monthlyPrice,
    ({ offering }) => offeringKey(offering),
    // A tilde sorts after every pod's key, so machines with no pods come last.
    ({ pods }) => pods[0]?.key ?? '~',
  ]);
}

/**
 * Whether a machine's new Node is held. A burst may be split over several plans, and the first may
 * have seen only identical pods. Its nodes are held too, or the later plans' pods would take them.
 */
export function startsHeld(grant: Grant | undefined, machines: () => Machine[]): boolean {
  if (!grant || grant.hold || grant.replaces) return Boolean(grant?.hold);
  return machines().some((other) => other.state === 'arriving' && other.grant?.hold);
}

/** The placeholders whose room a hold keeps. Optional room is not worth making a pod wait for. */
export function headroomIn(demands: Demand[]): Pod[] {
  return demands
    .filter(({ placeholders, isOptional }) => placeholders && !isOptional)
    .flatMap(({ pods }) => pods);
}

/** The scheduler cannot spoil a plan of one machine, or of identical pods with no rule between them. */
function placementMatters(
  forecast: ClusterForecast,
  purchases: Purchase[],
  headroom: Pod[],
): boolean {
  const { simulation, nodes, pending } = forecast;
  const upcoming = [...nodes.filter((node) => node.upcoming), ...purchases];
  const coming = new Set(upcoming.map(({ simNode }) => simNode));
  const isComing = (pod: Pod): boolean => coming.has(simulation.nodeOf(pod)!);
  if (!pending.some(isComing)) return false;
  const pods = [...pending, ...headroom].filter(isComing);
  const differ = (traitOf: (pod: Pod) => unknown): boolean =>
    pods.some((pod) => traitOf(pod) !== traitOf(pods[0]!));
  if (!differ((pod) => simulation.nodeOf(pod))) return false;
  const { shape } = pods[0]!;
  return (
    differ((pod) => simulation.podClasses.of(pod)) ||
    shape.spread.length > 0 ||
    isSpoiledByOpenRoom(shape)
  );
}

/** Such a pod would take room on any open node, and lose a preference or the pods that must follow it. */
export function isSpoiledByOpenRoom({ preferences, affinity }: Shape): boolean {
  return preferences !== undefined || affinity.length > 0;
}

function boughtFor(pods: Pod[]): string {
  const workloads = groupBy(pods, workloadOf);
  const [name] = maxBy([...workloads], ([, members]) => members.length) ?? [];
  const others = workloads.size - 1;
  const rest = others > 0 ? ` and ${others} other workload${others > 1 ? 's' : ''}` : '';
  return `bought for ${pods.length} pod${pods.length > 1 ? 's' : ''} of ${name}${rest}`;
}

/** People know a ReplicaSet by its Deployment's name. */
export function workloadOf({ namespace, name, owner, labels }: Pod): string {
  const suffix = `-${labels['pod-template-hash']}`;
  const full = asName(owner?.name ?? name);
  return `${namespace}/${full.endsWith(suffix) ? full.slice(0, -suffix.length) : full}`;
}
