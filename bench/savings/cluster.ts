// A dump of a large GKE cluster that the scheduler has filled evenly, to about half.
import { Label } from '../../core/api/names.js';

const ZONES = ['us-central1-a', 'us-central1-b', 'us-central1-c'];
const POOLS = [
  { pool: 'general', type: 'n2-standard-16', cpu: '15890m', memory: '57Gi' },
  { pool: 'compute', type: 'n2-standard-8', cpu: '7910m', memory: '28Gi' },
  { pool: 'memory', type: 'n2-highmem-8', cpu: '7910m', memory: '57Gi' },
];
const DAEMONS = ['fluentbit-gke', 'gke-metrics-agent', 'pdcsi-node'];
const WORKLOADS = 600;
const NAMESPACES = 40;
const MILLICORES = [50, 100, 100, 150, 250, 250, 400];
const MEBIBYTES = [128, 256, 512, 512, 1024];
const CREATED = '2026-01-01T00:00:00Z';
const READY = [{ type: 'Ready', status: 'True', lastTransitionTime: CREATED }];

export function largeDump(nodeCount: number, podCount: number): object {
  const nodes = Array.from({ length: nodeCount }, (_, index) => nodeAt(index));
  const names = nodes.map(({ metadata }) => metadata.name);
  const daemons = DAEMONS.flatMap((name) =>
    names.map((nodeName, index) => {
      const spec = { nodeName, containers: containersOf(50, 100) };
      return podOf({ kind: 'DaemonSet', name, namespace: 'kube-system' }, index, spec);
    }),
  );
  const replicas = Math.ceil((podCount - daemons.length) / WORKLOADS);
  const pods = Array.from({ length: podCount - daemons.length }, (_, index) =>
    replicaOf(Math.floor(index / replicas), index, names[index % nodeCount]!),
  );
  const budgets = Array.from({ length: WORKLOADS / 4 }, (_, index) => budgetOf(index * 4));
  return { apiVersion: 'v1', kind: 'List', items: [...nodes, ...daemons, ...pods, ...budgets] };
}

function nodeAt(index: number): { metadata: { name: string } } & Record<string, unknown> {
  const { pool, type, cpu, memory } = POOLS[Math.floor(index / ZONES.length) % POOLS.length]!;
  const zone = ZONES[index % ZONES.length];
  const name = `gke-prod-${pool}-1a2b3c4d-${String(index).padStart(4, '0')}`;
  const labels = {
    [Label.hostname]: name,
    [Label.instanceType]: type,
    [Label.zone]: zone,
    'topology.kubernetes.io/region': 'us-central1',
    'cloud.google.com/gke-nodepool': pool,
  };
  const metadata = { name, uid: name, creationTimestamp: CREATED, labels };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata,
    spec: { providerID: `gce://my-project/${zone}/${name}` },
    status: { allocatable: { cpu, memory, pods: '110' }, conditions: READY },
  };
}

function workloadAt(index: number): { name: string; namespace: string } {
  return { name: `app-${index}`, namespace: `team-${index % NAMESPACES}` };
}

/** One workload in ten spreads over the zones, one in 25 keeps a replica to a node, and one has scratch space. */
function replicaOf(workload: number, index: number, nodeName: string): object {
  const { name, namespace } = workloadAt(workload);
  const labelSelector = { matchLabels: { app: name } };
  const spread = { maxSkew: 1, topologyKey: Label.zone, whenUnsatisfiable: 'ScheduleAnyway' };
  const apart = [{ labelSelector, topologyKey: Label.hostname }];
  return podOf({ kind: 'ReplicaSet', name, namespace }, index, {
    nodeName,
    containers: containersOf(
      MILLICORES[workload % MILLICORES.length]!,
      MEBIBYTES[workload % MEBIBYTES.length]!,
    ),
    ...(workload % 10 === 1 && { topologySpreadConstraints: [{ ...spread, labelSelector }] }),
    ...(workload % 25 === 2 && {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
    }),
    ...(workload === 3 && { volumes: [{ name: 'scratch', emptyDir: {} }] }),
  });
}

function containersOf(millicores: number, mebibytes: number): object[] {
  const requests = { cpu: `${millicores}m`, memory: `${mebibytes}Mi` };
  return [{ name: 'app', image: 'example.com/app:1', resources: { requests } }];
}

function podOf(
  { kind, name, namespace }: { kind: string; name: string; namespace: string },
  index: number,
  spec: object,
): object {
  const metadata = {
    name: `${name}-${index}`,
    namespace,
    uid: `${name}-${index}`,
    creationTimestamp: CREATED,
    labels: { app: name },
    ownerReferences: [{ apiVersion: 'apps/v1', kind, name, uid: name, controller: true }],
  };
  const status = { phase: 'Running', startTime: CREATED, conditions: READY };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec, status };
}

function budgetOf(workload: number): object {
  const metadata = workloadAt(workload);
  const spec = { maxUnavailable: 2, selector: { matchLabels: { app: metadata.name } } };
  return { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec };
}
