import { randomUUID } from 'node:crypto';
import { GoogleClient } from '../../../../providers/gke/google/client.js';
import { parseKeySecret } from '../../../../providers/gke/google/credentials.js';
import { Tokens } from '../../../../providers/gke/google/tokens.js';
import { HttpClient } from '../../../../adapters/http/client.js';
import { parseGroupUrl } from '../../../../providers/gke/core/api.js';
import { reasonOfCode } from '../../../../providers/gke/core/failures.js';
import { hostOf } from '../../../../sandbox/gke/hosts.js';
import { GkeSimulator } from '../../../../sandbox/gke/simulator.js';
import { until } from '../../../../sandbox/until.js';

const secret = { namespace: 'kube-system', name: 'google-credentials' };
const cluster = { project: 'sandbox-project', location: 'us-central1', cluster: 'sandbox' };
const reports = [];
let gke, key, client, container, compute;

beforeAll(async () => {
  gke = await GkeSimulator.start();
  key = gke.key();
  client = new GoogleClient({
    urls: gke.urls,
    credentials: () => parseKeySecret({ 'key.json': key }, secret),
    onRequest: (report) => reports.push(report),
    timeoutMs: 3000,
  });
  ({ container, compute } = client);
});
afterEach(() => gke.reset());
afterAll(() => gke.stop());

const failure = (call) =>
  call.then(
    () => expect('success').toBe('a failure'),
    (error) => error,
  );
const done = async ({ name }) => {
  gke.finishOperations();
  return container.getOperation(cluster, name);
};
async function groupOf(name, config = {}) {
  gke.addPool({ name, config });
  return parseGroupUrl((await container.getPool({ ...cluster, pool: name })).instanceGroupUrls[0]);
}

describe('credentials', () => {
  test('one token serves many calls, and a revoked one is replaced unnoticed', async () => {
    await Promise.all([container.listPools(cluster), container.listPools(cluster)]);
    await container.listPools(cluster);
    expect(gke.requestsTo('token')).toHaveLength(1);
    gke.auth.revokeTokens();
    await container.listPools(cluster);
    expect(gke.requestsTo('token')).toHaveLength(2);
  });

  test('a withdrawn key is refused in Google’s words, and its successor works at once', async () => {
    const next = gke.auth.rotateKey();
    const error = await failure(container.listPools(cluster));
    expect(error).toMatchObject({ kind: 'Refused', reason: 'Denied' });
    expect(error.message).toContain('invalid_grant');
    key = next;
    await container.listPools(cluster);
  });

  test.each([
    [undefined, 'does not exist. Create it: kubectl create secret generic google-credentials'],
    [{ key: 'hunter2' }, 'has no "key.json"'],
    [{ 'key.json': '{"private_key": hunter2' }, 'is not JSON with "client_email"'],
    [{ 'key.json': '{"client_email":"a@b","private_key":"hunter2"}' }, 'damaged "private_key"'],
  ])('the Secret %j is refused without quoting it', (data, words) => {
    expect(() => parseKeySecret(data, secret)).toThrow(words);
    expect(() => parseKeySecret(data, secret)).not.toThrow('hunter2');
  });

  test('lacking permissions are listed, and named when a call needs one', async () => {
    gke.switches.deniedPermissions = ['container.clusters.get'];
    const wanted = ['container.clusters.get', 'container.clusters.list'];
    expect(await client.missingPermissions(gke.project, wanted)).toEqual([wanted[0]]);
    await expect(container.listPools(cluster)).rejects.toThrow('container.clusters.get');
  });
});

describe('clusters and pools', () => {
  test('a cluster is found by name, unless it is missing or ambiguous', async () => {
    gke.addCluster({ name: 'twin', location: 'us-east1' });
    gke.addCluster({ name: 'twin', location: 'europe-west1' });
    const find = (...args) => container.findCluster(gke.project, ...args);
    expect(await find('sandbox')).toMatchObject({ location: 'us-central1', autopilot: false });
    expect(await find('twin', 'us-east1')).toMatchObject({ location: 'us-east1' });
    await expect(find('twin')).rejects.toThrow('several clusters named twin, in us-east1, europe');
    await expect(find('nope')).rejects.toMatchObject({ reason: 'NotFound' });
    gke.switches.missingZones = ['us-central1'];
    await expect(find('sandbox')).rejects.toMatchObject({ kind: 'Transient' });
  });

  test('a pool is created, changed and deleted, one operation at a time', async () => {
    gke.switches.operationMs = Infinity;
    const ref = { ...cluster, pool: 'life' };
    const body = { name: 'life', initialNodeCount: 0, config: {} };
    const creation = await container.createPool(cluster, body);
    expect(await container.listOperations(cluster)).toContainEqual(creation);
    expect(await failure(container.setSize(ref, 1))).toMatchObject({ reason: 'Busy' });
    expect(await done(creation)).toMatchObject({ status: 'DONE' });
    const again = await failure(container.createPool(cluster, body));
    expect(again).toMatchObject({ reason: 'AlreadyExists' });

    const { etag } = await container.getPool(ref);
    await done(await container.updatePool(ref, { etag, labels: { labels: { a: '' } } }));
    expect(await failure(container.updatePool(ref, { etag }))).toMatchObject({ reason: 'Stale' });
    await done(await container.setManagement(ref, { autoRepair: false, autoUpgrade: false }));
    expect(await container.getPool(ref)).toMatchObject({
      config: { labels: { a: '' }, spot: false, taints: [] },
      management: { autoRepair: false, autoUpgrade: false },
      autoscaling: { enabled: false },
    });
    await done(await container.deletePool(ref));
    expect(await container.getPool(ref)).toBeUndefined();
  });

  test.each([
    ['busy', 'Busy', 'incompatible operation'],
    ['busy-in-older-words', 'Busy', 'Please wait'],
    ['too-many-operations', 'Busy', 'concurrent operations'],
    ['quota', 'OverQuota', 'Insufficient regional quota'],
    ['rate-limit', 'RateLimited', 'Queries'],
    ['denied', 'Denied', 'actAs'],
    ['invalid', 'Invalid', 'invalid argument'],
    ['unavailable', 'Unavailable', 'currently unavailable'],
    ['bad-gateway', 'Unavailable', 'HTTP 502'],
    ['garbage', 'Unavailable', 'cannot be read'],
    ['lost-reply', 'Unavailable', 'no reply'],
    ['hang', 'Unavailable', 'timed out'],
  ])('%s is %s', async (fault, reason, words) => {
    gke.failNext('getPool', fault);
    const error = await failure(container.getPool({ ...cluster, pool: 'any' }));
    expect(error).toMatchObject({ reason, message: expect.stringContaining(words) });
    expect(reports.at(-1)).toMatchObject({ api: 'container', method: 'GET', failure: { reason } });
  });

  test('a name stays one segment of the path', async () => {
    expect(await container.getPool({ ...cluster, pool: 'a/b?c' })).toBeUndefined();
    expect(gke.requests.at(-1).path).toMatch(/nodePools\/a%2Fb%3Fc$/);
    await expect(container.getPool({ ...cluster, pool: '..' })).rejects.toThrow('not a name');
  });
});

describe('instances', () => {
  test('a repeated request makes nothing more, lists are paged, deletions repeat', async () => {
    const group = await groupOf('paged');
    const [names, id] = [['vm-a', 'vm-b', 'vm-c'], randomUUID()];
    const operation = await compute.createInstances(group, names, id);
    expect((await compute.createInstances(group, names, id)).name).toBe(operation.name);
    const isDone = async () =>
      (await compute.getOperation(group, operation.name)).status === 'DONE';
    await until('the operation', isDone);
    gke.switches.pageSize = 2;
    expect((await compute.listManagedInstances(group)).map(({ name }) => name)).toEqual(names);
    await compute.deleteInstances(group, ['vm-b']);
    await compute.deleteInstances(group, ['vm-b']);
    expect(await compute.getGroup(group)).toMatchObject({ targetSize: 2 });
    expect(gke.books.deletes).toMatchObject([{ by: 'api', name: 'vm-b', pool: 'paged' }]);
  });

  test.each([
    ['ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS', 'OutOfStock'],
    ['INSUFFICIENT_CAPACITY', 'OutOfStock'],
    ['QUOTA_EXCEEDED', 'OverQuota'],
    ['IP_SPACE_EXHAUSTED', 'OverQuota'],
    ['PERMISSIONS_ERROR', 'Denied'],
    ['CONDITION_NOT_MET', 'Invalid'],
  ])('%s shows on the instance, and means %s', async (code, reason) => {
    const group = await groupOf(code.toLowerCase().replaceAll('_', ''));
    Object.assign(gke.switches, { attemptMs: 0, shortages: [{ zone: group.zone, code }] });
    await compute.createInstances(group, ['starved'], randomUUID());
    expect(await compute.listManagedInstances(group)).toEqual([
      { name: 'starved', currentAction: 'CREATING', errors: [expect.objectContaining({ code })] },
    ]);
    expect(reasonOfCode(code)).toBe(reason);
  });

  test('the simulator also answers the calls that only other tools make', async () => {
    const { project, zone, name } = await groupOf('others');
    const credentials = () => parseKeySecret({ 'key.json': gke.key() }, secret);
    const token = await new Tokens({
      credentials,
      tokenUrl: gke.urls.token,
      http: new HttpClient(),
    }).get();
    const call = async (method, path) => {
      const url = `${gke.urls.compute}/projects/${project}/zones/${zone}/${path}`;
      return (await fetch(url, { method, headers: { authorization: `Bearer ${token}` } })).json();
    };
    Object.assign(gke.switches, { attemptMs: 0, shortages: [{ zone, code: 'QUOTA_EXCEEDED' }] });
    const resized = await call('POST', `instanceGroupManagers/${name}/resize?size=1`);
    expect(await call('POST', `operations/${resized.name}/wait`)).toMatchObject({ status: 'DONE' });
    expect(await call('GET', `instanceGroupManagers/${name}/listErrors`)).toMatchObject({
      items: [{ error: { code: 'QUOTA_EXCEEDED' } }],
    });
  });

  test('a preempted VM comes back under its name, and an upgraded one under another', async () => {
    Object.assign(gke.switches, { attemptMs: 0, recreateAfterMs: 20 });
    const group = await groupOf('spot', { spot: true });
    await compute.createInstances(group, ['brief'], randomUUID());
    const [before] = await compute.listManagedInstances(group);
    const isBilled = () => gke.billed().some(({ id }) => id === 'brief');
    gke.preempt('brief');
    expect(isBilled()).toBe(false);
    await until('the VM to return', async () => isBilled());
    expect((await compute.listManagedInstances(group))[0].id).not.toBe(before.id);
    const { name } = gke.upgrade('brief');
    expect(gke.books.creates.at(-1)).toMatchObject({ by: 'gke', name });
    expect(gke.books.deletes.at(-1)).toMatchObject({ by: 'gke', name: 'brief' });
  });

  test.each([
    ['e2-small', 2048, '940m', 1376],
    ['e2-medium', 4096, '940m', 2817],
    ['e2-standard-2', 8192, '1930m', 6042],
    ['n1-standard-4', 15360, '3920m', 12377],
    ['n2-standard-8', 32768, '7910m', 28412],
  ])('a %s has GKE’s allocatable', async (machineType, memoryMb, cpu, mib) => {
    const group = await groupOf(machineType, { machineType });
    expect(await compute.getMachineType(group, machineType)).toMatchObject({ memoryMb });
    const { allocatable } = hostOf({ name: 'vm', group: gke.pool(machineType).groups[0] });
    expect(allocatable.cpu).toBe(cpu);
    expect(Math.abs(parseInt(allocatable.memory) / 1024 - mib)).toBeLessThan(2);
  });
});
