// The story of every run: a group grows to its cap, shrinks, is rolled to another size and goes.
import { phaseOf } from '../../core/fleet/machine.js';
import { API_VERSION } from '../../core/resources/names.js';
import type { NodeGroup } from '../../core/resources/node-group.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import type { Api } from '../../sandbox/api.js';
import { isTrue, Path, type Node, type Pod } from '../../sandbox/objects.js';
import type { FaultyCloud } from './cloud.js';

export const MAX_NODES = 4;
const GROUP = `/apis/${API_VERSION}/namespaces/default/nodegroups/web`;
const DEPLOYMENT = '/apis/apps/v1/namespaces/default/deployments/shop';

export interface Scene {
  group?: NodeGroup;
  records: VpsieNode[];
  nodes: Node[];
  pods: Pod[];
}

export interface Act {
  name: string;
  /** Every write that it takes, but for Events and the Lease. */
  writes: string[];
  begin(api: Api, cloud: FaultyCloud): Promise<unknown>;
  isOver(scene: Scene): boolean;
}

const STATUSES = ['PUT vpsienodes/status', 'PUT nodegroups/status', 'PUT vpsienodes', 'PUT nodes'];
const BUYING = ['POST vpsienodes', 'cloud buy'];
const REMOVING = ['cloud delete', 'DELETE nodes', 'DELETE vpsienodes'];

export const ACTS: Act[] = [
  {
    name: 'growth',
    writes: [...BUYING, 'PATCH pods/status', 'cloud buy', ...STATUSES],
    begin: (api) => scale(api, MAX_NODES + 1),
    isOver: (scene) => serves(scene, MAX_NODES),
  },
  {
    name: 'shrinkage',
    writes: [...REMOVING, ...STATUSES],
    begin: (api) => scale(api, 2),
    isOver: (scene) => serves(scene, 2),
  },
  {
    name: 'rollout',
    writes: [...BUYING, 'POST pods/eviction', 'POST pods/eviction', ...REMOVING, ...STATUSES],
    begin: (api, { sizes }) => api.patch(GROUP, { spec: sizes[1] }),
    isOver: (scene) => serves(scene, 2) && hasRolled(scene),
  },
  {
    name: 'deletion',
    writes: [...REMOVING, 'PUT nodegroups'],
    begin: (api) => Promise.all([scale(api, 0), api.delete(GROUP)]),
    isOver: ({ group, records }) => !group && records.length === 0,
  },
];

/** A host port gives each pod a node of its own, whatever the size. The spread has plans held. */
export async function setTheStage(api: Api, { sizes }: FaultyCloud): Promise<void> {
  const labels = { app: 'shop' };
  const selector = { matchLabels: labels };
  const container = {
    ...{ name: 'shop', image: 'example/shop', ports: [{ containerPort: 80, hostPort: 80 }] },
    resources: { requests: { cpu: '500m', memory: '256Mi' } },
  };
  const spread = {
    ...{ topologyKey: 'kubernetes.io/hostname', maxSkew: 1 },
    ...{ whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector },
  };
  const template = {
    metadata: { labels },
    spec: { containers: [container], nodeSelector: labels, topologySpreadConstraints: [spread] },
  };
  const metadata = { name: 'shop' };
  await api.apply({
    ...{ apiVersion: API_VERSION, kind: 'NodeGroup', metadata: { name: 'web' } },
    spec: {
      ...{ minNodes: 0, maxNodes: MAX_NODES, labels, ...sizes[0] },
      scaleDownPolicy: { stabilizationWindowSeconds: 0, cooldownSeconds: 0 },
      disruption: { repair: { notReadyAfter: '30s' } },
    },
  });
  const deployment = { replicas: 0, selector, template };
  await api.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: deployment });
  const budget = { maxUnavailable: 1, selector };
  await api.apply({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: budget });
}

export async function look(api: Api): Promise<Scene> {
  const [group, records, nodes, pods] = await Promise.all([
    api.find<NodeGroup>(GROUP),
    api.list<VpsieNode>(Path.vpsieNodes),
    api.list<Node>(Path.nodes),
    api.list<Pod>(Path.pods),
  ]);
  return { group, records, nodes, pods };
}

export function isServing({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && isTrue(status?.conditions, 'Ready');
}

function scale(api: Api, replicas: number): Promise<unknown> {
  return api.patch(DEPLOYMENT, { spec: { replicas } });
}

/** Every pod that can run does, on a machine of its own, and no other machine is kept. */
function serves({ records, pods }: Scene, count: number): boolean {
  const live = records.filter((record) => phaseOf(record) !== 'Failed');
  const settled = live.every(({ status }) => status?.phase === 'Ready' && !status.retirement);
  return settled && live.length === count && pods.filter(isServing).length === count;
}

function hasRolled({ group }: Scene): boolean {
  const { rollout, observedGeneration } = group?.status ?? {};
  const isCurrent = observedGeneration === group?.metadata.generation;
  return isCurrent && rollout?.phase !== 'Progressing' && rollout?.outdatedNodes === 0;
}
