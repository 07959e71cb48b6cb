// Says what keeps a pod off a group's sizes.
import { groupBy, minBy, sortBy } from '../collections.js';
import { shortfallOf } from '../devices/reasons.js';
import type { Option } from '../forecast/option.js';
import type { Misfit } from '../scheduling/filter.js';
import type { Node } from '../scheduling/node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { formatAmount } from '../scheduling/quantity.js';
import { hasRoom, quickCheck, NODE_FILTERS, RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { matchesNodeTerms } from '../scheduling/selectors.js';
import type { Shape } from '../scheduling/shape.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { formatTaint, untolerated } from '../scheduling/taints.js';
import { refusal, type Constraint, type Refusal, type RefusalCode } from './refusal.js';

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

/** The reason comes from the size that came nearest, since another's may have nothing to do with the pod. */
export function whyNoSizeFits(simulation: Simulation, podClass: PodClass, all: Option[]): Refusal {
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

export function describeMisfit(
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
