// Explains, group by group, why no machine is bought for a pod.
import { compareText, groupBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import { FAILURE_WORDS } from '../forecast/backoff.js';
import { blockingCap, type Cap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option } from '../forecast/option.js';
import type { Misfit } from '../scheduling/filter.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { formatAmount } from '../scheduling/quantity.js';
import { quickCheck, NODE_FILTERS, RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { formatTaint, untolerated } from '../scheduling/taints.js';

type Constraint =
  'cpu' | 'memory' | 'pods' | 'node_selector' | 'taint' | 'affinity' | 'anti_affinity' | 'unknown';

/** A pod gets the code of the group that came nearest to buying: the latest in this list. */
const CODES = [
  'NoNodeGroup',
  'NoOffering',
  'NodeSelector',
  'Taint',
  'VolumeZone',
  'TooLarge',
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
  (typeof CODES)[number] | 'VolumeUnavailable' | 'Expendable' | 'Delayed' | 'Unsupported';

export interface Refusal {
  code: RefusalCode;
  reason: string;
  constraint: Constraint;
}

const MAX_GROUPS_NAMED = 8;

export function refusal(
  code: RefusalCode,
  reason: string,
  constraint: Constraint = 'unknown',
): Refusal {
  return { code, reason, constraint };
}

/** Explains against the simulation as it stands, and the caps that a plan has left. */
export class Explainer {
  private readonly options: Map<Group, Option[]>;

  constructor(
    private readonly forecast: ClusterForecast,
    private readonly caps: Cap[],
  ) {
    this.options = groupBy(forecast.purchaseOptions.all, ({ group }) => group);
  }

  explain(pod: Pod, groups = this.forecast.world.fleet.groups): Refusal {
    const all = groups
      .map((group) => this.explainGroup(pod, group))
      .sort((a, b) => nearness(b) - nearness(a) || compareText(a.reason, b.reason));
    const [nearest] = all;
    if (!nearest) return refusal('NoNodeGroup', 'there is no NodeGroup to buy from');
    const reasons = all.slice(0, MAX_GROUPS_NAMED).map(({ reason }) => reason);
    if (all.length > reasons.length) reasons.push(`and ${all.length - reasons.length} more groups`);
    return { ...nearest, reason: reasons.join('; ') };
  }

  private explainGroup(pod: Pod, group: Group): Refusal {
    const { forecast } = this;
    const podClass = forecast.simulation.podClasses.of(pod);
    const options = this.options.get(group) ?? [];
    const [first] = options;
    if (!first) return whyNoOptions(forecast, group);
    const admitted = options.filter(
      ({ emptyNode }) => !quickCheck(podClass, emptyNode, NODE_FILTERS),
    );
    if (admitted.length === 0)
      return describeMisfit(quickCheck(podClass, first.emptyNode, NODE_FILTERS), podClass, first);
    const largeEnough = admitted.filter(
      ({ emptyNode }) => !quickCheck(podClass, emptyNode, RESOURCE_FILTERS),
    );
    const [smallest] = largeEnough;
    if (!smallest) return whyNoneHasRoom(forecast, podClass, admitted);
    const ranked = [...largeEnough.filter(({ lastBackoff }) => lastBackoff), ...largeEnough];
    const fits = (option: Option): boolean => !this.misfitOn(pod, option);
    const usable = ranked.find((option) => !option.unhelpful.has(podClass.id) && fits(option));
    if (usable) return this.whyNotBought(usable, podClass);
    const tried = largeEnough.find((option) => option.unhelpful.has(podClass.id));
    if (!tried) return describeMisfit(this.misfitOn(pod, smallest), podClass, smallest);
    return refusal('Unhelpful', `${group.key} bought a machine for it, and it did not run there`);
  }

  private whyNotBought(option: Option, podClass: PodClass): Refusal {
    const { key, halted } = option.group;
    if (!halted && !growsOnDemand(option)) {
      return refusal('ScaleUpDisabled', `${key} has scale-up turned off`);
    }
    return (
      whyNotOnSale(this.forecast, option, this.caps) ??
      describeMisfit('TopologySpread', podClass, option)
    );
  }

  private misfitOn(pod: Pod, option: Option): Misfit | undefined {
    const { simulation, purchaseOptions } = this.forecast;
    // The empty node lacks its DaemonSets' pods, which matter for affinity and anti-affinity.
    const misfit = simulation.whyNot(pod, option.emptyNode);
    if (option.daemons.length === 0 || (misfit && misfit !== 'PodAffinity')) return misfit;
    const mark = simulation.checkpoint();
    const withDaemons = simulation.whyNot(pod, purchaseOptions.launch(option));
    simulation.rollback(mark);
    return withDaemons;
  }
}

/** Why the group cannot buy this option just now, whatever the pod. */
export function whyNotOnSale(
  forecast: ClusterForecast,
  option: Option,
  caps: Cap[],
): Refusal | undefined {
  const { group, offering, lastBackoff } = option;
  if (group.halted) return refusal('Halted', `${group.key} ${group.halted.reason}`);
  const cap = blockingCap(caps, option);
  if (cap) return refusal(cap.pin ? 'Pinned' : 'AtCap', `${group.key} ${cap.reason}`);
  if (option.isDrained) {
    return refusal('BackOff', `${group.key} waits, as node pool ${offering.id} is being drained`);
  }
  if (!lastBackoff || forecast.purchaseOptions.isOnSale(option)) return undefined;
  const words = FAILURE_WORDS[lastBackoff.code] ?? 'failed';
  return refusal('BackOff', `${group.key} waits to try ${offering.id} again, as it ${words}`);
}

export function whyNoOptions(
  { purchaseOptions }: ClusterForecast,
  { key, halted }: Group,
): Refusal {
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
  switch (misfit) {
    case 'Taint': {
      const taint = formatTaint(untolerated(podClass, emptyNode.node.taints)!);
      return say(misfit, `has the taint ${taint}, which it does not tolerate`, 'taint');
    }
    case 'NodeSelector': {
      const selector = Object.entries(podClass.shape.nodeSelector ?? {});
      const lacking = selector.find(([key, value]) => emptyNode.node.labels[key] !== value);
      const words = lacking
        ? `lacks the label ${lacking.join('=')}, which it selects`
        : 'does not match its node affinity';
      return say(misfit, words, 'node_selector');
    }
    case 'VolumeZone':
      return say(misfit, 'has no machine where its volume is');
    case 'HostPort':
      return say(misfit, 'runs a DaemonSet on a host port that it needs');
    case 'AttachLimit':
      return say(misfit, 'has no machine that can attach so many volumes');
    case 'PodAffinity':
      return say(misfit, 'has no new machine near the pods that it must run with', 'affinity');
    case 'PodAntiAffinity':
      return say(misfit, 'has no new machine away from the pods that it avoids', 'anti_affinity');
    case 'TopologySpread':
      return say(misfit, 'has no new machine that keeps its topology spread');
    default:
      return say('Unsupported', `has no new machine that it fits (${misfit})`);
  }
}

function whyNoneHasRoom(
  { simulation }: ClusterForecast,
  podClass: PodClass,
  options: Option[],
): Refusal {
  const first = options[0]!;
  const mostFree = (slot: number, among: Option[]): number =>
    Math.max(0, ...among.map(({ emptyNode }) => emptyNode.free[slot] ?? 0));
  const tooLarge = (slot: number, among: Option[], qualifier = ''): Refusal => {
    const resource = simulation.podClasses.resources[slot] ?? '';
    const needed = formatAmount(resource, podClass.needs[slot] ?? 0);
    const left = formatAmount(resource, mostFree(slot, among));
    const reason = `needs ${needed} of ${resource}; the largest size in ${first.group.key}${qualifier} leaves ${left}`;
    return refusal('TooLarge', reason, (['cpu', 'memory', 'pods'] as const)[slot]);
  };
  const beyondAll = podClass.needs.findIndex((need, slot) => need > mostFree(slot, options));
  if (beyondAll >= 0) return tooLarge(beyondAll, options);

  // Each resource fits some size, but no size has enough of them all.
  const bySlot = groupBy(options, ({ emptyNode }) => emptyNode.insufficientSlot(podClass));
  const slot = Math.max(...bySlot.keys());
  if (slot >= 0) return tooLarge(slot, bySlot.get(slot)!, ' that otherwise fits');
  return describeMisfit(quickCheck(podClass, first.emptyNode, RESOURCE_FILTERS), podClass, first);
}

function nearness({ code }: Refusal): number {
  return CODES.findIndex((each) => each === code);
}
