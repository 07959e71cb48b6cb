import {
  group,
  machine,
  offering,
  rawDaemonSet,
  rawNode,
  rawPod,
  rawPods,
} from '../../support/builders.js';
import {
  attachLimit,
  awayFrom,
  boundClaim,
  HOST,
  listening,
  mounting,
  near,
  spreadOver,
  ZONE,
} from '../../support/constraints.js';
import { inZones, plan, sizes, zonesOf } from './support.js';

const zoned = (spec = {}) => ({ groups: [group('web', spec, inZones('a', 'b', 'c'))] });
const loads = ({ launch }) => launch.map(({ pods }) => pods.length);
const podsByZone = ({ launch }) => {
  const counts = {};
  for (const {
    offering: { zone },
    pods,
  } of launch)
    counts[zone] = (counts[zone] ?? 0) + pods.length;
  return counts;
};
const full = (name, options = {}) => rawNode(name, { cpu: 0, ...options });

describe('pods that keep apart', () => {
  test.each([
    ['anti-affinity', awayFrom(HOST, 'web')],
    ['a host port', listening({ hostPort: 80 })],
    ['spread, beside a node that has none', spreadOver(HOST, 'web')],
  ])('by %s get a machine each, which others fill', (_, rule) => {
    const result = plan([
      full('n'),
      ...rawPods('web', 3, rule),
      ...rawPods('job', 3, { cpu: '1500m' }),
    ]);
    expect(result).toMatchObject({ monthlyCost: 60, unschedulable: [] });
    expect(loads(result)).toEqual([2, 2, 2]);
  });

  test('from another workload still share among themselves', () => {
    const result = plan([...rawPods('web', 3, awayFrom(HOST, 'db')), ...rawPods('db', 2)]);
    expect(loads(result).sort()).toEqual([2, 3]);
  });

  test('by zone get one zone each, and the rest are told why', () => {
    const result = plan(rawPods('web', 4, awayFrom(ZONE, 'web')), zoned());
    expect(zonesOf(result)).toEqual(['a', 'b', 'c']);
    expect(result.unschedulable).toMatchObject([{ constraint: 'anti_affinity' }]);
  });

  test.each([
    ['HostPort', listening({ hostPort: 80 }), listening({ hostPort: 80 })],
    ['PodAntiAffinity', awayFrom(HOST, 'agent'), { labels: { app: 'agent' } }],
  ])('from a DaemonSet (%s) avoid the sizes that it runs on', (code, pod, daemon) => {
    const nodeSelector = { 'node.kubernetes.io/instance-type': 'small' };
    const result = plan([rawPod('a', pod), rawDaemonSet('agent', { ...daemon, nodeSelector })]);
    expect(sizes(result)).toEqual(['medium']);
    expect(plan([rawPod('a', pod), rawDaemonSet('agent', daemon)])).toMatchObject({
      launch: [],
      unschedulable: [{ code }],
    });
  });
});

describe('spread', () => {
  const web = (count, fields = {}) =>
    rawPods('web', count, { cpu: 1, ...spreadOver(ZONE, 'web', fields) });
  const running = (nodeName, count) =>
    rawPods(`on-${nodeName}`, count, { nodeName, labels: { app: 'web' } });

  test('uses every zone on sale', () => {
    expect(podsByZone(plan(web(12), zoned()))).toEqual({ a: 4, b: 4, c: 4 });
  });

  test('evens out what runs already', () => {
    const objects = [full('n', { zone: 'a' }), ...running('n', 3), ...web(6)];
    expect(podsByZone(plan(objects, zoned()))).toEqual({ b: 3, c: 3 });
  });

  test('stops at the skew over a zone that has a node but nothing on sale', () => {
    const result = plan([full('n', { zone: 'd' }), ...web(5)], zoned());
    expect(podsByZone(result)).toEqual({ a: 1, b: 1, c: 1 });
    expect(result.unschedulable).toMatchObject([{ code: 'TopologySpread' }, {}]);
  });

  test('still holds when a cap leaves one zone short', () => {
    const capped = group('b', { limits: { cpu: 2 } }, inZones('b'));
    const result = plan(web(12), { groups: [group('a', {}, inZones('a')), capped] });
    expect(podsByZone(result)).toEqual({ a: 3, b: 2 });
    expect(result.monthlyCost).toBe(60);
  });

  test('draws on groups of different priority at once', () => {
    const groups = [group('a', { priority: 1 }, inZones('a')), group('b', {}, inZones('b'))];
    const result = plan([full('n', { zone: 'b' }), ...web(12)], { groups });
    expect(podsByZone(result)).toEqual({ a: 6, b: 6 });
  });

  test('over nodes lets a new node catch up with the old', () => {
    const objects = [full('n'), ...running('n', 6), ...rawPods('web', 10, spreadOver(HOST, 'web'))];
    expect(loads(plan(objects))).toEqual([5, 5]);
  });
});

describe('pods that keep together', () => {
  test('follow a running pod into its zone', () => {
    const objects = [
      full('n', { zone: 'b' }),
      rawPod('db', { nodeName: 'n', labels: { app: 'db' } }),
    ];
    expect(zonesOf(plan([...objects, rawPod('web', near(ZONE, 'db'))], zoned()))).toEqual(['b']);
  });

  test('follow a pending pod into its zone', () => {
    const db = rawPods('db', 1, { cpu: 2, nodeSelector: { [ZONE]: 'c' } });
    expect(zonesOf(plan([...rawPods('web', 2, near(ZONE, 'db')), ...db], zoned()))).toEqual([
      'c',
      'c',
    ]);
  });

  test('on one node get a machine that holds them all', () => {
    expect(sizes(plan(rawPods('web', 3, { cpu: 2, ...near(HOST, 'web') })))).toEqual(['large']);
  });

  test('in pairs get a machine for each pair', () => {
    const affinity = { ...near(HOST, 'cache').affinity, ...awayFrom(HOST, 'web').affinity };
    const result = plan([
      ...rawPods('cache', 3, { cpu: 2, ...awayFrom(HOST, 'cache') }),
      ...rawPods('web', 3, { cpu: 2, affinity }),
    ]);
    expect(sizes(result)).toEqual(['medium', 'medium', 'medium']);
    expect(result.unschedulable).toEqual([]);
  });

  test('with a pod on a full node do not enlarge what others get', () => {
    const objects = [
      full('n'),
      rawPod('db', { nodeName: 'n', labels: { app: 'db' } }),
      rawPod('a'),
    ];
    expect(sizes(plan([...objects, rawPod('web', { cpu: 6, ...near(HOST, 'db') })]))).toEqual([
      'small',
    ]);
  });

  test('with a pod on a full node get nothing', () => {
    const objects = [full('n'), rawPod('db', { nodeName: 'n', labels: { app: 'db' } })];
    expect(plan([...objects, rawPod('web', near(HOST, 'db'))])).toMatchObject({
      launch: [],
      unschedulable: [{ constraint: 'affinity' }],
    });
  });
});

describe('volumes', () => {
  test("grow an empty group in their zone, under the driver's own label", () => {
    const claim = boundClaim('data', { zone: 'b', key: 'topology.gke.io/zone' });
    expect(zonesOf(plan([rawPod('db', mounting('data')), ...claim], zoned()))).toEqual(['b']);
  });

  test('get more machines at the attach limit, though CPU is free', () => {
    const pods = [0, 1, 2, 3, 4].flatMap((at) => [
      rawPod(`db-${at}`, mounting(`c${at}`)),
      ...boundClaim(`c${at}`),
    ]);
    const result = plan([rawNode('n'), attachLimit('n', 2), ...pods], { machines: [machine('n')] });
    expect(result.waiting).toHaveLength(2);
    expect(loads(result).sort()).toEqual([1, 2]);
  });

  test('for one pod at a time get one machine', () => {
    const claim = boundClaim('data', { accessModes: ['ReadWriteOncePod'] });
    const result = plan([...rawPods('db', 2, { cpu: 2, ...mounting('data') }), ...claim]);
    expect(sizes(result)).toEqual(['small']);
    expect(result.unschedulable).toMatchObject([{ code: 'VolumeUnavailable' }]);
  });
});

test('only the pods that need a GPU or a large disk get one', () => {
  const catalogue = [
    offering('plain', { allocatable: { 'ephemeral-storage': '10Gi' } }),
    offering('disk', { monthlyPrice: 50, allocatable: { 'ephemeral-storage': '99Gi' } }),
    offering('gpu', { monthlyPrice: 500, allocatable: { 'nvidia.com/gpu': '1' } }),
  ];
  const pods = [{ 'nvidia.com/gpu': 1 }, { 'ephemeral-storage': '50Gi' }, {}].map((requests, at) =>
    rawPod(`p${at}`, { cpu: 3, requests }),
  );
  expect(sizes(plan(pods, { groups: [group('web', {}, { catalogue })] }))).toEqual([
    'gpu',
    'disk',
    'plain',
  ]);
});
