import { stringify } from 'yaml';
import { parseDocuments } from '../../../adapters/files/parse.js';
import { toOfferings } from '../../../core/manifests/offerings.js';
import { toWorld } from '../../../core/manifests/world.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { Simulation } from '../../../core/scheduling/simulation.js';
import {
  manifest,
  node,
  nodeGroup,
  offerings,
  podSpec,
  replica,
  workload,
} from '../../support/manifests.js';

const documentsOf = (...values) =>
  parseDocuments(values.map((value) => stringify(value)).join('---\n'), 'in.yaml');
const worldOf = (...objects) =>
  toWorld({
    documents: documentsOf(...objects),
    offerings: toOfferings(documentsOf(offerings)),
    now: 1,
  });
const pending = (...objects) =>
  worldOf(...objects)
    .cluster.pods.filter(needsNode)
    .map(({ name }) => name);
const on = (nodeName) => podSpec(undefined, { nodeName });

describe('workloads', () => {
  test.each([
    ['Deployment', {}, ['web-0']],
    ['Deployment', { replicas: 0 }, []],
    ['ReplicaSet', { replicas: 2 }, ['web-0', 'web-1']],
    ['StatefulSet', { replicas: 2, ordinals: { start: 5 } }, ['web-5', 'web-6']],
    ['Job', { parallelism: 5, completions: 9, status: { succeeded: 7 } }, ['web-0', 'web-1']],
    ['Job', { suspend: true }, []],
    ['Job', { status: { conditions: [{ type: 'Failed', status: 'True' }] } }, []],
  ])('a %s with %j stands for %j', (kind, spec, names) => {
    expect(pending(workload(kind, 'web', spec))).toEqual(names);
  });

  test('pods in the input are not counted twice, with or without their ReplicaSet', () => {
    const pods = [replica('web', 'a', on('n1')), replica('web', 'b')];
    const web = workload('Deployment', 'web', { replicas: 2 });
    const set = workload('ReplicaSet', 'web-5d9c', { replicas: 2 });
    set.metadata.ownerReferences = [{ kind: 'Deployment', name: 'web', controller: true }];
    expect(pending(web, ...pods)).toEqual(['web-5d9c-b']);
    expect(pending(web, set, ...pods)).toEqual(['web-5d9c-b']);
    expect(pending(web, set)).toEqual(['web-0', 'web-1']);
  });

  test('a later manifest with more replicas adds the difference', () => {
    const web = (replicas) => workload('Deployment', 'web', { replicas });
    const failed = replica('web', 'b', on('n1'), { phase: 'Failed' });
    expect(pending(web(1), replica('web', 'a', on('n1')), failed, web(3))).toEqual([
      'web-0',
      'web-1',
    ]);
  });

  test('two workloads of one name do not share pod names', () => {
    expect(pending(workload('Deployment', 'db'), workload('StatefulSet', 'db'))).toEqual([
      'db-0',
      'db-1',
    ]);
  });

  test('a DaemonSet takes room on the nodes that admit it', () => {
    const tainted = node('n2', { spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } });
    const { pods } = worldOf(workload('DaemonSet', 'agent'), node('n1'), tainted).cluster;
    expect(pods).toMatchObject([{ daemon: true, nodeName: 'n1' }]);
  });

  test('limits, LimitRanges and classes fill in a template', () => {
    const pod = {
      priorityClassName: 'high',
      runtimeClassName: 'kata',
      containers: [{ resources: { limits: { cpu: 2 } } }, { resources: null }],
    };
    const limits = [{ type: 'Container', defaultRequest: { cpu: 0.25, memory: 100 } }];
    const { cluster } = worldOf(
      workload('Deployment', 'web', { pod }),
      manifest('v1', 'LimitRange', 'defaults', { spec: { limits } }),
      manifest('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 7 }),
      manifest('node.k8s.io/v1', 'RuntimeClass', 'kata', {
        overhead: { podFixed: { cpu: '10m' } },
      }),
    );
    expect(cluster.pods[0].shape).toMatchObject({
      priority: 7,
      requests: { cpu: 2260, memory: 200 },
    });
  });

  test("a StatefulSet's claims are made for it; a claim that nothing makes is missing", () => {
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: {} }];
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'typo' } }];
    const { cluster } = worldOf(
      workload('StatefulSet', 'db', { volumeClaimTemplates }),
      workload('Deployment', 'web', { pod: podSpec(undefined, { volumes }) }),
    );
    const simulation = Simulation.of(cluster);
    expect(cluster.pods.map((pod) => [pod.claims, simulation.volumeProblem(pod)])).toEqual([
      [['data-db-0'], undefined],
      [['typo'], 'its claim default/typo does not exist'],
    ]);
  });

  test('too many pods are refused before any is made', () => {
    expect(() => worldOf(workload('Deployment', 'web', { replicas: 2e9 }))).toThrow(
      'the limit is 200,000. Deployment default/web has the most',
    );
  });
});

test.each([
  [{ minAvailable: 2 }, undefined, 1],
  [{ minAvailable: '51%' }, undefined, 0],
  [{ maxUnavailable: '30%' }, undefined, 1],
  [{ minAvailable: 1 }, { disruptionsAllowed: 0 }, 0],
  [{ minAvailable: 1 }, { disruptionsAllowed: 0, expectedPods: 0 }, 2],
])('with 3 of 4 pods running, a PDB of %j and status %j allows %d', (limit, status, allowed) => {
  const spec = { ...limit, selector: { matchLabels: { app: 'web' } } };
  const { cluster } = worldOf(
    manifest('policy/v1', 'PodDisruptionBudget', 'web', { spec, status }),
    workload('Deployment', 'web', { replicas: 4 }),
    ...['a', 'b', 'c'].map((suffix) => replica('web', suffix, on('n1'))),
  );
  expect(cluster.disruptionBudgets).toMatchObject([{ disruptionsAllowed: allowed }]);
});

test('a Node belongs to the group that its label names, at the price of its size', () => {
  const { fleet, cluster } = worldOf(nodeGroup(), node('ours'), node('theirs', { group: 'other' }));
  expect(fleet.machines).toMatchObject([
    { group: 'kube-system/any', nodeName: 'ours', state: 'serving', monthlyPrice: 20.1 },
  ]);
  expect(cluster.nodes[1]).toMatchObject({ ready: true, allocatable: { pods: 110 } });
});

test('lists are opened, and other kinds skipped', () => {
  const { kind, ...bare } = replica('web', 'a');
  const foreign = manifest('batch.volcano.sh/v1alpha1', 'Job', 'train', { spec: { tasks: [] } });
  const objects = [
    { kind: 'List', items: [{ kind: `${kind}List`, items: [bare] }, foreign] },
    { kind: 'List', items: null },
    manifest('v1', 'Service', 'web'),
    {},
  ];
  expect(pending(...objects)).toEqual(['web-5d9c-a']);
  expect(worldOf(...objects).notes).toEqual([expect.stringContaining('batch.volcano.sh')]);
});

test.each([
  [
    nodeGroup('any', { maxNodes: undefined, maxNode: 3 }),
    'in.yaml:8: NodeGroup kube-system/any: spec.maxNode is not a field; did you mean maxNodes?',
  ],
  [nodeGroup('any', { scaleDownPolicy: { enable: false } }), 'did you mean enabled?'],
  [nodeGroup('any', { minNodes: 11 }), 'minNodes must not be above maxNodes'],
  [nodeGroup('any', { maxNodes: '3' }), 'spec.maxNodes must be a number, not "3"'],
  [{ ...nodeGroup(), kind: 'Nodegroup' }, 'in.yaml:2: kind is Nodegroup; did you mean NodeGroup?'],
  [
    replica('web', 'a', podSpec({ memory: '2GB' })),
    'in.yaml:18: Pod default/web-5d9c-a: spec.containers[0].resources.requests.memory ' +
      'must be a quantity such as 500m, 2 or 4Gi, not "2GB"',
  ],
  [{ ...nodeGroup(), kind: 'ＮｏｄｅＧｒｏｕｐ' }, 'did you mean NodeGroup?'],
  [replica('web', 'a', podSpec({ cpu: -1 })), 'not -1'],
  [replica('web', 'a', { containers: [{ resources: { request: {} } }] }), 'did you mean requests?'],
  [replica('web', 'a', podSpec({}, { nodeSelector: { gpu: true } })), 'put it in quotes'],
  [workload('Deployment', 'web', { replicas: -1 }), 'spec.replicas must be at least 0, not -1'],
  [
    workload('Deployment', 'web', { replica: 9 }),
    'spec.replica is not a field; did you mean replicas?',
  ],
  [replica('web', 'a', { containers: [{ resource: {} }] }), 'did you mean resources?'],
  [replica('web', 'a', podSpec({}, { nodeselector: {} })), 'did you mean nodeSelector?'],
  [workload('Deployment', undefined), 'Deployment: metadata.name is missing'],
  [
    { ...nodeGroup(), metadata: { name: 'any', namespace: 'Shop' } },
    'metadata.namespace must be lower-case letters, digits and hyphens, not "Shop"',
  ],
  [
    replica('web', 'a', podSpec({}, { tolerations: [{ operator: 'exists', effect: '' }] })),
    'operator must be one of Equal, Exists, Gt, Lt, not "exists"',
  ],
  [
    replica('web', 'a', podSpec({}, { tolerations: [{ operator: '', effect: 'noschedule' }] })),
    'effect must be one of NoSchedule,',
  ],
  [
    replica('web', 'a', podSpec({}, { initContainers: [{ restartPolicy: 'always' }] })),
    'restartPolicy must be one of Always,',
  ],
  [replica('web', 'a', { containers: [{ ports: [{ protocol: 'tcp' }] }] }), 'must be one of TCP,'],
  [offerings, 'offerings go in --offerings'],
  ['hello', 'this is not a Kubernetes object'],
])('mistake %# is named', (object, message) => {
  expect(() => worldOf(object)).toThrow(message);
});

describe('offerings', () => {
  const [small] = offerings;

  test('one is on sale in each zone', () => {
    expect(toOfferings(documentsOf([{ ...small, id: 7, zones: ['a', 'b'] }]))).toMatchObject([
      { id: '7', zone: 'a', cpu: 2, memoryMB: 4096, allocatable: { cpu: '2', pods: '110' } },
      { id: '7', zone: 'b' },
    ]);
  });

  test('numbers may be in quotes', () => {
    const quoted = { ...small, monthlyPrice: '20.5', cpu: '2', memoryMB: '4000' };
    expect(toOfferings(documentsOf([quoted]))).toMatchObject([
      { monthlyPrice: 20.5, cpu: 2, memoryMB: 4000 },
    ]);
  });

  test.each([
    [[{ ...small, monthlyPrice: '20,5' }], 'monthlyPrice must be a number, not "20,5"'],
    [[small, small], 'offering small: id is used twice'],
    [[{ ...small, zone: 'a' }], 'did you mean zones?'],
    [[{ ...small, allocatable: { cpu: 1 } }], 'allocatable must have cpu and memory'],
    [[{ ...small, monthlyPrice: undefined }], 'monthlyPrice is missing'],
    [nodeGroup(), 'offerings must be a list'],
  ])('mistake %# is named', (value, message) => {
    expect(() => toOfferings(documentsOf(value))).toThrow(message);
  });
});
