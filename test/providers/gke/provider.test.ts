import { ListingQuota } from '../../../providers/gke/listing-quota.js';
import { toNode } from '../../../core/scheduling/node.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { rawNode } from '../../support/builders.js';
import { onGke } from '../../support/provider-rigs.js';

let rig, cloud, gke;
const start = async (pool?) => ({ rig, cloud, gke } = await onGke(pool));
afterEach(() => cloud.stop());

const bodies = (route) => cloud.requestsTo(route).map(({ body }) => body.instances.length);

test('a burst is one call a zone, to add and to delete', async () => {
  await start();
  const records = rig.catalogue.offerings.flatMap((offering) =>
    Array.from({ length: 20 }, () => rig.grant(offering)),
  );
  await Promise.all(records.map((record) => rig.launch(record)));
  await rig.untilClaimed();
  const remove = (record) => rig.provider.delete(record, record.status.hostname, async () => {});
  await Promise.all(records.map(remove));
  expect([bodies('createInstances'), bodies('deleteInstances')]).toEqual([
    [20, 20, 20],
    [20, 20, 20],
  ]);
});

test('a record that loses its commit is left out of the call', async () => {
  await start();
  const [loser, winner] = [rig.grant(), rig.grant()];
  const lost = rig.provider.launch(loser, () => Promise.reject(new Error('lost'))).catch((e) => e);
  await rig.provider.launch(winner, async (request) => void (winner.status = { request }));
  expect((await lost).message).toBe('lost');
  expect(cloud.instances.map(({ name }) => name)).toEqual([winner.status.request.name]);
});

test('a repeated request adds nothing', async () => {
  await start();
  await rig.provider.repeat([await rig.launch()]);
  expect([bodies('createInstances'), cloud.instances.length]).toEqual([[1, 1], 1]);
});

test.each([
  ['quota', 'OverQuota'],
  ['denied', 'Refused'],
  ['rate-limit', 'Transient'],
  ['bad-gateway', 'Unclear'],
])('%s in reply to a launch is %s', async (fault, kind) => {
  await start();
  cloud.failNext('createInstances', fault, { times: Infinity });
  await expect(rig.launch()).rejects.toMatchObject({ kind });
});

test("a pool is refused at the last moment if GKE's autoscaler has been turned on", async () => {
  await start();
  cloud.pool('web').settings.autoscaling.enabled = true;
  await expect(rig.launch()).rejects.toThrow("GKE's own autoscaler manages node pool web");
  expect(cloud.instances).toEqual([]);
});

test('a group that is gone before its pool holds up no other zone, and no deletion', async () => {
  await start();
  const [lost, kept] = rig.catalogue.offerings.slice(0, 2).map((offering) => rig.grant(offering));
  await Promise.all([rig.launch(lost), rig.launch(kept)]);
  // The pool, as it was read a moment ago, still names the group.
  cloud.pool('web').groups.shift();
  expect(await rig.provider.listMachines(lost)).toEqual([]);
  await rig.audit();
  await rig.provider.delete(lost, lost.status.request.name, async () => {});
  expect(await rig.provider.listMachines(kept)).toHaveLength(1);
});

test.each([
  ['outlived it', 2 * MINUTE, []],
  ['went during it', -MINUTE, ['theirs']],
])('an upgrade made an instance, and ours %s', async (_, endedAgo, successors) => {
  await start();
  const record = await rig.launch();
  await rig.untilClaimed();
  const pool = cloud.pool('web');
  const ago = (ms) => toTimestamp(Date.now() - ms);
  record.metadata.creationTimestamp = ago(10 * MINUTE);
  cloud.cloud.pools.operations.push({
    ...{ name: 'op', operationType: 'UPGRADE_NODES', pool },
    ...{ startTime: ago(5 * MINUTE), endTime: ago(endedAgo) },
  });
  pool.groups[0].instances.push({ ...cloud.instances[0], name: 'theirs' });
  rig.nodes.set('theirs', toNode(rawNode('theirs', { createdAt: Date.now() - 4 * MINUTE })));
  record.status.strangers = (await rig.audit()).unmanagedUpdates[0]?.fingerprints;
  pool.groups[0].instances.shift();
  rig.nodes.delete(record.status.hostname);
  const { claims } = await rig.audit();
  expect(claims.map(({ machine }) => machine.hostname)).toEqual(successors);
});

test('an Autopilot cluster is refused', async () => {
  await start();
  cloud.addCluster({ name: 'auto', autopilot: true });
  const catalogue = rig.provider.catalogue({ gke: { ...gke, cluster: 'auto' } });
  await expect(catalogue).rejects.toThrow('Autopilot');
});

test('an instance that is still queued is listed by its name alone', async () => {
  await start();
  cloud.switches.attemptMs = Infinity;
  const record = await rig.launch();
  const { name } = record.status.request;
  expect(await rig.provider.listMachines(record)).toEqual([{ hostname: name, id: name }]);
  expect(await rig.audit()).toMatchObject({ losses: [], unmanaged: [] });
});

test("a deletion whose operation fails is refused in Google's words, and works later", async () => {
  await start();
  const record = await rig.launch();
  const remove = () => rig.provider.delete(record, record.status.request.name, async () => {});
  cloud.switches.deletionErrors = [{ code: 'RESOURCE_IN_USE_BY_ANOTHER_RESOURCE' }];
  await expect(remove()).rejects.toThrow(/could not delete instances of .*RESOURCE_IN_USE/);
  expect(cloud.books.deletes).toEqual([]);
  cloud.switches.deletionErrors = [];
  await remove();
  expect(cloud.books.deletes).toHaveLength(1);
});

test('in a blue-green upgrade, new instances go to the group that will stay', async () => {
  await start({ locations: ['us-central1-a'] });
  const groupOfNew = async () => {
    const { name } = (await rig.launch()).status.request;
    return cloud.instances.find((instance) => instance.name === name).group.name;
  };
  const upgrade = cloud.blueGreen('web');
  const [[blue], [green]] = [upgrade.blue, upgrade.green];
  expect(await groupOfNew()).toBe(green.name);
  cloud.pool('web').groups.reverse();
  expect(await groupOfNew()).toBe(green.name);
  upgrade.rollBack();
  expect(await groupOfNew()).toBe(blue.name);
  expect(await rig.provider.listMachines(rig.records[0])).toHaveLength(3);

  rig.provider.forgetCatalogues();
  const { offerings } = await rig.provider.catalogue({ gke });
  expect(offerings).toMatchObject([{ removalsWaitFor: expect.stringContaining('blue-green') }]);
});

test('nothing is added to a blue group while the green one is yet to be made', async () => {
  await start({ locations: ['us-central1-a'] });
  const { blue } = cloud.blueGreen('web');
  cloud.pool('web').groups = blue;
  await expect(rig.launch()).rejects.toMatchObject({ kind: 'Transient' });
  expect(cloud.instances).toEqual([]);
});

test("listings stay under Compute's quota however many are asked for, and a few never wait", () => {
  const quota = new ListingQuota();
  const starts = [];
  for (let second = 0; second < 180; second++) {
    for (let zone = 0; zone < 100; zone++) starts.push(second * 1000 + quota.book(second * 1000));
  }
  const inMinuteFrom = (from) => starts.filter((at) => at >= from && at < from + MINUTE).length;
  expect(Math.max(...[0, MINUTE, 2 * MINUTE].map(inMinuteFrom))).toBeLessThanOrEqual(800);

  const quiet = new ListingQuota();
  const waits = Array.from({ length: 9000 }, (_, at) => quiet.book(Math.floor(at / 9) * 1000));
  expect(Math.max(...waits)).toBe(0);
});
