import { until } from '../../../sandbox/until.js';
import { VpsieSimulator } from '../../../sandbox/vpsie/simulator.js';

let vpsie, joined, powered, groupId;

async function call(method, path, body?, headers = { 'vpsie-auth': vpsie.secret('token').token }) {
  const isForm = body instanceof URLSearchParams;
  const response = await fetch(`${vpsie.url}${path}`, {
    method,
    headers: { ...(!isForm && { 'content-type': 'application/json' }), ...headers },
    body: isForm ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const retryAfter = response.headers.get('retry-after') ?? undefined;
  return {
    status: response.status,
    retryAfter,
    ...(text[0] === '{' ? JSON.parse(text) : { text }),
  };
}

const cluster = () => `/k8s/cluster/byId/${vpsie.clusterId}`;
const addGroup = (groupName, KubeSizeID) =>
  call('POST', '/k8s/cluster/add/group', {
    clusterIdentifier: vpsie.clusterId,
    groupName,
    KubeSizeID,
  });
const groups = async () =>
  (await call('GET', `/k8s/node/groups/byClusterId/${vpsie.clusterId}`)).data;
const add = () => call('POST', `${cluster()}/add/slave/group/${groupId}`);
const workers = async () => (await call('GET', cluster())).data.nodes.slice(1);
const remove = (identifier) => call('DELETE', `${cluster()}/delete/slave`, { identifier });
const offers = (query = '') =>
  call('POST', `/k8s/offers${query}`, { dcIdentifier: vpsie.datacenterId });
const login = (body = vpsie.secret()) => call('POST', '/auth/from/api', body, {});
const statusWith = async (headers) => (await call('GET', cluster(), undefined, headers)).status;

beforeEach(async () => {
  [joined, powered] = [[], []];
  const kubelets = {
    join: async (host) => void joined.push(host),
    stopNode: () => void powered.push('leave'),
    removeNode: async (_, { drain }) => void powered.push(drain ? 'drain' : 'remove'),
  };
  vpsie = await VpsieSimulator.start({ kubelets, switches: { joinsAfterMs: 0 } });
  await addGroup('ours', 2);
  groupId = (await groups())[0].id;
});
afterEach(() => vpsie.stop());

describe('adding', () => {
  test('each add answers only `true`, and bills one more machine', async () => {
    expect([await add(), await add()]).toMatchObject([{ data: true }, { data: true }]);
    expect(await groups()).toMatchObject([{ boxsize_id: 2, nodes_count: 2 }]);
    const bill = (await workers()).map(({ identifier: id }) => {
      return { provider: 'vpsie', id, offering: 'medium', monthlyPrice: 38 };
    });
    expect(bill).toHaveLength(2);
    expect(await (await fetch(vpsie.machinesUrl)).json()).toEqual(bill);
    expect((await call('GET', '/vm')).data).toEqual([]);
  });

  test('the Node registers bare, in lower case, with less memory than was sold', async () => {
    await add();
    const [{ hostname }] = await workers();
    expect(hostname).toMatch(/^HEL-Kubernetes-49ab-slave-/);
    expect(joined).toMatchObject([{ name: hostname.toLowerCase(), providerID: undefined }]);
    expect([joined[0].labels, joined[0].taints]).toEqual([{}, []]);
    expect(joined[0].capacity).toMatchObject({ cpu: '4', memory: '7946Mi' });
  });

  test('a machine can be billed and yet show nowhere, until it arrives', async () => {
    vpsie.nextMachine({
      listedAfterMs: Infinity,
      countedAfterMs: Infinity,
      joinsAfterMs: Infinity,
    });
    await add();
    expect([await workers(), joined, (await groups())[0].nodes_count]).toEqual([[], [], 0]);
    vpsie.arrive(vpsie.billed()[0].id);
    await add();
    expect([(await workers()).length, joined.length]).toEqual([2, 2]);
  });

  test('refuses a second group of a size, a size out of stock, and a worker past the cap', async () => {
    expect((await addGroup('twin', 2)).message).toMatch(/^Group ours has same selected Size/);
    vpsie.switches.sizes[2] = { outOfStock: true };
    expect(await add()).toMatchObject({ status: 500, message: 'Size medium is out of stock' });
    vpsie.someoneAdds(1);
    Object.assign(vpsie.switches, {
      sizes: {},
      workerCap: 1,
      refusalStatus: 200,
      errorCode: 'string',
    });
    expect(await add()).toMatchObject({ status: 200, error: true, code: '500' });
    expect(vpsie.cloud.adds).toMatchObject([{ by: 'someone else', offering: 'small' }]);
  });
});

describe('deleting', () => {
  test('takes the named machine, which stays listed and billed while it is going', async () => {
    await add();
    vpsie.nextMachine({ goneAfterMs: Infinity });
    await add();
    const [quick, slow] = await workers();
    await remove(slow.identifier);
    await remove(quick.identifier);
    expect(await workers()).toEqual([slow]);
    expect(vpsie.billed()).toMatchObject([{ id: slow.identifier }]);
    expect(vpsie.cloud.deletes).toMatchObject([{ by: 'api' }, { by: 'api' }]);
  });

  test.each([
    ['404', { status: 404 }],
    ['error', { status: 500, error: true }],
    ['false', { status: 200, data: false }],
    ['success', { status: 200, data: true }],
  ])('a repeat can answer %s', async (repeatedDelete, reply) => {
    vpsie.switches.repeatedDelete = repeatedDelete;
    const { identifier } = vpsie.someoneAdds(1);
    vpsie.someoneDeletes(identifier);
    expect(await remove(identifier)).toMatchObject(reply);
    expect(vpsie.cloud.deletes).toHaveLength(1);
  });

  test.each(['leave', 'remove', 'drain'])('VPSie can %s the Node', async (nodeOnDelete) => {
    vpsie.switches.nodeOnDelete = nodeOnDelete;
    await remove(vpsie.someoneAdds(1).identifier);
    expect(powered).toEqual([nodeOnDelete]);
  });

  test('lowering the count takes the oldest machine', async () => {
    const [, newer] = [vpsie.someoneAdds(2), vpsie.someoneAdds(2)];
    await call('DELETE', `${cluster()}/reduce/slave`, { groupId });
    expect(vpsie.billed()).toMatchObject([{ id: newer.identifier }]);
  });
});

describe('faults', () => {
  test('a lost reply hides a purchase, once', async () => {
    vpsie.failNext('addWorker', 'lost-reply');
    await expect(add()).rejects.toThrow('fetch failed');
    expect(vpsie.billed()).toHaveLength(1);
    expect(await add()).toMatchObject({ data: true });
  });

  test.each([
    ['bad-gateway', { status: 502, text: expect.stringContaining('<html>') }],
    ['error-in-200', { status: 200, error: true }],
    ['error-500', { status: 500, error: true }],
    ['data-false', { status: 200, data: false }],
    ['garbage', { status: 200, text: expect.stringContaining('<html>') }],
  ])('%s may or may not hide a purchase', async (kind, reply) => {
    vpsie.failNext('addWorker', kind, { times: 2 });
    vpsie.failNext('addWorker', kind, { takesEffect: true });
    expect([await add(), await add(), await add()]).toMatchObject([reply, reply, reply]);
    expect(vpsie.billed()).toHaveLength(1);
  });

  test('a call that hangs is logged, holds up no other, and ends with the simulator', async () => {
    vpsie.failNext('addWorker', 'hang');
    const hung = add().catch(() => 'cut');
    await until('the call', () => vpsie.requestsTo('addWorker').length);
    await add();
    expect(vpsie.requestsTo('addWorker').map(({ status }) => status)).toEqual([undefined, 200]);
    await vpsie.stop();
    expect(await hung).toBe('cut');
  });

  test('a rate limit and an outage last until they are reset', async () => {
    Object.assign(vpsie.switches, { requestsPerMinute: 3, retryAfterSeconds: 7 });
    expect([await add(), await add()]).toMatchObject([
      { status: 200 },
      { status: 429, retryAfter: '7' },
    ]);
    vpsie.switches.outage = true;
    expect(await add()).toMatchObject({ status: 503 });
    vpsie.reset();
    expect(await add()).toMatchObject({ status: 200 });
  });
});

describe('credentials', () => {
  test('a login gives a token, in either shape, that works until it expires', async () => {
    const { accessToken } = await login(new URLSearchParams(vpsie.secret()));
    Object.assign(vpsie.switches, { loginReply: 'nested', tokenLifetimeMs: 0 });
    const { token } = await login();
    expect(await statusWith({ authorization: `Bearer ${accessToken.token}` })).toBe(200);
    expect(await statusWith({ authorization: `Bearer ${token.access.token}` })).toBe(401);
  });

  test('wrong credentials get a 500, and too many logins a lock-out', async () => {
    Object.assign(vpsie.switches, { loginsPerHour: 2, loginEncoding: 'json' });
    expect(await login({ clientId: 'a', clientSecret: 'b' })).toMatchObject({ status: 500 });
    expect(await login(new URLSearchParams(vpsie.secret()))).toMatchObject({ status: 400 });
    expect((await login()).message).toBe('Too many request, please try again after an hour');
  });

  test.each([
    ['vpsie-auth', [200, 401]],
    ['bearer', [401, 200]],
  ])('a static token may count only as %s', async (staticTokenHeader, statuses) => {
    vpsie.switches.staticTokenHeader = staticTokenHeader;
    const { token } = vpsie.secret('token');
    const tries = [{ 'vpsie-auth': token }, { authorization: `Bearer ${token}` }];
    expect(await Promise.all(tries.map(statusWith))).toEqual(statuses);
  });
});

describe('shapes', () => {
  test('a worker may have no identifier but the one among the storage VMs', async () => {
    vpsie.switches.workerFields = 'sdk';
    const { identifier } = vpsie.someoneAdds(1);
    expect((await workers())[0]).not.toHaveProperty('identifier');
    expect((await call('GET', '/storages/vms')).data[1]).toMatchObject({ identifier });
  });

  test.each([
    ['rows', [2, 3]],
    ['pages', [3, 4]],
  ])('an offset can count %s', async (offsetCounts, ids) => {
    Object.assign(vpsie.switches, { offsetCounts, pageSize: 2 });
    expect(await offers('?offset=1')).toMatchObject({ total: 7, data: ids.map((id) => ({ id })) });
  });

  test.each([
    ['false', { status: 200, data: false }],
    ['null', { status: 200, data: null }],
    ['404', { status: 404 }],
  ])('an unknown cluster can be %s', async (missing, reply) => {
    vpsie.switches.missing = missing;
    expect(await call('GET', '/k8s/cluster/byId/other')).toMatchObject(reply);
  });
});
