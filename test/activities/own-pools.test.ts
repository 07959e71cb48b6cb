// The real activities and the real provider, against the simulated GKE.
import { deletePool } from '../../activities/nodes/group/own-pools.js';
import { reviewGroup } from '../../activities/nodes/group/review.js';
import { resolve } from '../../activities/nodes/world.js';
import { Finalizer, Label, refOf } from '../../core/api/names.js';
import { allowedOfferings } from '../../core/fleet/group.js';
import { grantFieldsOf } from '../../core/fleet/offering.js';
import { confirmation } from '../../core/groups/authority.js';
import { viewOf } from '../../core/lifecycle/view.js';
import { HOUR, MINUTE, toTimestamp } from '../../core/time.js';
import { GoogleClient } from '../../providers/gke/google/client.js';
import { parseKeySecret } from '../../providers/gke/google/credentials.js';
import { GkeProvider } from '../../providers/gke/provider.js';
import { GkeSimulator } from '../../sandbox/gke/simulator.js';
import { need } from '../support/builders.js';
import { DrainRig } from '../support/drain-rig.js';
import { asActivity } from '../support/drain-rounds.js';
import { nodeGroup, record } from '../support/records.js';

const TYPES = ['e2-standard-2', 'e2-standard-4', 'e2-standard-8', 'n2-standard-4'];
const [A, B, C] = ['a', 'b', 'c'].map((letter) => `us-central1-${letter}`);

let cloud, client, rig, provider;

beforeAll(async () => {
  cloud = await GkeSimulator.start();
  const credentials = parseKeySecret({ 'key.json': cloud.key() }, { namespace: 'a', name: 'b' });
  client = new GoogleClient({ urls: cloud.urls, credentials: () => credentials });
});
afterAll(() => cloud.stop());
beforeEach(() => {
  cloud.finishOperations();
  cloud.reset();
  cloud.switches.operationMs = Infinity;
  cloud.cluster.pools = [];
  cloud.requests.length = 0;
  const gke = { project: cloud.project, cluster: cloud.clusterName };
  rig = new DrainRig({ gke, requirements: [need(Label.instanceType, 'In', ...TYPES)] });
  rig.dependencies.providerFor = () => provider;
  rig.dependencies.timings.syncPeriod = 24 * HOUR;
  restart();
});

/** A new worker, which remembers nothing. */
function restart(installation = 'ours') {
  provider = new GkeProvider({ client, records: () => [], installation: () => installation });
}

const stored = (name = 'web') => rig.find('NodeGroup', name);
const resolved = () => resolve(rig.dependencies, stored());
const poolNames = () => cloud.cluster.pools.map(({ settings }) => settings.name);
const onSale = async () => allowedOfferings(await resolved());
const review = (name?) => reviewGroup(rig.dependencies, refOf(stored(name)));
const stepOfDeletion = (pool, group?) =>
  asActivity(deletePool.bind(null, rig.dependencies), refOf(stored(group)), pool);
const create = (name) => rig.run('createPool', name).catch(({ message }) => message);

function grantOf(name, offering) {
  const gke = { project: cloud.project, cluster: cloud.clusterName, location: cloud.location };
  const spec = { instanceType: offering.id, gke };
  const granted = record(name, { spec, grant: grantFieldsOf(offering) });
  rig.objects.push({ ...granted, status: confirmation(granted) });
  return offering.id;
}

async function grant(name, type = TYPES[0], zone = A) {
  const offerings = await onSale();
  return grantOf(
    name,
    offerings.find((one) => one.machineType === type && one.zone === zone),
  );
}

/** Resolves to the name of a pool of ours whose last machine has just gone. */
async function emptyPool() {
  const pool = await grant('first');
  await create('first');
  cloud.finishOperations();
  await create('first');
  rig.remove('VPSieNode', 'first');
  await review();
  return pool;
}

/** Does what the group's workflow does, until nothing more is due. */
async function tidy(group?) {
  for (let round = 0; round < 3; round++) {
    for (const pool of (await review(group))?.poolsToDelete ?? [])
      await stepOfDeletion(pool, group);
    cloud.finishOperations();
  }
}

function deleteGroup() {
  const deletionTimestamp = toTimestamp(rig.dependencies.clock.now());
  Object.assign(stored().metadata, { deletionTimestamp, finalizers: [Finalizer.nodeGroup] });
}

describe('creating a pool', () => {
  test('happens once for all the machines that wait, whose deadlines allow for it', async () => {
    const pool = await grant('one');
    await grant('two', TYPES[0], B);
    const deadline = () => viewOf(rig.find('VPSieNode', 'one'), rig.dependencies.timings).deadline;
    const usual = deadline();
    expect(await rig.run('prepareRequest', 'one')).toMatchObject({ ready: false, needsPool: true });
    expect(deadline()).toBe(usual + 2 * HOUR);

    const waiting = 'GKE is creating the pool.';
    expect(await Promise.all([create('one'), create('two')])).toEqual([waiting, waiting]);
    expect(stored().status.ownPools).toEqual([{ name: pool, requestedAt: expect.any(String) }]);
    cloud.finishOperations();
    expect(await create('one')).toBeUndefined();
    expect(await rig.run('prepareRequest', 'two')).toMatchObject({ ready: true });
    expect([cloud.requestsTo('createPool').length, cloud.instances]).toEqual([1, []]);
  });

  test('is not repeated by a new worker after the reply was lost', async () => {
    const pool = await grant('one');
    cloud.failNext('createPool', 'lost-reply');
    expect(await create('one')).toContain('no reply');
    restart();
    expect(await create('one')).toBe('GKE is creating the pool.');
    expect([poolNames(), cloud.requestsTo('createPool').length]).toEqual([[pool], 1]);
  });

  test("leaves two of GKE's five operations to others", async () => {
    for (const type of TYPES) await grant(type, type);
    const notes = await Promise.all(TYPES.map(create));
    expect(notes.filter((note) => note.includes('other pools'))).toHaveLength(1);
    expect(poolNames()).toHaveLength(3);
  });

  test('does not happen under the stop switch', async () => {
    await grant('one');
    rig.dependencies.stopSwitch.isSet = async () => true;
    await create('one');
    expect(poolNames()).toEqual([]);
  });

  test('learns that a zone does not sell the type, and goes on without that zone', async () => {
    cloud.switches.unsold = [{ name: TYPES[0], zone: C }];
    const pool = await grant('unlucky', TYPES[0], C);
    await grant('lucky');
    await create('unlucky');
    expect(rig.find('VPSieNode', 'unlucky')).toBeUndefined();
    const zones = (await onSale()).filter(({ id }) => id === pool).map(({ zone }) => zone);
    expect(zones).toEqual([A, B]);
    await create('lucky');
    expect(cloud.pool(pool).settings.locations).toEqual([A, B]);
  });

  test('learns from the refusal that a zone lacks a GPU', async () => {
    const gpu = 'nvidia-tesla-t4';
    cloud.switches.unsold = [{ name: gpu, zone: A }];
    stored().spec.requirements = [
      need(Label.instanceType, 'In', 'n1-standard-4', 'n1-standard-8'),
      need('cloud.google.com/gke-accelerator', 'In', gpu),
    ];
    await grant('one', 'n1-standard-4');
    await create('one');
    expect(new Set((await onSale()).map(({ zone }) => zone))).toEqual(new Set([B, C]));
  });

  test('that is refused for any type is said on the group, and tried again later', async () => {
    cloud.switches.deniedPermissions = ['iam.serviceAccounts.actAs'];
    await grant('one');
    await create('one');
    expect(rig.statusOf('one')).toMatchObject({ phase: 'Failed', failure: { code: 'Refused' } });
    expect((await resolved()).problem.message).toContain('iam.serviceAccountUser');
    rig.skipped += 6 * MINUTE;
    await review();
    expect(await onSale()).toHaveLength(TYPES.length * 3);
  });

  test('that fails late takes the type off sale, and the broken pool is deleted soon', async () => {
    cloud.switches.poolErrors = [{ code: 'GCE_STOCKOUT', message: 'There are none left.' }];
    await grant('one');
    await create('one');
    cloud.finishOperations();
    await create('one');
    expect(rig.statusOf('one').failure.code).toBe('OutOfStock');
    await review();
    rig.skipped += 6 * MINUTE;
    await tidy();
    expect(poolNames()).toEqual([]);
    expect((await onSale()).map(({ machineType }) => machineType)).not.toContain(TYPES[0]);
  });
});

describe('an empty pool', () => {
  test('is deleted after an hour, and the next one gets another name', async () => {
    const pool = await emptyPool();
    rig.skipped += HOUR - MINUTE;
    await tidy();
    expect(poolNames()).toEqual([pool]);
    rig.skipped += 2 * MINUTE;
    restart();
    await tidy();
    expect([poolNames(), cloud.requestsTo('deletePool').length]).toEqual([[], 1]);
    expect(await grant('next')).not.toBe(pool);
  });

  test.each<[string, (pool: string) => unknown]>([
    ["it holds a person's instance", (pool) => cloud.someoneAdds(pool)],
    ['a machine is about to be bought in it', () => grant('next')],
    ['the stop switch is set', () => (rig.dependencies.stopSwitch.isSet = async () => true)],
    ['the group is paused', () => (stored().spec.paused = true)],
    ['a group names it', (pool) => (stored().spec.gke.nodePools = [pool])],
    ['GKE autoscales it', (pool) => (cloud.pool(pool).settings.autoscaling.enabled = true)],
    ["it is another installation's", () => restart('theirs')],
    [
      'a person has made one in its place',
      (pool) => (cloud.pool(pool).settings.config.metadata = {}),
    ],
  ])('is kept if %s', async (_, change) => {
    const pool = await emptyPool();
    rig.skipped += 2 * HOUR;
    expect((await review()).poolsToDelete).toEqual([pool]);
    await change(pool);
    await stepOfDeletion(pool);
    expect(cloud.requestsTo('deletePool')).toEqual([]);
  });

  test('is kept if a purchase arrives while it is being chosen, and the purchase gives way', async () => {
    const pool = await emptyPool();
    const offering = (await onSale()).find(({ id }) => id === pool);
    rig.skipped += 2 * HOUR;
    const stateOf = provider.ownPools.stateOf.bind(provider.ownPools);
    provider.ownPools.stateOf = (...args) => (grantOf('late', offering), stateOf(...args));
    await stepOfDeletion(pool);
    expect(cloud.requestsTo('deletePool')).toEqual([]);

    expect(await rig.run('prepareRequest', 'late')).toMatchObject({ ready: false });
    expect(rig.find('VPSieNode', 'late')).toBeUndefined();
    expect((await onSale()).map(({ id }) => id)).not.toContain(pool);
  });

  test('of a group that no longer exists is deleted by another group', async () => {
    await emptyPool();
    rig.objects.push(nodeGroup(stored().spec, { name: 'other', uid: 'uid-other' }));
    rig.skipped += 2 * HOUR;
    await tidy('other');
    expect(stored('other').status.ownPools).toBeUndefined();

    rig.remove('NodeGroup', 'web');
    await review('other');
    rig.skipped += 2 * HOUR;
    await tidy('other');
    expect(poolNames()).toEqual([]);
  });
});

describe('a group that is deleted', () => {
  test('stays until its empty pools are gone', async () => {
    await emptyPool();
    deleteGroup();
    await review();
    expect(stored().metadata.finalizers).toEqual([Finalizer.nodeGroup]);
    await tidy();
    expect([poolNames(), stored().metadata.finalizers]).toEqual([[], []]);
  });

  test('waits for a pool whose request may still arrive', async () => {
    await grant('one');
    rig.dependencies.timings.unclearAddTimeout = MINUTE;
    cloud.failNext('createPool', 'unavailable');
    await create('one');
    rig.remove('VPSieNode', 'one');
    deleteGroup();
    await tidy();
    expect(stored().metadata.finalizers).toEqual([Finalizer.nodeGroup]);
    rig.skipped += 2 * MINUTE;
    await tidy();
    expect(stored().metadata.finalizers).toEqual([]);
  });

  test('leaves behind a pool that holds a machine', async () => {
    const pool = await emptyPool();
    cloud.someoneAdds(pool);
    deleteGroup();
    await tidy();
    expect([poolNames(), stored().metadata.finalizers]).toEqual([[pool], []]);
  });
});
