// NodeGroups on the simulated GKE, in an installation that has no VPSie Secret.
import { sumOf } from '../../core/collections.js';
import { Label } from '../../core/api/names.js';
import { PodAnnotation } from '../../sandbox/pod-runner.js';
import { runCli } from '../support/cli.js';
import { GROUPS, NEVER, NODES, RECORDS, until, useStage } from '../support/stage.js';

const stage = useStage({
  gke: true,
  vpsieSecret: false,
  workerArgs: ['--vpsie=false', '--vpsie-secret-name=no-rights', '--sweep-period=2s'],
});
const google = () => stage.sandbox.gke;
const STOCK_OUT = 'ZONE_RESOURCE_POOL_EXHAUSTED';

let serial = 0;
let since = 0;

/** A pool of its own for each test, whose nodes hold one of `deploy`'s pods beside GKE's own. */
function addPool({ config = {}, ...fields } = {}) {
  const name = `pool-${++serial}`;
  google().addPool({ name, config: { machineType: 'e2-standard-2', ...config }, ...fields });
  return name;
}

function applyGroup(nodePools, spec = {}) {
  const gke = { project: google().project, cluster: google().clusterName, nodePools };
  return stage.applyGroup('web', { kubeSizeID: undefined, gke, ...spec });
}

const deploy = (replicas, spec = {}) => stage.deploy('web', replicas, { cpu: '1', ...spec });

const ours = (entries) => entries.filter(({ by, at }) => by === 'api' && at >= since);
const created = () => ours(google().books.creates);
const deleted = () => ours(google().books.deletes).map(({ name }) => name);
const calls = (route) =>
  google()
    .requestsTo(route)
    .filter(({ at }) => at >= since);
const untilListed = (count) =>
  until(`${count} instances`, () => google().instances.length === count);

beforeEach(async () => {
  for (const { name } of google().instances) google().someoneDeletes(name);
  await untilListed(0);
  google().reset();
  since = Date.now();
});

test('0 → 6 → 0: from predicted nodes, spread over the zones, and deleted by name', async () => {
  const taint = { key: 'team', value: 'shop' };
  const pool = addPool({
    config: { labels: { tier: 'web' }, taints: [{ ...taint, effect: 'NO_SCHEDULE' }] },
  });
  await deploy(6, { nodeSelector: { tier: 'web' }, tolerations: [taint] });
  await until('six pods to be pending', async () => {
    const pods = await stage.pods('web');
    return pods.filter(({ status }) => status.conditions?.length).length === 6;
  });
  await applyGroup([pool], { labels: { ours: 'yes' } });
  await stage.untilRunning('web', 6);
  await stage.untilReady(6);
  expect(
    created()
      .map(({ zone }) => zone.at(-1))
      .sort()
      .join(''),
  ).toBe('aabbcc');
  expect((await stage.nodes())[0].metadata.labels).toMatchObject({
    ours: 'yes',
    [Label.offering]: pool,
    [Label.instanceType]: 'e2-standard-2',
  });

  // A laptop has none of the worker's flags, and sees what is on sale all the same.
  const explained = await runCli(['explain', 'web', '--kubeconfig', stage.sandbox.kubeconfig]);
  expect(explained).toMatchObject({ status: 0, stderr: '' });
  expect(explained.stdout).toContain('Nothing keeps it from buying');
  const elsewhere = ['--vpsie-secret-namespace=default', '--kubeconfig', stage.sandbox.kubeconfig];
  expect(await runCli(['explain', 'web', ...elsewhere])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('Unknown: it may be able to buy'),
  });

  await stage.scale('web', 0);
  await stage.untilReady(0);
  expect(google().instances).toEqual([]);
  expect(deleted().sort()).toEqual(
    created()
      .map(({ name }) => name)
      .sort(),
  );
  expect(calls('resize')).toEqual([]);
});

test("a pod that needs a GPU and Workload Identity gets one node, beside GKE's own pods", async () => {
  const pool = addPool({ locations: ['us-central1-a'], config: { machineType: 'g2-standard-4' } });
  const { project, clusterName: cluster } = google();
  const gke = { project, cluster, nodePools: [pool], prices: { nodePools: { [pool]: 520 } } };
  await applyGroup([pool], { gke });
  // All that 884m of system pods leave. The API server adds the toleration of the GPU taint.
  const resources = { requests: { cpu: '3036m' }, limits: { 'nvidia.com/gpu': 1 } };
  await deploy(1, {
    containers: [{ name: 'web', image: 'example/app', resources }],
    nodeSelector: {
      'iam.gke.io/gke-metadata-server-enabled': 'true',
      'disk-type.gke.io/pd-balanced': 'true',
    },
  });
  const [{ spec }] = await stage.untilRunning('web', 1);
  await until('884m of system pods', async () => {
    const path = `/api/v1/namespaces/kube-system/pods?fieldSelector=spec.nodeName%3D${spec.nodeName}`;
    const containers = (await stage.api.list(path)).flatMap((pod) => pod.spec.containers);
    return sumOf(containers, (each) => parseInt(each.resources.requests.cpu)) === 884;
  });
  await until('the node to be learned from', async () => {
    const [learned] = (await stage.group('web')).status.learned ?? [];
    return learned?.allocatable.cpu === '3820m' && learned.labels['disk-type.gke.io/pd-balanced'];
  });
  expect(created()).toHaveLength(1);
});

test('without VPSie, nothing warns of it and the health route and doctor ask Google', async () => {
  await applyGroup([addPool()]);
  await stage.untilCondition('web', 'Ready', ({ status }) => status === 'True');
  const cloud = new URL('/vpsie', stage.worker.healthUrl);
  expect((await fetch(cloud)).status).toBe(200);
  expect(stage.worker.logs()).not.toMatch(/"level":"warn".*Secret/);
  expect(stage.vpsie.requests).toEqual([]);

  google().switches.deniedPermissions = ['compute.instanceGroupManagers.update'];
  const { kubeconfig, temporalAddress, worker } = stage.sandbox;
  const flags = ['--kubeconfig', kubeconfig, '--temporal-address', temporalAddress];
  const credentials = ['--google-secret-name=google-credentials', ...google().flags()];
  const { stdout } = await runCli(
    ['doctor', '-o', 'json', ...flags, ...credentials],
    '',
    worker.env,
  );
  const troubles = JSON.parse(stdout).checks.filter(({ result }) => result === 'failed');
  expect(troubles).toMatchObject([
    {
      check: 'Google permissions',
      message: expect.stringContaining('instanceGroupManagers.update'),
    },
  ]);

  await stage.applyGroup('other');
  await stage.untilCondition('other', 'Error', ({ message }) => /--vpsie=false/.test(message));
});

test('a stock-out falls back to another zone, and the failed instance is deleted', async () => {
  google().switches.shortages = [{ zone: 'us-central1-a', code: STOCK_OUT }];
  await applyGroup([addPool()]);
  await deploy(1);
  await stage.untilRunning('web', 1);
  await untilListed(1);
  expect(created().map(({ zone }) => zone)).toEqual(['us-central1-a', 'us-central1-b']);
  expect(deleted()).toEqual([created()[0].name]);
  const { message } = await stage.untilEvent('web', 'CapacityLimitReached');
  expect(message).toContain('does not have enough resources');
});

test('spot comes first, and a node is replaced on demand as soon as its preemption is announced', async () => {
  const locations = ['us-central1-a'];
  const [onDemand, spot] = [addPool({ locations }), addPool({ locations, config: { spot: true } })];
  await applyGroup([onDemand, spot], { spotConfig: { maxSpotPercentage: 100 } });
  await deploy(1);
  const [{ metadata: pod }] = await stage.untilRunning('web', 1);
  const annotations = { [PodAnnotation.terminateAfter]: '1h' };
  const path = `/api/v1/namespaces/${pod.namespace}/pods/${pod.name}`;
  await stage.api.patch(path, { metadata: { annotations } });
  const [first] = await stage.untilReady(1);
  expect(first.spec).toMatchObject({ instanceType: spot, grant: { spot: true } });

  google().switches.shortages = [{ spot: true, code: STOCK_OUT }];
  google().preempt(first.status.hostname, { noticeMs: Infinity });
  await stage.untilEvent('web', 'NodePreempted');
  await until('the replacement', () => created().length === 2);
  expect([(await stage.api.find(path)).status.phase, deleted()]).toEqual(['Running', []]);

  const stopsNow = { [PodAnnotation.terminateAfter]: '0s' };
  await stage.api.patch(path, { metadata: { annotations: stopsNow } });
  await untilListed(1);
  await stage.untilRunning('web', 1);
  expect(google().instances[0].group.pool.settings.name).toBe(onDemand);
  expect(deleted()).toContain(first.status.hostname);
});

test('kill -9 during a request buys no second instance, whether or not it arrived', async () => {
  const pool = addPool({ locations: ['us-central1-a', 'us-central1-b'] });
  google().failNext('createInstances', 'hang', { takesEffect: true });
  google().failNext('createInstances', 'hang');
  await applyGroup([pool], { minNodes: 2 });
  await until('both requests', () => calls('createInstances').length >= 2);
  await stage.killWorker();
  const statuses = (await stage.records()).map(({ status }) => status);
  const [arrived, lost] = calls('createInstances');
  // The one that arrived may have been claimed already.
  expect(statuses.map(({ hostname, request }) => hostname ?? request.name)).toContain(
    arrived.body.instances[0].name,
  );
  expect(statuses.map(({ request }) => [request.id, request.name])).toContainEqual([
    lost.query.requestId,
    lost.body.instances[0].name,
  ]);
  await stage.startWorker();

  const records = await stage.untilReady(2);
  const names = records.map(({ status }) => status.hostname);
  expect(
    created()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(names.sort());
  const repeat = calls('createInstances')[2];
  expect([repeat.query, repeat.body]).toEqual([lost.query, lost.body]);
});

test('a node that GKE repairs or upgrades stays ours, and nothing else is touched', async () => {
  const pool = addPool({ locations: ['us-central1-a'], initialNodeCount: 1 });
  const [{ name: theirs }] = google().instances;
  await applyGroup([pool], { minNodes: 1, labels: { ours: 'yes' }, scaleDownPolicy: NEVER });
  const [{ status }] = await stage.untilReady(1);
  expect((await stage.untilEvent('web', 'UnmanagedWorkers')).message).toContain(theirs);
  const untilLabelled = (name, uid?) =>
    until(`${name} to be labelled`, async () =>
      (await stage.nodes()).find(
        ({ metadata: m }) => m.name === name && m.uid !== uid && m.labels.ours,
      ),
    );

  const before = await untilLabelled(status.hostname);
  google().repair(status.hostname);
  await untilLabelled(status.hostname, before.metadata.uid);

  google().pool(pool).settings.config.machineType = 'e2-standard-4';
  const successor = google().upgrade(status.hostname);
  await untilLabelled(successor.name);
  await stage.untilRecord('the new type to count', (_, { spec }) => spec.grant.cpu === 4);
  expect(created()).toHaveLength(1);

  await stage.api.delete(`${GROUPS}/web`);
  await stage.untilGone(`${GROUPS}/web`);
  expect(deleted()).toEqual([successor.name]);
  expect(google().instances.map(({ name }) => name)).toEqual([theirs]);
});

test("a node that was left behind its pool's version is rolled", async () => {
  await applyGroup([addPool()], { minNodes: 1 });
  const [{ metadata, status }] = await stage.untilReady(1);
  const version = 'v1.33.0-gke.1';
  await stage.api.patch(`${RECORDS}/${metadata.name}`, { spec: { grant: { version } } });
  const nodeInfo = { kubeletVersion: version };
  await stage.api.patch(`${NODES}/${status.nodeName}/status`, { status: { nodeInfo } });
  await stage.untilGone(`${RECORDS}/${metadata.name}`);
  await stage.untilReady(1);
  expect([created().length, deleted()]).toEqual([2, [status.hostname]]);
});

test("a pool that GKE's autoscaler manages is refused until that is turned off", async () => {
  const pool = addPool({ autoscaling: { enabled: true, maxNodeCount: 3 } });
  await applyGroup([pool], { minNodes: 1 });
  await stage.untilCondition('web', 'Ready', ({ reason }) => reason === 'AutoscaledByGke');
  await stage.untilPlanned();
  expect(created()).toEqual([]);

  google().pool(pool).settings.autoscaling.enabled = false;
  await stage.untilReady(1);
});

test('a group that names no pools creates one for its pods, and deletes it once empty', async () => {
  const own = () => google().cluster.pools.filter(({ settings }) => /^n2-/.test(settings.name));
  const gke = { project: google().project, cluster: google().clusterName };
  await stage.applyGroup('web', {
    kubeSizeID: undefined,
    gke: { ...gke, deleteEmptyPoolsAfter: '1s' },
    requirements: [{ key: 'cloud.google.com/machine-family', operator: 'In', values: ['n2'] }],
  });
  await deploy(1, { nodeSelector: { [Label.cpu]: '4', [Label.capacityType]: 'on-demand' } });
  await stage.untilRunning('web', 1);
  expect(own().map(({ settings }) => settings.config.machineType)).toEqual(['n2-highcpu-4']);

  await stage.scale('web', 0);
  await until('the pool to be deleted', () => own().length === 0);
  expect([calls('createPool').length, calls('deletePool').length]).toEqual([1, 1]);
  expect(google().cloud.pools.deletions).toMatchObject([{ instances: [] }]);
});
