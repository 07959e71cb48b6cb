import { learn } from '../../../core/forecast/learning.js';
import { TaintKey } from '../../../core/api/names.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { MINUTE } from '../../../core/time.js';
import { group, machine, NOW, offering, rawNode, rawPod } from '../../support/builders.js';
import { boundClaim, mounting } from '../../support/constraints.js';
import { leaving, Scene } from '../scale-down/scene.js';
import { granted, inZones, plan, sizes, zonesOf } from '../scale-up/support.js';

const csiNode = (name, ...topologyKeys) => ({
  kind: 'CSINode',
  metadata: { name },
  spec: {
    drivers: topologyKeys.length ? [{ name: 'disk', topologyKeys, allocatable: { count: 7 } }] : [],
  },
});
/** A node with no room, whose driver has given it these labels. */
const full = (name, labels, options = {}) => [
  rawNode(name, { cpu: '10m', labels, ...options }),
  csiNode(name, ...Object.keys(labels)),
];
const needing = (key, value, name = 'db') => [
  rawPod(name, { cpu: 3, ...mounting(name) }),
  ...boundClaim(name, { key, zone: value }),
];
const learned = (objects, machines, { owner = group(), now = NOW } = {}) =>
  learn(owner, machines, toCluster(objects), now);

describe('a key that a CSINode names', () => {
  test.each(['region', 'example.com/rack'])('%s is predicted from any node', (key) => {
    const nodes = [...full('a', { [key]: 'x' }), rawNode('control-plane', { cpu: '10m' })];
    expect(sizes(plan([...nodes, ...needing(key, 'x')]))).toEqual(['medium']);
    expect(plan([...nodes, ...needing(key, 'y')]).unschedulable).toMatchObject([
      { code: 'VolumeZone' },
    ]);
  });

  test.each([
    ['the nodes disagree', 'rack', [...full('a', { rack: 'x' }), ...full('b', { rack: 'y' })]],
    ["it is the node's own name", 'host', full('x', { host: 'x' })],
    ['no CSINode names it', 'storage', [rawNode('a', { cpu: '10m', labels: { storage: 'x' } })]],
    ['it follows the machine type', 'disk-type.gke.io/a', full('a', { 'disk-type.gke.io/a': 'x' })],
    [
      "the node is another provider's",
      'rack',
      [
        { ...full('a', { rack: 'x' })[0], spec: { providerID: 'gce://p/z/a' } },
        csiNode('a', 'rack'),
      ],
    ],
  ])('is not predicted when %s', (_, key, nodes) => {
    expect(plan([...nodes, ...needing(key, 'x')]).launch).toEqual([]);
  });

  test('follows the zone where it repeats it, or differs between zones', () => {
    const groups = [group('web', {}, inZones('a', 'b'))];
    const repeated = [...full('n', { site: 'a' }, { zone: 'a' }), ...needing('site', 'b')];
    expect(zonesOf(plan(repeated, { groups }))).toEqual(['b']);
    const coded = [
      ...full('n', { id: '1' }, { zone: 'a' }),
      ...full('m', { id: '2' }, { zone: 'b' }),
    ];
    expect(zonesOf(plan([...coded, ...needing('id', '2')], { groups }))).toEqual(['b']);
    const machines = [machine('n', { zone: 'a' })];
    expect(learned(coded, machines).learned[0].labels).toBeUndefined();
  });

  test("is learned, outlives the nodes, and outweighs the provider's guess", () => {
    const objects = [rawNode('n', { labels: { region: 'x', mine: 'y' } }), csiNode('n', 'region')];
    const status = learned(objects, [machine('n')]);
    expect(status.learned[0].labels).toEqual({ region: 'x' });
    const catalogue = [offering('medium', { labels: { region: 'guess' } })];
    const groups = [group('web', {}, { status, catalogue })];
    expect(sizes(plan(needing('region', 'x'), { groups }))).toEqual(['medium']);
  });
});

test("GKE's disk types and Calico's label are learned", () => {
  const labels = { 'disk-type.gke.io/pd-ssd': 'true', 'projectcalico.org/ds-ready': 'true' };
  expect(learned([rawNode('n', { labels })], [machine('n')]).learned[0].labels).toEqual(labels);
});

test('a node is learned from once its provider has labelled it, or has had a minute to', () => {
  const owner = group('web', {}, { catalogue: [offering('medium', { readyAnnotation: 'done' })] });
  const lessons = (annotations, now) =>
    learned([rawNode('n', { annotations, readySince: NOW })], [machine('n')], { owner, now })
      .learned;
  const cases = [lessons({}, NOW), lessons({ done: 'a=b' }, NOW), lessons({}, NOW + MINUTE)];
  expect(cases.map(({ length }) => length)).toEqual([0, 1, 1]);
});

describe('a node whose driver has yet to register', () => {
  const driver = { labels: { region: 'x' }, attachLimits: { disk: 7 } };
  const catalogue = [offering('medium', driver), offering('large', { cpu: 8, ...driver })];
  const owner = group('web', {}, { catalogue });
  const groups = [owner];
  const waiting = needing('region', 'x');
  const joinedFor = (objects) =>
    granted(plan(objects, { groups }), {
      state: 'serving',
      nodeName: 'n',
      nodeUid: 'uid-n',
      readyAt: NOW,
    });
  const machines = joinedFor(waiting);
  const bare = (options = {}) => [rawNode('n', options), csiNode('n')];
  const labelled = [rawNode('n', { labels: { region: 'x' } }), csiNode('n', 'region')];

  test.each([
    ['held', bare({ taints: [{ key: TaintKey.hold, effect: 'NoSchedule' }] }), 0],
    ['just released', bare(), 0],
    ['released minutes ago', bare(), 4 * MINUTE],
    ['labelled only now', labelled, 4 * MINUTE],
  ])('is waited for, and is not unhelpful, when it is %s', (_, node, age) => {
    const objects = [...node, ...waiting];
    const now = NOW + age;
    expect(plan(objects, { groups, machines, now })).toMatchObject({
      launch: [],
      unschedulable: [],
      waiting: [{ on: 'n' }],
    });
    expect(learned(objects, machines, { owner, now }).unhelpful).toEqual([]);
  });

  test('is waited for by a pod that selects on the label', () => {
    const pod = rawPod('a', { cpu: 3, nodeSelector: { region: 'x' } });
    const result = plan([pod, ...bare()], { groups, machines: joinedFor([pod]) });
    expect(result).toMatchObject({ launch: [], waiting: [{ on: 'n' }] });
  });

  test('takes no more volumes than the driver will allow', () => {
    const pods = Array.from({ length: 8 }, (_, at) => [
      rawPod(`p${at}`, mounting(`p${at}`)),
      ...boundClaim(`p${at}`, { key: 'region', zone: 'x' }),
    ]);
    expect(plan([...pods.flat(), ...bare()], { groups, machines }).waiting).toHaveLength(7);
  });

  const sceneWith = (node) => {
    const scene = new Scene({}, { catalogue }).add(...node);
    scene.fleet.machines.push(...machines);
    return scene;
  };

  test('is not removed as empty while a pod waits for it', () => {
    expect(sceneWith(bare()).plan().steps).toEqual(['Empty n']);
    expect(
      sceneWith(bare())
        .add(...waiting)
        .plan().steps,
    ).toEqual([]);
  });

  test('holds up the drain of the node that it replaces, and does not undo it', () => {
    const drain = (node) =>
      sceneWith(node)
        .node('old', {
          pods: [{ cpu: 3, ...mounting('db') }],
          machine: leaving('Consolidated', [machines[0].key]),
          node: { labels: { region: 'x' }, unschedulable: true },
        })
        .add(...boundClaim('db', { key: 'region', zone: 'x' }))
        .drain('old');
    expect(drain(bare())).toMatchObject({ kind: 'proceed', evict: [] });
    expect(drain(labelled)).toMatchObject({ kind: 'proceed', evict: ['old-0'] });
  });

  test('counts as unhelpful once the driver is overdue', () => {
    const objects = [...bare(), ...waiting];
    const { recheckAt: now } = plan(objects, { groups, machines });
    expect(now).toBe(NOW + 5 * MINUTE);
    expect(learned(objects, machines, { owner, now }).unhelpful).toMatchObject([
      { offering: 'medium' },
    ]);
  });

  test('counts as unhelpful at once if it has a taint that was not predicted', () => {
    const objects = [...bare({ taints: [{ key: 'surprise', effect: 'NoSchedule' }] }), ...waiting];
    expect(learned(objects, machines, { owner }).unhelpful).toHaveLength(1);
  });

  test('erases nothing that was learned of the driver', () => {
    const status = learned(labelled, machines);
    expect(status.learned).toMatchObject([driver]);
    expect(learned(bare(), machines, { owner: { ...owner, status } })).toEqual(status);
  });
});
