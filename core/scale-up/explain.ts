// Explains, group by group, why no machine is bought for a pod.
import { compareText, groupBy, memoized, minBy, sortBy } from '../collections.js';
import { shortfallOf, whyOutOfReach } from '../devices/reasons.js';
import type { Group } from '../fleet/group.js';
import { FAILURE_WORDS } from '../forecast/backoff.js';
import { blockingCap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option } from '../forecast/option.js';
import type { Misfit } from '../scheduling/filter.js';
import type { Node } from '../scheduling/node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { formatAmount } from '../scheduling/quantity.js';
import {
  couldHost,
  hasRoom,
  quickCheck,
  NODE_FILTERS,
  RESOURCE_FILTERS,
} from '../scheduling/quick-check.js';
import { matchesNodeTerms } from '../scheduling/selectors.js';
import type { Shape } from '../scheduling/shape.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { formatTaint, untolerated } from '../scheduling/taints.js';

type Constraint =
  'cpu' | 'memory' | 'pods' | 'node_selector' | 'taint' | 'affinity' | 'anti_affinity' | 'unknown';

/** A pod gets the code of the group that came nearest to buying: the latest in this list. */
const CODES = [
  'NoNodeGroup',
  'NoOffering',
  'NoDevices',
  'NodeSelector',
  'Taint',
  'VolumeZone',
  'StorageCapacity',
  'TooLarge',
  'Unsupported',
  'DeviceSelector',
  'HostPort',
  'AttachLimit',
  'PodAffinity',
  'PodAntiAffinity',
  'TopologySpread',
  'Unhelpful',
  'Halted',
  'ScaleUpDisabled',
  'Pinned',
  'AtCap',
  'BackOff',
] as const;

type RefusalCode =
  | (typeof CODES)[number]
  | 'VolumeUnavailable'
  | 'Expendable'
  | 'DeviceClaimUnavailable'
  | 'Delayed';

export interface Refusal {
  code: RefusalCode;
  reason: string;
  constraint: Constraint;
}

const MAX_GROUPS_NAMED = 8;

/** The text that follows the group's name, for each misfit that needs no detail. */
const MISFIT_WORDS: [Misfit & RefusalCode, string, Constraint?][] = [
  ['VolumeZone', 'has no machine where its volume is'],
  ['StorageCapacity', 'has no machine where storage has room for its new volume'],
  ['HostPort', 'runs a DaemonSet on a host port that it needs'],
  ['AttachLimit', 'has no machine that can attach so many volumes'],
  ['PodAffinity', 'has no new machine near the pods that it must run with', 'affinity'],
  ['PodAntiAffinity', 'has no new machine away from the pods that it avoids', 'anti_affinity'],
  ['TopologySpread', 'has no new machine that keeps its topology spread'],
];

const byGroup = memoized((options: Option[]) => groupBy(options, ({ group }) => group));

export function refusal(
  code: RefusalCode,
  reason: string,
  constraint: Constraint = 'unknown',
): Refusal {
  return { code, reason, constraint };
}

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
  if (!smallest) return whyNoSizeFits(forecast.simulation, podClass, options);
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

/** The reason comes from the size that came nearest, since another's may have nothing to do with the pod. */
function whyNoSizeFits(simulation: Simulation, podClass: PodClass, all: Option[]): Refusal {
  const options = all.filter(({ emptyNode }) => !emptyNode.whyNoDevices(podClass));
  if (podClass.devices && options.length === 0) {
    const nodes = all.map(({ emptyNode }) => emptyNode.node);
    const { code, words } = shortfallOf(simulation.devices, podClass.devices, nodes);
    return refusal(code, `${all[0]!.group.key} ${words}`);
  }
  const admitted = options.filter(
    ({ emptyNode }) => !quickCheck(podClass, emptyNode, NODE_FILTERS),
  );
  // A size that lacks a kind of resource altogether, such as GPUs, is no size for the pod.
  const hasEveryKind = ({ emptyNode }: Option): boolean =>
    podClass.needs.every((need, slot) => need === 0 || (emptyNode.free[slot] ?? 0) > 0);
  const ofKind = options.filter(hasEveryKind);
  const isSelected = ({ emptyNode }: Option): boolean =>
    selectsNode(podClass.shape, emptyNode.node);
  if (admitted.some(hasEveryKind)) return whyNoneHasRoom(simulation, podClass, admitted);
  if (ofKind.length === 0 && options.some(isSelected)) {
    return whyNoneHasRoom(simulation, podClass, options.filter(isSelected));
  }
  const nearest = sortBy(ofKind.length > 0 ? ofKind : options, ({ emptyNode }) => [
    unmetRequirements(podClass.shape, emptyNode.node).length,
    NODE_FILTERS.filter((filter) => filter.check(podClass, emptyNode)).length,
    !hasRoom(podClass, emptyNode),
  ])[0]!;
  const misfit = isSelected(nearest)
    ? quickCheck(podClass, nearest.emptyNode, NODE_FILTERS)
    : 'NodeSelector';
  return describeMisfit(misfit, podClass, nearest);
}

/** In words, the labels that the pod selects and the node lacks. Of its affinity, the nearest term counts. */
function unmetRequirements({ nodeSelector = {}, nodeAffinity = [] }: Shape, node: Node): string[] {
  const labels = Object.entries(nodeSelector)
    .filter(([key, value]) => node.labels[key] !== value)
    .map((label) => `lacks the label ${label.join('=')}, which it selects`);
  const byTerm = nodeAffinity.map(({ matchExpressions = [], matchFields = [] }) =>
    [
      ...matchExpressions.filter((one) => !matchesNodeTerms([{ matchExpressions: [one] }], node)),
      ...matchFields.filter((one) => !matchesNodeTerms([{ matchFields: [one] }], node)),
    ].map(
      ({ key, operator, values }) =>
        `does not match its node affinity (${[key, operator, ...(values ?? [])].join(' ')})`,
    ),
  );
  return [...labels, ...(minBy(byTerm, ({ length }) => length) ?? [])];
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
  return refusal('BackOff', `${group.key} waits to try ${offering.id} again, as it ${words}`);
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

function describeMisfit(
  misfit: Misfit | undefined,
  podClass: PodClass,
  { group, emptyNode }: Option,
): Refusal {
  const say = (code: RefusalCode, words: string, constraint?: Constraint): Refusal =>
    refusal(code, `${group.key} ${words}`, constraint);
  if (misfit === 'Taint') {
    const taint = formatTaint(untolerated(podClass, emptyNode.node.taints)!);
    return say(misfit, `has the taint ${taint}, which it does not tolerate`, 'taint');
  }
  if (misfit === 'NodeSelector') {
    const [words = 'does not match its node affinity'] = unmetRequirements(
      podClass.shape,
      emptyNode.node,
    );
    return say(misfit, words, 'node_selector');
  }
  const known = MISFIT_WORDS.find(([code]) => code === misfit);
  return known ? say(...known) : say('Unsupported', `has no new machine that it fits (${misfit})`);
}

function whyNoneHasRoom(simulation: Simulation, podClass: PodClass, options: Option[]): Refusal {
  const first = options[0]!;
  const mostFree = (slot: number, among: Option[]): number =>
    Math.max(0, ...among.map(({ emptyNode }) => emptyNode.free[slot] ?? 0));
  const tooLarge = (slot: number, among: Option[], qualifier = ''): Refusal => {
    const resource = simulation.podClasses.resources[slot] ?? '';
    const feature = simulation.podClasses.deviceClaims.featureBehind(resource);
    if (feature && mostFree(slot, among) === 0) {
      const words = `could offer ${resource} only through ${feature}, which is not modelled`;
      return refusal('Unsupported', `${first.group.key} ${words}`);
    }
    const needed = formatAmount(resource, podClass.needs[slot] ?? 0);
    const left = formatAmount(resource, mostFree(slot, among));
    const reason = `needs ${needed} of ${resource}; the largest size in ${first.group.key}${qualifier} leaves ${left}`;
    return refusal('TooLarge', reason, (['cpu', 'memory', 'pods'] as const)[slot]);
  };
  const beyondAll = podClass.needs.findIndex((need, slot) => need > mostFree(slot, options));
  if (beyondAll >= 0)
    return tooLarge(beyondAll, options, podClass.devices && ' that has its devices');

  // Each resource fits some size, but no size has enough of them all.
  const bySlot = groupBy(options, ({ emptyNode }) => emptyNode.insufficientSlot(podClass));
  const slot = Math.max(...bySlot.keys());
  if (slot >= 0) return tooLarge(slot, bySlot.get(slot)!, ' that otherwise fits');
  return describeMisfit(quickCheck(podClass, first.emptyNode, RESOURCE_FILTERS), podClass, first);
}

function nearness({ code }: Refusal): number {
  return CODES.findIndex((each) => each === code);
}
