import { KubeError } from '../../adapters/kubernetes/client.js';
import { hostOf } from '../../sandbox/gke/hosts.js';
import { until } from '../../sandbox/until.js';
import { rawNode } from '../support/builders.js';
import { usePoolRig } from '../support/pool-rig.js';

const current = usePoolRig();
let rig;
beforeEach(() => void (rig = current.rig));
afterEach(() => expect(rig.killed).toEqual([]));

const [A, B] = ['us-central1-a', 'us-central1-b'];
const ADOPT = { adoptExisting: true };
const NO_EXECUTE = { taints: [{ key: 'gpu', effect: 'NoExecute' }] };
const blocked = (words) => ({ reason: 'DrainBlocked', message: expect.stringContaining(words) });
const spare = () => rig.objects.push(rawNode('spare'));
const refuse = (status, after?) => {
  throw new KubeError(status, 'Refused', 'Not now.', after);
};
const untilDraining = (words) =>
  until(words, () => rig.resource?.status?.conditions[1].message.includes(words));

describe.each([
  ['a lower count', { nodeCount: 0 }],
  ['a dropped zone', { nodeLocations: [B] }],
  ['a replacement', { spot: true, allowReplacement: true }],
  ['a NoExecute taint', NO_EXECUTE],
  ['a machine type', { machineType: 'e2-standard-8' }],
  ['a resource label', { resourceLabels: { team: 'a' } }],
])('%s', (_, change) => {
  const untouched = () => expect([rig.evicted, rig.cordoned()]).toEqual([[], []]);
  const disruptive = () => rig.writes().filter(({ body }) => body.locations?.length !== 2);

  test('waits for a budget, and holds up no other change', async () => {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    rig.addPod('db-0', node);
    rig.addBudget('db', 0);
    const synced = await rig.apply({ ...ADOPT, ...change, networkTags: ['a'] });
    expect(synced).toMatchObject(blocked('PodDisruptionBudget default/db'));
    expect(disruptive().map(({ body }) => body.tags)).toEqual([{ tags: ['a'] }]);
    untouched();
  });

  test('waits for a protected pod', async () => {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    rig.addPod('db-0', node, { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
    expect(await rig.apply({ ...ADOPT, ...change })).toMatchObject(blocked('default/db-0'));
    expect(disruptive()).toEqual([]);
    untouched();
  });

  test('waits in a cluster whose pods cannot be seen', async () => {
    const east = rig.gke.cloud.clusters[1] ?? rig.gke.addCluster({ name: 'east' });
    const { groups } = rig.gke.addPool({ name: 'web', locations: [A], initialNodeCount: 1 }, east);
    await until('its VM', () => groups[0].instances[0].id);
    const synced = await rig.apply({ ...ADOPT, ...change, clusterName: 'east' });
    expect(synced).toMatchObject(blocked('cannot drain them'));
    expect(disruptive()).toEqual([]);
  });
});

describe('a shrink', () => {
  test('deletes the nodes that are easiest to empty, by name, and then waits', async () => {
    const [guarded, busy, light, empty] = await rig.addPool({ initialNodeCount: 4 });
    rig.addPod('db-0', guarded);
    rig.addBudget('db', 0);
    for (const [index, node] of [busy, busy, light].entries()) rig.addPod(`web-${index}`, node);
    expect((await rig.apply({ ...ADOPT, nodeCount: 2 })).reason).toBe('InSync');
    expect(rig.evicted).toEqual(['web-2']);
    expect(rig.writes()).toMatchObject([
      {
        route: 'deleteInstances',
        body: { instances: [light, empty].map((name) => `zones/${A}/instances/${name}`) },
      },
    ]);
    expect(await rig.apply({ ...ADOPT, nodeCount: 0 })).toMatchObject(blocked('No node can go'));
    await until('the others to go', () => rig.pool.groups[0].instances.length === 1);
    expect([await rig.nodeNames(), rig.cordoned()]).toEqual([[guarded], []]);
  });

  test('that is blocked in one zone is not made by growing another', async () => {
    const [first, second] = await rig.addPool({ initialNodeCount: 2, locations: [A, B] });
    rig.gke.cloud.instances.resize(rig.pool.groups[1], 0, 'someone else');
    for (const [index, node] of [first, second].entries()) rig.addPod(`db-${index}`, node);
    rig.addBudget('db', 0);
    expect(await rig.apply({ ...ADOPT, nodeCount: 1 })).toMatchObject(blocked('default/db'));
    expect([rig.routes(), rig.resource.status.currentNodeCount]).toEqual([['resize'], 3]);
  });

  test('prefers a node whose pods have somewhere to go', async () => {
    const [home, other] = await rig.addPool({ initialNodeCount: 2 });
    rig.addPod('db-0', home, { nodeSelector: { 'kubernetes.io/hostname': home } });
    for (const name of ['web-0', 'web-1']) rig.addPod(name, other);
    await rig.apply({ ...ADOPT, nodeCount: 1 });
    expect(rig.evicted.toSorted()).toEqual(['web-0', 'web-1']);
  });

  test('keeps a node whose pod claims a device', async () => {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    rig.addPod('infer-0', node, { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] });
    expect(await rig.apply({ ...ADOPT, nodeCount: 0 })).toMatchObject(blocked('claims devices'));
  });

  test('passes over a node whose pod a webhook will not let go', async () => {
    const [kept, other] = await rig.addPool({ initialNodeCount: 2 });
    for (const [name, node] of [
      ['db-0', kept],
      ['web-0', other],
      ['web-1', other],
    ])
      rig.addPod(name, node);
    rig.onEvict = ({ metadata }) => metadata.name === 'db-0' && refuse(400);
    expect((await rig.apply({ ...ADOPT, nodeCount: 1 })).reason).toBe('InSync');
    expect(rig.evicted.toSorted()).toEqual(['web-0', 'web-1']);
  });

  test('does not take a Node that lost its pool’s label for no node at all', async () => {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    delete rig.all('Node')[0].metadata.labels['cloud.google.com/gke-nodepool'];
    rig.addPod('db-0', node);
    rig.addBudget('db', 0);
    expect(await rig.apply({ ...ADOPT, nodeCount: 0 })).toMatchObject(blocked('default/db'));
  });

  test('evicts nothing without the right to delete instances', async () => {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    rig.addPod('web-0', node);
    rig.gke.switches.deniedPermissions = ['compute.instanceGroupManagers.update'];
    expect((await rig.apply({ ...ADOPT, nodeCount: 0 })).reason).toBe('Denied');
    expect([rig.evicted, rig.cordoned()]).toEqual([[], []]);
  });

  test('is left to GKE’s autoscaler when its bounds are lowered', async () => {
    await rig.addPool({ initialNodeCount: 3, autoscaling: { enabled: true, maxNodeCount: 3 } });
    await rig.apply({ ...ADOPT, autoscaling: { maxNodes: 1 } });
    expect(rig.routes()).toEqual(['setAutoscaling']);
  });
});

test('a pool that moves gains its new zone before the old one is drained', async () => {
  const [node] = await rig.addPool({ initialNodeCount: 1 });
  rig.addPod('web-0', node);
  let zones;
  rig.onEvict = () => void (zones = rig.pool.settings.locations);
  expect((await rig.apply({ ...ADOPT, nodeLocations: [B] })).reason).toBe('InSync');
  expect([zones, rig.pool.settings.locations, rig.evicted]).toEqual([[B, A], [B], ['web-0']]);
});

test('a NoExecute taint is sent once the pods that it would delete have been evicted', async () => {
  const [node] = await rig.addPool({ initialNodeCount: 1 });
  const toleration = { key: 'gpu', operator: 'Exists' };
  rig.addPod('web-0', node);
  rig.addPod('brief-0', node, { tolerations: [{ ...toleration, tolerationSeconds: 60 }] });
  rig.addPod('trainer-0', node, { tolerations: [toleration] });
  rig.addBudget('trainer', 0);
  rig.onEvict = () => {
    expect(rig.routes()).toEqual([]);
    expect(Object.keys(rig.all('Node')[0].metadata.labels).join()).not.toContain('load-balancers');
  };
  expect((await rig.apply({ ...ADOPT, ...NO_EXECUTE })).reason).toBe('InSync');
  expect([rig.evicted.toSorted(), rig.cordoned()]).toEqual([['brief-0', 'web-0'], []]);
});

test('a NoExecute taint waits for an instance that is starting, and cordons its node too', async () => {
  await rig.addPool({ initialNodeCount: 1 });
  rig.gke.switches.bootMs = Infinity;
  const late = rig.gke.cloud.instances.create(rig.pool.groups[0], 'gke');
  const done = rig.apply({ ...ADOPT, ...NO_EXECUTE });
  await untilDraining(`${late.name} to register`);
  rig.addPod('web-0', late.name);
  await rig.hosts().join(hostOf(late));
  expect([(await done).reason, rig.evicted]).toEqual(['InSync', ['web-0']]);
});

describe('a deletion', () => {
  const DELETE = { ...ADOPT, deletionPolicy: 'Delete' };
  const autoscaling = { enabled: true, minNodeCount: 1, maxNodeCount: 4, locationPolicy: 'ANY' };
  async function poolWith(pods, settings = {}, spec = {}) {
    const [node] = await rig.addPool({ initialNodeCount: 1, ...settings });
    for (const name of pods) rig.addPod(name, node);
    await rig.apply({ ...DELETE, ...spec });
    return node;
  }

  test('does not start if pods with nowhere to go would use up their budget', async () => {
    await poolWith(['db-0', 'db-1']);
    rig.addBudget('db', 1);
    expect(await rig.delete()).toMatchObject(blocked('default/db'));
    expect(rig.evicted).toEqual([]);
    spare();
    expect((await rig.settle()).reason).toBe('Released');
  });

  test('does not stop more pods at once than their budget spares, when no cordon keeps them off', async () => {
    spare();
    await poolWith([], { initialNodeCount: 2 });
    const tolerations = [{ operator: 'Exists' }];
    for (const [index, node] of (await rig.nodeNames()).entries())
      rig.addPod(`dns-${index}`, node, { tolerations });
    rig.addBudget('dns', 1);
    expect(await rig.delete()).toMatchObject(blocked('cannot spare it'));
    expect(rig.evicted).toEqual([]);
  });

  test('goes ahead with no other node if the worker runs elsewhere', async () => {
    await poolWith(['web-0']);
    rig.addPod('worker-0', 'control');
    expect((await rig.delete()).reason).toBe('Released');
  });

  test('does not strand the worker', async () => {
    await poolWith(['worker-0']);
    expect(await rig.delete()).toMatchObject(blocked('this worker runs on the pool'));
    spare();
    expect((await rig.settle()).reason).toBe('Released');
  });

  test('turns GKE’s autoscaler off first, and deletes an instance that is still starting', async () => {
    await poolWith(['web-0'], { autoscaling });
    rig.gke.switches.bootMs = Infinity;
    rig.gke.cloud.instances.create(rig.pool.groups[0], 'gke');
    rig.onEvict = (_, { dryRun }) =>
      dryRun || expect(rig.pool.settings.autoscaling.enabled).toBe(false);
    await rig.delete();
    expect(rig.routes()).toEqual(['setAutoscaling', 'deleteInstances', 'deletePool']);
  });

  test('that is undone gives the autoscaler back, and waits for its cause to change', async () => {
    await poolWith(['db-0', 'db-1'], { autoscaling }, { drain: { timeout: '0' } });
    spare();
    const { status } = rig.addBudget('db', 1);
    rig.onEvict = (_, { dryRun }) => {
      if (status.disruptionsAllowed === 0) refuse(429);
      if (!dryRun) status.disruptionsAllowed--;
    };
    expect(await rig.delete()).toMatchObject(blocked('ran out of time'));
    expect([rig.cordoned(), rig.evicted.length]).toEqual([[], 1]);
    expect(rig.pool.settings.autoscaling).toMatchObject(autoscaling);

    status.disruptionsAllowed = 1;
    rig.skipWaits();
    expect(await rig.settle()).toMatchObject(blocked('its last drain ran out of time'));
    expect(rig.evicted).toHaveLength(1);
    status.desiredHealthy = 0;
    expect((await rig.settle()).reason).toBe('Released');
  });

  test('that Google keeps refusing stops evicting the pods that come back', async () => {
    const node = await poolWith([]);
    rig.gke.failNext('deletePool', 'invalid', { times: 2 });
    rig.resource.metadata.deletionTimestamp = new Date().toISOString();
    for (const name of ['web-0', 'web-1', 'web-2']) {
      rig.addPod(name, node);
      await rig.settle();
      rig.skipWaits();
    }
    expect(await rig.settle()).toMatchObject(blocked('invalid argument'));
    expect([rig.evicted, rig.cordoned()]).toEqual([['web-0', 'web-1'], []]);
  });

  test('waits out an evicted pod’s grace period, whatever the timeout', async () => {
    await poolWith(['slow-0'], {}, { drain: { timeout: '0' } });
    rig.onEvict = ({ metadata }, { dryRun }) => {
      if (!dryRun) metadata.deletionTimestamp = new Date(Date.now() + 120_000).toISOString();
      return 'stays';
    };
    const done = rig.delete();
    await untilDraining('slow-0 to stop');
    const looks = rig.gke.requestsTo('getPool').length;
    await until('two more looks', () => rig.gke.requestsTo('getPool').length >= looks + 2);
    rig.remove(rig.all('Pod')[0]);
    expect([(await done).reason, rig.evicted]).toEqual(['Released', ['slow-0']]);
  });

  test('waits as long as a refusal asks', async () => {
    await poolWith(['web-0']);
    const times = [];
    rig.onEvict = (_, { dryRun }) =>
      !dryRun && times.push(performance.now()) === 1 && refuse(429, 1);
    await rig.delete();
    expect(times).toHaveLength(2);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
  });

  test('waits for volumes to detach', async () => {
    const nodeName = await poolWith(['db-0']);
    const spec = { nodeName, source: { persistentVolumeName: 'disk' } };
    const attachment = { kind: 'VolumeAttachment', metadata: { name: 'a' }, spec };
    rig.objects.push(attachment);
    const done = rig.delete();
    await untilDraining('volumes to detach: disk');
    expect(rig.routes()).toEqual([]);
    rig.remove(attachment);
    expect((await done).reason).toBe('Released');
  });
});

describe('one step of a shrink', () => {
  /** A pool of one node with one pod, whose drain has cordoned the node. */
  async function cordoned() {
    const [node] = await rig.addPool({ initialNodeCount: 1 });
    rig.addPod('web-0', node);
    await rig.apply(ADOPT);
    rig.resource.spec.nodeCount = 0;
    const { step } = (await rig.run('reviewNodePool')).next;
    const { memory } = await rig.run('cordonNodePool', step);
    const round = (kept) =>
      rig.run('drainNodePoolRound', step, { memory: kept, elapsed: 0, stalledFor: 0 });
    return { node, memory, round };
  }

  test('deletes no node that has a pod, whatever the workflow remembers', async () => {
    const { memory, round } = await cordoned();
    const result = await round({ ...memory, emptied: memory.awaited });
    expect(result).toMatchObject({ kind: 'waiting', memory: { emptied: [] } });
    expect(rig.routes()).toEqual([]);
  });

  test('looks once at a running operation, and on the last look records it as failed', async () => {
    const { memory, round } = await cordoned();
    rig.gke.switches.zoneOperationMs = 60_000;
    const { result: sent } = await round((await round(memory)).memory);
    await expect(rig.run('checkZoneOperations', sent)).rejects.toMatchObject({
      type: 'NotYet',
      category: 'BENIGN',
    });
    await rig.run('checkZoneOperations', sent, { isLastLook: true });
    expect(rig.resource.status.retry).toMatchObject({ reason: 'Unavailable', afterDrain: true });
  });
});
