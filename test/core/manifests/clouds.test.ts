// What a plan from files must know of each cloud without being told.
import { parseDocuments } from '../../../adapters/files/parse.js';
import { toOfferings } from '../../../core/manifests/offerings.js';
import { toWorld } from '../../../core/manifests/world.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { NOW, rawNode } from '../../support/builders.js';
import { mounting } from '../../support/constraints.js';

const DRIVER = 'vpsie.csi.vpsie.com';
const [HERE, THERE] = ['1', '2'].map((digit) => `${digit.repeat(8)}-aaaa-bbbb-cccc-000000000000`);
const SIZE = { id: 'size', monthlyPrice: 10, allocatable: { cpu: 4, memory: '8Gi' } };
const GKE = { gke: { project: 'p', cluster: 'c', nodePools: ['size'] } };

function planOf(objects, { spec = {}, offerings = [SIZE] } = {}) {
  const group = {
    apiVersion: 'autoscaler.vpsie.com/v1alpha1',
    kind: 'NodeGroup',
    metadata: { name: 'any' },
    spec: { minNodes: 0, maxNodes: 10, ...spec },
  };
  const read = (value) => parseDocuments(JSON.stringify(value), 'input.json');
  const world = toWorld({
    documents: read([group, ...objects]),
    offerings: toOfferings(read(offerings)),
    now: NOW,
  });
  const { launch, unschedulable } = planPurchases({ ...world, now: NOW });
  const bought = launch.map(({ offering: { id, zone } }) => zone ?? id);
  return { bought, refused: unschedulable.map(({ code }) => code), notes: world.notes.join(' ') };
}

const workload = (name, pod = {}, { kind = 'Deployment', ...spec } = {}) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name },
  spec: {
    template: {
      spec: { containers: [{ name, resources: { requests: { cpu: '100m' } } }], ...pod },
    },
    ...spec,
  },
});
const claim = (name, spec = {}, fields = {}) => ({
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec,
  ...fields,
});
function withVolume(name, value, key = 'region') {
  const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }];
  const spec = { csi: { driver: DRIVER }, nodeAffinity: { required: { nodeSelectorTerms } } };
  return [
    workload(name, mounting(name)),
    claim(name, { volumeName: name }),
    { kind: 'PersistentVolume', metadata: { name }, spec },
  ];
}

describe('a VPSie volume, with offerings that have no labels', () => {
  const fullNode = rawNode('n', { cpu: '10m', labels: { region: HERE } });

  test.each([
    ['a node', [fullNode], {}],
    ['a node, whatever datacenterID says', [fullNode], { datacenterID: THERE }],
    ['datacenterID', [], { datacenterID: HERE }],
    ["the group's labels", [], { labels: { region: HERE } }],
  ])('gets a machine only in the region of %s', (_, nodes, spec) => {
    const volumes = [...withVolume('here', HERE), ...withVolume('there', THERE)];
    expect(planOf([...nodes, ...volumes], { spec })).toMatchObject({
      bought: ['size'],
      refused: ['VolumeZone'],
    });
    expect(planOf([...nodes, ...withVolume('there', THERE)], { spec }).bought).toEqual([]);
  });

  test.each([{}, { datacenterID: 'amsterdam' }])('shows the region itself under %j', (spec) => {
    const { bought, notes } = planOf(withVolume('db', HERE), { spec });
    expect([bought, notes]).toEqual([['size'], expect.stringContaining(`taken to be in ${HERE}`)]);
  });

  test('is not guessed at when volumes differ, or when the offering has a region', () => {
    const { bought, notes } = planOf([...withVolume('a', HERE), ...withVolume('b', THERE)]);
    expect([bought, notes]).toEqual([[], expect.stringContaining('several regions')]);
    const offerings = [{ ...SIZE, labels: { region: THERE } }];
    expect(planOf(withVolume('db', HERE), { offerings }).bought).toEqual([]);
    expect(planOf(withVolume('db', HERE), { spec: GKE }).bought).toEqual([]);
  });

  describe("of VPSie's class, which binds at once", () => {
    const storageClass = { kind: 'StorageClass', metadata: { name: 'fast' }, provisioner: DRIVER };
    const ofClass = { storageClassName: 'fast' };

    test('is made for a new claim, but not for one that the cluster has failed to bind', () => {
      const objects = (fields) => [
        storageClass,
        workload('db', mounting('db')),
        claim('db', ofClass, fields),
      ];
      expect(planOf(objects({})).bought).toEqual(['size']);
      expect(planOf(objects({ status: { phase: 'Pending' } })).refused).toEqual([
        'VolumeUnavailable',
      ]);
    });

    test.each([
      [7, 1],
      [8, 2],
    ])('%i of them need %i machines', (replicas, machines) => {
      const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: ofClass }];
      const set = workload('db', {}, { kind: 'StatefulSet', replicas, volumeClaimTemplates });
      expect(planOf([storageClass, set]).bought).toHaveLength(machines);
    });
  });
});

describe('on GKE', () => {
  const tainted = (key, value, fields) => [
    { ...SIZE, taints: [{ key, value, effect: 'NoSchedule' }], ...fields },
  ];

  test.each(['nvidia.com/gpu', 'google.com/tpu'])('a pod that asks for %s tolerates it', (key) => {
    const offerings = tainted(key, 'present', { allocatable: { ...SIZE.allocatable, [key]: 1 } });
    const asking = workload('a', {
      containers: [{ name: 'a', resources: { limits: { [key]: 1 } } }],
    });
    expect(planOf([asking, workload('b')], { spec: GKE, offerings })).toMatchObject({
      bought: ['size'],
      refused: ['Taint'],
    });
    expect(planOf([asking], { offerings }).refused).toEqual(['Taint']);
  });

  test('the RuntimeClass gvisor need not be in the input', () => {
    const key = 'sandbox.gke.io/runtime';
    const offerings = tainted(key, 'gvisor', { labels: { [key]: 'gvisor' } });
    const pod = workload('a', { runtimeClassName: 'gvisor' });
    expect(planOf([pod], { spec: GKE, offerings }).bought).toEqual(['size']);
  });

  test("a zone label in an offerings file follows each of the entry's zones", () => {
    const key = 'topology.gke.io/zone';
    const offerings = [{ ...SIZE, zones: ['a', 'b'], labels: { [key]: 'a' } }];
    const pod = workload('a', { nodeSelector: { [key]: 'b' } });
    expect(planOf([pod], { spec: GKE, offerings }).bought).toEqual(['b']);
  });

  test('a plan says which Spot pools were not asked for', () => {
    const spec = { gke: { ...GKE.gke, nodePools: ['size', 'cheap'] } };
    const offerings = [SIZE, { ...SIZE, id: 'cheap', spot: true, monthlyPrice: 1 }];
    const { bought, notes } = planOf([workload('a')], { spec, offerings });
    expect([bought, notes]).toEqual([['size'], expect.stringContaining('the Spot pool "cheap"')]);
  });
});
