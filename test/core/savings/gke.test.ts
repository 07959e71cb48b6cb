// Estimates for GKE, from the built-in prices.
import { Label } from '../../../core/api/names.js';
import { rawDaemonSet } from '../../support/builders.js';
import {
  gkeDaemonSets,
  gkePool,
  mixedCluster,
  podWithDisk,
  POOL,
  replicasOn,
  ZONES,
} from '../../support/gke-dump.js';
import { estimate, sumOfParts, typesAfter } from './estimate.js';

const nodesAfter = (result) =>
  Object.values(typesAfter(result)).reduce((sum, count) => sum + count);

describe('a cluster with some of everything', () => {
  let result;
  beforeAll(() => (result = estimate(mixedCluster())), 120_000);

  test('has a bill whose parts add up, and says which prices it used', () => {
    expect(sumOfParts(result)).toBeCloseTo(result.monthlyCost.now, 6);
    expect(result.namespaces.map(({ name }) => name).slice(0, 2)).toEqual(['shop', 'ml']);
    expect(result.workloads).toContainEqual(
      expect.objectContaining({ name: 'CronJob batch/report', pods: 2 }),
    );
    expect(result.prices[0].description).toContain('us-central1');
  });

  test('keeps the four blocked nodes, one of the pool that is selected by name, and one GPU', () => {
    expect(typesAfter(result)).toMatchObject({
      'n2-standard-8': 4,
      'n2-standard-4': 1,
      'g2-standard-4': 1,
    });
    expect(result.blockers.map(({ code, workload }) => `${code} ${workload}`).sort()).toEqual([
      'BarePod Pod default/debug',
      'LocalStorage Deployment search/indexer',
      'NodeSelector Deployment pay/ledger',
      'PodDisruptionBudget Deployment shop/cart',
    ]);
    expect(result.notes).toEqual([
      expect.stringContaining('stay pending, and cost nothing: shop/huge'),
    ]);
  });

  test('gets a group for the plain pools, for the tainted one, for GPUs and for Spot', () => {
    expect(result.adoptions.map(({ pools }) => pools)).toEqual([
      ['default-pool'],
      ['pay'],
      ['gpu'],
      ['batch'],
    ]);
    expect(result.nodeGroups[0].spec.gke).toEqual({ project: 'acme-prod', cluster: 'prod' });
  });
});

test('a GPU that is attached to a machine moves to a smaller one', () => {
  const { names, objects } = gkePool('t4', 'n1-standard-8', 1, {
    labels: { 'cloud.google.com/gke-accelerator': 'nvidia-tesla-t4' },
    allocatable: { 'nvidia.com/gpu': '1' },
    taints: [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' }],
  });
  const pods = replicasOn(names, 'ml/serve', {
    cpu: '1',
    memory: '4Gi',
    requests: { 'nvidia.com/gpu': '1' },
    tolerations: [{ key: 'nvidia.com/gpu', operator: 'Exists' }],
  });
  expect(typesAfter(estimate([...objects, ...pods]))).toEqual({ 'n1-standard-2': 1 });
});

test('nodes that a group has already are not proposed for adoption', () => {
  const own = gkePool('own', 'e2-standard-4', 1, { labels: { [Label.nodeGroup]: 'web' } });
  const other = gkePool('other', 'e2-standard-4', 1);
  const spec = { minNodes: 0, maxNodes: 5, gke: { project: 'acme-prod', cluster: 'prod' } };
  const nodeGroups = ['first', 'web'].map((name) => ({ metadata: { namespace: 'a', name }, spec }));
  expect(estimate([...own.objects, ...other.objects], { nodeGroups }).adoptions).toEqual([
    { nodeGroup: 'a/first', pools: ['other'], nodes: other.names },
    { nodeGroup: 'a/web', pools: [], nodes: [] },
  ]);
});

test('a zonal disk keeps a machine in its zone', () => {
  const { names, objects } = gkePool('default-pool', 'n2-standard-8', 3);
  const disks = ZONES.flatMap((zone, at) => podWithDisk(`db-${at}`, names[at], zone));
  const result = estimate([...objects, ...disks]);
  expect(nodesAfter(result)).toBe(3);
  expect(typesAfter(result)).not.toHaveProperty('n2-standard-8');
});

test('a pod whose claim is not in the dump keeps its node, and a note says so', () => {
  const { names, objects } = gkePool('default-pool', 'n2-standard-8', 2);
  const [pod] = podWithDisk('db-0', names[0], ZONES[0]);
  const result = estimate([...objects, pod]);
  expect(typesAfter(result)).toEqual({ 'n2-standard-8': 1 });
  expect(result.notes).toEqual([
    expect.stringContaining('were not read keep their nodes: data/db-0'),
  ]);
});

test("a DaemonSet that selects one of GKE's labels takes room on new machines too", () => {
  const labels = { 'projectcalico.org/ds-ready': 'true' };
  const { names, objects } = gkePool('default-pool', 'n2-standard-16', 2, { labels });
  const cluster = [...objects, ...gkeDaemonSets(), ...replicasOn(names, 'shop/web')];
  const withAgent = (options) =>
    estimate([...cluster, rawDaemonSet('agent', { cpu: '3', ...options })]);
  const selecting = withAgent({ nodeSelector: labels });
  expect(selecting.monthlyCost).toEqual(withAgent({}).monthlyCost);
  expect(selecting.nodeGroups[0].spec.labels).toBeUndefined();
});

test('no Spot machine is bought for pods that run on demand', () => {
  const plain = gkePool('plain', 'n2-standard-8', 2);
  const spot = gkePool('cheap', 'n2-standard-8', 1, {
    labels: { 'cloud.google.com/gke-spot': 'true' },
  });
  const pods = replicasOn([...plain.names, ...spot.names], 'shop/web', { cpu: '7' });
  const { machines, monthlyCost } = estimate([...plain.objects, ...spot.objects, ...pods]);
  expect(machines.filter(({ spot, after }) => spot && after.nodes > 0)).toMatchObject([
    { after: { nodes: 1 } },
  ]);
  expect(monthlyCost.withSpot).toBeLessThan(monthlyCost.after);
});

test("the group for a Spot pool keeps its taint, although the key is Google's", () => {
  const labels = { 'cloud.google.com/gke-spot': 'true' };
  const taints = [{ key: 'cloud.google.com/gke-spot', value: 'true', effect: 'NoSchedule' }];
  const plain = gkePool('plain', 'e2-standard-2', 1);
  const spot = gkePool('cheap', 'n2-standard-16', 1, { labels, taints });
  const { nodeGroups, notes, machines } = estimate([
    ...[...plain.objects, ...spot.objects, ...replicasOn(plain.names, 'shop/web')],
    ...replicasOn(spot.names, 'batch/etl', {
      nodeSelector: labels,
      tolerations: [{ operator: 'Exists' }],
    }),
  ]);
  expect(nodeGroups.map(({ spec }) => spec.taints)).toEqual([undefined, taints]);
  expect(machines.filter(({ spot, after }) => !spot && after.nodes > 0)).toHaveLength(1);
  expect(notes).not.toContainEqual(expect.stringContaining('free room on Spot'));
});

test('pending pods that select a pool get a node of that pool', () => {
  const { names, objects } = gkePool('pay', 'n2-standard-4', 1);
  const pods = replicasOn([...names, undefined], 'pay/ledger', {
    cpu: '3',
    nodeSelector: { [POOL]: 'pay' },
  });
  expect(typesAfter(estimate([...objects, ...pods]))).toEqual({ 'n2-standard-4': 2 });
});

test('a list of offerings may name pools or machine types', () => {
  const { names, objects } = gkePool('default-pool', 'n2-standard-8', 3);
  const size = (id, cpu, monthlyPrice, more) => ({
    id,
    monthlyPrice,
    zones: ZONES,
    allocatable: { cpu, memory: `${cpu * 3}Gi` },
    ...more,
  });
  for (const own of [
    size('n2-standard-8', 8, 300),
    size('default-pool', 8, 300, { machineType: 'n2-standard-8' }),
  ]) {
    const sizes = [own, size('e2-standard-4', 4, 100)];
    expect(estimate([...objects, ...replicasOn(names, 'shop/web')], { sizes }).monthlyCost).toEqual(
      { now: 900, after: 100 },
    );
  }
});
