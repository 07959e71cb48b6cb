import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import type { DeviceObjects } from '../devices/claims.js';
import { toDeviceClass, toResourceClaim } from '../devices/objects.js';
import { toResourceClaimTemplate, toResourceSlice } from '../devices/objects.js';
import { toController, type Controller } from './controllers.js';
import { toNode, type Node } from './node.js';
import type { Labels, LabelSelector, RawDisruptionBudget } from './objects.js';
import { toPod, type Pod } from './pod.js';
import { ShapeInterner } from './shape.js';
import {
  toClaim,
  toCsiDriver,
  toCsiNode,
  toStorageCapacity,
  toStorageClass,
  toVolume,
  type Claim,
  type CsiDriver,
  type CsiNode,
  type StorageCapacity,
  type StorageClass,
  type Volume,
} from './storage.js';
import { toDaemonSet, toLimitRange, type DaemonSet, type LimitRange } from './templates.js';

export { toClaim, toCsiNode, toDaemonSet, toLimitRange, toNode, toPod, toStorageClass, toVolume };
export { ShapeInterner, toController, toCsiDriver, toStorageCapacity };
export { toDeviceClass, toResourceClaim, toResourceClaimTemplate, toResourceSlice };
export type { Claim, CsiNode, DaemonSet, LimitRange, Node, Pod, StorageClass, Volume };

/** The Kubernetes objects that planning reads, as plain data that can be sent to another thread. */
export interface Cluster extends DeviceObjects {
  pods: Pod[];
  nodes: Node[];
  daemonSets: DaemonSet[];
  replicaSets: Controller[];
  statefulSets: Controller[];
  disruptionBudgets: DisruptionBudget[];
  volumes: Volume[];
  claims: Claim[];
  storageClasses: StorageClass[];
  csiNodes: CsiNode[];
  csiDrivers: CsiDriver[];
  storageCapacities: StorageCapacity[];
  namespaces: Namespace[];
  limitRanges: LimitRange[];
}

export interface DisruptionBudget {
  key: string;
  namespace: string;
  name: string;
  selector?: LabelSelector;
  disruptionsAllowed: number;
  currentHealthy: number;
  desiredHealthy: number;
  expectedPods?: number;
  unhealthyPodEvictionPolicy?: string;
}

export interface Namespace {
  name: string;
  uid?: string;
  labels: Labels;
}

/** Objects of other kinds are skipped. */
export function toCluster(objects: KubeObject[]): Cluster {
  const interner = new ShapeInterner();
  const all = <T>(kind: string, convert: (raw: KubeObject) => T): T[] =>
    objects.filter((object) => object.kind === kind).map(convert);
  return {
    pods: all('Pod', (raw) => toPod(raw, interner)),
    nodes: all('Node', toNode),
    daemonSets: all('DaemonSet', toDaemonSet),
    replicaSets: all('ReplicaSet', toController),
    statefulSets: all('StatefulSet', toController),
    disruptionBudgets: all('PodDisruptionBudget', toDisruptionBudget),
    volumes: all('PersistentVolume', toVolume),
    claims: all('PersistentVolumeClaim', toClaim),
    storageClasses: all('StorageClass', toStorageClass),
    csiNodes: all('CSINode', toCsiNode),
    csiDrivers: all('CSIDriver', toCsiDriver),
    storageCapacities: all('CSIStorageCapacity', toStorageCapacity),
    deviceClasses: all('DeviceClass', toDeviceClass),
    resourceSlices: all('ResourceSlice', toResourceSlice),
    resourceClaims: all('ResourceClaim', toResourceClaim),
    resourceClaimTemplates: all('ResourceClaimTemplate', toResourceClaimTemplate),
    namespaces: all('Namespace', toNamespace),
    limitRanges: all('LimitRange', toLimitRange),
  };
}

export function toDisruptionBudget(raw: RawDisruptionBudget): DisruptionBudget {
  const { name, namespace = 'default' } = raw.metadata;
  return {
    key: keyOf({ namespace, name }),
    namespace,
    name,
    selector: raw.spec?.selector,
    disruptionsAllowed: raw.status?.disruptionsAllowed ?? 0,
    currentHealthy: raw.status?.currentHealthy ?? 0,
    desiredHealthy: raw.status?.desiredHealthy ?? 0,
    expectedPods: raw.status?.expectedPods,
    unhealthyPodEvictionPolicy: raw.spec?.unhealthyPodEvictionPolicy,
  };
}

export function toNamespace({ metadata }: KubeObject): Namespace {
  return { name: metadata.name, uid: metadata.uid, labels: metadata.labels ?? {} };
}
