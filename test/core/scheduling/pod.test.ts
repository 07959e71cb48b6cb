import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ShapeInterner, toCluster, toNode, toPod } from '../../../core/scheduling/cluster.js';
import { isUsable } from '../../../core/scheduling/node.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { daemonPod } from '../../../core/scheduling/templates.js';
import { group, offering, rawDaemonSet, rawNode, rawPod } from '../../support/builders.js';

const asks = (cpu, fields = {}) => ({ name: 'app', resources: { requests: { cpu } }, ...fields });
const sidecar = (cpu) => asks(cpu, { name: 'side', restartPolicy: 'Always' });
const resized = (allocated, applied) => [
  {
    name: 'app',
    allocatedResources: { cpu: allocated },
    resources: { requests: { cpu: applied } },
  },
];
const pending = (reason) => [{ type: 'PodResizePending', status: 'True', reason }];

describe('the CPU that a pod asks for', () => {
  test.each([
    ['adds up containers', { containers: [asks(1), asks(2)] }, 3000],
    ['is its largest init container', { cpu: 1, initContainers: [asks(3), asks(2)] }, 3000],
    ['adds sidecars to containers', { cpu: 1, initContainers: [sidecar(2)] }, 3000],
    [
      'adds earlier sidecars to an init container',
      { cpu: 1, initContainers: [sidecar(1), asks(4), sidecar(2)] },
      5000,
    ],
    ['adds overhead', { cpu: 1, overhead: { cpu: '250m' } }, 1250],
    ['falls back on a limit', { containers: [{ resources: { limits: { cpu: 2 } } }] }, 2000],
    [
      'is the pod-level request',
      { cpu: 1, resources: { requests: { cpu: 3 } }, overhead: { cpu: 1 } },
      4000,
    ],
    [
      'ignores a pod-level limit beside requests',
      { cpu: 1, resources: { limits: { cpu: 3 } } },
      1000,
    ],
    [
      'is a pod-level limit that stands alone',
      { containers: [{}], resources: { limits: { cpu: 3 } } },
      3000,
    ],
    [
      'is the largest view during a resize',
      { cpu: 1, status: { containerStatuses: resized(2, 3) } },
      3000,
    ],
    [
      'counts a deferred resize',
      { cpu: 9, status: { containerStatuses: resized(2, 2), conditions: pending('Deferred') } },
      9000,
    ],
    [
      'leaves out an infeasible resize',
      { cpu: 9, status: { containerStatuses: resized(2, 2), conditions: pending('Infeasible') } },
      2000,
    ],
  ])('%s', (_, options, millicores) => {
    expect(toPod(rawPod('a', options)).shape.requests.cpu).toBe(millicores);
  });
});

test.each([
  ['an unschedulable pod', {}, true],
  ['a pod that the scheduler has yet to try', { status: { conditions: [] } }, false],
  ['a bound pod', { nodeName: 'n' }, false],
  ['a gated pod', { schedulingGates: [{ name: 'wait' }] }, false],
  ['a terminating pod', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }, false],
  ["a DaemonSet's pod", { owner: { kind: 'DaemonSet', name: 'agent' } }, false],
  ['a mirror pod', { annotations: { 'kubernetes.io/config.mirror': 'x' } }, false],
])('whether %s needs a node', (_, options, expected) => {
  expect(needsNode(toPod(rawPod('a', options)))).toBe(expected);
});

describe('shapes', () => {
  const shared = (...all) => {
    const interner = new ShapeInterner();
    return new Set(all.map((options) => toPod(rawPod('a', options), interner).shape)).size === 1;
  };

  test("are shared by a StatefulSet's replicas, whatever the order of their labels", () => {
    const name = 'statefulset.kubernetes.io/pod-name';
    const labels = [
      { a: '1', b: '2', [name]: 'db-0' },
      { [name]: 'db-1', b: '2', a: '1' },
    ];
    expect(shared(...labels.map((each) => ({ labels: each })))).toBe(true);
  });

  test("are shared by a DaemonSet's pods, though each is pinned to its node", () => {
    const on = (nodeName) => {
      const matchFields = [{ key: 'metadata.name', operator: 'In', values: [nodeName] }];
      const required = { nodeSelectorTerms: [{ matchFields }] };
      const affinity = {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required },
      };
      return { nodeName, affinity, owner: { kind: 'DaemonSet', name: 'agent' } };
    };
    expect(shared(on('n1'), on('n2'))).toBe(true);
  });

  test.each([{ namespace: 'shop' }, { cpu: 2 }, { labels: { a: 'b' } }, { priority: 1 }])(
    'differ by %j',
    (options) => expect(shared({}, options)).toBe(false),
  );

  test('are let go by the interner with their last pod', async () => {
    setFlagsFromString('--expose-gc');
    const interner = new ShapeInterner();
    const shape = new WeakRef(toPod(rawPod('a'), interner).shape);
    await setImmediate();
    runInNewContext('gc')();
    expect(shape.deref()).toBeUndefined();
    expect(toPod(rawPod('a'), interner).shape.requests.cpu).toBe(100);
  });

  test('stay shared across a structured clone', () => {
    const { pods } = structuredClone(toCluster([rawPod('a-0'), rawPod('a-1')]));
    expect(pods[0].shape).toBe(pods[1].shape);
  });
});

test('a pod keeps its local volumes, claims and the annotations that autoscalers read', () => {
  const volumes = [
    { name: 'disk', emptyDir: {} },
    { name: 'ram', emptyDir: { medium: 'Memory' } },
    { name: 'host', hostPath: { path: '/' } },
    { name: 'data', persistentVolumeClaim: { claimName: 'kept' } },
    { name: 'scratch', ephemeral: {} },
  ];
  const annotations = {
    'karpenter.sh/do-not-disrupt': 'true',
    'controller.kubernetes.io/pod-deletion-cost': '5',
    note: 'long',
  };
  const pod = toPod(rawPod('a', { volumes, annotations }));
  expect(pod).toMatchObject({ localVolumes: ['disk', 'host'], claims: ['kept', 'a-scratch'] });
  expect(pod.annotations).toEqual({ 'karpenter.sh/do-not-disrupt': 'true' });
});

test("a template's limits come before its namespace's LimitRange", () => {
  const range = (namespace, limits) => ({
    kind: 'LimitRange',
    metadata: { name: 'r', namespace },
    spec: { limits: [{ type: 'Container', ...limits }] },
  });
  const { daemonSets, limitRanges } = toCluster([
    rawDaemonSet('agent', { containers: [{ resources: { limits: { cpu: 1 } } }] }),
    range('other', { default: { memory: '9Gi' } }),
    range('default', { default: { memory: '1Ki' }, defaultRequest: { cpu: 3 } }),
  ]);
  expect(daemonPod(daemonSets[0], limitRanges).shape.requests).toEqual({ cpu: 1000, memory: 1024 });
});

test.each([
  ['Ready', {}, true],
  ['NotReady', { ready: false }, false],
  ['held', { taints: [{ key: 'autoscaler.vpsie.com/hold', effect: 'NoSchedule' }] }, true],
  [
    'waiting for its CNI',
    { taints: [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }] },
    false,
  ],
  [
    "under its group's start-up taint",
    { taints: [{ key: 'warming', effect: 'NoSchedule' }] },
    false,
  ],
  ['without its GPU', { allocatable: { 'nvidia.com/gpu': 0 } }, false],
])('whether a node that is %s is usable', (_, options, expected) => {
  const allocatable = { 'nvidia.com/gpu': '1' };
  const owner = group('gpu', { startupTaints: [{ key: 'warming', effect: 'NoSchedule' }] });
  const node = toNode(rawNode('n', { allocatable, ...options }));
  expect(isUsable(node, owner, offering('gpu', { allocatable }))).toBe(expected);
});
