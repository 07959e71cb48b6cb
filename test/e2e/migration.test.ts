// The switch from the Go autoscaler, from resources as it leaves them.
import { randomUUID } from 'node:crypto';
import { ownedBy } from '../../core/groups/grants.js';
import { Annotation, API_GROUP, API_VERSION, Label } from '../../core/api/names.js';
import { runCli } from '../support/cli.js';
import { GO_LEASE, goConfig, goGroup, goRecord } from '../support/go-cluster.js';
import { follow } from '../support/manual.js';
import { GROUPS, NEVER, NODES, RECORDS, Size, until, useStage } from '../support/stage.js';

const CONFIGS = `/apis/${API_VERSION}/autoscalerconfigs`;
const FIRST_START = '/api/v1/namespaces/kube-system/configmaps/vpsie-autoscaler-first-start';

const stage = useStage({ worker: false });

afterEach(async () => {
  await stage.worker.stop();
  await stage.api.delete(FIRST_START);
  await stage.api.delete(CONFIGS);
});

async function boughtEarlier(size = Size.small) {
  const { nodeName } = stage.vpsie.someoneAdds(size, { joinsAfterMs: 0 });
  await until(`${nodeName} to register`, () => stage.api.find(`${NODES}/${nodeName}`));
  return nodeName;
}

async function leaveRecord(name, phase, options = {}) {
  const { status, ...record } = goRecord(name, phase, {
    metadata: { ownerReferences: [ownedBy((await stage.group('web')).metadata)] },
    spec: { resourceIdentifier: stage.vpsie.clusterId },
    ...options,
  });
  await stage.api.create(RECORDS, record);
  await stage.api.patch(`${RECORDS}/${name}/status`, { status });
  if (['Terminating', 'Deleting'].includes(phase)) await stage.api.delete(`${RECORDS}/${name}`);
}

const optIn = (path, words) =>
  stage.api.patch(path, { metadata: { annotations: { [Annotation.optIn]: words } } });

const heldOn = async (path) =>
  ((await stage.api.get(path)).status?.conditions ?? [])
    .filter(({ reason }) => reason === 'AwaitingOptIn')
    .map(({ type }) => type);

test('records in every phase carry on, and the switch buys and deletes nothing', async () => {
  const taints = [{ key: 'dedicated', value: 'web', effect: 'NoExecute' }];
  await stage.api.apply(goGroup('web', { minNodes: 6, labels: { tier: 'web' }, taints }));
  const [ready, joining, provisioned, failed, terminating, deleting, stranger, otherSize] =
    await Promise.all([...Array(7).fill(Size.small), Size.medium].map(boughtEarlier));
  await stage.deploy('shop', 1, { nodeSelector: { [Label.hostname]: ready } });
  const [pod] = await stage.untilRunning('shop', 1);
  await stage.api.patch(`${NODES}/${otherSize}`, {
    metadata: { annotations: { [Annotation.drainStatus]: 'draining' } },
    spec: { unschedulable: true },
  });
  await stage.sandbox.kubelets.removeNode(deleting);
  await leaveRecord('web-ready', 'Ready', { node: ready });
  await leaveRecord('web-othersize', 'Ready', { node: otherSize });
  await leaveRecord('web-joining', 'Joining', { node: joining });
  await leaveRecord('web-provisioned', 'Provisioned', { node: provisioned });
  await leaveRecord('web-slow', 'Failed', { node: failed });
  await leaveRecord('web-refused', 'Failed', { status: { lastError: 'no capacity' } });
  await leaveRecord('web-terminating', 'Terminating', { node: terminating });
  await leaveRecord('web-deleting', 'Deleting', { node: deleting });
  await leaveRecord('web-pending', 'Pending');
  // Creation times are whole seconds, and the stranger's Node is to be older than the request.
  const strangerAt = (await stage.api.get(`${NODES}/${stranger}`)).metadata.creationTimestamp;
  await until('the next second', () => Date.now() > Date.parse(strangerAt) + 1000);
  await leaveRecord('web-provisioning', 'Provisioning');
  const late = stage.vpsie.someoneAdds(Size.small, { joinsAfterMs: Infinity });

  await follow('docs/migration.md#steps', stage.sh);
  const kinds = await stage.sh("grep -h '^ *kind: ' resources.yaml crds.yaml secret.yaml");
  const saved = (kind) => kinds.match(new RegExp(`^ {0,2}kind: ${kind}$`, 'gm')).length;
  expect(['NodeGroup', 'VPSieNode', 'CustomResourceDefinition', 'Secret'].map(saved)).toEqual([
    1, 10, 3, 1,
  ]);

  const preview = await runCli(['plan', '--kubeconfig', stage.sandbox.kubeconfig, '-o', 'json']);
  expect(JSON.parse(preview.stdout)).toMatchObject({ launch: [], remove: [] });
  expect(await stage.api.find(FIRST_START)).toBeUndefined();

  await stage.startWorker();
  await stage.untilRecord('the request to be taken over', ({ request }) => request);
  stage.vpsie.arrive(late.identifier);
  const records = await stage.untilReady(6);
  await stage.untilPlanned();

  expect(stage.adds).toEqual([]);
  // These two were being deleted already.
  expect(stage.deletes.map(({ nodeName }) => nodeName).sort()).toEqual(
    [terminating, deleting].sort(),
  );
  const claims = records.map(({ metadata, spec, status }) => [
    metadata.name,
    [status.nodeName, spec.instanceType],
  ]);
  expect(Object.fromEntries(claims)).toEqual({
    'web-ready': [ready, '1'],
    'web-othersize': [otherSize, '2'],
    'web-joining': [joining, '1'],
    'web-provisioned': [provisioned, '1'],
    'web-slow': [failed, '1'],
    'web-provisioning': [late.nodeName, '1'],
  });
  await stage.untilCondition('web', 'Ready', ({ status }) => status === 'True');
  expect((await stage.group('web')).status).toMatchObject({
    monthlyCost: 5 * 20 + 38,
    rollout: { phase: 'Complete', outdatedNodes: 0 },
  });
  expect(await stage.events('web', 'RolloutStarted')).toEqual([]);
  const node = await stage.api.get(`${NODES}/${ready}`);
  expect(node.metadata.labels.tier).toBe('web');
  expect(node.spec.taints).toEqual([{ ...taints[0], effect: 'NoSchedule' }]);
  expect((await stage.pods('shop')).map(({ metadata }) => metadata.uid)).toEqual([
    pod.metadata.uid,
  ]);
  expect((await stage.api.get(`${NODES}/${otherSize}`)).spec.unschedulable).toBeUndefined();
});

test('a record that we did not write deletes nothing, and one from a backup does', async () => {
  await stage.startWorker();
  const stranger = await boughtEarlier();
  await stage.applyGroup('web', { minNodes: 1, scaleDownPolicy: NEVER });
  const [real] = await stage.untilReady(1);
  const { apiVersion, kind, status } = real;
  const { name, labels, annotations, finalizers } = (
    await stage.untilRecord('its facts', (_, { spec }) => spec.nodeName)
  ).metadata;
  const { spec } = await stage.api.get(`${RECORDS}/${name}`);
  const copy = (name, changes) => ({
    ...{ apiVersion, kind, metadata: { name, labels, annotations, finalizers } },
    spec: { ...spec, ...changes },
  });
  const strangerId = stage.vpsie.cloud.machines.find(
    ({ nodeName }) => nodeName === stranger,
  ).identifier;
  const aimed = { nodeName: stranger, vpsieNodeIdentifier: strangerId };
  const forgeries = [
    copy('copied', aimed),
    copy('twin', {}),
    copy('adopted', { ...aimed, grant: { ...spec.grant, adoptedUnder: '' } }),
    copy('go', { ...aimed, grant: undefined, project: 'shop' }),
  ];
  for (const forgery of forgeries) {
    const path = `${RECORDS}/${(await stage.api.create(RECORDS, forgery)).metadata.name}`;
    await stage.api.patch(`${path}/status`, {
      status: {
        ...status,
        hostname: forgery.spec.nodeName,
        nodeName: forgery.spec.nodeName,
        nodeUID: null,
      },
    });
    await stage.api.delete(path);
    await stage.untilGone(path);
  }
  expect(stage.deletes).toEqual([]);
  const untouched = await stage.api.get(`${NODES}/${stranger}`);
  expect([untouched.metadata.labels[Label.vpsieNode], untouched.spec.taints]).toEqual([
    undefined,
    undefined,
  ]);

  await stage.worker.stop();
  await stage.api.patch(`${RECORDS}/${name}`, { metadata: { finalizers: null } });
  await stage.api.delete(`${RECORDS}/${name}`);
  const restored = copy(name, { vpsieNodeIdentifier: strangerId });
  const ownerReferences = [ownedBy({ name: 'web', uid: randomUUID() })];
  await stage.api.create(RECORDS, {
    ...restored,
    metadata: { ...restored.metadata, ownerReferences },
  });
  await until(
    'the garbage collector',
    async () => (await stage.records())[0].metadata.deletionTimestamp,
  );
  await stage.startWorker();
  await stage.untilGone(`${RECORDS}/${name}`);
  expect((await stage.untilReady(1))[0].status.hostname).toBe(status.hostname);
  expect([stage.adds.length, stage.deletes.length]).toEqual([1, 0]);
  await stage.api.delete(`${GROUPS}/web`);
  await stage.untilGone(`${GROUPS}/web`);
  expect(stage.vpsie.billed().map(({ id }) => id)).toEqual([strangerId]);
});

test('what it ignored stays without effect, across a restart, until the user opts in', async () => {
  await stage.api.apply(GO_LEASE);
  await stage.api.apply(goConfig({ maxClusterWorkers: 1 }));
  await stage.api.apply(
    goGroup('web', { minNodes: 0, scaleDownPolicy: { ...NEVER, cpuThreshold: 90 } }),
  );
  await stage.api.apply(goGroup('sample', { minNodes: 1 }, { managed: false }));
  await (await stage.startWorker()).stop();
  await stage.api.delete(await stage.api.pathOf(GO_LEASE));
  await stage.startWorker();

  await stage.deploy('gpu', 1, { nodeSelector: { pool: 'gpu' } });
  await stage.deploy('shop', 2);
  await stage.untilRunning('shop', 2);
  await stage.untilPlanned();
  expect(stage.adds).toHaveLength(2);
  expect(await stage.api.list(GROUPS)).toHaveLength(2);
  const idle = await stage.untilCondition('sample', 'Paused', ({ status }) => status === 'True');
  expect(idle.message).toContain(`${Label.managed}=true`);
  expect((await stage.group('sample')).metadata.finalizers).toBeUndefined();
  expect(await heldOn(`${GROUPS}/web`)).toEqual([
    'CostOptimizationHeld',
    'ThresholdsHeld',
    'RepairHeld',
  ]);
  expect(await heldOn(`${CONFIGS}/default`)).toEqual(
    expect.arrayContaining(['WorkerCapHeld', 'ConcurrencyHeld', 'DynamicGroupsHeld']),
  );

  await stage.api.patch(`${GROUPS}/sample`, { metadata: { labels: { [Label.managed]: 'true' } } });
  await stage.untilReady(3);

  const untilHeld = (path, types) =>
    until(`${path} to hold [${types}]`, async () => String(await heldOn(path)) === String(types));
  await follow('docs/migration.md#opting-in', stage.sh, { 'kube-system': 'default' });
  await untilHeld(`${GROUPS}/web`, ['CostOptimizationHeld']);
  await untilHeld(`${CONFIGS}/default`, []);
  await optIn(`${GROUPS}/web`, 'all');
  await untilHeld(`${GROUPS}/web`, []);
});

test("the worker refuses the Go autoscaler's CRDs, which have no scale subresource", async () => {
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodegroups.${API_GROUP}`;
  const [version] = (await stage.api.get(path)).spec.versions;
  await stage.api.patch(path, {
    spec: { versions: [{ ...version, subresources: { status: {} } }] },
  });
  await until('the API server to follow', async () => {
    const { resources } = await stage.api.get(`/apis/${API_VERSION}`);
    return resources.every(({ name }) => name !== 'nodegroups/scale');
  });
  await expect(stage.startWorker()).rejects.toThrow();
  expect(stage.worker.logs()).toContain("still has the Go autoscaler's CRDs");
});
