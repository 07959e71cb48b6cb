import type { DeviceSet } from '../api/device-fields.js';
import { Annotation, Label, nameFromKey, TaintKey } from '../api/names.js';
import type { Taint } from '../api/object.js';
import type { Offering } from '../fleet/offering.js';
import { MINUTE } from '../time.js';
import type { Labels, RawNode } from './objects.js';
import { timeOf } from './pod.js';
import { isExtended, parseQuantity, toResources, type Resources } from './quantity.js';
import { isHoldTaint, isStartupTaint } from './taints.js';

/** A Node, cut down to what planning reads. Plain data; times are epoch milliseconds. */
export interface Node {
  name: string;
  uid: string;
  labels: Labels;
  annotations: Labels;
  taints: Taint[];
  unschedulable: boolean;
  capacity: Resources;
  allocatable: Resources;
  ready: boolean;
  /** When the Ready condition last changed, either way. */
  readySince?: number;
  /** Its kubelet has been told that the machine is about to stop, and is stopping the pods. */
  shuttingDown?: true;
  createdAt: number;
  terminatingAt?: number;
  providerId?: string;
  internalIp?: string;
  kubeletVersion?: string;
  /** The devices that a predicted node has. They stand in for any ResourceSlices of their drivers. */
  expectedDevices?: DeviceSet[];
}

/** The kubelet's words in a graceful node shutdown. The condition's reason is the usual one. */
const SHUTDOWN_MESSAGE = 'node is shutting down';

export function toNode({ metadata, spec, status }: RawNode): Node {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return {
    name: metadata.name,
    uid: metadata.uid ?? metadata.name,
    labels: metadata.labels ?? {},
    annotations: metadata.annotations ?? {},
    taints: (spec?.taints ?? []).map(({ key, value, effect }) => ({
      key,
      ...(value && { value }),
      effect,
    })),
    unschedulable: spec?.unschedulable ?? false,
    capacity: toResources(status?.capacity ?? status?.allocatable),
    allocatable: toResources(status?.allocatable ?? status?.capacity),
    ready: ready?.status === 'True',
    readySince: timeOf(ready?.lastTransitionTime),
    ...(ready?.status === 'False' &&
      ready.message?.includes(SHUTDOWN_MESSAGE) && { shuttingDown: true }),
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    terminatingAt: timeOf(metadata.deletionTimestamp),
    providerId: spec?.providerID,
    internalIp: status?.addresses?.find(({ type }) => type === 'InternalIP')?.address,
    kubeletVersion: status?.nodeInfo?.kubeletVersion,
  };
}

/** After a node has been Ready for this long, we stop waiting for its provider to label it. */
const LABELLING_TIME = MINUTE;

/**
 * Whether the node has finished starting: it is Ready and labelled, has no start-up taint, and
 * advertises its devices.
 */
export function isUsable(
  node: Node,
  group?: { spec: { startupTaints?: Taint[] } },
  offering?: Pick<Offering, 'allocatable' | 'readyAnnotation'>,
  now = -Infinity,
): boolean {
  const isLabelled =
    !offering?.readyAnnotation ||
    Boolean(node.annotations[offering.readyAnnotation]) ||
    now - (node.readySince ?? node.createdAt) >= LABELLING_TIME;
  const advertised = ([name, quantity]: [string, string]): boolean =>
    !isExtended(name) || !parseQuantity(quantity) || (node.allocatable[name] ?? 0) > 0;
  return (
    node.ready &&
    isLabelled &&
    !node.taints.some((taint) => isStartupTaint(taint, group?.spec.startupTaints)) &&
    Object.entries(offering?.allocatable ?? {}).every(advertised)
  );
}

export function isControlPlane({ labels }: Node): boolean {
  return ['control-plane', 'master'].some((role) => `node-role.kubernetes.io/${role}` in labels);
}

/** Whether the node has our hold taint, which keeps it for the pods that are planned for it. */
export function isHeld(node: Node): boolean {
  return node.taints.some(isHoldTaint);
}

/** When the node's hold runs out, or 0 if it does not say. */
export function holdDeadlineOf({ annotations }: Node): number {
  return Date.parse(annotations[Annotation.holdUntil] ?? '') || 0;
}

/** Whether the node has our taint that makes the scheduler prefer every other node. */
export function isSteeredAway(node: Node): boolean {
  return node.taints.some(({ key }) => key === TaintKey.scaleIn);
}

export function isMemberOf(groupKey: string, { labels }: Node): boolean {
  const { namespace, name } = nameFromKey(groupKey);
  return labels[Label.nodeGroup] === name && labels[Label.nodeGroupNamespace] === namespace;
}

/** The labels that tell which group a node belongs to. */
export function membershipLabels(groupKey: string): Labels {
  const { namespace, name } = nameFromKey(groupKey);
  return { [Label.nodeGroup]: name, [Label.nodeGroupNamespace]: namespace };
}
