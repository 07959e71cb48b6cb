// The client against the sandbox's simulator, under each reading of what VPSie leaves unsaid.
import { VpsieClient } from '../../../providers/vpsie/client.js';
import { parseSecret } from '../../../providers/vpsie/credentials.js';
import { VpsieSimulator } from '../../../sandbox/vpsie/simulator.js';

let simulator;
afterEach(() => simulator.stop());

async function start(switches = {}, credential = 'login') {
  simulator = await VpsieSimulator.start({ switches });
  const secret = { ...simulator.secret(credential), url: simulator.url.replace('/apps', '') };
  const client = new VpsieClient({
    credentials: () => parseSecret(secret, 'vpsie-secret'),
    requestsPerMinute: 1000,
  });
  const { clusterId, datacenterId } = simulator;
  const offerings = await client.listOffers(datacenterId);
  const sizeId = Number(offerings.at(-1).id);
  await client.createGroup(clusterId, 'first', sizeId);
  await client.createGroup(clusterId, 'second', sizeId);
  const group = (await client.listGroups(clusterId)).find((each) => each.sizeId === sizeId);
  const add = () => client.addWorker(clusterId, group.id, async () => {});
  return { client, clusterId, offerings, add };
}

test.each([
  [{}, 'login'],
  [{ staticTokenHeader: 'bearer', addReply: 'record', repeatedDelete: 'error' }, 'token'],
  [{ staticTokenHeader: 'vpsie-auth', addReply: 'empty', repeatedDelete: 'false' }, 'token'],
  [{ loginEncoding: 'json', loginReply: 'nested', offerFields: 'bare' }, 'login'],
  [{ loginEncoding: 'form', loginsPerHour: 1, offerFields: 'nickname' }, 'login'],
  [{ refusalStatus: 200, errorCode: 'string', repeatedDelete: 'error' }, 'login'],
  [{ refusalStatus: 400, workerFields: 'go', offerFields: 'disk' }, 'login'],
  [{ workerFields: 'sdk', nullAddresses: true }, 'login'],
  [{ pageSize: 1, offsetCounts: 'pages' }, 'login'],
])('buys, lists and deletes with %j and a %s', async (switches, credential) => {
  const { client, clusterId, offerings, add } = await start(switches, credential);
  expect(offerings).toHaveLength(simulator.cloud.sizes.length);
  await Promise.all([add(), add()]);
  const { workers } = await client.getCluster(clusterId);
  expect(workers.map(({ id, hostname }) => [id, hostname])).toEqual(
    simulator.cloud.machines.map(({ identifier, nodeName }) => [identifier, nodeName]),
  );
  await client.deleteWorker(clusterId, workers[0].id);
  await client.deleteWorker(clusterId, workers[0].id);
  expect((await client.getCluster(clusterId)).workers).toEqual([workers[1]]);
});

test.each(['lost-reply', 'bad-gateway', 'error-in-200', 'error-500', 'data-false', 'garbage'])(
  'an add that works behind a %s is unclear, and buys one machine',
  async (fault) => {
    const { add } = await start();
    simulator.failNext('addWorker', fault, { takesEffect: true });
    await expect(add()).rejects.toMatchObject({ kind: 'Unclear' });
    expect(simulator.billed()).toHaveLength(1);
  },
);

test.each([200, 400, 403, 500, 503])('refusals are recognised under HTTP %d', async (status) => {
  const { add } = await start({ refusalStatus: status, outOfStock: true });
  await expect(add()).rejects.toMatchObject({ kind: 'OutOfStock' });
  Object.assign(simulator.switches, { outOfStock: false, workerCap: 0 });
  await expect(add()).rejects.toMatchObject({ kind: 'OverQuota' });
});

test.each(['false', 'null', '404'])(
  'a cluster that is missing as %s is refused',
  async (missing) => {
    const { client } = await start({ missing });
    await expect(client.getCluster('other')).rejects.toMatchObject({ kind: 'Refused' });
    await expect(client.listGroups('other')).rejects.toMatchObject({ kind: 'Refused' });
  },
);
