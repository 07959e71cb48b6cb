import { toNode } from '../../../core/scheduling/node.js';
import { toResources } from '../../../core/scheduling/quantity.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { hostOf } from '../../../sandbox/gke/hosts.js';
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
  expect(await rig.provider.listMachines(lost, Date.now())).toEqual([]);
  await rig.audit();
  await rig.provider.delete(lost, lost.status.request.name, async () => {});
  expect(await rig.provider.listMachines(kept, Date.now())).toHaveLength(1);
});

test.each([
  ['outlived it', 2 * MINUTE, []],
  ['went during it', 0, ['theirs']],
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
  pool.groups[0].instances = [{ ...cloud.instances[0], name: 'theirs' }];
  rig.nodes.clear();
  rig.nodes.set('theirs', toNode(rawNode('theirs', { createdAt: Date.now() - 4 * MINUTE })));
  const { claims } = await rig.audit();
  expect(claims.map(({ machine }) => machine.hostname)).toEqual(successors);
});

test('an Autopilot cluster is refused', async () => {
  await start();
  cloud.addCluster({ name: 'auto', autopilot: true });
  const catalogue = rig.provider.catalogue({ gke: { ...gke, cluster: 'auto' } });
  await expect(catalogue).rejects.toThrow('Autopilot');
});

test.each([
  { machineType: 'e2-medium', labels: { tier: 'web' }, diskSizeGb: 30 },
  {
    machineType: 'n2-highmem-8',
    spot: true,
    taints: [{ key: 'a', value: 'b', effect: 'NO_EXECUTE' }],
  },
  {
    machineType: 'n1-standard-4',
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
  },
])('the predicted node is the one that registers: %j', async (config) => {
  await start({ config });
  const [{ allocatable, labels, taints }] = rig.catalogue.offerings;
  await rig.launch();
  const host = hostOf(cloud.instances[0]);
  expect({ 'kubernetes.io/os': 'linux', ...host.labels }).toMatchObject(labels);
  expect(host.taints).toEqual(taints);
  const predicted = toResources(allocatable);
  for (const [name, real] of Object.entries(toResources(host.allocatable))) {
    expect(predicted[name]).toBeLessThanOrEqual(real);
    expect(predicted[name]).toBeGreaterThan(real * 0.999);
  }
});
