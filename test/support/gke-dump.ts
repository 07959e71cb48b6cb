// The objects of a GKE cluster, as `kubectl get -o json` shows them.
import { Label } from '../../core/api/names.js';
import { rawDaemonSet, rawNode, rawPod } from './builders.js';

export const POOL = 'cloud.google.com/gke-nodepool';
export const ZONES = ['us-central1-a', 'us-central1-b', 'us-central1-c'];
const METADATA_SERVER = { 'iam.gke.io/gke-metadata-server-enabled': 'true' };
const ANYWHERE = [{ operator: 'Exists' }];
const DAEMONS = {
  'fluentbit-gke': {
    cpu: '105m',
    memory: '230Mi',
    volumes: [{ name: 'log', hostPath: { path: '/var/log' } }],
  },
  'gke-metadata-server': { cpu: '100m', memory: '100Mi', nodeSelector: METADATA_SERVER },
  'pdcsi-node': { cpu: '10m', memory: '20Mi' },
};

export function gkeDaemonSets() {
  return Object.entries(DAEMONS).map(([name, options]) =>
    rawDaemonSet(name, { namespace: 'kube-system', tolerations: ANYWHERE, ...options }),
  );
}

/** A pool's nodes, which take the zones in turn. `objects` has their system pods too. */
export function gkePool(pool, type, count, { labels = {}, zones = ZONES, ...options } = {}) {
  const cores = Number(type.split('-').at(-1));
  const nodes = Array.from({ length: count }, (_, index) => {
    const name = `gke-prod-${pool}-1a2b3c4d-n${index}`;
    const zone = zones[index % zones.length];
    const node = rawNode(name, {
      cpu: `${cores * 1000 - 90}m`,
      memory: `${Math.floor(cores * 3.4)}Gi`,
      zone,
      labels: {
        'kubernetes.io/os': 'linux',
        'topology.gke.io/zone': zone,
        'cloud.google.com/machine-family': type.split('-')[0],
        [Label.instanceType]: type,
        [POOL]: pool,
        ...METADATA_SERVER,
        ...labels,
      },
      ...options,
    });
    return { ...node, spec: { ...node.spec, providerID: `gce://acme-prod/${zone}/${name}` } };
  });
  const names = nodes.map(({ metadata }) => metadata.name);
  return { names, objects: [...nodes, ...names.flatMap(systemPodsOn)] };
}

function systemPodsOn(nodeName) {
  const onNode = { namespace: 'kube-system', nodeName, tolerations: ANYWHERE };
  const annotations = { 'kubernetes.io/config.mirror': 'abc' };
  return [
    rawPod(`kube-proxy-${nodeName}`, {
      ...onNode,
      memory: '0',
      annotations,
      owner: { kind: 'Node', name: nodeName },
    }),
    ...Object.entries(DAEMONS).map(([name, options]) =>
      rawPod(`${name}-${nodeName}`, { ...onNode, ...options, owner: { kind: 'DaemonSet', name } }),
    ),
  ];
}

/** The pods of a Deployment `namespace/name`, one for each entry of `nodeNames`. */
export function replicasOn(nodeNames, key, options = {}) {
  const [namespace, name] = key.split('/');
  return nodeNames.map((nodeName, index) =>
    rawPod(`${name}-7d9f-${index}`, {
      namespace,
      nodeName,
      labels: { app: name, 'pod-template-hash': '7d9f' },
      cpu: '500m',
      memory: '1Gi',
      ...options,
    }),
  );
}

export function budgetOf(key, spec) {
  const [namespace, name] = key.split('/');
  const selector = { matchLabels: { app: name } };
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { namespace, name },
    spec: { selector, ...spec },
  };
}

/** A StatefulSet's pod, with its claim and a disk that only that zone can attach. */
export function podWithDisk(name, nodeName, zone) {
  const inZone = {
    matchExpressions: [{ key: 'topology.gke.io/zone', operator: 'In', values: [zone] }],
  };
  return [
    rawPod(name, {
      ...{ namespace: 'data', nodeName, cpu: '500m', memory: '2Gi' },
      owner: { kind: 'StatefulSet', name: 'db' },
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
    }),
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace: 'data', name },
      spec: { volumeName: name },
      status: { phase: 'Bound' },
    },
    {
      ...{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name } },
      spec: {
        csi: { driver: 'pd.csi.storage.gke.io' },
        nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
      },
    },
  ];
}

/** A cluster with some of everything that makes an estimate hard. */
export function mixedCluster() {
  const dedicated = (value) => ({
    taints: [{ key: 'dedicated', value, effect: 'NoSchedule' }],
    tolerations: [{ key: 'dedicated', value }],
  });
  const gpuTaint = { key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' };
  const main = gkePool('default-pool', 'n2-standard-8', 9);
  const pay = gkePool('pay', 'n2-standard-4', 3, { taints: dedicated('pay').taints });
  const spot = gkePool('batch', 'e2-standard-8', 2, {
    labels: { 'cloud.google.com/gke-spot': 'true' },
    taints: dedicated('batch').taints,
  });
  const gpu = gkePool('gpu', 'g2-standard-8', 2, {
    labels: { 'cloud.google.com/gke-accelerator': 'nvidia-l4' },
    allocatable: { 'nvidia.com/gpu': '1' },
    taints: [gpuTaint],
  });
  const unknown = gkePool('future', 'z9-standard-8', 1);
  const labelSelector = { matchLabels: { app: 'web' } };
  const spread = {
    maxSkew: 1,
    topologyKey: Label.zone,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector,
  };
  return [
    ...[main, pay, spot, gpu, unknown].flatMap(({ objects }) => objects),
    ...gkeDaemonSets(),
    ...replicasOn(main.names.slice(0, 2), 'kube-system/kube-dns', { cpu: '270m', memory: '155Mi' }),
    ...replicasOn([...main.names, ...main.names], 'shop/web', {
      topologySpreadConstraints: [spread],
    }),
    budgetOf('shop/web', { maxUnavailable: 1 }),
    ...replicasOn(main.names.slice(3), 'shop/api', { cpu: '1', memory: '3Gi' }),
    ...replicasOn(main.names.slice(0, 2), 'shop/cart'),
    budgetOf('shop/cart', { minAvailable: 2 }),
    ...replicasOn([main.names[2]], 'search/indexer', {
      volumes: [{ name: 'scratch', emptyDir: {} }],
    }),
    rawPod('debug', { nodeName: main.names[3], owner: null }),
    ...ZONES.flatMap((zone, at) => podWithDisk(`db-${at}`, main.names[6 + at], zone)),
    ...replicasOn(pay.names, 'pay/ledger', {
      nodeSelector: { [POOL]: 'pay' },
      tolerations: dedicated('pay').tolerations,
    }),
    ...replicasOn(spot.names, 'batch/report', {
      cpu: '2',
      owner: { kind: 'Job', name: 'report-29451360' },
      nodeSelector: { 'cloud.google.com/gke-spot': 'true' },
      tolerations: dedicated('batch').tolerations,
    }),
    ...replicasOn([gpu.names[0]], 'ml/serve', {
      requests: { 'nvidia.com/gpu': '1' },
      tolerations: [{ key: gpuTaint.key, operator: 'Exists' }],
    }),
    ...replicasOn([main.names[4]], 'batch/done', { cpu: '4', status: { phase: 'Succeeded' } }),
    ...replicasOn([undefined], 'shop/huge', { cpu: '500' }),
  ];
}
