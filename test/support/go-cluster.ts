// Resources as the Go autoscaler leaves them, with the defaults that its CRDs stored.
import { Annotation, API_VERSION, Finalizer, Label } from '../../core/api/names.js';

/** A UUID that it copied to `instanceType` and never sent. */
const OFFERING = 'a0e5c7d2-11aa-4b0e-8a55-3c2f6f0d9b21';
const COPIED = { datacenterID: 'hel_1', project: 'shop', kubernetesVersion: 'v1.34.1' };

export function goGroup(name, spec = {}, { managed = true } = {}) {
  const marks = { labels: { [Label.managed]: 'true' }, finalizers: [Finalizer.nodeGroup] };
  return {
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { namespace: 'default', name, ...(managed && marks) },
    spec: {
      minNodes: 1,
      maxNodes: 10,
      kubeSizeID: 1,
      offeringIDs: [OFFERING],
      allowMixedInstances: true,
      scaleDownPolicy: {
        enabled: true,
        stabilizationWindowSeconds: 600,
        cooldownSeconds: 600,
        cpuThreshold: 50,
        memoryThreshold: 50,
      },
      costOptimization: { enabled: true, strategy: 'auto', minMonthlySavings: 10 },
      ...COPIED,
      ...spec,
    },
  };
}

/** `node` is the Node that it had claimed. The add was sent in every phase but Pending. */
export function goRecord(name, phase, options = {}) {
  const { node, requested = phase !== 'Pending', metadata, spec, status } = options;
  const nodeGroupName = name.replace(/-[^-]+$/, '');
  return {
    apiVersion: API_VERSION,
    kind: 'VPSieNode',
    metadata: {
      namespace: 'default',
      name,
      labels: { [Label.managed]: 'true', [Label.nodeGroup]: nodeGroupName },
      annotations: requested ? { [Annotation.creationRequested]: 'true' } : {},
      finalizers: [Finalizer.vpsieNode],
      ...metadata,
    },
    spec: {
      nodeGroupName,
      instanceType: OFFERING,
      vpsieInstanceID: 0,
      vpsieGroupID: 7,
      nodeName: node,
      ...COPIED,
      ...spec,
    },
    status: {
      phase,
      nodeName: ['Provisioning', 'Provisioned'].includes(phase) ? undefined : node,
      hostname: node,
      resources: { cpu: 0, memoryMB: 0, diskGB: 0 },
      ...status,
    },
  };
}

export function goConfig(globalSettings = {}, nodeGroupDefaults = {}) {
  return {
    apiVersion: API_VERSION,
    kind: 'AutoscalerConfig',
    metadata: { name: 'default' },
    spec: {
      nodeGroupDefaults: { namespace: 'default', minNodes: 1, maxNodes: 10, ...nodeGroupDefaults },
      globalSettings: {
        maxClusterWorkers: 10,
        maxConcurrentScaleUps: 1,
        maxConcurrentScaleDowns: 1,
        scaleUpCooldownSeconds: 60,
        scaleDownCooldownSeconds: 300,
        unschedulablePodGracePeriodSeconds: 30,
        nodeReadyTimeoutSeconds: 600,
        podEvictionTimeoutSeconds: 120,
        enableDynamicNodeGroupCreation: true,
        enableRebalancing: false,
        ...globalSettings,
      },
    },
  };
}

export const GO_LEASE = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  metadata: { namespace: 'kube-system', name: 'vpsie-autoscaler-leader' },
  spec: { holderIdentity: '', leaseDurationSeconds: 1 },
};
