import { toSizes } from '../../../providers/vpsie/offerings.js';
import { json, ok, page, refusal, scriptedApi } from './scripted-api.js';

const add = ({ client }, beforeSend = async () => {}) => client.addWorker('c1', 7, beforeSend);

describe('reading', () => {
  test('a cluster lists its workers in lower case, without its masters', async () => {
    const api = await scriptedApi();
    const nodes = [
      { hostname: 'HEL-master-49ab-master-main', identifier: 'm' },
      { hostname: 'HEL-master-49ab-slave-11CC', identifier: 'a', id: 4, default_ip: '10.0.0.4' },
      { hostname: 'other', identifier: 'b', ip: '10.0.0.5', default_ip: null },
      { hostname: 'boss', role: 'master' },
    ];
    api.onCall = ok({ cluster_name: 'HEL-master-49ab', kube_version: '1.34.1', nodes });
    expect(await api.client.getCluster('a/b?c')).toEqual({
      name: 'HEL-master-49ab',
      kubernetesVersion: 'v1.34.1',
      hasIds: true,
      areBorrowed: false,
      hostnames: nodes.map(({ hostname }) => hostname.toLowerCase()),
      nameless: [],
      workers: [
        { hostname: 'hel-master-49ab-slave-11cc', id: 'a', number: 4, ipAddress: '10.0.0.4' },
        { hostname: 'other', id: 'b', ipAddress: '10.0.0.5' },
      ],
    });
    expect(api.calls).toMatchObject([
      {
        url: '/apps/v2/k8s/cluster/byId/a%2Fb%3Fc',
        headers: { authorization: 'Bearer static-token', 'vpsie-auth': 'static-token' },
      },
    ]);
  });

  test.each([
    ['no node list', ok({ cluster_name: 'c' }), 'Transient', '"data.nodes"'],
    ['no hostname at all', ok({ cluster_name: 'c', nodes: [{}] }), 'Transient', '"data.nodes"'],
    ['an empty reply', page(204), 'Transient', '"data"'],
    ['data: false', ok(false), 'Refused', 'does not know it'],
    ['an error in a 200', refusal('Try later', 200, 500), 'Transient', 'Try later'],
    ['"not found" in a 500', refusal('Cluster not found'), 'Refused', 'Check the id'],
    ['the words of a sell-out', refusal('Data not available'), 'Transient', 'not available'],
    ['a gateway page', page(502, '<html>'), 'Transient', 'HTTP 502'],
    ['an expired token', refusal('Unauthorized', 401), 'Refused', 'Secret vpsie-secret'],
  ])('%s is a failure, not an empty cluster', async (_, reply, kind, words) => {
    const api = await scriptedApi();
    api.onCall = reply;
    const message = expect.stringContaining(words);
    await expect(api.client.getCluster('c1')).rejects.toMatchObject({ kind, message });
    expect(api.calls).toHaveLength(1);
  });

  test.each([
    ['agree', 'm', 'w'],
    ['are of another kind', 'other', undefined],
  ])("a missing id, where the servers' ids %s", async (_, mastersId, id) => {
    const api = await scriptedApi();
    const nodes = [{ hostname: 'c-master-main', identifier: 'm' }, { hostname: 'c-slave-1' }];
    const servers = [
      { hostname: 'c-master-main', identifier: mastersId },
      { hostname: 'C-slave-1', identifier: 'w' },
    ];
    api.onCall = (response, { url }) =>
      ok(url.endsWith('/storages/vms') ? servers : { cluster_name: 'c', nodes })(response);
    expect((await api.client.getCluster('c1')).workers).toEqual([{ hostname: 'c-slave-1', id }]);
  });

  test('a null in one row does not fail the listing', async () => {
    const api = await scriptedApi();
    const made = { hostname: 'c-slave-1', identifier: 'a', created_on: '2030-01-01T00:00:00Z' };
    api.onCall = ok({
      cluster_name: 'c',
      nodes: [made, { hostname: null, identifier: 'b' }, null],
    });
    expect(await api.client.getCluster('c1')).toMatchObject({
      workers: [{ hostname: 'c-slave-1', id: 'a', createdAt: Date.UTC(2030, 0) }],
      nameless: [{ id: 'b' }],
    });
    const group = { id: 7, group_name: null, boxsize_id: 3, nodes_count: null };
    api.onCall = ok([group, { id: 8, boxsize_id: null }]);
    expect(await api.client.listGroups('c1')).toMatchObject([{ id: 7, nodeCount: undefined }]);
  });

  test('a failure is logged, as a cache may hide it', async () => {
    const lines = [];
    const api = await scriptedApi(undefined, { log: { debug: (line) => lines.push(line) } });
    api.onCall = ok('nonsense');
    const { message } = await api.client.listOffers('dc').catch((error) => error);
    expect(lines).toContain(message);
  });

  test('deleted groups are left out', async () => {
    const api = await scriptedApi();
    const group = { id: 7, group_name: 'g', boxsize_id: 3, nodes_count: 2, dcIdentifier: 'dc' };
    api.onCall = ok([group, { ...group, id: 8, is_deleted: 1 }]);
    expect(await api.client.listGroups('c1')).toEqual([
      { id: 7, name: 'g', sizeId: 3, nodeCount: 2, datacenterId: 'dc', size: { id: 3 } },
    ]);
  });

  test('prices that are all 0 are no prices', () => {
    const free = { id: 1, cpu: 2, ram: 4096, price: 0 };
    expect(toSizes([free], 'dc').unavailable).toMatchObject([{ reason: 'PriceUnknown' }]);
    expect(toSizes([free, { ...free, id: 2, price: 5 }], 'dc').offerings).toHaveLength(2);
  });

  test('offers become offerings, except one that has no price', async () => {
    const api = await scriptedApi();
    const size = { cpu: 2, ram: 4096, price: '24.5' };
    api.onCall = ok([
      { ...size, id: 1, nickname: 'small', identifier: 'uuid', ssd: 80 },
      { ...size, id: 2, allocatable: { cpu: '1930m', pods: 30 } },
      { ...size, id: 3, price: null },
    ]);
    expect(toSizes(await api.client.listOffers('dc'), 'dc').offerings).toMatchObject([
      {
        id: '1',
        aliases: ['small', 'uuid'],
        monthlyPrice: 24.5,
        allocatable: { cpu: '1900m', memory: '3588Mi', pods: '110', 'ephemeral-storage': '60G' },
      },
      { id: '2', allocatable: { cpu: '1930m', pods: '30' } },
    ]);
  });
});

describe('adding a worker', () => {
  test.each([
    ['a 500', refusal('Something broke'), 'Unclear'],
    ['a gateway page', page(504, 'Service not available'), 'Unclear'],
    ['an outage in JSON', refusal('Service not available'), 'Unclear'],
    ['an unknown error in a 200', json(200, { error: true }), 'Unclear'],
    ['half a reply', page(200, '{"error":fa'), 'Unclear'],
    ['data: false', ok(false), 'Unclear'],
    ['a dropped connection', (response) => response.destroy(), 'Unclear'],
    ['the worker cap', refusal('Worker nodes count exceeds the allowed limit'), 'OverQuota'],
    ['a quota in a 200', refusal('Quota Exceeded', 200), 'OverQuota'],
    ['no stock', refusal('This size is out of stock', 503), 'OutOfStock'],
    ['a withdrawn size', refusal('Size is not available'), 'OutOfStock'],
    ['throttling', refusal('Rate limit reached', 429), 'Transient'],
    ['throttling in a 400', refusal('Too many requests', 400), 'Transient'],
    ['throttling in a 500', refusal('Rate limit reached'), 'Unclear'],
    ['a limit that is no quota', refusal('Maximum number of retries exceeded'), 'Unclear'],
    ['a 400', refusal('Bad group', 400), 'Refused'],
  ])('%s is sent once and reported', async (_, reply, kind) => {
    const api = await scriptedApi();
    api.onCall = reply;
    await expect(add(api)).rejects.toMatchObject({ name: 'ProviderError', kind });
    expect(api.calls).toHaveLength(1);
  });

  test('silence is unclear', async () => {
    const api = await scriptedApi(undefined, { timeoutMs: 300 });
    api.onCall = () => {};
    await expect(add(api)).rejects.toMatchObject({ kind: 'Unclear' });
  });

  test('a connection that never opened bought nothing', async () => {
    const api = await scriptedApi();
    api.stop();
    await expect(add(api)).rejects.toMatchObject({ kind: 'Transient' });
    expect(api.reports).toMatchObject([{ status: 'error', errorType: 'request_failed' }]);
  });

  test('logs in, then asks the caller, and sends nothing if the caller objects', async () => {
    const api = await scriptedApi({ clientId: 'the-id', clientSecret: 'the-key' });
    const object = () => Promise.reject(new Error(`lost after ${api.logins.length} login`));
    await expect(add(api, object)).rejects.toThrow('lost after 1 login');
    expect(api.calls).toEqual([]);
  });

  test('is sent again after a 401, without asking the caller twice', async () => {
    const api = await scriptedApi({ clientId: 'the-id', clientSecret: 'the-key' });
    api.onCall = (response) => (api.calls.length > 1 ? ok(true) : refusal('No', 401))(response);
    let asked = 0;
    await add(api, async () => asked++);
    expect(asked).toBe(1);
    expect(api.calls[1]).toMatchObject({
      url: '/apps/v2/k8s/cluster/byId/c1/add/slave/group/7',
      headers: { authorization: 'Bearer session-2' },
    });
  });
});

test('what is already so counts as done, and nothing else does', async () => {
  const api = await scriptedApi();
  api.onCall = refusal('Group old has same selected Size, please select another size');
  await api.client.createGroup('c1', 'new', 3);
  api.onCall = refusal('Gone', 404);
  await api.client.deleteWorker('c1', 'w1');
  expect(api.calls.map(({ body }) => JSON.parse(body))).toEqual([
    { clusterIdentifier: 'c1', groupName: 'new', KubeSizeID: 3 },
    { identifier: 'w1' },
  ]);
  api.onCall = refusal('Cluster is locked', 200);
  await expect(api.client.deleteWorker('c1', 'w1')).rejects.toMatchObject({ kind: 'Transient' });
});

test('a group can be over quota', async () => {
  const api = await scriptedApi();
  api.onCall = refusal('Maximum number of groups reached');
  await expect(api.client.createGroup('c1', 'new', 3)).rejects.toMatchObject({ kind: 'OverQuota' });
});

test('a redirect is not followed', async () => {
  const [api, elsewhere] = [await scriptedApi(), await scriptedApi()];
  api.onCall = (response) => response.writeHead(307, { location: elsewhere.url }).end();
  await expect(api.client.listClusters()).rejects.toThrow('a redirect');
  expect(elsewhere.calls).toEqual([]);
});

test('an echoed token is struck from the message', async () => {
  const api = await scriptedApi();
  api.onCall = (response, { headers }) => refusal(`Bad\n${headers.authorization}`)(response);
  await expect(api.client.listClusters()).rejects.toThrow('"Bad Bearer [redacted]"');
});

test('a burst goes straight through, and what exceeds it waits', async () => {
  const api = await scriptedApi(undefined, { requestsPerMinute: 60 });
  await Promise.all(Array.from({ length: 61 }, () => api.client.listClusters()));
  expect(api.waits).toEqual(['GET']);
  expect(api.reports).toHaveLength(61);
});
