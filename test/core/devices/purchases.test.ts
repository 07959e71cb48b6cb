import { TaintKey } from '../../../core/api/names.js';
import { withMissingClaimsShown, withoutEndedHolders } from '../../../core/devices/unsettled.js';
import { isInitialized } from '../../../core/lifecycle/initialization.js';
import { planHoldRelease } from '../../../core/scale-up/hold-release.js';
import { toCluster, toPod } from '../../../core/scheduling/cluster.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { group, machine, NOW, offering, rawDaemonSet } from '../../support/builders.js';
import { rawNode, rawPod, rawPods } from '../../support/builders.js';
import { allocated, attribute, claim, deviceClass, DRIVER } from '../../support/devices.js';
import { fromTemplate, sharing, slice, template, want } from '../../support/devices.js';
import { grant, granted, plan, sizes, worldOf } from '../scale-up/support.js';

const gpus = (count, model = 'l4', attributes = {}) => ({
  driver: DRIVER,
  count,
  attributes: { model: { string: model }, ...attributes },
});
const size = (id, monthlyPrice, ...devices) => offering(id, { cpu: 8, monthlyPrice, devices });
const CATALOGUE = [
  offering('plain', { cpu: 8, monthlyPrice: 10 }),
  size('l4x1', 100, gpus(1)),
  size('l4x4', 320, gpus(4)),
  size('a100x2', 900, gpus(2, 'a100')),
];
const selling = (catalogue = CATALOGUE, spec = {}, status = {}) => ({
  groups: [group('web', spec, { catalogue, status })],
});
const planFor = (objects, fleet = selling()) => plan([deviceClass(), ...objects], fleet);
const pods = (name, count, options = {}) =>
  rawPods(name, count, { ...fromTemplate(name), ...options });
const reasons = ({ unschedulable }) =>
  unschedulable.map(({ code, reason }) => `${code}: ${reason}`);
const IS_A100 = `${attribute('model')} == 'a100'`;

describe('the cheapest sizes that have the devices are bought', () => {
  test.each([
    ['one each', [want()], 5, ['l4x4', 'l4x1']],
    ['a count', [want(2)], 2, ['l4x4']],
    ['a selector', [want(1, IS_A100)], 3, ['a100x2', 'a100x2']],
    ['all of a node', [want('All')], 2, ['l4x1', 'l4x1']],
    ['alternatives', [[want(1, IS_A100), want(3)]], 2, ['l4x4', 'l4x4']],
    ['alternatives of which one is cheaper in bulk', [[want(1, IS_A100), want(5)]], 2, ['a100x2']],
    ['admin access', [want(1, undefined, { adminAccess: true })], 6, ['l4x1']],
  ])('%s', (_, wants, count, expected) => {
    const result = planFor([template('a', wants), ...pods('a', count)]);
    expect([sizes(result), result.unschedulable]).toEqual([expected, []]);
  });

  test('pods that take any device fill what choosier ones leave', () => {
    const objects = [
      template('a'),
      template('b', [want(1, IS_A100)]),
      ...pods('a', 1),
      ...pods('b', 1),
    ];
    expect(sizes(planFor(objects))).toEqual(['a100x2']);
  });

  test('a constraint rules out a size, and limits how many pods another holds', () => {
    const numa = (int, count) => gpus(count, 'l4', { numa: { int } });
    const catalogue = [
      size('split', 100, numa(0, 1), numa(1, 1)),
      size('threes', 300, numa(0, 3), numa(1, 3)),
      size('sixes', 350, numa(0, 6)),
    ];
    const paired = template('a', [want(2)], [{ matchAttribute: `${DRIVER}/numa` }]);
    expect(sizes(planFor([paired, ...pods('a', 3)], selling(catalogue)))).toEqual(['sixes']);
    expect(reasons(planFor([paired, ...pods('a', 1)], selling([catalogue[0]])))).toEqual([
      expect.stringContaining(`together, with the same ${DRIVER}/numa`),
    ]);
  });

  test("a pod's first claim gives up a device that its second one needs", () => {
    const catalogue = [size('mixed', 100, gpus(1, 'a100'), gpus(1))];
    const pod = rawPod('p', fromTemplate('a', 'b'));
    const objects = [template('a'), template('b', [want(1, IS_A100)]), pod];
    expect(sizes(planFor(objects, selling(catalogue)))).toEqual(['mixed']);
  });

  test('a request that just fails among many alike devices is refused without a long search', () => {
    const wants = [want(16), want(16), want(1, IS_A100)];
    const objects = [template('a', wants.slice(0, 2)), template('b', wants.slice(2))];
    const result = planFor(
      [...objects, rawPod('p', fromTemplate('a', 'b'))],
      selling([size('many', 1, gpus(64))]),
    );
    expect(result.unschedulable).toMatchObject([{ code: 'NoDevices' }]);
  });

  test('a search that would take too long is given up, and named', () => {
    const distinct = Array.from({ length: 20 }, (_, at) => gpus(1, 'l4', { n: { int: at } }));
    const wants = Array.from({ length: 21 }, (_, at) => want(1, `${attribute('n')} != ${at}`));
    const result = planFor(
      [template('a', wants), ...pods('a', 1)],
      selling([size('x', 1, ...distinct)]),
    );
    expect(reasons(result)).toEqual([expect.stringMatching(/^Unsupported: .* takes too long$/)]);
  });

  test("a DaemonSet's claim takes a device of every node that has one", () => {
    const objects = [template('a'), rawDaemonSet('agent', fromTemplate('a')), ...pods('a', 4)];
    expect(sizes(planFor(objects))).toEqual(['l4x4', 'l4x4']);
  });

  test('a group can declare the devices of some of its sizes', () => {
    const catalogue = [offering('small', { cpu: 2 }), offering('large', { cpu: 8 })];
    const fleet = selling(catalogue, { devices: [{ ...gpus(2), offerings: ['large'] }] });
    expect(sizes(planFor([template('a'), ...pods('a', 2)], fleet))).toEqual(['large']);
  });
});

describe('shared claims', () => {
  test('their pods get one node, and the devices count once', () => {
    const teams = ['a', 'b', 'c', 'd'];
    const result = planFor(
      teams.flatMap((name) => [claim(name), ...rawPods(name, 3, sharing(name))]),
    );
    expect(result.launch.map(({ offering: { id }, pods }) => [id, pods.length])).toEqual([
      ['l4x4', 12],
    ]);
  });

  test('the node is large enough for all of them', () => {
    const catalogue = [
      ...CATALOGUE,
      offering('big', { cpu: 16, monthlyPrice: 400, devices: [gpus(1)] }),
    ];
    const objects = [claim('a'), ...rawPods('a', 3, { cpu: 5, ...sharing('a') })];
    expect(sizes(planFor(objects, selling(catalogue)))).toEqual(['big']);
    const short = planFor(objects);
    expect(sizes(short)).toEqual(['l4x1']);
    expect(reasons(short)).toEqual(
      Array(2).fill(expect.stringContaining('is shared with pods that fill')),
    );
  });

  test('a preference to spread, or a group of higher priority, does not split them', () => {
    const big = offering('big', { cpu: 16, monthlyPrice: 400, devices: [gpus(1)] });
    const labelSelector = { matchLabels: { app: 'a' } };
    const rule = { topologyKey: 'kubernetes.io/hostname', maxSkew: 1, labelSelector };
    const topologySpreadConstraints = [{ ...rule, whenUnsatisfiable: 'ScheduleAnyway' }];
    const team = (options) => [
      claim('a'),
      ...rawPods('a', 3, { cpu: 5, ...sharing('a'), ...options }),
    ];
    const spread = planFor(team({ topologySpreadConstraints }), selling([...CATALOGUE, big]));
    expect([sizes(spread), spread.unschedulable]).toEqual([['big'], []]);
    const groups = [
      group('first', { priority: 1 }, { catalogue: CATALOGUE }),
      group('second', {}, { catalogue: [big] }),
    ];
    expect(sizes(planFor(team({}), { groups }))).toEqual(['big']);
  });

  test('on the network, they let their pods be on several nodes, up to 256 pods', () => {
    const net = slice(undefined, 1, { name: 'net', allNodes: true });
    const result = planFor([net, claim('a'), ...rawPods('a', 257, sharing('a'))]);
    expect(sizes(result)).toEqual(Array(4).fill('plain'));
    expect(reasons(result)).toEqual([expect.stringContaining('serves 256 pods')]);
  });

  test('they are not split over the spare room of a machine that is on its way', () => {
    const first = [template('a', [want(3)]), ...pods('a', 1, { cpu: 5 })];
    const machines = granted(planFor(first));
    const team = [claim('b'), ...rawPods('b', 2, { cpu: 2, ...sharing('b') })];
    const result = planFor([...first, ...team], { ...selling(), machines });
    expect([sizes(result), result.unschedulable]).toEqual([['l4x1'], []]);
  });

  test('no machine helps a pod whose claim is allocated on a full node', () => {
    const holder = rawPod('old', { nodeName: 'n', cpu: 4, ...sharing('a') });
    const objects = [
      rawNode('n'),
      slice('n', 1),
      claim('a', [want()], allocated('n', [0], ['old'])),
    ];
    expect(reasons(planFor([...objects, holder, rawPod('new', sharing('a'))]))).toEqual([
      'DeviceClaimUnavailable: its ResourceClaim default/a has devices on node n, so no new machine would help',
    ]);
  });

  test('a pod whose own claim was allocated a moment before its binding gets no second machine', () => {
    const status = { resourceClaimStatuses: [{ name: 'a', resourceClaimName: 'p-a' }] };
    const made = claim('p-a', [want()], allocated('n', [0], ['p']));
    const pod = rawPod('p', { ...fromTemplate('a'), status });
    const result = planFor([rawNode('n'), slice('n', 1), template('a'), made, pod]);
    expect(result).toMatchObject({ launch: [], waiting: [{ on: 'n' }] });
  });
});

test('a claim is taken to be free as soon as its last pod has ended', () => {
  const { resourceClaims } = toCluster([claim('a', [want()], allocated('n', [0], ['x', 'y']))]);
  const after = (...ended) => withoutEndedHolders(resourceClaims, (key) => ended.includes(key))[0];
  expect(after('default/x')).toMatchObject({ reservedFor: ['default/y'], allocation: {} });
  expect(after('default/x', 'default/y').allocation).toBeUndefined();
});

describe('published devices', () => {
  const waitingFor = (...slices) =>
    planFor([rawNode('n'), ...slices, template('a'), ...pods('a', 4)]).waiting.length;

  test('only a complete pool of the highest generation counts', () => {
    const newer = (name, devices) =>
      slice('n', devices, { name, pool: { generation: 2, resourceSliceCount: 2 } });
    expect(waitingFor(slice('n', 3))).toBe(3);
    expect(waitingFor(slice('n', 3), newer('x', 1))).toBe(0);
    expect(waitingFor(slice('n', 3), newer('x', 1), newer('y', [{ name: 'other' }]))).toBe(2);
    expect(waitingFor(newer('x', 1), newer('y', 1))).toBe(0);
  });

  test('machines are bought only for as many pods as the network has devices, where they reach', () => {
    const inB = { key: 'topology.kubernetes.io/zone', operator: 'In', values: ['b'] };
    const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [inB] }] };
    const catalogue = ['a', 'b'].flatMap((zone) => [
      offering('small', { cpu: 2, zone }),
      offering('large', { cpu: 8, monthlyPrice: 50, zone }),
    ]);
    const objects = [slice(undefined, 2, { name: 'net', nodeSelector }), template('a')];
    const result = planFor([...objects, ...pods('a', 8, { cpu: 1 })], selling(catalogue));
    expect(result.launch).toMatchObject([{ offering: { id: 'small', zone: 'b' } }]);
    expect(result.unschedulable).toHaveLength(6);
  });
});

describe('the reason names what is wrong, and other pods still get their machine', () => {
  const withRequest = (fields) => [template('a', [want(1, undefined, fields)])];
  const tainted = { taints: [{ key: 'broken', effect: 'NoSchedule' }] };

  test.each([
    [[], 'DeviceClaimUnavailable: its ResourceClaimTemplate default/a does not exist'],
    [withRequest({ deviceClassName: 'tpu' }), 'names the DeviceClass tpu, which does not exist'],
    [
      [template('a', [want(1, 'device.driver ==')])],
      'the selector "device.driver ==" does not compile',
    ],
    [[template('a', [want(1, `${attribute('mig')} == 1`)])], 'fails (No such key: mig)'],
    [[template('a', [want(33)])], 'a claim holds 32 at most'],
    [
      [template('a', [want(5)])],
      'with 5 free devices of class gpu for its request r0 (the most is 4)',
    ],
    [[template('a', [[want(5), want(3, IS_A100)]])], 'for any alternative of its request r0'],
    [
      withRequest({ capacity: { requests: { memory: '1Gi' } } }),
      'Unsupported: its ResourceClaimTemplate default/a uses consumable capacity',
    ],
    [
      [template('a', [want(2)], [{ distinctAttribute: 'x.io/y' }])],
      '(distinctAttribute), which is not modelled',
    ],
    [
      [template('a', [want(5)]), slice(undefined, [tainted], { name: 'net', allNodes: true })],
      'device taints, which is not modelled',
    ],
    [
      [template('a', [want(1, IS_A100)]), rawNode('n', { cpu: 1 }), slice('n', 1)],
      'DeviceSelector: on a device of node n, the selector',
    ],
  ])('case %#', (objects, words) => {
    const result = planFor([...objects, ...pods('a', 1), rawPod('web', { cpu: 2 })]);
    expect([sizes(result), reasons(result)]).toEqual([['plain'], [expect.stringContaining(words)]]);
  });

  test('a taint is blamed only if the size with the devices has it', () => {
    const taints = [{ key: 'gpu', effect: 'NoSchedule' }];
    const catalogue = [CATALOGUE[0], { ...CATALOGUE[1], taints }];
    const codeFor = (count) =>
      planFor([template('a', [want(count)]), ...pods('a', 1)], selling(catalogue)).unschedulable[0]
        .code;
    expect([codeFor(1), codeFor(2)]).toEqual(['Taint', 'NoDevices']);
  });

  test('an extended resource that a class stands behind', () => {
    const backed = deviceClass('backed', DRIVER, { extendedResourceName: 'example.com/gpu' });
    const result = planFor([backed, rawPod('p', { requests: { 'example.com/gpu': 1 } })]);
    expect(reasons(result)).toEqual([
      expect.stringContaining('extendedResourceName of DeviceClass backed'),
    ]);
  });

  test('a pod that the scheduler will not try, or failed on, counts as unschedulable', () => {
    const untried = (name) => rawPod(name, { ...fromTemplate(name), status: { conditions: [] } });
    const cluster = toCluster([template('a'), untried('a'), untried('b')]);
    expect(withMissingClaimsShown(cluster).map(needsNode)).toEqual([false, true]);
    const failed = { type: 'PodScheduled', status: 'False', reason: 'SchedulerError' };
    const after = (message) =>
      toPod(rawPod('p', { status: { conditions: [{ ...failed, message }] } }));
    expect(['CEL runtime error', 'binding rejected'].map(after).map(needsNode)).toEqual([
      true,
      false,
    ]);
  });
});

describe('a new node', () => {
  const workload = [deviceClass(), template('a'), ...pods('a', 4)];
  const [bought] = granted(plan(workload, selling()), { nodeName: 'n', nodeUid: 'uid-n' });
  const node = (options = {}) =>
    rawNode('n', { cpu: 8, memory: '16Gi', createdAt: NOW, ...options });
  const ready = { ...bought, state: 'serving', readyAt: NOW };
  const planAt = (minutes, objects, one = ready) =>
    plan([...workload, ...objects], { ...selling(), machines: [one], now: NOW + minutes * MINUTE });

  test.each([bought, ready])('is waited for while it has no slices ($state)', (one) => {
    const partial = slice('n', 1, { pool: { resourceSliceCount: 2 } });
    for (const objects of [[node()], [node(), partial]]) {
      const result = planAt(9, objects, one);
      expect(result).toMatchObject({ launch: [], unschedulable: [], recheckAt: NOW + 10 * MINUTE });
    }
  });

  test('is given up after ten minutes, and its size is not bought for those pods again', () => {
    const result = planAt(10, [node()]);
    expect(sizes(result)).toEqual(Array(4).fill('l4x1'));
    expect(result.learned.get('kube-system/web').unhelpful).toMatchObject([{ offering: 'l4x4' }]);
  });

  const hold = { taints: [{ key: TaintKey.hold, value: 'uid-n', effect: 'NoSchedule' }] };
  const held = node({
    ...hold,
    annotations: { 'autoscaler.vpsie.com/hold-until': toTimestamp(NOW + MINUTE) },
  });
  const tolerant = rawDaemonSet('driver', { tolerations: [{ operator: 'Exists' }] });

  test('is Ready only with its slices, unless our hold keeps its driver off', () => {
    const isReady = (objects, now = NOW) => {
      const cluster = toCluster(objects);
      const record = { spec: { instanceType: 'l4x4' } };
      return isInitialized(record, cluster.nodes[0], selling().groups[0], now, cluster);
    };
    expect([isReady([node()]), isReady([held, tolerant])]).toEqual([false, false]);
    expect(isReady([node(), slice('n', 4)])).toBe(true);
    expect(isReady([node()], NOW + 10 * MINUTE)).toBe(true);
    expect(isReady([held, rawDaemonSet('driver')])).toBe(true);
  });

  test('has its hold lifted for a driver that does not tolerate it', () => {
    const released = (driver) =>
      planHoldRelease(worldOf([...workload, held, driver], { ...selling(), machines: [ready] }))
        .release.length;
    expect([released(rawDaemonSet('driver')), released(tolerant)]).toEqual([1, 0]);
  });
});

describe('learning', () => {
  const devicesOf = (seed) =>
    [0, 0, 1, 1].map((numa, at) => ({
      attributes: {
        model: { string: 'a100' },
        numa: { int: numa },
        uuid: { string: `${seed}-${at}` },
      },
      capacity: { memory: { value: '80Gi' } },
    }));
  const learnedFrom = (objects, learned = undefined, createdAt = undefined) => {
    const machines = [machine('n', { grant: grant() })];
    const groups = [group('web', {}, { status: { learned } })];
    const result = plan([rawNode('n', { createdAt }), ...objects], { groups, machines });
    return result.learned.get('kube-system/web')?.learned ?? learned;
  };
  const learned = learnedFrom([slice('n', devicesOf('first'))]);

  test('a size is bought from zero by what its last node published', () => {
    const paired = template('a', [want(2, IS_A100)], [{ matchAttribute: `${DRIVER}/numa` }]);
    const objects = [deviceClass(), paired, ...pods('a', 2)];
    expect(reasons(plan(objects))[0]).toContain('has no size that is known to have devices');
    expect(sizes(plan(objects, { groups: [group('web', {}, { status: { learned } })] }))).toEqual([
      'medium',
    ]);
  });

  test('serial numbers are left out, so another node of the size changes nothing', () => {
    expect(JSON.stringify(learned)).not.toContain('first');
    expect(learnedFrom([slice('n', devicesOf('second'))])).toEqual(learned);
  });

  test('it stays small for a node with very many devices', () => {
    const many = Array.from({ length: 1000 }, (_, at) => ({
      attributes: { address: { string: `0000:${at}:00.0` }, numa: { int: at % 2 } },
    }));
    const [{ devices }] = learnedFrom([slice('n', many)]);
    expect([devices[0].count, Object.keys(devices[0].varying)]).toEqual([1000, ['numa']]);
  });

  test('a new node that shows only some of the devices is given time for the rest', () => {
    const half = [slice('n', devicesOf('second').slice(0, 2))];
    expect(learnedFrom(half, learned, NOW - MINUTE)[0].devices).toEqual(learned[0].devices);
    expect(learnedFrom(half, learned)[0].devices).toMatchObject([{ count: 2 }]);
  });

  test('a driver is forgotten only when a new node has waited for it in vain', () => {
    expect(learnedFrom([], learned)).toEqual(learned);
    expect(learnedFrom([], learned, NOW - MINUTE)[0].devices).toEqual(learned[0].devices);
    expect(learnedFrom([], learned, NOW - 11 * MINUTE)[0].devices).toBeUndefined();
  });
});
