// The labels, annotations and taints that we put on a Node, and take off again.
import { Annotation, API_GROUP, Label, TaintKey } from '../api/names.js';
import type { ObjectMeta, Taint } from '../api/object.js';
import { uniqBy } from '../collections.js';
import { aliasedLabels } from '../fleet/label-aliases.js';
import { toTimestamp } from '../time.js';

export interface MarkedNode {
  metadata: ObjectMeta;
  spec: { taints?: Taint[]; unschedulable?: boolean };
}

export interface NodeTemplate {
  labels: Record<string, string>;
  labelAliases?: Record<string, string>;
  taints: Taint[];
  /** No pod on the Node would be deleted by a NoExecute taint, so new ones may go on. */
  mayEvict?: boolean;
  /** The Node may be someone else's, so a label that it has already is neither changed nor taken. */
  isUnproven?: boolean;
  /** Applied only the first time, when the Node has just registered. */
  holdUntil?: number;
}

/** What we applied last. Anything else on the Node is someone else's, and stays. */
interface Applied {
  labels: string[];
  taints: string[];
  /** The drain marks that we set, as opposed to ones that were there already. */
  closed?: ('cordon' | 'loadBalancers')[];
  /** The Node's own labels and taints that have the same key as one of ours. */
  had?: Pick<NodeTemplate, 'labels' | 'taints'>;
}

/** Keeps the pods that were evicted for a NoExecute taint from landing on the node again. */
export const KEEP_OFF: Taint = { key: `${API_GROUP}/tainting`, effect: 'NoSchedule' };

const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

export function withNodeTemplate(node: MarkedNode, template: NodeTemplate): MarkedNode {
  const old = appliedTo(node);
  const next = structuredClone(node);
  const labels = (next.metadata.labels ??= {});
  for (const key of old?.labels ?? []) delete labels[key];
  const isTheirs = (key: string): boolean => key in labels && !key.startsWith(`${API_GROUP}/`);
  const keys = Object.keys(template.labels).filter(
    (key) => !(template.isUnproven && isTheirs(key)),
  );
  for (const key of keys) labels[key] = template.labels[key]!;
  const aliased = aliasedLabels(labels, template.labelAliases);
  Object.assign(labels, aliased);
  keys.push(...Object.keys(aliased));

  const taints = template.mayEvict ? template.taints : withNoScheduleInstead(template.taints, node);
  const ours = new Set([...(old?.taints ?? []), ...taints.map(taintId)]);
  const missing = taints.filter((taint) => !next.spec.taints?.some(sameAs(taint)));
  const stays = (taint: Taint): boolean => !ours.has(taintId(taint)) || taints.some(sameAs(taint));
  setTaints(next, [...(next.spec.taints ?? []).filter(stays), ...missing]);
  if (!old && template.holdUntil !== undefined) addHold(next, template.holdUntil);
  const applied = { labels: keys.sort(), taints: taints.map(taintId) };
  return remember(next, { ...applied, closed: old?.closed, had: coveredBy(applied, node) });
}

/** What the Node has of its own under the keys that we apply, and what was noted so before. */
function coveredBy(applied: Applied, node: MarkedNode): Applied['had'] {
  const old = appliedTo(node);
  // The labels that describe the machine are never taken off, and ours are not the Node's own.
  const isOwn = (key: string): boolean =>
    !old?.labels.includes(key) &&
    !key.startsWith(`${API_GROUP}/`) &&
    key !== Label.zone &&
    key !== Label.instanceType;
  const labels = Object.entries(node.metadata.labels ?? {}).filter(
    ([key]) => applied.labels.includes(key) && isOwn(key),
  );
  const taints = (node.spec.taints ?? []).filter(
    (taint) => applied.taints.includes(taintId(taint)) && !old?.taints.includes(taintId(taint)),
  );
  if (labels.length + taints.length === 0) return old?.had;
  return {
    labels: { ...old?.had?.labels, ...Object.fromEntries(labels) },
    taints: uniqBy([...taints, ...(old?.had?.taints ?? [])], taintId),
  };
}

/** Puts back the labels and taints that `marked` had of its own before we applied the same keys. */
export function withWhatItHad(node: MarkedNode, marked: MarkedNode): MarkedNode {
  const { labels = {}, taints = [] } = appliedTo(marked)?.had ?? {};
  const next = structuredClone(node);
  next.metadata.labels = { ...labels, ...next.metadata.labels };
  // A NoExecute taint that the Node no longer has would evict pods past their disruption budgets.
  const harmless = taints.filter(
    (taint) => withheldTaints([taint], marked.spec.taints).length === 0,
  );
  setTaints(next, uniqBy([...(next.spec.taints ?? []), ...harmless], taintId));
  return next;
}

/** The NoExecute taints among `asked` that the Node lacks, or has with another value. */
export function withheldTaints(asked: Taint[], present: Taint[] = []): Taint[] {
  return asked.filter((taint) => taint.effect === 'NoExecute' && !present.some(sameAs(taint)));
}

/** Each withheld taint becomes NoSchedule, unless its key has that effect for another reason. */
function withNoScheduleInstead(asked: Taint[], node: MarkedNode): Taint[] {
  const withheld = withheldTaints(asked, node.spec.taints);
  const ours = appliedTo(node)?.taints ?? [];
  const theirs = (node.spec.taints ?? []).map(taintId).filter((id) => !ours.includes(id));
  const taken = new Set([...asked.map(taintId), ...theirs]);
  const substitutes = withheld.map((taint): Taint => ({ ...taint, effect: 'NoSchedule' }));
  return [
    ...asked.filter((taint) => !withheld.includes(taint)),
    ...substitutes.filter((taint) => !taken.has(taintId(taint))),
  ];
}

export function keepOff(node: MarkedNode, isOn: boolean): MarkedNode {
  const next = structuredClone(node);
  if (isOn) addTaint(next, KEEP_OFF.key);
  else removeTaint(next, KEEP_OFF.key);
  return next;
}

/** Holds a Node that has no VPSieNode yet. One that has been matched meanwhile is left as it is. */
export function holdUnmatched(node: MarkedNode, until: number): MarkedNode {
  if (node.metadata.labels?.[Label.vpsieNode]) return node;
  const next = structuredClone(node);
  addHold(next, until);
  return next;
}

/**
 * The same as a JSON Patch, which takes one request and conflicts with no other writer. It fails on
 * a Node that has no taint or no annotation yet.
 */
export function holdUnmatchedPatch(uid: string, until: number): object[] {
  const escaped = (key: string): string => key.replaceAll('/', '~1');
  return [
    { op: 'test', path: '/metadata/uid', value: uid },
    { op: 'test', path: `/metadata/labels/${escaped(Label.vpsieNode)}`, value: null },
    { op: 'add', path: '/spec/taints/-', value: { key: TaintKey.hold, effect: 'NoSchedule' } },
    {
      op: 'add',
      path: `/metadata/annotations/${escaped(Annotation.holdUntil)}`,
      value: toTimestamp(until),
    },
  ];
}

/**
 * For a node that has become usable. Its deadline starts again, and its hold gets a value that no
 * other node's has. Until now it had none, which is what some DaemonSets' tolerations ask for.
 */
export function renewHold(node: MarkedNode, until: number): MarkedNode {
  const next = structuredClone(node);
  const hold = next.spec.taints?.find(({ key }) => key === TaintKey.hold);
  if (!hold) return node;
  hold.value = node.metadata.uid;
  annotate(next, Annotation.holdUntil, toTimestamp(until));
  return next;
}

export function releaseHold(node: MarkedNode): MarkedNode {
  const next = structuredClone(node);
  removeTaint(next, TaintKey.hold);
  annotate(next, Annotation.holdUntil, undefined);
  return next;
}

/** Keeps new pods and load balancers off a node that is about to be drained. */
export function cordon(node: MarkedNode, now: number): MarkedNode {
  const applied = appliedTo(node) ?? { labels: [], taints: [] };
  const next = structuredClone(node);
  const labels = (next.metadata.labels ??= {});
  const marks = new Set(applied.closed);
  if (!next.spec.unschedulable) marks.add('cordon');
  if (!(Label.excludeFromLoadBalancers in labels)) marks.add('loadBalancers');
  next.spec.unschedulable = true;
  labels[Label.excludeFromLoadBalancers] ??= 'true';
  addTaint(next, TaintKey.draining);
  annotate(next, Annotation.drainStatus, 'draining');
  if (!applied.closed) annotate(next, Annotation.drainStartTime, toTimestamp(now));
  return remember(next, { ...applied, closed: [...marks] });
}

/** Undoes `cordon`. A cordon that a person set beforehand stays. */
export function uncordon(node: MarkedNode): MarkedNode {
  const applied = appliedTo(node);
  if (!applied?.closed) return node;
  const next = structuredClone(node);
  if (applied.closed.includes('cordon')) delete next.spec.unschedulable;
  if (applied.closed.includes('loadBalancers')) {
    delete next.metadata.labels?.[Label.excludeFromLoadBalancers];
  }
  removeTaint(next, TaintKey.draining);
  annotate(next, Annotation.drainStatus, 'failed');
  annotate(next, Annotation.poolDrain, undefined);
  return remember(next, { ...applied, closed: undefined });
}

/** Uncordons the node if the GcpGkeNodePool with this key cordoned it or, with no key, if none did. */
export function uncordonFor(node: MarkedNode, poolKey?: string): MarkedNode {
  return node.metadata.annotations?.[Annotation.poolDrain] === poolKey ? uncordon(node) : node;
}

/** Makes a Node one that we do not manage. The labels and taints that pods rely on stay. */
export function disown(node: MarkedNode, recordKey: string): MarkedNode {
  const next = keepOff(releaseHold(uncordon(node)), false);
  removeTaint(next, TaintKey.scaleIn);
  for (const key of [Label.managed, Label.vpsieNode, Label.nodeGroup, Label.nodeGroupNamespace]) {
    delete next.metadata.labels?.[key];
  }
  annotate(next, Annotation.applied, undefined);
  annotate(next, Annotation.retained, recordKey);
  return next;
}

function appliedTo(node: MarkedNode): Applied | undefined {
  const text = node.metadata.annotations?.[Annotation.applied];
  if (text === undefined) return undefined;
  try {
    return { labels: [], taints: [], ...(JSON.parse(text) as Partial<Applied>) };
  } catch {
    return { labels: [], taints: [] };
  }
}

function remember(node: MarkedNode, { labels, taints, closed, had }: Applied): MarkedNode {
  annotate(node, Annotation.applied, JSON.stringify({ labels, taints, closed, had }));
  return node;
}

function sameAs(taint: Taint): (other: Taint) => boolean {
  return (other) =>
    taintId(other) === taintId(taint) && (other.value ?? '') === (taint.value ?? '');
}

function annotate({ metadata }: MarkedNode, key: string, value: string | undefined): void {
  if (value === undefined) delete metadata.annotations?.[key];
  else metadata.annotations = { ...metadata.annotations, [key]: value };
}

function addHold(node: MarkedNode, until: number): void {
  addTaint(node, TaintKey.hold);
  annotate(node, Annotation.holdUntil, toTimestamp(until));
}

function addTaint(node: MarkedNode, key: string): void {
  const taints = node.spec.taints ?? [];
  if (taints.some((taint) => taint.key === key)) return;
  setTaints(node, [...taints, { key, effect: 'NoSchedule' }]);
}

function removeTaint(node: MarkedNode, key: string): void {
  setTaints(node, node.spec.taints?.filter((taint) => taint.key !== key) ?? []);
}

function setTaints({ spec }: MarkedNode, taints: Taint[]): void {
  if (taints.length > 0) spec.taints = taints;
  else delete spec.taints;
}
