// An operator can make pods for any object, so a kind is harmless only if it is listed here.

const GROUPS = new Set([
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'apiregistration.k8s.io',
  'certificates.k8s.io',
  'coordination.k8s.io',
  'discovery.k8s.io',
  'events.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'metrics.k8s.io',
  'networking.k8s.io',
  'rbac.authorization.k8s.io',
  'snapshot.storage.k8s.io',
  'storage.k8s.io',
  'cert-manager.io',
  'external-secrets.io',
  'gcp.planton.dev',
  'networking.gke.io',
  'networking.istio.io',
  'security.istio.io',
  'traefik.io',
]);

const KINDS_BY_GROUP = new Map(
  Object.entries({
    '': [
      'ComponentStatus',
      'ConfigMap',
      'Endpoints',
      'Event',
      'Secret',
      'Service',
      'ServiceAccount',
    ],
    apps: ['ControllerRevision'],
    extensions: ['Ingress', 'NetworkPolicy', 'PodSecurityPolicy'],
    policy: ['PodSecurityPolicy'],
    'gateway.networking.k8s.io': ['GatewayClass', 'GRPCRoute', 'HTTPRoute', 'ReferenceGrant'],
    'autoscaler.vpsie.com': ['PrometheusMetric'],
    'bitnami.com': ['SealedSecret'],
    'cloud.google.com': ['BackendConfig'],
    'datadoghq.com': ['DatadogMetric', 'DatadogMonitor'],
    'keda.sh': ['ClusterTriggerAuthentication', 'TriggerAuthentication'],
    'monitoring.coreos.com': ['PodMonitor', 'Probe', 'PrometheusRule', 'ServiceMonitor'],
  }),
);

/** Whether objects of this kind are known to make no pod, and to change no pod's size. */
export function isHarmless(kind: string, group = ''): boolean {
  return GROUPS.has(group) || (KINDS_BY_GROUP.get(group)?.includes(kind) ?? false);
}
