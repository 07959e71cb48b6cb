// The stages of every run: a group grows to its cap, shrinks, is rolled to another size and is deleted.
import { phaseOf } from '../../core/fleet/machine.js';
import { API_VERSION } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Api } from '../../sandbox/api.js';
import { isTrue, Path, type Node, type Pod } from '../../sandbox/objects.js';
import { until } from '../../sandbox/until.js';
import type { FaultyCloud } from './cloud.js';

export const MAX_NODES = 4;
/** The cloud's own pods are elsewhere. */
export const PODS = '/api/v1/namespaces/default/pods';
const BUDGET = '/apis/policy/v1/namespaces/default/poddisruptionbudgets/shop';
const GROUP = `/apis/${API_VERSION}/namespaces/default/nodegroups/web`;
const DEPLOYMENT = '/apis/apps/v1/namespaces/default/deployments/shop';

export interface Snapshot {
  group?: NodeGroup;
  records: VpsieNode[];
  nodes: Node[];
  pods: Pod[];
}

export interface Stage {
  name: string;
  /** Every write that it takes, but for Events and the Lease. */
  writes: string[];
  /** The writes that it adds for a group that creates its own pools. */
  poolWrites: string[];
  /** Which of the two sizes it buys. */
  size?: 0 | 1;
  begin(api: Api, cloud: FaultyCloud): Promise<unknown>;
  /** The second part of the stage's start, which is put off while a budget blocks. */
  release?(api: Api): Promise<unknown>;
  isOver(snapshot: Snapshot): boolean;
}

const STATUSES = ['PUT vpsienodes/status', 'PUT nodegroups/status', 'PUT vpsienodes', 'PUT nodes'];
const BUYING = ['POST vpsienodes', 'cloud buy'];
const REMOVING = ['cloud delete', 'DELETE nodes', 'DELETE vpsienodes'];

export const STAGES: Stage[] = [
  {
    name: 'growth',
    size: 0,
    writes: [...BUYING, 'PATCH pods/status', 'cloud buy', ...STATUSES],
    poolWrites: ['cloud create pool'],
    begin: (api) => scale(api, MAX_NODES + 1),
    isOver: (snapshot) => serves(snapshot, MAX_NODES),
  },
  {
    name: 'shrinkage',
    writes: [...REMOVING, ...STATUSES],
    poolWrites: [],
    begin: (api) => scale(api, 2),
    isOver: (snapshot) => serves(snapshot, 2),
  },
  {
    name: 'rollout',
    size: 1,
    writes: [...BUYING, 'POST pods/eviction', 'POST pods/eviction', ...REMOVING, ...STATUSES],
    poolWrites: ['cloud create pool', 'cloud delete pool'],
    begin: (api, { sizes }) => api.patch(GROUP, { spec: sizes[1] }),
    isOver: (snapshot) => serves(snapshot, 2) && hasRolled(snapshot),
  },
  {
    name: 'deletion',
    writes: [...REMOVING, 'PUT nodegroups'],
    poolWrites: ['cloud delete pool'],
    begin: (api) => api.delete(GROUP),
    release: (api) => persist(() => scale(api, 0)),
    isOver: ({ group, records }) => !group && records.length === 0,
  },
];

/** A host port gives each pod its own node, and the spread constraint makes plans use the hold taint. */
export async function setUpCluster(api: Api, { sizes }: FaultyCloud): Promise<void> {
  const labels = { app: 'shop' };
  const selector = { matchLabels: labels };
  const container = {
    name: 'shop',
    image: 'example/shop',
    ports: [{ containerPort: 80, hostPort: 80 }],
    resources: { requests: { cpu: '500m', memory: '256Mi' } },
  };
  const spread = {
    topologyKey: 'kubernetes.io/hostname',
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: selector,
  };
  const template = {
    metadata: { labels },
    spec: { containers: [container], nodeSelector: labels, topologySpreadConstraints: [spread] },
  };
  const metadata = { name: 'shop' };
  await api.apply({
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { name: 'web' },
    spec: {
      minNodes: 0,
      maxNodes: MAX_NODES,
      labels,
      ...sizes[0],
      scaleDownPolicy: { stabilizationWindowSeconds: 0, cooldownSeconds: 0 },
      disruption: { repair: { notReadyAfter: '30s' } },
    },
  });
  const deployment = { replicas: 0, selector, template };
  await api.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: deployment });
  const budget = { maxUnavailable: 1, selector };
  await api.apply({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: budget });
}

export async function look(api: Api): Promise<Snapshot> {
  const [group, records, nodes, pods] = await Promise.all([
    api.find<NodeGroup>(GROUP),
    api.list<VpsieNode>(Path.vpsieNodes),
    api.list<Node>(Path.nodes),
    api.list<Pod>(PODS),
  ]);
  return { group, records, nodes, pods };
}

export function isServing({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && isTrue(status?.conditions, 'Ready');
}

/** Repeats a call to the API server, which may be restarting, until it has an answer. */
export function persist<T extends object>(call: () => Promise<T>): Promise<T> {
  return until('the API server', () => call().catch(() => undefined));
}

/** Returns once the budget's controller has taken it in. */
export async function setBudget(api: Api, maxUnavailable: number): Promise<void> {
  type Budget = { metadata: { generation: number }; status?: { observedGeneration?: number } };
  await persist(() => api.patch(BUDGET, { spec: { maxUnavailable } }));
  await until('the budget to be counted', async () => {
    const { metadata, status } = await persist(() => api.get<Budget>(BUDGET));
    return status?.observedGeneration === metadata.generation;
  });
}

function scale(api: Api, replicas: number): Promise<object> {
  return api.patch(DEPLOYMENT, { spec: { replicas } });
}

/** Every pod that can run does, on a machine of its own, and no other machine is kept. */
function serves({ records, pods }: Snapshot, count: number): boolean {
  const live = records.filter((record) => phaseOf(record) !== 'Failed');
  const settled = live.every(({ status }) => status?.phase === 'Ready' && !status.retirement);
  return settled && live.length === count && pods.filter(isServing).length === count;
}

function hasRolled({ group, records }: Snapshot): boolean {
  const { gke, requirements, kubeSizeID } = group?.spec ?? {};
  const size = gke?.nodePools?.[0] ?? requirements?.[0]?.values?.[0] ?? String(kubeSizeID);
  const isOld = (record: VpsieNode): boolean =>
    phaseOf(record) !== 'Failed' &&
    (record.spec.grant?.machineType ?? record.spec.instanceType) !== size;
  if (records.some(isOld)) return false;
  const { rollout, observedGeneration } = group?.status ?? {};
  const isCurrent = observedGeneration === group?.metadata.generation;
  return isCurrent && rollout?.phase !== 'Progressing' && rollout?.outdatedNodes === 0;
}
