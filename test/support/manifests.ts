// Manifests as people write them, for the commands that read files.

export const manifest = (apiVersion, kind, name, fields = {}) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name, ...fields.metadata },
});

export const podSpec = (requests = { cpu: '1' }, fields = {}) => ({
  containers: [{ name: 'app', image: 'example/app', resources: { requests } }],
  ...fields,
});

export const nodeGroup = (name = 'any', spec = {}) =>
  manifest('autoscaler.vpsie.com/v1alpha1', 'NodeGroup', name, {
    metadata: { namespace: 'kube-system' },
    spec: { minNodes: 0, maxNodes: 10, ...spec },
  });

export const workload = (kind, name, { pod = podSpec(), status, ...spec } = {}) =>
  manifest(kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: pod },
      ...spec,
    },
    status,
  });

/** A pod of the Deployment `app`. */
export const replica = (app, suffix, spec = podSpec(), status = undefined) =>
  manifest('v1', 'Pod', `${app}-5d9c-${suffix}`, {
    metadata: {
      labels: { app, 'pod-template-hash': '5d9c' },
      ownerReferences: [{ kind: 'ReplicaSet', name: `${app}-5d9c`, controller: true }],
    },
    spec,
    status,
  });

export const offerings = [
  { id: 'small', monthlyPrice: 20.1, allocatable: { cpu: 2, memory: '4Gi' } },
  { id: 'large', monthlyPrice: 70.2, allocatable: { cpu: 8, memory: '16Gi' } },
];

export const node = (name, { group = 'any', size = 'small', ...fields } = {}) =>
  manifest('v1', 'Node', name, {
    metadata: {
      labels: { 'autoscaler.vpsie.com/nodegroup': group, 'node.kubernetes.io/instance-type': size },
    },
    status: { allocatable: offerings.find(({ id }) => id === size).allocatable },
    ...fields,
  });
