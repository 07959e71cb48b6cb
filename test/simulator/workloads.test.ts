import { inScaleInOrder } from '../../simulator/scale-in.js';
import { manifest, node, nodeGroup, podSpec, replica, workload } from '../support/manifests.js';
import { HOUR, play, podBudget } from './play.js';

const READY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
const fixed = nodeGroup('any', { scaleDownPolicy: { enabled: false } });
const times = (events) => events.map(({ t }) => t);
const running = (suffix, nodeName, status = READY) =>
  replica('web', suffix, podSpec({ cpu: '500m' }, { nodeName }), status);
const steady = (name, replicas) => [
  [0, name, replicas],
  [HOUR, name, replicas],
];

describe('a ReplicaSet', () => {
  it('removes pods that are unbound, unready, cheap, crowded and young, in that order', () => {
    const now = 1e9;
    const pod = (uid, fields) => ({ uid, nodeName: uid, ready: true, readyAt: 0, ...fields });
    const pods = [
      pod('unbound', { nodeName: undefined, ready: false, deletionCost: 9 }),
      pod('unready', { ready: false, deletionCost: 8 }),
      pod('cheap', { deletionCost: -1 }),
      pod('crowded', { nodeName: 'costly' }),
      pod('young', { readyAt: now - 1000 }),
      pod('old'),
      pod('costly', { deletionCost: 1 }),
    ];
    expect(inScaleInOrder(pods.toReversed(), now, 1)).toEqual(pods);
  });

  it("follows the deletion cost of a dump's pod", () => {
    const cheap = running('c', 'two');
    cheap.metadata.annotations = { 'controller.kubernetes.io/pod-deletion-cost': '-5' };
    const dump = [fixed, node('one'), node('two'), running('a', 'one'), running('b', 'one')];
    const removed = (third) => play([...dump, third], [[10, 'web', 2]]).all('removed');
    expect(removed(running('c', 'two'))).toMatchObject([{ pod: expect.stringMatching(/[ab]$/) }]);
    expect(removed(cheap)).toMatchObject([{ pod: 'default/web-5d9c-c' }]);
  });
});

test('a stopping pod keeps its room for its grace period', () => {
  const pod = podSpec({ cpu: '2' }, { terminationGracePeriodSeconds: 40 });
  const items = [nodeGroup('any', { maxNodes: 1 }), node('one')];
  const { all } = play(
    [...items, workload('Deployment', 'web', { pod })],
    [
      [100, 'web', 0],
      [110, 'web', 1],
      [200, 'web', 1],
    ],
  );
  expect(times(all('removed'))).toEqual([140]);
  expect(times(all('bound'))).toEqual([0, 140]);
});

describe('a drain', () => {
  // The group no longer buys this node's size, so the node is replaced.
  const group = nodeGroup('any', { offeringIDs: ['large'] });
  const pod = podSpec({ cpu: '500m' });
  pod.containers[0].readinessProbe = { initialDelaySeconds: 30 };
  const web = workload('Deployment', 'web', { pod });
  const dump = (status) => ['a', 'b', 'c'].map((suffix) => running(suffix, 'one', status));
  const drain = (budgets, status) =>
    play([group, node('one'), web, ...dump(status), ...budgets], steady('web', 3));

  it('evicts all pods at once, when the replacement is Ready', () => {
    const { all } = drain([]);
    const at = all('ready')[1].t;
    expect(all('evicted')).toHaveLength(3);
    expect(new Set(times(all('evicted'))).size).toBe(1);
    expect(all('evicted')[0].t).toBeGreaterThan(at);
    expect(all('deleted')).toMatchObject([{ machine: 'one' }]);
  });

  it('waits for each new pod to be Ready where a budget allows one eviction', () => {
    const [first, second, third] = times(
      drain([podBudget('web', { maxUnavailable: 1 })]).all('evicted'),
    );
    expect(second - first).toBeGreaterThanOrEqual(30);
    expect(third - second).toBeGreaterThanOrEqual(30);
  });

  it('has the new pod of a single replica Ready first, if the group asks for that', () => {
    const disruption = { drain: { surgeSingleReplica: true } };
    const surging = { ...group, spec: { ...group.spec, disruption } };
    const { all } = play([surging, node('one'), web, running('a', 'one')], steady('web', 1));
    expect(all('created')).toHaveLength(2);
    expect(all('evicted')[0].t).toBeGreaterThanOrEqual(all('bound')[1].t + 30);
  });

  it('does not start where a budget allows none', () => {
    const { all } = drain([podBudget('web', { minAvailable: 3 })]);
    expect([...all('evicted'), ...all('deleted')]).toEqual([]);
  });

  it('is not blocked for ever by pods that were still starting when the dump was taken', () => {
    const starting = { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] };
    const { all } = drain([podBudget('web', { maxUnavailable: 1 })], starting);
    expect(all('deleted')).toMatchObject([{ machine: 'one' }]);
  });
});

test('a hold keeps small pods off the node that was bought for a large one', () => {
  const sizes = [
    { id: 'small', monthlyPrice: 20, allocatable: { cpu: 2, memory: '4Gi' } },
    { id: 'large', monthlyPrice: 70, allocatable: { cpu: 6, memory: '16Gi' } },
  ];
  const items = [
    nodeGroup(),
    workload('Deployment', 'first', { replicas: 2 }),
    workload('Deployment', 'second', { pod: podSpec({ cpu: '6' }) }),
  ];
  const { all, totals } = play(items, [[300, 'second', 1]], { sizes });
  expect(all('launched').map(({ offering }) => offering)).toEqual(['large', 'small']);
  expect(totals.podsPending).toBe(0);
  // Without the hold, the scheduler would bind them as soon as the nodes are Ready.
  expect(Math.min(...times(all('bound')))).toBeGreaterThan(all('ready')[1].t);
});

test("a StatefulSet's pod returns to the zone of its volume", () => {
  const sizes = ['a', 'b'].map((zone) => ({
    id: zone,
    zones: [zone],
    monthlyPrice: zone === 'a' ? 20 : 30,
    allocatable: { cpu: 2, memory: '4Gi' },
  }));
  const disks = manifest('storage.k8s.io/v1', 'StorageClass', 'disks', {
    provisioner: 'disks.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const inB = podSpec({ cpu: '1' }, { nodeSelector: { 'topology.kubernetes.io/zone': 'b' } });
  const zonesWith = (volumeClaimTemplates) => {
    const db = workload('StatefulSet', 'db', { replicas: 0, volumeClaimTemplates });
    const { all } = play(
      [nodeGroup(), disks, db, workload('Deployment', 'web', { pod: inB })],
      [
        [100, 'db', 1],
        [200, 'db', 0],
        [200, 'web', 0],
        [HOUR, 'db', 1],
        [HOUR + 100, 'db', 1],
      ],
      { sizes },
    );
    expect(new Set(all('created').map(({ pod }) => pod)).size).toBe(3);
    return all('launched').map(({ offering }) => offering);
  };
  const spec = { storageClassName: 'disks', resources: { requests: { storage: '1Gi' } } };
  expect(zonesWith([{ metadata: { name: 'data' }, spec }])).toEqual(['b', 'b']);
  expect(zonesWith([])).toEqual(['b', 'a']);
});

describe('preemption', () => {
  const items = [
    nodeGroup('any', { maxNodes: 1 }),
    node('one'),
    manifest('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 1000 }),
    workload('Deployment', 'batch', { replicas: 2 }),
    workload('Deployment', 'web', {
      replicas: 0,
      pod: podSpec({ cpu: '1' }, { priorityClassName: 'high' }),
    }),
  ];

  it('evicts as few pods of lower priority as make room', () => {
    const { all, totals } = play(items, [
      [100, 'web', 1],
      [200, 'web', 1],
    ]);
    expect(all('evicted')).toMatchObject([{ t: 100, reason: 'Preemption' }]);
    expect(all('bound').at(-1)).toMatchObject({ t: 100, pod: expect.stringContaining('web') });
    expect(totals.podsPending).toBe(1);
  });

  it('at the last moment of a run counts in the last sample', () => {
    const { timeline } = play(items, [[100, 'web', 1]]);
    expect(timeline.at(-1)).toMatchObject({ t: 99, bill: 20.1, evictions: 1 });
  });
});

describe('a dump', () => {
  it('is billed from the start, and its pods stay where they are and can be scaled', () => {
    const { all, totals } = play(
      [fixed, node('one'), running('a', 'one')],
      [
        [60, 'web', 2],
        [HOUR, 'web', 2],
      ],
    );
    expect(all('bound')).toMatchObject([
      { t: 0, machine: 'one', pod: 'default/web-5d9c-a' },
      { t: 60, machine: 'one' },
    ]);
    expect(totals).toMatchObject({ cost: expect.closeTo(20.1 / 730, 9), podsWaited: 0 });
  });

  it("counts neither other people's nodes nor the pods on them", () => {
    const foreign = node('theirs', { group: 'none' });
    const { totals } = play([fixed, foreign, running('a', 'theirs')], steady('web', 2));
    expect(totals).toMatchObject({ cost: 0, floorCost: 0, podsCreated: 2, podsPending: 0 });
  });

  it("has a StatefulSet's pods keep their ordinals", () => {
    const member = (ordinal) =>
      manifest('v1', 'Pod', `main-db-${ordinal}`, {
        metadata: { ownerReferences: [{ kind: 'StatefulSet', name: 'main-db', controller: true }] },
        spec: podSpec({ cpu: '1' }, { nodeName: 'one' }),
        status: READY,
      });
    const { all } = play([fixed, node('one'), member(0), member(1)], [[60, 'main-db', 1]]);
    expect(all('created')).toHaveLength(2);
    expect(all('removed')).toEqual([{ t: 60, type: 'removed', pod: 'default/main-db-1' }]);
  });
});
