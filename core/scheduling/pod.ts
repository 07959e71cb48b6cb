import { API_GROUP, keyOf } from '../api/names.js';
import type { Condition } from '../api/object.js';
import { memoized } from '../collections.js';
import type { Labels, RawPod, RawPodVolume, Toleration } from './objects.js';
import { toShape, type ClaimReference, type Shape, type ShapeInterner } from './shape.js';
import { isHoldToleration } from './taints.js';

/** A pod, cut down to what planning reads. Plain data; times are epoch milliseconds. */
export interface Pod {
  /** `namespace/name`. */
  key: string;
  namespace: string;
  name: string;
  uid: string;
  shape: Shape;
  labels: Labels;
  /** Only those that autoscalers read. */
  annotations: Readonly<Labels>;
  /** Its controller. */
  owner?: { kind: string; name: string };
  priority: number;
  nodeName?: string;
  nominatedNodeName?: string;
  phase: string;
  ready: boolean;
  gated: boolean;
  /** A DaemonSet runs it, or a controller that says that it works like one. */
  daemon: boolean;
  /** It is the mirror of a kubelet's static pod. */
  mirror: boolean;
  createdAt: number;
  startedAt?: number;
  /** Since when it has been Ready. */
  readyAt?: number;
  /** Since when the scheduler has found no node for it. */
  unschedulableAt?: number;
  /** Its deletion timestamp: when its grace period ends. */
  terminatingAt?: number;
  /** Of a ReplicaSet's pods, those with the lowest cost are removed first. */
  deletionCost?: number;
  /** Its spec was changed after its creation, as by an in-place resize, and not only by us. */
  wasEdited: boolean;
  /** The names of its `hostPath` and disk-backed `emptyDir` volumes. */
  localVolumes: readonly string[];
  /** Those of `localVolumes` that are a `hostPath`. */
  hostPaths: readonly string[];
  /** Tolerations with `tolerationSeconds`, except those for Kubernetes' own node taints. */
  timedTolerations?: Toleration[];
  /** While it has no node, the values of the holds that we have let it tolerate, oldest first. */
  toleratedHolds?: string[];
  /** The names of its PersistentVolumeClaims, in its own namespace. */
  claims: readonly string[];
  /** Those of `claims` that are deleted with the pod. */
  ephemeralClaims: readonly string[];
  /** The ResourceClaims that have been made for it from templates. */
  generatedClaims?: ClaimReference[];
}

/** Pods below this priority neither get a machine nor keep one. */
export const EXPENDABLE_BELOW = -10;

export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

const ANNOTATION_PREFIXES = [
  'cluster-autoscaler.kubernetes.io/',
  'autoscaling.x-k8s.io/',
  'karpenter.sh/',
  'components.gke.io/component-name',
  `${API_GROUP}/`,
];
const DAEMON_POD = 'cluster-autoscaler.kubernetes.io/daemonset-pod';
// Most pods share these empty values, which saves memory.
const NO_NAMES: readonly string[] = Object.freeze([]);
const NO_ANNOTATIONS: Readonly<Labels> = Object.freeze({});

export function toPod(raw: RawPod, interner?: ShapeInterner): Pod {
  const { metadata, spec, status } = raw;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const daemon = owner?.kind === 'DaemonSet' || metadata.annotations?.[DAEMON_POD] === 'true';
  const fresh = toShape(daemon && spec?.nodeName ? withoutNodePin(raw) : raw);
  const shape = interner?.intern(fresh) ?? fresh;
  const labels = metadata.labels ?? {};
  const createdAt = timeOf(metadata.creationTimestamp) ?? 0;
  const unschedulable = status?.conditions?.find(
    (condition) =>
      condition.type === 'PodScheduled' && condition.status === 'False' && isRefusal(condition),
  );
  const ready = status?.conditions?.find(
    ({ type, status }) => type === 'Ready' && status === 'True',
  );
  const deletionCost = metadata.annotations?.[DELETION_COST];
  const holds = toleratedHoldsOf(spec?.tolerations);
  const key = keyOf({ namespace: shape.namespace, name: metadata.name });
  return {
    key,
    namespace: shape.namespace,
    name: metadata.name,
    uid: metadata.uid ?? key,
    shape,
    labels: Object.keys(labels).length === Object.keys(shape.labels).length ? shape.labels : labels,
    annotations: keptAnnotations(metadata.annotations),
    owner: owner && { kind: owner.kind, name: owner.name },
    priority: shape.priority,
    nodeName: spec?.nodeName || undefined,
    nominatedNodeName: status?.nominatedNodeName || undefined,
    phase: status?.phase ?? 'Pending',
    ready: ready !== undefined,
    gated: Boolean(spec?.schedulingGates?.length),
    daemon,
    mirror: metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined,
    createdAt,
    startedAt: timeOf(status?.startTime),
    readyAt: timeOf(ready?.lastTransitionTime),
    deletionCost: deletionCost === undefined ? undefined : Number(deletionCost),
    wasEdited: (metadata.generation ?? 1) > 1 + (holds?.length ?? 0),
    unschedulableAt: unschedulable && (timeOf(unschedulable.lastTransitionTime) ?? createdAt),
    terminatingAt: timeOf(metadata.deletionTimestamp),
    localVolumes: namesOf(spec?.volumes, (volume) => (isLocal(volume) ? volume.name : undefined)),
    hostPaths: namesOf(spec?.volumes, ({ name, hostPath }) => hostPath && name),
    timedTolerations: timedTolerationsOf(spec?.tolerations),
    toleratedHolds: spec?.nodeName ? undefined : holds,
    claims: namesOf(spec?.volumes, ({ name, ephemeral, persistentVolumeClaim }) =>
      ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName,
    ),
    ephemeralClaims: namesOf(
      spec?.volumes,
      ({ name, ephemeral }) => ephemeral && `${metadata.name}-${name}`,
    ),
    generatedClaims: status?.resourceClaimStatuses?.map(({ name, resourceClaimName }) => {
      return { name, claim: resourceClaimName };
    }),
  };
}

/** Whether the scheduler has tried the pod and found no node for it. */
export function needsNode(pod: Pod): boolean {
  return pod.unschedulableAt !== undefined && !pod.nodeName && !pod.gated && isMovable(pod);
}

export function isFinished({ phase }: Pod): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}

export function holdsResources(pod: Pod): boolean {
  return pod.nodeName !== undefined && !isFinished(pod);
}

/** Whether the pod would need room on another node if its own were removed. */
export function isMovable(pod: Pod): boolean {
  return !pod.daemon && !pod.mirror && pod.terminatingAt === undefined && !isFinished(pod);
}

/** Whether a removal of its node must find the pod room. */
export function isWorthMoving(pod: Pod): boolean {
  return isMovable(pod) && !isExpendable(pod);
}

export function isExpendable(pod: Pod): boolean {
  return pod.priority < EXPENDABLE_BELOW || followsNodes(pod);
}

/** StateMonitor pods scale with the node count, so they must not cause or block scaling. */
export function followsNodes({ owner }: Pod): boolean {
  return owner?.kind === 'StateMonitor';
}

/** The same for all the pods of one controller, and different for every pod that has none. */
export const workloadKey = memoized(({ namespace, owner, key }: Pod): string =>
  owner ? `${owner.kind}/${namespace}/${owner.name}` : key,
);

/** Manifests often say `creationTimestamp: null`. */
export function timeOf(timestamp: string | undefined): number | undefined {
  return timestamp ? Date.parse(timestamp) : undefined;
}

/** The scheduler calls a device selector that fails an error of its own, but the pod is as stuck. */
function isRefusal({ reason, message }: Condition): boolean {
  return (
    reason === 'Unschedulable' || (reason === 'SchedulerError' && /\bCEL\b/.test(message ?? ''))
  );
}

/** A DaemonSet pins each pod to its node, which would give each a shape of its own. */
function withoutNodePin(raw: RawPod): RawPod {
  const affinity = { ...raw.spec?.affinity, nodeAffinity: undefined };
  return { ...raw, spec: { ...raw.spec, affinity } };
}

function keptAnnotations(annotations: Labels | undefined): Readonly<Labels> {
  const kept = Object.entries(annotations ?? {}).filter(([key]) =>
    ANNOTATION_PREFIXES.some((prefix) => key.startsWith(prefix)),
  );
  return kept.length > 0 ? Object.fromEntries(kept) : NO_ANNOTATIONS;
}

function timedTolerationsOf(tolerations: Toleration[] = []): Toleration[] | undefined {
  const timed = tolerations.filter(
    ({ key, tolerationSeconds }) =>
      typeof tolerationSeconds === 'number' && !key?.startsWith('node.kubernetes.io/'),
  );
  return timed.length > 0 ? timed : undefined;
}

function toleratedHoldsOf(tolerations: Toleration[] = []): string[] | undefined {
  const values = tolerations.filter(isHoldToleration).map(({ value }) => value!);
  return values.length > 0 ? values : undefined;
}

function isLocal({ hostPath, emptyDir }: RawPodVolume): boolean {
  return Boolean(hostPath) || (emptyDir !== undefined && emptyDir?.medium !== 'Memory');
}

function namesOf(
  volumes: RawPodVolume[] | undefined,
  nameOf: (volume: RawPodVolume) => string | undefined,
): readonly string[] {
  const names = new Set(volumes?.flatMap((volume) => nameOf(volume) ?? []));
  return names.size > 0 ? [...names] : NO_NAMES;
}
