import { projectPath } from '../../sandbox/manifests.js';
import { runCli } from '../support/cli.js';
import { follow, followEach } from '../support/manual.js';
import { POOLS, usePoolStage } from '../support/node-pools.js';
import { BUDGETS, DEPLOYMENTS } from '../support/stage.js';

const stage = usePoolStage();
const ONE_ZONE = ['us-central1-a'];
const standard = (name) => ({
  resource: 'true',
  resource_kind: 'gcp-gke-node-pool',
  resource_name: name,
});
const onPool = (pool) => ({ cpu: '10m', nodeSelector: { 'cloud.google.com/gke-nodepool': pool } });
const areCordoned = async (pool) =>
  (await stage.poolNodes(pool)).map(({ spec }) => !!spec.unschedulable);

test('a pool is created with the defaults, and at rest adds no history', async () => {
  await stage.applyPool('plain', { nodeCount: 1 });
  const status = await stage.untilSynced('plain');
  expect(status).toMatchObject({
    nodePoolName: 'plain',
    currentNodeCount: 3,
    minNodes: 1,
    maxNodes: 1,
  });
  expect(status.ready.status).toBe('True');
  expect(status.instanceGroupUrls).toHaveLength(3);
  const [{ path, body }] = stage.writes('plain');
  expect(path).toBe(
    '/v1/projects/sandbox-project/locations/us-central1/clusters/sandbox/nodePools',
  );
  expect(body.nodePool).toEqual({
    name: 'plain',
    initialNodeCount: 1,
    management: { autoUpgrade: true, autoRepair: true },
    upgradeSettings: { maxSurge: 2, maxUnavailable: 1 },
    config: {
      machineType: 'e2-medium',
      diskType: 'pd-standard',
      imageType: 'COS_CONTAINERD',
      spot: false,
      taints: [],
      accelerators: [],
      tags: ['gke-sandbox'],
      oauthScopes: ['monitoring', 'logging.write', 'devstorage.read_only'].map(
        (scope) => `https://www.googleapis.com/auth/${scope}`,
      ),
      metadata: { 'disable-legacy-endpoints': 'true' },
      labels: standard('plain'),
      resourceLabels: standard('plain'),
    },
  });

  const length = async () =>
    (await stage.describeWorkflow('gkenodepool/default/plain')).workflowExecutionInfo.historyLength;
  await stage.untilLookedAt('plain');
  const before = await length();
  await stage.untilLookedAt('plain');
  expect(await length()).toBe(before);
  expect(await stage.metrics()).toMatch(
    /gke_node_pool_nodes\{pool="plain",namespace="default"\} 3/,
  );
  expect(await stage.metrics()).toMatch(
    /google_api_requests_total\{api="container",method="POST",status="200"\} 1/,
  );
});

test('the example works as it is', async () => {
  expect(await follow('docs/gke-node-pools.md#gke-node-pools', stage.sh)).toContain(
    'condition met',
  );
  expect(stage.gke.pool('batch').settings).toMatchObject({
    config: { machineType: 'e2-standard-4', spot: true },
    autoscaling: { enabled: true, maxNodeCount: 5 },
  });
});

test('each kind of update goes in a request of its own', async () => {
  Object.assign(stage.gke.switches, { operationMs: 0, attemptMs: 0, goneAfterMs: 0 });
  await stage.applyPool('web');
  await stage.untilSynced('web');
  await stage.patchPool('web', {
    nodeCount: 1,
    nodeLocations: ONE_ZONE,
    env: 'Prod',
    nodeLabels: { resource: 'mine' },
    machineType: 'n2-standard-4',
    diskType: 'pd-ssd',
    diskSizeGb: 200,
    networkTags: ['web'],
    imageType: 'UBUNTU_CONTAINERD',
    management: { disableAutoRepair: true },
    upgradeSettings: { maxSurge: 5, maxUnavailable: 0 },
    taints: [{ key: 'tier', value: 'web', effect: 'NoExecute' }],
    kubeletConfig: { cpuCfsQuota: false, podPidsLimit: 2048 },
    sysctls: { 'net.core.somaxconn': '4096' },
  });
  await stage.untilSynced('web');
  await stage.patchPool('web', { nodeCount: null, autoscaling: { maxNodes: 4 }, taints: null });
  expect(await stage.untilSynced('web')).toMatchObject({ minNodes: 0, maxNodes: 4 });
  await stage.patchPool('web', { nodeCount: 1, autoscaling: null });
  await stage.untilSynced('web');

  const put = (body) => ['updatePool', { ...body, etag: expect.any(String) }];
  expect(
    stage
      .writes('web')
      .slice(1)
      .map(({ route, body }) => [route, body]),
  ).toEqual([
    ['setSize', { nodeCount: 1 }],
    ['setManagement', { management: { autoUpgrade: true, autoRepair: false } }],
    put({ upgradeSettings: { strategy: 'SURGE', maxSurge: 5, maxUnavailable: 0 } }),
    put({ labels: { labels: { ...standard('web'), environment: 'Prod', resource: 'mine' } } }),
    put({ taints: { taints: [{ key: 'tier', value: 'web', effect: 'NO_EXECUTE' }] } }),
    put({ tags: { tags: ['gke-sandbox', 'web'] } }),
    put({ locations: ONE_ZONE }),
    put({ resourceLabels: { labels: { ...standard('web'), environment: 'prod' } } }),
    put({ machineType: 'n2-standard-4', diskType: 'pd-ssd', diskSizeGb: '200' }),
    put({ imageType: 'UBUNTU_CONTAINERD' }),
    put({ kubeletConfig: { cpuCfsQuota: false, podPidsLimit: '2048' } }),
    put({ linuxNodeConfig: { sysctls: { 'net.core.somaxconn': '4096' } } }),
    [
      'setAutoscaling',
      {
        autoscaling: {
          enabled: true,
          minNodeCount: 0,
          maxNodeCount: 4,
          locationPolicy: 'BALANCED',
        },
      },
    ],
    put({ taints: { taints: [] } }),
    ['setAutoscaling', { autoscaling: { enabled: false } }],
  ]);
});

test('outside changes are undone, but not the size that a NodeGroup chose', async () => {
  const { gke } = stage;
  await stage.applyPool('kept', { nodeLocations: ONE_ZONE });
  await stage.untilSynced('kept');
  const grow = () => gke.cloud.instances.resize(gke.pool('kept').groups[0], 2, 'someone else');
  gke.pool('kept').settings.config.labels = { by: 'hand' };
  grow();
  await stage.until('the labels to return', () => gke.pool('kept').settings.config.labels.resource);
  await stage.until('the nodes to go', () => gke.pool('kept').groups[0].instances.length === 0);
  expect(gke.pool('kept').settings.config.labels).toEqual({ ...standard('kept'), by: 'hand' });
  gke.cloud.pools.remove(gke.pool('kept'), 'someone else');
  await stage.until('the pool to return', () => gke.pool('kept'));
  expect(stage.routes('kept')).toEqual(['createPool', 'updatePool', 'createPool']);

  const site = { project: gke.project, cluster: gke.clusterName, nodePools: ['kept'] };
  await stage.applyGroup('scaler', { gke: site, kubeSizeID: undefined });
  await stage.untilSynced('kept', 'InSync', 'NodeGroup default/scaler chooses its size');
  grow();
  await stage.patchPool('kept', { nodeCount: 1 });
  expect(await stage.untilSynced('kept')).toMatchObject({ currentNodeCount: 2 });
  expect(stage.routes('kept')).toHaveLength(3);
});

test('a replacement waits for permission, and then for a PodDisruptionBudget', async () => {
  await stage.applyPool('swap', { nodeCount: 2, nodeLocations: ONE_ZONE });
  await stage.deploy('shop', 2, onPool('swap'));
  const pods = await stage.untilRunning('shop', 2);
  await stage.protect('shop', { minAvailable: 2 });
  await stage.patchPool('swap', { spot: true });
  await stage.untilSynced('swap', 'ReplacementRequired', 'spot from false to true');
  expect(await areCordoned('swap')).toEqual([false, false]);

  await stage.patchPool('swap', { allowReplacement: true });
  const blocked = await stage.untilEvent('swap', 'DrainBlocked');
  expect(blocked.message).toMatch(/PodDisruptionBudget default\/shop/);
  expect(await areCordoned('swap')).toEqual([false, false]);
  expect(await stage.pods('shop')).toEqual(pods);

  // The drain starts once the budget has gone, and then waits for a volume.
  await stage.api.apply({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'VolumeAttachment',
    metadata: { name: 'held' },
    spec: {
      attacher: 'example.com',
      nodeName: pods[0].spec.nodeName,
      source: { persistentVolumeName: 'disk' },
    },
  });
  await stage.api.delete(`${BUDGETS}/shop`);
  await stage.untilSynced('swap', 'Draining', 'volumes to detach');
  expect(await areCordoned('swap')).toEqual([true, true]);
  await stage.setStopSwitch(true);
  await stage.untilSynced('swap', 'Stopped');
  expect(await areCordoned('swap')).toEqual([false, false]);
  await stage.api.delete('/apis/storage.k8s.io/v1/volumeattachments/held');
  await stage.untilLookedAt('swap');
  expect(stage.routes('swap')).toEqual(['createPool']);

  stage.gke.switches.operationMs = Infinity;
  await stage.setStopSwitch(false);
  await stage.until('the deletion', () => stage.routes('swap').includes('deletePool'));
  expect((await stage.pods('shop')).filter(({ spec }) => spec.nodeName)).toEqual([]);
  stage.gke.reset();
  stage.gke.finishOperations();
  await stage.untilSynced('swap');
  expect(stage.routes('swap')).toEqual(['createPool', 'deletePool', 'createPool']);
  expect(stage.writes('swap')[2].body.nodePool).toMatchObject({
    initialNodeCount: 2,
    config: { spot: true },
  });
  await stage.untilRunning('shop', 2);

  await stage.protect('shop', { minAvailable: 2 });
  await stage.patchPool('swap', { drain: { timeout: '0', force: true } });
  await stage.api.delete(`${POOLS}/swap`);
  await stage.untilGone(`${POOLS}/swap`);
  await stage.untilEvent('swap', 'PodForceDeleted');
  expect(stage.gke.pool('swap')).toBeUndefined();
  await stage.api.delete(`${DEPLOYMENTS}/shop`);
});

test('a pool is adopted only when asked, by one resource, and outlives it', async () => {
  stage.gke.addPool({ name: 'old', config: { labels: { team: 'a' } } });
  await stage.applyPool('old');
  await stage.untilSynced('old', 'AlreadyExists', 'spec.adoptExisting');
  await stage.api.delete(`${POOLS}/old`);
  await stage.untilGone(`${POOLS}/old`);
  expect(stage.writes('old')).toEqual([]);

  const wish = { adoptExisting: true, networkTags: ['web'] };
  const google = ['--google-secret-name=google-credentials', ...stage.gke.flags()];
  const plan = async (args, input?) => {
    const live = ['--kubeconfig', stage.sandbox.kubeconfig, ...google];
    return JSON.parse((await runCli(['plan', '-o', 'json', ...live, ...args], input)).stdout)
      .nodePools;
  };
  const [adoption] = await plan(['-f', '-'], JSON.stringify(stage.manifest('old', wish)));
  expect(adoption.action).toBe('adopt');
  expect(adoption.changes).toEqual([
    { field: 'networkTags', from: 'none', to: 'web', inPlace: true },
  ]);

  await stage.applyPool('old', wish);
  await stage.untilSynced('old');
  await stage.applyPool('second', { nodePoolName: 'old', adoptExisting: true });
  await stage.untilSynced('second', 'Conflict', 'default/old');
  expect((await plan([])).map(({ action }) => action)).toEqual(['none', 'blocked']);
  for (const name of ['second', 'old']) {
    await stage.api.delete(`${POOLS}/${name}`);
    await stage.untilGone(`${POOLS}/${name}`);
  }
  expect(stage.routes('old')).toEqual(['updatePool']);
  expect(stage.gke.pool('old').settings.config.labels).toEqual({ team: 'a' });
});

test('a pool in use that is adopted at size 0 loses only the nodes that its budget spares', async () => {
  const config = { machineType: 'e2-standard-4' };
  stage.gke.addPool({ name: 'used', initialNodeCount: 1, config });
  await stage.deploy('db', 1, onPool('used'));
  const pods = await stage.untilRunning('db', 1);
  await stage.protect('db', { maxUnavailable: 0 });
  await stage.applyPool('used', { adoptExisting: true, nodeCount: 0 });
  await stage.untilSynced('used', 'DrainBlocked', 'PodDisruptionBudget default/db');
  await stage.until('the empty nodes to go', async () => (await areCordoned('used')).length === 1);
  expect(await areCordoned('used')).toEqual([false]);
  expect(await stage.pods('db')).toEqual(pods);

  await stage.api.delete(`${BUDGETS}/db`);
  expect(await stage.untilSynced('used')).toMatchObject({ currentNodeCount: 0 });
  expect(stage.routes('used')).toEqual([]);
  await stage.api.delete(`${DEPLOYMENTS}/db`);
});

test('every version of Planton’s manifest becomes a pool, here of another cluster', async () => {
  const east = stage.gke.addCluster({ project: 'acme-staging', name: 'east' });
  await stage.sh(`cp -R "${projectPath('test/core/planton/fixtures')}" pools
    mv pools/referenced.yaml cluster.yaml`);
  const secret = '--google-secret-name';
  const [, plan] = await followEach('docs/convert.md#project-planton', stage.sh, {
    fill: { [secret]: [...stage.gke.flags(), secret].join(' ') },
  });
  expect(plan.match(/ create /gi)).toHaveLength(4);
  for (const { metadata, spec } of await stage.api.list(POOLS)) {
    expect(spec.adoptExisting).toBe(true);
    await stage.untilSynced(metadata.name);
  }
  expect(east.pools.map(({ settings }) => settings.name).sort()).toEqual([
    'crawlers',
    'front-end',
    'ledger',
    'training',
  ]);
  const known = { ...standard('crawlers'), resource_id: 'gkenp-7f3a' };
  expect(stage.writes('crawlers')[0].body.nodePool).toMatchObject({
    autoscaling: { enabled: true, minNodeCount: 0, maxNodeCount: 4, locationPolicy: 'ANY' },
    management: { autoUpgrade: false, autoRepair: true },
    config: {
      spot: true,
      diskSizeGb: 40,
      tags: ['gke-east'],
      labels: { ...known, organization: 'Acme', environment: 'trial' },
      resourceLabels: { ...known, organization: 'acme', environment: 'staging' },
    },
  });
  expect(stage.writes('training')[0].body.nodePool.config).toMatchObject({
    serviceAccount: 'nodes@acme-staging.iam.gserviceaccount.com',
    accelerators: [
      {
        acceleratorType: 'nvidia-tesla-t4',
        acceleratorCount: '2',
        gpuDriverInstallationConfig: { gpuDriverVersion: 'LATEST' },
      },
    ],
  });

  await stage.api.delete(`${POOLS}/ledger-nodes`);
  await stage.untilSynced('ledger-nodes', 'DrainBlocked', 'cannot drain them');
  await stage.patchPool('ledger-nodes', { drain: { force: true } });
  await stage.untilGone(`${POOLS}/ledger-nodes`);
  expect(stage.routes('ledger')).toEqual(['createPool', 'deletePool']);
});

test('a missing or ambiguous cluster is reported at once', async () => {
  for (const location of ['us-east1', 'us-west1'])
    stage.gke.addCluster({ name: 'twin', location, locations: [`${location}-b`] });
  await stage.applyPool('lost', { clusterName: 'nowhere' });
  const { ready } = await stage.untilSynced('lost', 'NotFound', 'no cluster named nowhere');
  expect(ready).toMatchObject({ status: 'False', reason: 'NotFound' });
  await stage.patchPool('lost', { clusterName: 'twin' });
  await stage.untilSynced('lost', 'Invalid', 'several clusters named twin, in us-east1, us-west1');
  await stage.patchPool('lost', { clusterLocation: 'us-west1' });
  await stage.untilSynced('lost');
  expect(stage.writes('lost')).toMatchObject([{ path: expect.stringContaining('/us-west1/') }]);
});

test('a new key is used without a restart', async () => {
  await stage.applyPool('keyed');
  await stage.untilSynced('keyed');
  const key = stage.gke.auth.rotateKey();
  await stage.untilSynced('keyed', 'Denied', 'invalid_grant');
  await stage.api.patch('/api/v1/namespaces/kube-system/secrets/google-credentials', {
    stringData: { 'key.json': key },
  });
  await stage.untilSynced('keyed');
});

test.each([
  ['9-lives', {}, 'metadata.name must be'],
  ['a', { nodePoolName: 'Big' }, 'spec.nodePoolName'],
  ['a', { diskSizeGb: 9 }, 'spec.diskSizeGb'],
  ['a', { diskType: 'floppy' }, 'spec.diskType'],
  ['a', { taints: [{ key: 'k', effect: 'Never' }] }, 'spec.taints[0].effect'],
  ['a', { autoscaling: { minNodes: 3, maxNodes: 2 } }, 'spec.autoscaling.minNodes'],
  ['a', { autoscaling: { minNodes: 3 } }, 'must have maxNodes'],
  ['a', { nodeCount: 1, autoscaling: { maxNodes: 2 } }, 'exactly one of'],
  ['a', { nodeCount: undefined }, 'exactly one of'],
  ['a', { nodeCount: undefined, adoptExisting: false }, 'exactly one of'],
  ['a', { upgradeSettings: { maxSurge: 20 } }, 'spec.upgradeSettings'],
  ['a', { kubeletConfig: { cpuCfsQuotaPeriod: '2s' } }, 'spec.kubeletConfig.cpuCfsQuotaPeriod'],
  ['a', { resourceLabels: { Team: 'a' } }, 'spec.resourceLabels'],
])('%s with %j is refused at apply', async (name, spec, words) => {
  await expect(stage.applyPool(name, spec)).rejects.toThrow(words);
});

test('kill -9 while a creation is unanswered makes no second pool; a dry run makes none', async () => {
  stage.gke.switches.operationMs = Infinity;
  stage.gke.failNext('createPool', 'hang', { takesEffect: true });
  await stage.applyPool('once', { nodeCount: 1, nodeLocations: ONE_ZONE });
  await stage.until('the request', () => stage.gke.pool('once'));
  await stage.killWorker();

  await stage.applyPool('later');
  const observer = await stage.startWorker(['--dry-run']);
  await stage.until('the dry run', () =>
    observer.logs().includes('Dry run: Creating node pool later'),
  );
  await stage.killWorker();
  expect(stage.writes('later')).toEqual([]);

  await stage.startWorker();
  await stage.untilSynced('once', 'Creating', 'CREATE_NODE_POOL');
  await stage.sandbox.temporal('workflow', 'terminate', '-w', 'gkenodepool/default/once');
  stage.gke.finishOperations();
  await stage.untilSynced('once');
  expect(stage.routes('once')).toEqual(['createPool']);
  expect(stage.gke.books.creates.filter(({ pool }) => pool === 'once')).toHaveLength(1);
});
