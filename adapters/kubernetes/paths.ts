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

function type(apiVersion: string, plural: string, kind: string): ResourceType {
  return { apiVersion, plural, kind };
}

export const Resource = {
  nodeGroups: type(API_VERSION, 'nodegroups', 'NodeGroup'),
  vpsieNodes: type(API_VERSION, 'vpsienodes', 'VPSieNode'),
  gkeNodePools: type(API_VERSION, 'gcpgkenodepools', 'GcpGkeNodePool'),
  stateMonitors: type('monitor.example.com/v1alpha1', 'statemonitors', 'StateMonitor'),
  autoscalerConfigs: type(API_VERSION, 'autoscalerconfigs', 'AutoscalerConfig'),
  datadogMetrics: type('datadoghq.com/v1alpha1', 'datadogmetrics', 'DatadogMetric'),
  prometheusMetrics: type(API_VERSION, 'prometheusmetrics', 'PrometheusMetric'),
  hpas: type('autoscaling/v2', 'horizontalpodautoscalers', 'HorizontalPodAutoscaler'),
  scaledObjects: type('keda.sh/v1alpha1', 'scaledobjects', 'ScaledObject'),
  pods: type('v1', 'pods', 'Pod'),
  nodes: type('v1', 'nodes', 'Node'),
  daemonSets: type('apps/v1', 'daemonsets', 'DaemonSet'),
  deployments: type('apps/v1', 'deployments', 'Deployment'),
  statefulSets: type('apps/v1', 'statefulsets', 'StatefulSet'),
  replicaSets: type('apps/v1', 'replicasets', 'ReplicaSet'),
  disruptionBudgets: type('policy/v1', 'poddisruptionbudgets', 'PodDisruptionBudget'),
  volumes: type('v1', 'persistentvolumes', 'PersistentVolume'),
  claims: type('v1', 'persistentvolumeclaims', 'PersistentVolumeClaim'),
  storageClasses: type('storage.k8s.io/v1', 'storageclasses', 'StorageClass'),
  csiNodes: type('storage.k8s.io/v1', 'csinodes', 'CSINode'),
  volumeAttachments: type('storage.k8s.io/v1', 'volumeattachments', 'VolumeAttachment'),
  namespaces: type('v1', 'namespaces', 'Namespace'),
  limitRanges: type('v1', 'limitranges', 'LimitRange'),
  secrets: type('v1', 'secrets', 'Secret'),
  configMaps: type('v1', 'configmaps', 'ConfigMap'),
  crds: type('apiextensions.k8s.io/v1', 'customresourcedefinitions', 'CustomResourceDefinition'),
  serviceAccounts: type('v1', 'serviceaccounts', 'ServiceAccount'),
  leases: type('coordination.k8s.io/v1', 'leases', 'Lease'),
  events: type('v1', 'events', 'Event'),
  apiServices: type('apiregistration.k8s.io/v1', 'apiservices', 'APIService'),
  podMetrics: type('metrics.k8s.io/v1beta1', 'pods', 'PodMetrics'),
  /** Each metric is a resource of its own name. */
  externalMetrics: type('external.metrics.k8s.io/v1beta1', '*', 'ExternalMetricValue'),
  watermarks: type('datadoghq.com/v1alpha1', 'watermarkpodautoscalers', 'WatermarkPodAutoscaler'),
  accessReviews: type(
    'authorization.k8s.io/v1',
    'selfsubjectaccessreviews',
    'SelfSubjectAccessReview',
  ),
  subjectReviews: type('authorization.k8s.io/v1', 'subjectaccessreviews', 'SubjectAccessReview'),
} as const;

/** The resources that scale workloads. */
export const AUTOSCALER_TYPES = [
  Resource.hpas,
  Resource.scaledObjects,
  Resource.watermarks,
  Resource.stateMonitors,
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
