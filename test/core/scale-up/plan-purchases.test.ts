import { buyCheapest } from '../../../core/scale-up/buy.js';
import { simulateWorkloads } from '../../../core/forecast/cluster-forecast.js';
import { TaintKey } from '../../../core/api/names.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import {
  group,
  machine,
  NOW,
  offering,
  rawDaemonSet,
  rawNode,
  rawPod,
  rawPods,
} from '../../support/builders.js';
import { plan, sizes, worldOf } from './support.js';

const taint = (key) => ({ key, effect: 'NoSchedule' });
const only = (spec, overrides = {}) => ({ groups: [group('web', spec, overrides)] });
const big = rawPod('big', { cpu: 3 });

describe('the mix', () => {
  test('is nothing when nothing waits', () => {
    expect(plan([])).toEqual({
      learned: new Map(),
      launch: [],
      unschedulable: [],
      waiting: [],
      monthlyCost: 0,
      capped: [],
    });
  });

  test('combines sizes, and says who each machine is for', () => {
    const result = plan(rawPods('web', 10, { cpu: 1, namespace: 'shop' }));
    expect(sizes(result)).toEqual(['large', 'small']);
    expect(result.monthlyCost).toBe(100);
    expect(result.launch[0]).toMatchObject({
      group: 'kube-system/web',
      reason: 'bought for 8 pods of shop/web',
      shapes: [{ shape: result.launch[0].pods[0].shape.id, count: 8 }],
    });
  });

  test('pairs pods that first fit would part', () => {
    const pods = [5, 4, 4, 3, 2, 2].map((cpu, at) => rawPod(`p${at}`, { cpu }));
    const result = plan(pods, only({}, { catalogue: [offering('ten', { cpu: 10 })] }));
    expect(sizes(result)).toEqual(['ten', 'ten']);
  });

  test('takes the cheapest group, unless another has priority', () => {
    const cheap = group('cheap', {}, { catalogue: [offering('spot', { monthlyPrice: 9 })] });
    expect(sizes(plan([big], { groups: [group(), cheap] }))).toEqual(['spot']);
    const groups = [group('web', { priority: 1, maxNodes: 1, offeringIDs: ['medium'] }), cheap];
    expect(sizes(plan(rawPods('a', 2, { cpu: 3 }), { groups }))).toEqual(['spot', 'medium']);
  });

  test('leaves room for the DaemonSets that would run there, defaulted as pods are', () => {
    const limited = { containers: [{ resources: { limits: { cpu: 2 } } }] };
    const elsewhere = rawDaemonSet('gpu', { cpu: 2, nodeSelector: { gpu: 'true' } });
    const range = { type: 'Container', defaultRequest: { cpu: 2 } };
    const ranged = [
      rawDaemonSet('bare', { containers: [{}] }),
      { kind: 'LimitRange', metadata: { name: 'r' }, spec: { limits: [range] } },
    ];
    expect(sizes(plan([big, elsewhere]))).toEqual(['medium']);
    expect(sizes(plan([big, rawDaemonSet('agent', limited)]))).toEqual(['large']);
    expect(sizes(plan([big, ...ranged]))).toEqual(['large']);
  });

  test('serves pods that select the beta names of the OS and architecture', () => {
    const arm = offering('arm', { cpu: 8, labels: { 'kubernetes.io/arch': 'arm64' } });
    const fleet = only({}, { catalogue: [offering('small', { cpu: 2 }), arm] });
    const sizesFor = (nodeSelector) => sizes(plan([rawPod('a', { nodeSelector })], fleet));
    expect(sizesFor({ 'beta.kubernetes.io/os': 'linux' })).toEqual(['small']);
    expect(sizesFor({ 'beta.kubernetes.io/arch': 'arm64' })).toEqual(['arm']);
  });

  test('is held only where the scheduler could spoil it', () => {
    const holds = (pods) => plan(pods).launch.map(({ hold }) => hold);
    expect(holds([big, rawPod('small')])).toEqual([false]);
    expect(holds(rawPods('a', 10, { cpu: 1 }))).toEqual([false, false]);
    expect(holds([rawPod('b', { cpu: 7 }), big])).toEqual([true, true]);
  });
});

describe('room that exists or is coming', () => {
  test.each([
    ["someone else's node", [rawNode('n')], [], 'n'],
    ['a serving machine', [rawNode('n')], [machine('n')], 'n'],
    ['a machine on its way', [], [machine('n', { state: 'arriving' })], 'kube-system/n'],
    [
      'a Ready node that waits for its CNI',
      [rawNode('n', { taints: [taint('node.cilium.io/agent-not-ready')] })],
      [machine('n', { state: 'arriving', nodeName: 'n' })],
      'n',
    ],
    ['a held node', [rawNode('n', { taints: [taint(TaintKey.hold)] })], [machine('n')], 'n'],
  ])('includes %s', (_, nodes, machines, on) => {
    const { launch, waiting } = plan([big, ...nodes], { machines });
    expect(launch).toEqual([]);
    expect(waiting).toMatchObject([{ pod: { name: 'big' }, on }]);
  });

  test.each([
    ['a node that has become unreachable', [rawNode('n', { ready: false })], machine('n')],
    ['a machine whose Node is gone', [], machine('n')],
    ['a cordoned node', [rawNode('n', { unschedulable: true })], machine('n')],
    ['a leaving machine', [rawNode('n')], machine('n', { state: 'leaving' })],
    ['an unresolved purchase', [], machine('n', { state: 'unresolved' })],
  ])('leaves out %s', (_, nodes, each) => {
    expect(sizes(plan([big, ...nodes], { machines: [each] }))).toEqual(['medium']);
  });

  test('includes a GPU node that has yet to advertise its GPU', () => {
    const gpu = { 'nvidia.com/gpu': '1' };
    const fleet = only({}, { catalogue: [offering('medium', { allocatable: gpu })] });
    const machines = [machine('n', { state: 'arriving', nodeName: 'n' })];
    const objects = [...rawPods('train', 2, { requests: gpu }), rawNode('n')];
    expect(plan(objects, { ...fleet, machines })).toMatchObject({
      launch: [{}],
      waiting: [{ on: 'n' }],
    });
  });

  test("includes someone else's starting node, until a deadline", () => {
    const objects = [
      big,
      rawNode('n', { createdAt: NOW, taints: [taint('readiness.k8s.io/cni')] }),
    ];
    const { launch, recheckAt } = plan(objects);
    expect(launch).toEqual([]);
    expect(sizes(plan(objects, { now: recheckAt }))).toEqual(['medium']);
  });

  test('is promised to a pod that preempts, and nothing is bought for it', () => {
    const victim = rawPod('victim', { nodeName: 'n', cpu: 4 });
    const urgent = rawPod('urgent', { cpu: 3, priority: 9, status: { nominatedNodeName: 'n' } });
    expect(plan([rawNode('n'), victim, urgent])).toMatchObject({
      launch: [],
      waiting: [{ on: 'n' }],
    });
  });

  test('is not promised by a nomination to a node that has gone', () => {
    expect(sizes(plan([rawPod('a', { status: { nominatedNodeName: 'gone' } })]))).toEqual([
      'small',
    ]);
  });

  test("goes first to a leaving machine's pods", () => {
    const objects = [
      rawNode('old'),
      rawNode('spare'),
      rawPod('mover', { nodeName: 'old', cpu: 3 }),
      big,
    ];
    const { launch } = plan(objects, { machines: [machine('old', { state: 'leaving' })] });
    expect(launch).toMatchObject([{ pods: [{ name: 'big' }] }]);
  });

  test("is bought for a leaving machine's pods, unless its replacement is on the way", () => {
    const objects = [rawNode('old'), rawPod('mover', { nodeName: 'old', cpu: 3 })];
    const old = machine('old', {
      state: 'leaving',
      retirement: { replacements: ['kube-system/new'] },
    });
    const replacement = machine('new', { state: 'arriving', offering: 'small' });
    expect(sizes(plan(objects, { machines: [old] }))).toEqual(['medium']);
    expect(plan(objects, { machines: [old, replacement] })).toMatchObject({
      launch: [],
      unschedulable: [],
    });
  });
});

describe('caps', () => {
  const burst = rawPods('a', 20, { cpu: 2 });

  test('on GPUs count a machine whose size is off sale as the largest', () => {
    const gpu = offering('gpu');
    const catalogue = [{ ...gpu, allocatable: { ...gpu.allocatable, 'nvidia.com/gpu': '2' } }];
    const result = plan(burst, {
      ...only({ limits: { 'nvidia.com/gpu': 7 } }, { catalogue }),
      machines: [machine('n', { state: 'arriving', offering: 'retired' })],
    });
    expect(sizes(result)).toEqual(['gpu', 'gpu']);
    expect(result.unschedulable[0].reason).toContain('would pass its cap of 7 GPUs');
  });

  test.each([
    [only({ maxNodes: 2 }), 80, 'kube-system/web is at its cap of 2 nodes'],
    [only({ limits: { cpu: '10' } }), 60, 'kube-system/web would pass its cap of 10 cores'],
    [
      only({ limits: { memory: '16Gi' } }),
      40,
      'kube-system/web would pass its cap of 16Gi of memory',
    ],
    [
      only({ limits: { monthlyCost: 150 } }),
      100,
      'kube-system/web would pass its cap of 150 a month',
    ],
    [{ limits: { nodes: 3 } }, 80, "kube-system/web is at the cluster's cap of 3 nodes"],
    [{ limits: { cpu: 14 } }, 60, "kube-system/web would pass the cluster's cap of 14 cores"],
    [
      { limits: { monthlyCost: 100 } },
      60,
      "kube-system/web would pass the cluster's cap of 100 a month",
    ],
  ])('count machines on their way and this plan: %#', (fleet, cost, reason) => {
    const machines = [machine('n', { state: 'arriving' })];
    const result = plan([...burst, rawNode('foreign', { unschedulable: true })], {
      ...fleet,
      machines,
    });
    expect(result.monthlyCost).toBe(cost);
    expect(result.capped).toEqual([{ group: 'kube-system/web', reason }]);
    expect(result.unschedulable[0]).toMatchObject({ code: 'AtCap', reason });
  });

  test.each(['leaving', 'unresolved'])('count a machine that is %s', (state) => {
    expect(
      plan([big], { ...only({ maxNodes: 1 }), machines: [machine('n', { state })] }).launch,
    ).toEqual([]);
  });

  test('make a dearer, larger size worth buying', () => {
    const catalogue = [
      offering('small', { cpu: 2 }),
      offering('large', { cpu: 8, monthlyPrice: 200 }),
    ];
    const result = plan(rawPods('a', 6, { cpu: 2 }), only({ maxNodes: 3 }, { catalogue }));
    expect(sizes(result)).toEqual(['large', 'small', 'small']);
  });

  test('serve a higher priority first, and fill up with the rest', () => {
    const pods = [...rawPods('low', 9, { cpu: 1 }), rawPod('high', { cpu: 6, priority: 100 })];
    const [{ pods: served }] = plan(pods, only({ maxNodes: 1 })).launch;
    expect(served.map(({ name }) => name)).toEqual(['high', 'low-0', 'low-1']);
  });
});

describe('a pod that gets no machine', () => {
  const paused = { halted: { code: 'Paused', reason: 'is paused' } };
  const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'lost' } }];

  test.each([
    [
      { memory: '24Gi' },
      {},
      'TooLarge',
      'memory',
      'needs 24Gi of memory; the largest size in kube-system/web leaves 16Gi',
    ],
    [
      { nodeSelector: { disk: 'ssd' } },
      {},
      'NodeSelector',
      'node_selector',
      'kube-system/web lacks the label disk=ssd, which it selects',
    ],
    [
      {},
      only({ taints: [taint('gpu')] }),
      'Taint',
      'taint',
      'kube-system/web has the taint gpu:NoSchedule, which it does not tolerate',
    ],
    [{}, only({}, paused), 'Halted', 'unknown', 'kube-system/web is paused'],
    [{}, only({ replicas: 0 }), 'Pinned', 'unknown', 'kube-system/web is pinned at 0 nodes'],
    [
      {},
      only({ scaleUpPolicy: { enabled: false } }),
      'ScaleUpDisabled',
      'unknown',
      'kube-system/web has scale-up turned off',
    ],
    [
      {},
      only({ offeringIDs: ['typo'] }),
      'NoOffering',
      'unknown',
      'kube-system/web allows no size on sale',
    ],
    [{}, { groups: [] }, 'NoNodeGroup', 'unknown', 'there is no NodeGroup to buy from'],
    [{ volumes }, {}, 'VolumeUnavailable', 'unknown', 'its claim default/lost does not exist'],
    [{ priority: -11 }, {}, 'Expendable', 'unknown', 'its priority, -11, is below -10'],
  ])('is told why: %j, %#', (pod, fleet, code, constraint, reason) => {
    expect(plan([rawPod('a', pod)], fleet)).toMatchObject({
      launch: [],
      unschedulable: [{ code, constraint, reason }],
    });
  });

  test('gets a reason from every group, the nearest to helping first', () => {
    const groups = [group('a', { offeringIDs: ['small'] }), group('b', {}, paused)];
    expect(plan([big], { groups }).unschedulable).toMatchObject([
      {
        code: 'Halted',
        reason:
          'kube-system/b is paused; needs 3 of cpu; the largest size in kube-system/a leaves 2',
      },
    ]);
  });

  test('stalls no other pod, and nor does a group with an unreadable size', () => {
    const broken = group(
      'broken',
      { minNodes: 1 },
      { catalogue: [offering('medium', { allocatable: { cpu: 'many' } })] },
    );
    const pods = [rawPod('a', { volumes }), rawPod('b', { nodeSelector: { x: 'y' } }), big];
    const machines = [machine('n', { group: broken.key, state: 'arriving' })];
    const result = plan(pods, { groups: [broken, group()], machines });
    expect(result.launch).toMatchObject([{ group: 'kube-system/web', pods: [{ name: 'big' }] }]);
    expect(result.unschedulable[1].reason).toContain(
      'kube-system/broken has a size that cannot be read',
    );
  });

  test('may have asked for a delay', () => {
    const annotations = { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '1m' };
    const pod = rawPod('a', { annotations, metadata: { creationTimestamp: toTimestamp(NOW) } });
    expect(plan([pod])).toMatchObject({
      unschedulable: [{ code: 'Delayed' }],
      recheckAt: NOW + MINUTE,
    });
    expect(sizes(plan([pod], { now: NOW + MINUTE }))).toEqual(['small']);
  });
});

test('a trial purchase on a simulated fleet can be taken back', () => {
  const objects = [rawNode('n'), rawPod('a', { nodeName: 'n' })];
  const forecast = simulateWorkloads(worldOf(objects, { machines: [machine('n')] }));
  const { simulation } = forecast;
  const mark = simulation.checkpoint();
  const pods = simulation.removeNode(simulation.node('n'));
  expect(buyCheapest(forecast, { pods })).toMatchObject({ monthlyCost: 20, left: [] });
  simulation.rollback(mark);
  expect(simulation.nodes().map(({ name }) => name)).toEqual(['n']);
  expect(simulation.nodeOf(pods[0]).name).toBe('n');
});
