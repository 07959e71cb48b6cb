import { API_VERSION } from '../../core/api/names.js';

export interface ResourceType {
  apiVersion: string;
  plural: string;
  kind: string;
}

export interface ObjectAddress {
  namespace?: string;
  name: string;
}

const ADMISSION = 'admissionregistration.k8s.io/v1';
const DEVICES = 'resource.k8s.io/v1';

function type(apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): ResourceType {
  return { apiVersion, plural, kind };
}

export const Resource = {
  nodeGroups: type(API_VERSION, 'NodeGroup'),
  vpsieNodes: type(API_VERSION, 'VPSieNode'),
  gkeNodePools: type(API_VERSION, 'GcpGkeNodePool'),
  stateMonitors: type('monitor.example.com/v1alpha1', 'StateMonitor'),
  autoscalerConfigs: type(API_VERSION, 'AutoscalerConfig'),
  datadogMetrics: type('datadoghq.com/v1alpha1', 'DatadogMetric'),
  prometheusMetrics: type(API_VERSION, 'PrometheusMetric'),
  hpas: type('autoscaling/v2', 'HorizontalPodAutoscaler'),
  scaledObjects: type('keda.sh/v1alpha1', 'ScaledObject'),
  pods: type('v1', 'Pod'),
  nodes: type('v1', 'Node'),
  daemonSets: type('apps/v1', 'DaemonSet'),
  deployments: type('apps/v1', 'Deployment'),
  statefulSets: type('apps/v1', 'StatefulSet'),
  replicaSets: type('apps/v1', 'ReplicaSet'),
  jobs: type('batch/v1', 'Job'),
  cronJobs: type('batch/v1', 'CronJob'),
  disruptionBudgets: type('policy/v1', 'PodDisruptionBudget'),
  volumes: type('v1', 'PersistentVolume'),
  claims: type('v1', 'PersistentVolumeClaim'),
  storageClasses: type('storage.k8s.io/v1', 'StorageClass', 'storageclasses'),
  csiNodes: type('storage.k8s.io/v1', 'CSINode'),
  csiDrivers: type('storage.k8s.io/v1', 'CSIDriver'),
  storageCapacities: type('storage.k8s.io/v1', 'CSIStorageCapacity', 'csistoragecapacities'),
  deviceClasses: type(DEVICES, 'DeviceClass', 'deviceclasses'),
  resourceSlices: type(DEVICES, 'ResourceSlice'),
  resourceClaims: type(DEVICES, 'ResourceClaim'),
  resourceClaimTemplates: type(DEVICES, 'ResourceClaimTemplate'),
  volumeAttachments: type('storage.k8s.io/v1', 'VolumeAttachment'),
  namespaces: type('v1', 'Namespace'),
  limitRanges: type('v1', 'LimitRange'),
  resourceQuotas: type('v1', 'ResourceQuota'),
  runtimeClasses: type('node.k8s.io/v1', 'RuntimeClass', 'runtimeclasses'),
  podTemplates: type('v1', 'PodTemplate'),
  provisioningRequests: type('autoscaling.x-k8s.io/v1', 'ProvisioningRequest'),
  secrets: type('v1', 'Secret'),
  configMaps: type('v1', 'ConfigMap'),
  crds: type('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  serviceAccounts: type('v1', 'ServiceAccount'),
  leases: type('coordination.k8s.io/v1', 'Lease'),
  events: type('v1', 'Event'),
  apiServices: type('apiregistration.k8s.io/v1', 'APIService'),
  podMetrics: type('metrics.k8s.io/v1beta1', 'PodMetrics', 'pods'),
  /** Each metric is a resource of its own name. */
  externalMetrics: type('external.metrics.k8s.io/v1beta1', 'ExternalMetricValue', '*'),
  watermarks: type('datadoghq.com/v1alpha1', 'WatermarkPodAutoscaler'),
  accessReviews: type('authorization.k8s.io/v1', 'SelfSubjectAccessReview'),
  subjectReviews: type('authorization.k8s.io/v1', 'SubjectAccessReview'),
  admissionPolicies: type(ADMISSION, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies'),
  admissionBindings: type(ADMISSION, 'ValidatingAdmissionPolicyBinding'),
} as const;

/** The resources that scale workloads. */
export const AUTOSCALER_TYPES = [
  Resource.hpas,
  Resource.scaledObjects,
  Resource.watermarks,
  Resource.stateMonitors,
];

/** What refines a plan. Where the API or our right to it is missing, there are taken to be none. */
export const OPTIONAL_PLANNING_TYPES = [
  Resource.replicaSets,
  Resource.statefulSets,
  Resource.csiDrivers,
  Resource.storageCapacities,
  Resource.deviceClasses,
  Resource.resourceSlices,
  Resource.resourceClaims,
  Resource.resourceClaimTemplates,
];

/** The intermediate owners between a pod and its top-level workload. */
export const POD_OWNER_TYPES = [Resource.replicaSets, Resource.deployments, Resource.statefulSets];

/** The API group, which is empty for the core types. */
export function groupOf({ apiVersion }: ResourceType): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

export function apiPath(apiVersion: string): string {
  return toPath([apiVersion.includes('/') ? 'apis' : 'api', ...apiVersion.split('/')]);
}

export function collectionPath(type: ResourceType, namespace?: string): string {
  const scope = namespace ? ['namespaces', namespace] : [];
  return apiPath(type.apiVersion) + toPath([...scope, type.plural]);
}

export function objectPath(type: ResourceType, ref: ObjectAddress, subresource?: string): string {
  const parts = subresource ? [ref.name, subresource] : [ref.name];
  return collectionPath(type, ref.namespace) + toPath(parts);
}

function toPath(parts: string[]): string {
  // These would address the parent, so that deleting one object would delete them all.
  const unsafe = parts.findIndex((part) => !part || part === '.' || part === '..');
  if (unsafe >= 0) throw new Error(`"${parts[unsafe]}" is not a Kubernetes name`);
  return parts.map((part) => `/${encodeURIComponent(part)}`).join('');
}
