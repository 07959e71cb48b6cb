import { toCluster } from '../../../core/scheduling/cluster.js';
import { Simulation } from '../../../core/scheduling/simulation.js';
import { rawNode, rawPod, rawPods } from '../../support/builders.js';
import {
  attachLimit,
  awayFrom,
  boundClaim,
  HOST,
  listening,
  mounting,
  near,
  onNodes,
  rawClaim,
  spreadOver,
  ZONE,
} from '../../support/constraints.js';

/** Each node's verdict on a pod labelled app=web. */
function verdicts(options, objects) {
  const cluster = toCluster([rawPod('new', { labels: { app: 'web' }, ...options }), ...objects]);
  const simulation = Simulation.of(cluster);
  return simulation.nodes().map((simNode) => simulation.whyNot(cluster.pods[0], simNode) ?? 'fits');
}

const verdict = (pod, node = {}, others = []) => verdicts(pod, [rawNode('n', node), ...others])[0];
const on = (nodeName, app, options = {}) =>
  rawPod(`${app}-on-${nodeName}`, { nodeName, labels: { app }, ...options });
const terminating = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
const zones = [
  rawNode('a1', { zone: 'a' }),
  rawNode('a2', { zone: 'a' }),
  rawNode('b1', { zone: 'b' }),
  rawNode('none'),
];

describe('resources', () => {
  test.each([
    [{ cpu: 4 }, 'fits'],
    [{ cpu: '4001m' }, 'InsufficientCpu'],
    [{ memory: '9Gi' }, 'InsufficientMemory'],
    [{ requests: { 'nvidia.com/gpu': 1 } }, 'InsufficientResource'],
    [{ requests: { 'nvidia.com/gpu': 0 } }, 'fits'],
  ])('%j: %s', (pod, expected) => expect(verdict(pod)).toBe(expected));

  test('are held by terminating pods, and not by finished ones', () => {
    const beside = (options) => verdict({}, {}, [on('n', 'old', { cpu: 4, ...options })]);
    expect(beside(terminating)).toBe('InsufficientCpu');
    expect(beside({ status: { phase: 'Succeeded' } })).toBe('fits');
  });

  test('that a pod does not ask for may be overdrawn, but for its own slot', () => {
    const old = [on('n', 'old', { cpu: 5 })];
    expect(verdict({ cpu: 0 }, {}, old)).toBe('fits');
    expect(verdict({ cpu: 0 }, { allocatable: { pods: 1 } }, old)).toBe('TooManyPods');
  });

  test('are kept for a nominee against pods that do not outrank it', () => {
    const nominee = [rawPod('first', { cpu: 4, priority: 5, status: { nominatedNodeName: 'n' } })];
    expect(verdict({ priority: 5 }, {}, nominee)).toBe('InsufficientCpu');
    expect(verdict({ priority: 6 }, {}, nominee)).toBe('fits');
  });
});

test.each([
  [{ key: 'k', value: 'v' }, 'fits'],
  [{ key: 'k', value: 'other' }, 'Taint'],
  [{ key: 'k' }, 'Taint'],
  [{ key: 'k', operator: 'Exists' }, 'fits'],
  [{ operator: 'Exists' }, 'fits'],
  [{ operator: 'Exists', effect: 'NoExecute' }, 'Taint'],
])('the toleration %j of k=v:NoSchedule: %s', (toleration, expected) => {
  const taints = [
    { key: 'k', value: 'v', effect: 'NoSchedule' },
    { key: 'soft', effect: 'PreferNoSchedule' },
  ];
  expect(verdict({ tolerations: [toleration] }, { taints })).toBe(expected);
});

test('a cordon acts as a taint', () => {
  expect(verdict({}, { unschedulable: true })).toBe('Cordoned');
  expect(verdict({ tolerations: [{ operator: 'Exists' }] }, { unschedulable: true })).toBe('fits');
});

describe('node affinity', () => {
  const node = { labels: { size: '4', tier: 'gold' } };
  const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

  test.each([
    [[where('tier', 'In', 'gold')], true],
    [[where('absent', 'NotIn', 'x')], true],
    [[where('constructor', 'Exists')], false],
    [[where('tier', 'DoesNotExist')], false],
    [[where('size', 'Gt', '3')], true],
    [[where('size', 'Lt', '4')], false],
    [[where('tier', 'Gt', '0')], false],
    [[{}], false],
    [[{}, where('tier', 'Exists')], true],
    [[{ matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: ['n'] }] }], false],
  ])('%j: %s', (terms, fits) => {
    expect(verdict(onNodes(...terms), node)).toBe(fits ? 'fits' : 'NodeSelector');
  });

  test('holds beside the selector', () => {
    const pod = { nodeSelector: { size: '8' }, ...onNodes(where('tier', 'Exists')) };
    expect(verdict(pod, node)).toBe('NodeSelector');
  });
});

test.each([
  [listening({ hostPort: 80 }), 'HostPort'],
  [listening({ hostPort: 80, hostIP: '0.0.0.0' }), 'HostPort'],
  [listening({ hostPort: 80, hostIP: '127.0.0.2' }), 'fits'],
  [listening({ hostPort: 80, protocol: 'UDP' }), 'fits'],
  [listening({ containerPort: 80 }), 'fits'],
  [{ hostNetwork: true, ...listening({ containerPort: 80 }) }, 'HostPort'],
  [{ initContainers: [{ ports: [{ hostPort: 80 }] }] }, 'fits'],
  [{ initContainers: [{ restartPolicy: 'Always', ports: [{ hostPort: 80 }] }] }, 'HostPort'],
])('beside 127.0.0.1:80, %j: %s', (pod, expected) => {
  const old = on('n', 'old', listening({ hostPort: 80, hostIP: '127.0.0.1' }));
  expect(verdict(pod, {}, [old])).toBe(expected);
});

describe('pod affinity', () => {
  const no = 'PodAffinity';

  test('needs a match in the domain', () => {
    expect(verdicts(near(ZONE, 'db'), [...zones, on('a1', 'db')])).toEqual([
      'fits',
      'fits',
      no,
      no,
    ]);
  });

  test('lets only the first pod that matches itself go anywhere', () => {
    expect(verdicts(near(ZONE, 'web'), zones)).toEqual(['fits', 'fits', 'fits', no]);
    expect(verdicts(near(ZONE, 'web'), [...zones, on('b1', 'web')])).toEqual([no, no, 'fits', no]);
    expect(verdict(near(HOST, 'db'))).toBe(no);
  });

  test.each([
    [{}, no],
    [{ namespaces: ['shop'] }, 'fits'],
    [{ namespaceSelector: {} }, 'fits'],
    [{ namespaceSelector: { matchLabels: { team: 'x' } } }, 'fits'],
    [{ namespaceSelector: { matchLabels: { team: 'y' } } }, no],
  ])('reaches another namespace by %j: %s', (scope, expected) => {
    const shop = { kind: 'Namespace', metadata: { name: 'shop', labels: { team: 'x' } } };
    const others = [shop, on('n', 'db', { namespace: 'shop' })];
    expect(verdict(near(HOST, 'db', scope), {}, others)).toBe(expected);
  });
});

describe('anti-affinity', () => {
  const no = 'PodAntiAffinity';
  const expected = [no, no, 'fits', 'fits'];

  test('repels from the domain, and passes a node without the key', () => {
    expect(verdicts(awayFrom(ZONE, 'db'), [...zones, on('a1', 'db')])).toEqual(expected);
  });

  test('works from the pod that is there already', () => {
    expect(verdicts({}, [...zones, on('a1', 'db', awayFrom(ZONE, 'web'))])).toEqual(expected);
  });

  test("narrows by the pod's own labels", () => {
    const old = [on('n', 'web', { labels: { app: 'web', rev: '1' } })];
    const pod = (fields) => ({
      labels: { app: 'web', rev: '2' },
      ...awayFrom(HOST, 'web', fields),
    });
    expect(verdict(pod({ matchLabelKeys: ['rev'] }), {}, old)).toBe('fits');
    expect(verdict(pod({ mismatchLabelKeys: ['rev'] }), {}, old)).toBe(no);
  });

  test('can single out one replica', () => {
    const key = 'statefulset.kubernetes.io/pod-name';
    const pod = awayFrom(HOST, '', { labelSelector: { matchLabels: { [key]: 'db-1' } } });
    const replicas = ['a1', 'a2'].map((node, at) =>
      on(node, 'db', { labels: { [key]: `db-${at}` } }),
    );
    expect(verdicts(pod, [...zones, ...replicas])).toEqual(['fits', no, 'fits', 'fits']);
  });
});

describe('topology spread', () => {
  const no = 'TopologySpread';
  const spread = (fields = {}) => spreadOver(ZONE, 'web', fields);
  const lopsided = [...zones, on('a1', 'web')];

  test('keeps to the skew, and to nodes with the key', () => {
    expect(verdicts(spread(), lopsided)).toEqual([no, no, 'fits', no]);
    expect(verdicts(spread({ maxSkew: 2 }), lopsided)).toEqual(['fits', 'fits', 'fits', no]);
    expect(verdicts(spread({ whenUnsatisfiable: 'ScheduleAnyway' }), lopsided)).not.toContain(no);
  });

  test.each([terminating, { namespace: 'shop' }])('does not count a pod with %j', (options) => {
    expect(verdicts(spread(), [...zones, on('a1', 'web', options)])[0]).toBe('fits');
  });

  test('takes the minimum as zero while there are too few domains', () => {
    const even = [...lopsided, on('b1', 'web')];
    expect(verdicts(spread({ minDomains: 2 }), even)[0]).toBe('fits');
    expect(verdicts(spread({ minDomains: 3 }), even)[0]).toBe(no);
  });

  test('by default drops domains that the pod does not select, but not tainted ones', () => {
    const selecting = (fields) => ({ nodeSelector: { [ZONE]: 'a' }, ...spread(fields) });
    expect(verdicts(selecting({}), lopsided)[0]).toBe('fits');
    expect(verdicts(selecting({ nodeAffinityPolicy: 'Ignore' }), lopsided)[0]).toBe(no);
    const taints = [{ key: 'k', effect: 'NoSchedule' }];
    const tainted = [zones[0], rawNode('b1', { zone: 'b', taints }), on('a1', 'web')];
    expect(verdicts(spread(), tainted)[0]).toBe(no);
    expect(verdicts(spread({ nodeTaintsPolicy: 'Honor' }), tainted)[0]).toBe('fits');
  });
});

describe('volumes', () => {
  const storageClass = (volumeBindingMode) => ({
    kind: 'StorageClass',
    metadata: { name: 'fast' },
    provisioner: 'disk',
    volumeBindingMode,
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['b'] }] }],
  });
  const unbound = rawClaim('c', { storageClassName: 'fast' });
  const onlyB = ['VolumeZone', 'VolumeZone', 'fits', 'VolumeZone'];

  test.each([
    ['its volume', boundClaim('c', { zone: 'b' })],
    ['its class', [unbound, storageClass('WaitForFirstConsumer')]],
  ])('keep a pod in the zone of %s', (_, objects) => {
    expect(verdicts(mounting('c'), [...zones, ...objects])).toEqual(onlyB);
  });

  test.each([
    ['missing', []],
    ['waiting to be bound', [unbound, storageClass('Immediate')]],
    [
      'in exclusive use',
      [...boundClaim('c', { accessModes: ['ReadWriteOncePod'] }), on('n', 'old', mounting('c'))],
    ],
  ])('that are %s fit no node', (_, objects) => {
    expect(verdict(mounting('c'), {}, objects)).toBe('VolumeUnavailable');
  });

  test('count once each against the attach limit', () => {
    const objects = [
      ...boundClaim('c'),
      ...boundClaim('d'),
      attachLimit('n', 1),
      on('n', 'old', mounting('c')),
    ];
    expect(verdict(mounting('c'), {}, objects)).toBe('fits');
    expect(verdict(mounting('d'), {}, objects)).toBe('AttachLimit');
  });
});

test('a rollback undoes every change, for rules first read in between too', () => {
  const pending = rawPods('web', 2, { cpu: 1, ...spreadOver(ZONE, 'web') });
  const cluster = toCluster([...pending, ...zones, on('a1', 'web', listening({ hostPort: 80 }))]);
  const [first, second] = cluster.pods;
  const view = (simulation) =>
    cluster.nodes.map(({ name }) => {
      const simNode = simulation.node(name);
      return [simNode.free, [...simNode.pods], simulation.whyNot(second, simNode)];
    });
  const simulation = Simulation.of(cluster);
  const mark = simulation.checkpoint();
  const [evicted] = simulation.removeNode(simulation.node('a1'));
  simulation.place(evicted, simulation.node('b1'));
  simulation.place(first, simulation.addNode({ ...cluster.nodes[0], name: 'a3' }));
  simulation.exclude(simulation.node('b1'));
  expect(simulation.nodes().find((each) => simulation.fits(second, each)).name).toBe('a2');
  simulation.rollback(mark);
  expect(view(simulation)).toEqual(view(Simulation.of(cluster)));
  expect(simulation.node('a3')).toBeUndefined();
});
