// Plans from files on GKE, with no credentials and no list of offerings.
import { parseDocuments } from '../../../../adapters/files/parse.js';
import { toJson as offeringsJson } from '../../../../cli/offerings/output.js';
import { preview } from '../../../../core/decisions/preview.js';
import { toOfferings } from '../../../../core/manifests/offerings.js';
import { toWorld } from '../../../../core/manifests/world.js';
import { loadBuiltInPrices } from '../../../../providers/registry.js';
import { need, NOW, rawPods } from '../../../support/builders.js';

const apiVersion = 'autoscaler.vpsie.com/v1alpha1';
const FAMILY = 'cloud.google.com/machine-family';
const read = (value) => parseDocuments(JSON.stringify(value), 'input.json');

async function planOf(gke, objects, spec = {}) {
  const group = {
    ...{ apiVersion, kind: 'NodeGroup', metadata: { name: 'web' } },
    spec: { minNodes: 0, maxNodes: 10, gke: { project: 'p', cluster: 'c', ...gke }, ...spec },
  };
  const builtIn = await loadBuiltInPrices();
  const world = toWorld({ documents: read([group, ...objects]), offerings: [], builtIn, now: NOW });
  const { launch, removals } = preview({ ...world, now: NOW });
  return {
    world,
    bought: launch.map(({ offering }) => offering),
    removed: removals.actions.map(({ code }) => code),
    notes: world.notes.join(' '),
  };
}
const pool = (name, spec) => ({
  ...{ apiVersion, kind: 'GcpGkeNodePool', metadata: { name } },
  spec: { clusterProjectId: 'p', clusterName: 'c', nodeCount: 0, ...spec },
});
const node = (name, labels = {}, taints = []) => ({
  kind: 'Node',
  metadata: {
    name,
    labels: {
      'cloud.google.com/gke-nodepool': 'old',
      'node.kubernetes.io/instance-type': 'n2-standard-4',
      'topology.kubernetes.io/zone': 'asia-east1-b',
      [FAMILY]: 'n2',
      ...labels,
    },
  },
  spec: { taints },
  status: { allocatable: { cpu: '3920m', memory: '13Gi' } },
});
const member = { 'autoscaler.vpsie.com/nodegroup': 'web' };
const busy = (name) => rawPods(`on-${name}`, 1, { cpu: 3, nodeName: name });
const pending = (options = {}) => rawPods('web', 1, { cpu: 3, memory: '12Gi', ...options });

test("requirements choose among what the location's region sells, at its prices", async () => {
  const requirements = [need(FAMILY, 'In', 'n2')];
  const [iowa, taiwan] = await Promise.all(
    ['us-central1', 'asia-east1-c'].map((location) =>
      planOf({ location }, pending(), { requirements }),
    ),
  );
  expect(iowa.bought).toMatchObject([{ machineType: 'n2-standard-4' }]);
  expect(taiwan.bought).toMatchObject([{ machineType: 'n2-standard-4', zone: 'asia-east1-c' }]);
  expect(taiwan.bought[0].monthlyPrice).toBeGreaterThan(iowa.bought[0].monthlyPrice);
});

test.each([
  [{}, 'has no gke.location, so it is priced in us-central1'],
  [{ location: 'us-centrall' }, 'has no region us-centrall'],
  [{ nodePools: ['absent'] }, 'no Node of pool absent'],
  [{ nodePools: ['theirs'] }, 'no Node of pool theirs'],
  [{ nodePools: ['vague'] }, 'no Node of pool vague'],
  [{ nodePools: ['scaled'] }, "GKE's own autoscaler manages node pool scaled"],
])('for %j, a note says what is amiss', async (gke, words) => {
  const pools = [
    pool('theirs', { clusterName: 'other' }),
    pool('vague', { adoptExisting: true }),
    pool('scaled', { nodeCount: undefined, autoscaling: { maxNodes: 3 } }),
  ];
  expect((await planOf(gke, pools)).notes).toContain(words);
});

test('a declared pool is sold with its GPUs, labels, zones and disk', async () => {
  const declared = (diskSizeGb) =>
    pool('gpu', {
      ...{ machineType: 'n1-standard-8', nodeLocations: ['europe-west4-b'], diskSizeGb },
      guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 2 }],
      nodeLabels: { team: 'ml' },
    });
  const pods = pending({ nodeSelector: { team: 'ml' }, tolerations: [{ operator: 'Exists' }] });
  const [small, large] = await Promise.all(
    [100, 500].map((size) => planOf({ nodePools: ['gpu'] }, [declared(size), ...pods])),
  );
  expect(small.bought).toMatchObject([
    { id: 'gpu', zone: 'europe-west4-b', allocatable: { 'nvidia.com/gpu': '2' } },
  ]);
  expect(large.bought[0].monthlyPrice).toBeGreaterThan(small.bought[0].monthlyPrice);
});

test("a pool's next node has what its Nodes have in common, and nothing that passes", async () => {
  const lasting = { key: 'team', value: 'web', effect: 'PreferNoSchedule' };
  const passing = ['node.kubernetes.io/unschedulable', 'ToBeDeletedByClusterAutoscaler'].map(
    (key) => ({ key, effect: 'NoSchedule' }),
  );
  const nodes = ['a', 'b'].map((name) =>
    node(name, { tier: 'web', only: name }, [lasting, ...passing]),
  );
  const { bought } = await planOf({ nodePools: ['old'] }, [...nodes, ...pending()]);
  expect(bought).toMatchObject([{ id: 'old', zone: 'asia-east1-b', taints: [lasting] }]);
  expect([bought[0].labels.tier, bought[0].labels.only]).toEqual(['web', undefined]);
});

test.each([
  ['n2', []],
  ['e2', ['Drifted']],
])(
  "under a requirement for %s, a node of the group's own pool is removed as %j",
  async (family, removed) => {
    const requirements = [
      need(FAMILY, 'In', family),
      need('autoscaler.vpsie.com/memory-gib', 'Gt', '15'),
    ];
    const plan = await planOf({}, [node('a', member), ...busy('a')], { requirements });
    expect(plan.removed).toEqual(removed);
    expect(plan.world.fleet.machines[0].monthlyPrice).toBeGreaterThan(100);
  },
);

test('a machine that was bought before prices fell is not replaced with its like', async () => {
  const grant = {
    ...{ plan: 'p', reason: 'pods', zone: 'asia-east1-b', machineType: 'n2-standard-4' },
    ...{ monthlyPrice: 900, cpu: 4, memoryMB: 16_384 },
  };
  const gke = { project: 'p', cluster: 'c', location: 'asia-east1' };
  const record = {
    ...{ apiVersion, kind: 'VPSieNode' },
    metadata: { name: 'a', creationTimestamp: '2020-01-01T00:00:00Z' },
    spec: { nodeGroupName: 'web', instanceType: 'old', gke, grant },
    status: { phase: 'Ready', nodeName: 'a' },
  };
  const plan = await planOf({ nodePools: ['old'] }, [record, node('a', member), ...busy('a')]);
  const { groups, machines } = plan.world.fleet;
  expect([plan.removed, plan.bought]).toEqual([[], []]);
  expect(machines[0].monthlyPrice).toBe(groups[0].catalogue[0].monthlyPrice);
});

test('saved offerings keep their source, and which of them must be asked for', async () => {
  const requirements = [need('autoscaler.vpsie.com/cpu', 'In', '4')];
  const { world } = await planOf({}, [node('a')], { requirements });
  const { catalogue } = world.fleet.groups[0];
  const saved = offeringsJson(catalogue.map((offering) => ({ offering })));
  const marks = (offerings) =>
    offerings.map((one) => [one.id, one.priceSources, one.onlyIfNamed, one.onlyIfNeeded]);
  expect(marks(toOfferings(parseDocuments(saved, 'saved.json')))).toEqual(marks(catalogue));
  expect(catalogue.some(({ onlyIfNeeded }) => onlyIfNeeded)).toBe(true);
});

const armOrNot = { matchExpressions: [need('kubernetes.io/arch', 'In', 'arm64', 'amd64')] };
const required = {
  requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [armOrNot] },
};

test.each([
  [{ nodeSelector: { 'kubernetes.io/arch': 'arm64' } }, 1],
  [{ affinity: { nodeAffinity: required } }, 1],
  [{}, 0],
])("a pod gets GKE's toleration for Arm nodes only if it names Arm: %j", async (fields, count) => {
  const spec = { containers: [{ name: 'web' }], ...fields };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { template: { spec } },
  };
  const requirements = [need(FAMILY, 'In', 't2a')];
  const { bought } = await planOf({ location: 'us-central1' }, [deployment], { requirements });
  expect(bought).toHaveLength(count);
});

test('a location in a zone that the region lacks gets a note', async () => {
  const { notes } = await planOf({ location: 'europe-west1-a' }, pending());
  expect(notes).toContain('The zones of europe-west1 are europe-west1-b, ');
});
