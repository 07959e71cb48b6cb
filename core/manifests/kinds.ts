import { z } from 'zod';
import { AUTOSCALER_CONFIG } from '../api/autoscaler-config.js';
import { countOrPercent } from '../api/fields.js';
import { gkeNodePoolSpec, gkeNodePoolStatus, withNameRule } from '../api/gke-node-pool.js';
import { API_GROUP } from '../api/names.js';
import { nodeGroupSpec, nodeGroupStatus } from '../api/node-group.js';
import { STATE_MONITOR } from '../api/state-monitor.js';
import { vpsieNodeSpec, vpsieNodeStatus } from '../api/vpsie-node.js';
import { WATERMARK } from '../api/watermark.js';
import { REQUEST_KINDS } from '../provisioning-requests/manifests.js';
import * as device from './device-fields.js';
import * as field from './fields.js';
import { metadata, quantities, some, text, texts, whole } from './fields.js';

export interface KnownKind {
  /** The API group. Other projects have a Node or a Job of their own. */
  group: string;
  namespaced: boolean;
  schema: z.ZodType;
  /** Which counts, in either order, of a copy that a cluster stored and one that a person wrote. */
  preferredCopy?: 'stored' | 'written';
}

/** The values of `apiVersion` that are current for a kind. */
export function versionsOf({ group }: KnownKind): string[] {
  if (group === '') return ['v1'];
  if (group === 'autoscaling') return ['autoscaling/v2', 'autoscaling/v1'];
  const isBuiltIn = !group.includes('.') || /[.-]k8s\.io$/.test(group);
  return [`${group}/${isBuiltIn ? 'v1' : 'v1alpha1'}`];
}

function namespaced(group: string, required: z.ZodRawShape, optional = {}): KnownKind {
  return { group, namespaced: true, schema: some(optional).extend({ metadata, ...required }) };
}

function clusterWide(group: string, required: z.ZodRawShape, optional = {}): KnownKind {
  return { ...namespaced(group, required, optional), namespaced: false };
}

/** The top level is strict too, to catch a spec field that is not indented enough. */
function ours(spec: z.ZodType, status: z.ZodType): KnownKind {
  const head = { apiVersion: text.optional(), kind: text.optional(), metadata };
  const schema = z.strictObject({ ...head, spec, status: status.optional() });
  return { group: API_GROUP, namespaced: true, schema };
}

function workload(group: string, spec: z.ZodRawShape = {}, optional = {}): KnownKind {
  const common = { replicas: whole, selector: field.labelSelector };
  const template = field.podTemplate;
  const fields = some({ ...common, ...spec }).extend({ template });
  return editable(group, field.withoutTypos(fields), optional);
}

function scaler(group: string, spec: z.ZodRawShape): KnownKind {
  return editable(group, some(spec).extend({ scaleTargetRef: reference }));
}

function editable(group: string, spec: z.ZodType, optional = {}): KnownKind {
  return { ...namespaced(group, { spec }, optional), preferredCopy: 'written' };
}

const reference = some({ kind: text }).extend({ name: text });
const replicaBounds = { minReplicas: whole, maxReplicas: whole };
const updateStrategy = some({ type: text, rollingUpdate: some({ partition: whole }) });
const rolloutSpec = some({
  replicas: whole,
  selector: field.labelSelector,
  paused: z.boolean(),
  template: field.podTemplate,
  workloadRef: reference,
});
const storageCapacity = {
  nodeTopology: field.labelSelector,
  capacity: field.quantity,
  maximumVolumeSize: field.quantity,
};
const nodeStatus = some({
  capacity: quantities,
  allocatable: quantities,
  conditions: field.conditions,
  addresses: z.array(some({ type: text, address: text })),
});
const limit = some({
  default: quantities,
  defaultRequest: quantities,
  min: quantities,
  max: quantities,
});
const topology = some({ matchLabelExpressions: z.array(some({ key: text, values: texts })) });
const csiDriver = some({ name: text, topologyKeys: texts, allocatable: some({ count: whole }) });
const nodeSpec = some({ taints: field.taints, unschedulable: z.boolean() });
const budgetSpec = some({
  selector: field.labelSelector,
  minAvailable: countOrPercent,
  maxUnavailable: countOrPercent,
});
const budgetStatus = some({
  disruptionsAllowed: whole,
  currentHealthy: whole,
  desiredHealthy: whole,
});
const storageClass = {
  provisioner: text,
  volumeBindingMode: z.enum(['Immediate', 'WaitForFirstConsumer']),
  allowedTopologies: z.array(topology),
};
const runtimeClass = {
  overhead: some({ podFixed: quantities }),
  scheduling: some({ nodeSelector: field.labels, tolerations: field.tolerations }),
};

const nodePool = ours(gkeNodePoolSpec, gkeNodePoolStatus);

/** The kinds that affect a plan. */
export const KINDS = new Map<string, KnownKind>(
  Object.entries({
    NodeGroup: ours(nodeGroupSpec, nodeGroupStatus),
    VPSieNode: ours(vpsieNodeSpec, vpsieNodeStatus),
    AutoscalerConfig: {
      ...ours(AUTOSCALER_CONFIG.spec, AUTOSCALER_CONFIG.status),
      namespaced: false,
    },
    GcpGkeNodePool: { ...nodePool, schema: withNameRule(nodePool.schema) },
    Node: clusterWide('', { status: nodeStatus }, { spec: nodeSpec }),
    Pod: namespaced('', { spec: field.podSpec }, { status: field.podStatus }),
    Deployment: workload('apps', { paused: z.boolean() }),
    Rollout: editable('argoproj.io', rolloutSpec),
    ReplicationController: workload('', {
      selector: field.labels.transform((matchLabels) => ({ matchLabels })),
    }),
    ReplicaSet: workload('apps'),
    DaemonSet: workload('apps', { updateStrategy }),
    StatefulSet: workload(
      'apps',
      {
        updateStrategy,
        ordinals: some({ start: whole }),
        volumeClaimTemplates: z.array(some({ spec: field.claimSpec }).extend({ metadata })),
      },
      { status: some({ updateRevision: text }) },
    ),
    Job: workload(
      'batch',
      { parallelism: whole, completions: whole, suspend: z.boolean() },
      { status: some({ succeeded: whole, conditions: field.conditions }) },
    ),
    HorizontalPodAutoscaler: scaler('autoscaling', replicaBounds),
    WatermarkPodAutoscaler: scaler(WATERMARK.group, { ...replicaBounds, dryRun: z.boolean() }),
    ScaledObject: scaler('keda.sh', { minReplicaCount: whole, maxReplicaCount: whole }),
    StateMonitor: { ...editable(STATE_MONITOR.group, STATE_MONITOR.spec), namespaced: false },
    PodDisruptionBudget: namespaced('policy', { spec: budgetSpec }, { status: budgetStatus }),
    PersistentVolume: clusterWide('', {
      spec: some({
        storageClassName: text,
        capacity: quantities,
        accessModes: texts,
        nodeAffinity: some({ required: field.nodeSelector }),
      }),
    }),
    // Applying a claim again does not part it from its volume.
    PersistentVolumeClaim: {
      ...namespaced('', { spec: field.claimSpec }),
      preferredCopy: 'stored',
    },
    StorageClass: clusterWide('storage.k8s.io', {}, storageClass),
    CSINode: clusterWide('storage.k8s.io', { spec: some({ drivers: z.array(csiDriver) }) }),
    CSIDriver: clusterWide('storage.k8s.io', {}, { spec: some({ storageCapacity: z.boolean() }) }),
    CSIStorageCapacity: namespaced('storage.k8s.io', { storageClassName: text }, storageCapacity),
    DeviceClass: clusterWide('resource.k8s.io', {}, { spec: device.deviceClassSpec }),
    ResourceSlice: clusterWide('resource.k8s.io', { spec: device.resourceSliceSpec }),
    // Applying a claim again does not take its devices away.
    ResourceClaim: {
      ...namespaced(
        'resource.k8s.io',
        { spec: device.resourceClaimSpec },
        { status: device.resourceClaimStatus },
      ),
      preferredCopy: 'stored',
    },
    ResourceClaimTemplate: editable(
      'resource.k8s.io',
      z.looseObject({ spec: device.resourceClaimSpec }),
    ),
    Namespace: clusterWide('', {}),
    LimitRange: namespaced('', { spec: some({ limits: z.array(limit) }) }),
    PriorityClass: clusterWide(
      'scheduling.k8s.io',
      { value: z.int() },
      { globalDefault: z.boolean() },
    ),
    RuntimeClass: clusterWide('node.k8s.io', {}, runtimeClass),
    ...REQUEST_KINDS,
  }),
);
