// The pods and the PodDisruptionBudget that a StateMonitor owns.
import { pick } from '../collections.js';
import { digest } from '../digest.js';
import { Label } from '../api/names.js';
import type { KubeObject, OwnerReference } from '../api/object.js';
import type { StateMonitor } from '../api/state-monitor.js';
import type { Labels, RawPod } from '../scheduling/objects.js';
import { timeOf } from '../scheduling/pod.js';
import { nodesPerReplica } from './proportional.js';

const APP = 'state-monitor';
const NAME_LABEL = 'monitor.example.com/name';
const REVISION = 'monitor.example.com/revision';
const LONGEST_LABEL = 63;

// The order of these fields goes into a pod's revision, so changing it would replace every pod.
const CONTAINER_FIELDS = [
  'command',
  'args',
  'envFrom',
  'ports',
  'readinessProbe',
  'livenessProbe',
  'securityContext',
  'volumeMounts',
  'imagePullPolicy',
] as const;
const POD_FIELDS = [
  'tolerations',
  'affinity',
  'nodeSelector',
  'priorityClassName',
  'imagePullSecrets',
  'volumes',
  'terminationGracePeriodSeconds',
] as const;

export const MONITOR_POD_SELECTOR = `app=${APP}`;

export interface Manifest extends KubeObject {
  spec: object;
}

/** A pod that may be a StateMonitor's. Times are epoch milliseconds. */
export interface MonitorPod {
  namespace?: string;
  name: string;
  uid?: string;
  owner?: OwnerReference;
  index: number;
  revision?: string;
  createdAt: number;
  /** Unset while it is not Ready. */
  readySince?: number;
  finished: boolean;
  /** When its grace period ends. */
  terminatingAt?: number;
  /** It was deleted with no grace period, so only a finalizer can be keeping it. */
  forced: boolean;
}

export function toMonitorPod(raw: RawPod): MonitorPod {
  const { metadata, status } = raw;
  const ready = status?.conditions?.find((c) => c.type === 'Ready' && c.status === 'True');
  const createdAt = timeOf(metadata.creationTimestamp) ?? 0;
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    owner: monitorOwning(raw),
    index: Number(metadata.name.split('-').at(-1)),
    revision: metadata.annotations?.[REVISION],
    createdAt,
    readySince: ready && (timeOf(ready.lastTransitionTime) ?? createdAt),
    finished: status?.phase === 'Failed' || status?.phase === 'Succeeded',
    terminatingAt: timeOf(metadata.deletionTimestamp),
    forced: metadata.deletionGracePeriodSeconds === 0,
  };
}

export function monitorOwning({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(
    (owner) => owner.controller && owner.kind === 'StateMonitor',
  );
}

/** The budget's name, and the prefix of the pods' names. */
export function baseNameOf({ metadata }: StateMonitor): string {
  return `${APP}-${metadata.name}`;
}

/** A hash of the fields that end up in a pod, so that other edits replace no pod. */
export function revisionOf(monitor: StateMonitor): string {
  const { namespace, podTemplate } = monitor.spec;
  const { labels, annotations } = podTemplate ?? {};
  return digest(JSON.stringify([namespace, labels, annotations, podSpec(monitor, 0)]));
}

export function podOf(monitor: StateMonitor, index: number): Manifest {
  const { labels, annotations } = monitor.spec.podTemplate ?? {};
  return {
    metadata: {
      ...belongingTo(monitor),
      name: `${baseNameOf(monitor)}-${index}`,
      labels: { ...labels, ...labelsOf(monitor) },
      annotations: {
        ...annotations,
        [REVISION]: revisionOf(monitor),
        // Cluster Autoscaler, where it runs, would otherwise keep a node for this pod.
        'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
      },
    },
    spec: podSpec(monitor, index),
  };
}

/** Always a whole minAvailable: Kubernetes takes the other forms only for owners that it can scale. */
export function budgetOf(monitor: StateMonitor, desired: number): Manifest | undefined {
  if (!monitor.spec.podDisruptionBudget) return undefined;
  const { minAvailable, maxUnavailable = 1 } = monitor.spec.podDisruptionBudget;
  const pods = (amount: number | string): number =>
    String(amount).endsWith('%')
      ? Math.ceil((parseInt(String(amount)) * desired) / 100)
      : Number(amount);
  return {
    metadata: { ...belongingTo(monitor), name: baseNameOf(monitor), labels: labelsOf(monitor) },
    spec: {
      selector: { matchLabels: labelsOf(monitor) },
      minAvailable:
        minAvailable === undefined
          ? Math.max(desired - pods(maxUnavailable), 0)
          : pods(minAvailable),
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
    },
  };
}

function podSpec(monitor: StateMonitor, index: number): object {
  const { monitorImage: image, resources, podTemplate: template = {} } = monitor.spec;
  const spread = {
    topologyKey: Label.hostname,
    maxSkew: 1,
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: labelsOf(monitor) },
  };
  return {
    serviceAccountName: APP,
    containers: [
      {
        name: 'monitor',
        env: [...environment(monitor, index), ...(template.env ?? [])],
        image,
        resources,
        ...pick(template, CONTAINER_FIELDS),
      },
    ],
    topologySpreadConstraints: template.topologySpreadConstraints ?? [spread],
    ...pick(template, POD_FIELDS),
  };
}

function environment({ spec }: StateMonitor, index: number): object[] {
  const ratio = nodesPerReplica(spec);
  return [
    { name: 'MONITOR_INDEX', value: String(index) },
    ...(ratio ? [{ name: 'NODES_PER_MONITOR', value: String(ratio) }] : []),
    { name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
  ];
}

function labelsOf({ metadata: { name } }: StateMonitor): Labels {
  const value = name.length > LONGEST_LABEL ? `${name.slice(0, 48)}-${digest(name)}` : name;
  return { app: APP, [NAME_LABEL]: value };
}

function belongingTo({ apiVersion, kind, metadata: { name, uid }, spec }: StateMonitor): object {
  const owner = { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
  return { namespace: spec.namespace, ownerReferences: [owner] };
}
