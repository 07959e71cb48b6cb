// What the lifecycle counts on, from every provider.
import { until } from '../../sandbox/until.js';
import { inMemory, onGke, onVpsie } from '../support/provider-rigs.js';

const proceed = async () => {};
const hold = () => Promise.reject(new Error('held'));

describe.each([
  ['VPSie', onVpsie],
  ['GKE', onGke],
  ['The in-memory provider', inMemory],
])('%s', (_, start) => {
  let rig, cloud, routes, scene;
  beforeEach(async () => ({ rig, cloud, routes } = scene = await start()));
  afterEach(() => cloud.stop());

  const listed = async (record) =>
    (await rig.provider.listMachines(record)).map(({ hostname }) => hostname);
  const launchMany = (length) =>
    Promise.all(Array.from({ length }, () => rig.grant()).map((each) => rig.launch(each)));

  test('every offering has a price, and less room for pods than was sold', () => {
    expect(rig.catalogue.offerings.length).toBeGreaterThan(0);
    for (const { monthlyPrice, cpu, memoryMB, allocatable } of rig.catalogue.offerings) {
      expect(monthlyPrice).toBeGreaterThan(0);
      expect(parseInt(allocatable.cpu)).toBeLessThan(cpu * 1000);
      expect(parseInt(allocatable.memory)).toBeLessThan(memoryMB);
    }
  });

  test('an unknown cluster is refused by name', async () => {
    await expect(rig.provider.catalogue(scene.elsewhere)).rejects.toMatchObject({
      kind: 'Refused',
      message: expect.stringContaining('no-such-cluster'),
    });
  });

  test('each launch makes one machine, which its record alone claims', async () => {
    const records = await launchMany(3);
    await rig.untilClaimed();
    const claimed = records.map(({ status }) => status.hostname).sort();
    expect(cloud.billed()).toHaveLength(3);
    expect((await listed(records[0])).sort()).toEqual(claimed);
  });

  test('nothing is bought or deleted unless the commit succeeds', async () => {
    const record = await rig.launch();
    await rig.untilClaimed();
    await expect(rig.provider.launch(rig.grant(), hold)).rejects.toThrow('held');
    const id = rig.provider.machineId(record);
    await expect(rig.provider.delete(record, id, hold)).rejects.toThrow('held');
    expect(cloud.requestsTo(routes.launch)).toHaveLength(1);
    expect(cloud.requestsTo(routes.delete)).toEqual([]);
  });

  test('a lost reply is Unclear, and the machine is claimed all the same', async () => {
    cloud.failNext(routes.launch, 'lost-reply');
    await expect(rig.launch()).rejects.toMatchObject({ kind: 'Unclear' });
    await rig.untilClaimed();
    expect(cloud.billed()).toHaveLength(1);
  });

  test('a stock-out is reported as one, by the launch or by the audit', async () => {
    scene.sellOut();
    const kind = await rig.launch().then(
      () => rig.untilAudited('a loss', ({ losses }) => losses[0]?.problem.code),
      (error) => error.kind,
    );
    expect([kind, cloud.billed()]).toEqual(['OutOfStock', []]);
  });

  test('a deletion takes that machine, and no other', async () => {
    const [leaving, staying] = await launchMany(2);
    await rig.untilClaimed();
    await rig.provider.delete(leaving, rig.provider.machineId(leaving), proceed);
    await until('one to go', async () => (await listed(leaving)).length === 1);
    expect(await listed(leaving)).toEqual([staying.status.hostname]);
  });

  test('a failed listing is an error, and never an empty one', async () => {
    const record = await rig.launch();
    await rig.untilClaimed();
    cloud.failNext(routes.list, 'bad-gateway', { times: Infinity });
    await expect(listed(record)).rejects.toMatchObject({ kind: 'Transient' });
    await expect(rig.audit()).rejects.toMatchObject({ kind: 'Transient' });
  });

  test('machines share their listings', async () => {
    const records = await launchMany(20);
    const before = cloud.requestsTo(routes.list).length;
    await Promise.all(records.map(listed));
    expect(cloud.requestsTo(routes.list).length - before).toBeLessThanOrEqual(2);
  });

  test("someone else's machine is reported, and never claimed", async () => {
    const theirs = scene.someoneAdds();
    await until('its Node', () => rig.nodes.has(theirs));
    const record = await rig.launch();
    await rig.untilClaimed();
    expect(record.status.hostname).not.toBe(theirs);
    expect((await rig.audit()).unmanaged).toEqual([theirs]);
  });

  test('a machine that someone deletes has vanished', async () => {
    const record = await rig.launch();
    await rig.untilClaimed();
    cloud.someoneDeletes(record.status.hostname);
    const seen = await rig.untilAudited(
      'a change of health',
      ({ healthChanges }) => healthChanges[0],
    );
    expect(seen).toMatchObject({ record: { name: record.metadata.name }, vanished: true });
  });
});
