import { Label, TaintKey } from '../../core/api/names.js';
import { DELETION_COST } from '../../core/scheduling/pod.js';
import { runCli } from '../support/cli.js';
import { followEach } from '../support/manual.js';
import { AT_ONCE, GROUPS, NEVER, NODES, RECORDS, Size, until, useStage } from '../support/stage.js';

const stage = useStage();

test('a Deployment takes the cluster from no machines to the cheapest mix, and back', async () => {
  await stage.applyGroup('web', { kubeSizeID: undefined, offeringIDs: ['small', 'large'] });
  await stage.deploy('shop', 6);
  await stage.untilRunning('shop', 6);

  // Five pods fill a large machine (74) and the sixth takes a small one (20); six small cost 120.
  const records = await stage.untilReady(2);
  expect(
    stage.vpsie
      .billed()
      .map(({ offering }) => offering)
      .sort(),
  ).toEqual(['large', 'small']);
  await stage.untilCondition('web', 'Ready', ({ message }) => message.startsWith('2 ready'));
  expect((await stage.group('web')).status).toMatchObject({
    desiredNodes: 2,
    currentNodes: 2,
    readyNodes: 2,
    monthlyCost: 94,
  });
  const [{ metadata, spec, status }] = records;
  expect(metadata.name).toMatch(/^web-[0-9a-f]{8}$/);
  expect(stage.vpsie.billed().map(({ id }) => id)).toContain(spec.vpsieNodeIdentifier);
  expect((await stage.api.get(`${NODES}/${status.nodeName}`)).metadata.labels).toMatchObject({
    [Label.managed]: 'true',
    [Label.nodeGroup]: 'web',
    [Label.vpsieNode]: metadata.name,
  });
  const inUi = await stage.sandbox.temporal('workflow', 'list', '-q', "Phase = 'Ready'");
  expect(inUi).toContain(`node/default/${metadata.name}`);

  await stage.scale('shop', 0);
  await stage.untilReady(0);
  expect(stage.vpsie.billed()).toEqual([]);
  expect(await stage.nodes()).toEqual([]);
  expect([stage.adds.length, stage.deletes.length]).toEqual([2, 2]);

  await stage.untilEvent(metadata.name, 'NodeTerminated');
  expect((await stage.events(metadata.name)).map(({ reason }) => reason)).toEqual(
    expect.arrayContaining([
      ...['Initializing', 'NodeProvisioning', 'VPSCreated', 'NodeProvisioned', 'NodeJoining'],
      ...['NodeReady', 'NodeDraining', 'NodeDrained', 'VPSDeleted', 'NodeTerminated'],
    ]),
  );
  await stage.untilEvent('web', 'ScaleDownCompleted');
  expect((await stage.events('web')).map(({ reason }) => reason)).toEqual(
    expect.arrayContaining([
      ...['UnschedulablePods', 'ScaleUpTriggered', 'ScalingUp', 'VPSieNodeGroupCreated'],
      ...['ScaleUpCompleted', 'ScaleDownTriggered', 'ScalingDown'],
    ]),
  );
});

test('each of the 22 original metrics gets a sample', async () => {
  stage.vpsie.failNext('deleteWorker', 'error-500');
  await stage.applyGroup('web');
  await stage.deploy('shop', 1);
  await stage.untilRunning('shop', 1);
  await stage.untilReady(1);
  const group = 'nodegroup="web",namespace="default"';
  expect(await stage.metrics()).toContain(`vpsie_autoscaler_nodegroup_ready_nodes{${group}} 1`);
  await stage.scale('shop', 0);
  await stage.untilReady(0);

  const text = await stage.metrics();
  const unsampled = [
    ...['desired', 'current', 'ready', 'min', 'max'].map((kind) => `nodegroup_${kind}_nodes`),
    ...['vpsienode_phase', 'vpsienode_phase_transitions_total', 'events_emitted_total'],
    ...['duration_seconds_count', 'errors_total', 'total'].map(
      (end) => `controller_reconcile_${end}`,
    ),
    ...['requests_total', 'request_duration_seconds_count', 'errors_total'].map(
      (end) => `vpsie_api_${end}`,
    ),
    ...['scale_up_total', 'scale_down_total'],
    ...['scale_up_nodes_added_count', 'scale_down_nodes_removed_count'],
    ...['unschedulable_pods_total', 'pending_pods_current'],
    ...['node_provisioning_duration_seconds_count', 'node_termination_duration_seconds_count'],
  ].filter((name) => !text.includes(`\nvpsie_autoscaler_${name}{`));
  expect(unsampled).toEqual([]);
});

test("pods get the group that their selector and tolerations allow, with the group's marks", async () => {
  const taint = { key: 'example.com/batch', value: 'yes', effect: 'NoSchedule' };
  await stage.applyGroup('general');
  await stage.applyGroup('batch', { labels: { tier: 'batch' }, taints: [taint] });
  await stage.deploy('job', 1, { nodeSelector: { tier: 'batch' }, tolerations: [taint] });
  await stage.deploy('shop', 1);
  const [[job], [shop]] = [await stage.untilRunning('job', 1), await stage.untilRunning('shop', 1)];
  await stage.untilReady(2);

  const path = `${NODES}/${job.spec.nodeName}`;
  expect((await stage.api.get(path)).spec.taints).toContainEqual(taint);
  await until('the other pod to be off the tainted node', async () => {
    const [{ spec } = shop] = await stage.pods('shop');
    return spec.nodeName && spec.nodeName !== job.spec.nodeName;
  });

  await stage.patchGroup('batch', { labels: { team: 'data' }, taints: null });
  await until('the change to apply in place', async () => {
    const { metadata, spec } = await stage.api.get(path);
    return metadata.labels.team === 'data' && !spec.taints?.some(({ key }) => key === taint.key);
  });
  expect([stage.adds.length, stage.deletes.length]).toEqual([2, 0]);
});

test('an underused node goes once its window has passed, and its pods move', async () => {
  const scaleDownPolicy = { stabilizationWindowSeconds: 3, cooldownSeconds: 0 };
  await stage.applyGroup('web', { minNodes: 2, scaleDownPolicy });
  await stage.untilReady(2);
  await stage.deploy('shop', 2, { cpu: '300m' });
  const pods = await stage.untilRunning('shop', 2);
  expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(2);

  const freedAt = Date.now();
  await stage.patchGroup('web', { minNodes: 0 });
  await stage.untilReady(1);
  await stage.untilRunning('shop', 2);
  expect(stage.deletes[0].at - freedAt).toBeGreaterThanOrEqual(3000);
  expect(stage.adds).toHaveLength(2);
});

test('a node that was there before us is room, is not in the size, and is never removed', async () => {
  const theirs = stage.vpsie.someoneAdds(Size.small);
  await stage.deploy('shop', 1);
  await stage.untilRunning('shop', 1);
  await stage.applyGroup('web', { minNodes: 1 });
  const [record] = await stage.untilReady(1);
  expect(record.status.nodeName).not.toBe(theirs.nodeName);

  await stage.scale('shop', 0);
  await stage.patchGroup('web', { minNodes: 0 });
  await stage.untilReady(0);
  await stage.untilPlanned();
  expect(stage.vpsie.billed().map(({ id }) => id)).toEqual([theirs.identifier]);
  expect((await stage.untilEvent('web', 'UnmanagedWorkers')).message).toContain(theirs.nodeName);
});

test('a pod beyond the cap is told why, once, until a machine is on its way', async () => {
  await stage.applyGroup('web', { maxNodes: 2 });
  await stage.deploy('shop', 3);
  await stage.untilReady(2);
  const left = await until('one pod to be left', async () => {
    const pending = (await stage.pods('shop')).filter(({ spec }) => !spec.nodeName);
    return pending.length === 1 && pending[0].metadata.name;
  });
  expect((await stage.untilEvent(left, 'NotTriggerScaleUp')).message).toMatch(
    'default/web is at its cap of 2 nodes',
  );
  const told = async () =>
    (await stage.events(left, 'NotTriggerScaleUp')).reduce((sum, { count }) => sum + count, 0);
  await stage.untilPlanned();
  const before = await told();
  await stage.untilPlanned();
  expect(await told()).toBe(before);
  expect(stage.adds).toHaveLength(2);

  stage.vpsie.switches.neverReady = true;
  await stage.applyGroup('web', { maxNodes: 3 });
  await stage.untilEvent(left, 'TriggeredScaleUp');
  const { stdout } = await runCli([
    'status',
    '-o',
    'json',
    '--kubeconfig',
    stage.sandbox.kubeconfig,
  ]);
  expect(JSON.parse(stdout).pendingPods).toEqual([{ pod: `default/${left}`, reason: null }]);
});

test('a sold-out size is set aside for the next best', async () => {
  stage.vpsie.switches.sizes[Size.small] = { outOfStock: true };
  await stage.applyGroup('web', {
    kubeSizeID: undefined,
    offeringIDs: ['small', 'medium', 'large'],
  });
  await stage.deploy('shop', 1);
  await stage.untilRunning('shop', 1);
  expect(stage.vpsie.billed().map(({ offering }) => offering)).toEqual(['medium']);
  const failed = await stage.untilRecord('the failed record', ({ phase }) => phase === 'Failed');
  expect(failed.status.failure.code).toBe('OutOfStock');
  await stage.untilEvent('web', 'CapacityLimitReached');
});

test('a broken or unmanaged group says so, and stalls no other', async () => {
  await stage.applyGroup('typo', { minNodes: 1, kubeSizeID: 99 });
  await stage.applyGroup('lost', { minNodes: 1, resourceIdentifier: 'no-such-cluster' });
  await stage.applyGroup('off', { minNodes: 1 }, { labels: { [Label.managed]: 'false' } });
  await stage.applyGroup('web', { minNodes: 1, osImageID: 'ubuntu', kubernetesVersion: 'v1.20.0' });

  const isTrue = ({ status }) => status === 'True';
  expect(await stage.untilCondition('typo', 'Error', isTrue)).toMatchObject({
    reason: 'ValidationFailed',
    message: expect.stringMatching(/kubeSizeID 99.*1 \(2 CPU, 4096 MB\)/),
  });
  expect(await stage.untilCondition('lost', 'Error', isTrue)).toMatchObject({
    reason: 'VPSieAPIError',
    message: expect.stringContaining('no-such-cluster'),
  });
  expect((await stage.untilCondition('web', 'FieldsIgnored', isTrue)).message).toContain(
    'osImageID',
  );
  expect((await stage.untilCondition('web', 'VersionIgnored', isTrue)).message).toContain(
    'v1.20.0',
  );
  expect((await stage.untilReady(1))[0].spec.nodeGroupName).toBe('web');
  expect((await stage.group('off')).metadata.finalizers).toBeUndefined();
});

test('pods go to another group when theirs cannot buy, and its conditions say why', async () => {
  const quota = '/api/v1/namespaces/full/resourcequotas';
  const hard = { 'count/vpsienodes.autoscaler.vpsie.com': '0' };
  await stage.api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'full' } });
  await stage.api.create(quota, { metadata: { name: 'none' }, spec: { hard } });
  await stage.api.patch(`${quota}/none/status`, { status: { hard, used: hard } });
  const refused = GROUPS.replace('default', 'full');
  await stage.applyGroup('first', { priority: 9 }, { namespace: 'full' });
  const headroom = { pods: [{ count: 1, requests: { cpu: '1e1000' } }] };
  await stage.applyGroup('second', { priority: 5, headroom });
  await stage.applyGroup('web');
  await stage.deploy('shop', 1);

  await stage.untilRunning('shop', 1);
  expect((await stage.untilReady(1))[0].spec.nodeGroupName).toBe('web');
  const isTrue = ({ status }) => status === 'True';
  expect((await stage.untilCondition('second', 'Error', isTrue)).message).toMatch('headroom');
  const error = await until('the refusal to be a condition', async () => {
    const { status } = await stage.api.get(`${refused}/first`);
    return status.conditions.find((each) => each.type === 'Error' && isTrue(each));
  });
  expect(error).toMatchObject({ reason: 'WriteRefused', message: expect.stringMatching('quota') });
  expect((await fetch(new URL('/readyz', stage.worker.healthUrl))).status).toBe(200);
  await stage.sandbox.kubectl('delete', 'ng', 'first', '-n', 'full');
});

test('a grant that was written by hand buys nothing', async () => {
  await stage.applyGroup('web');
  const grant = { plan: 'mine', reason: 'I want one', monthlyPrice: 74, cpu: 8, memoryMB: 16_384 };
  await stage.api.apply({
    apiVersion: 'autoscaler.vpsie.com/v1alpha1',
    kind: 'VPSieNode',
    metadata: { name: 'mine' },
    spec: {
      nodeGroupName: 'web',
      instanceType: '3',
      resourceIdentifier: stage.vpsie.clusterId,
      grant,
    },
  });
  await stage.untilRecord('the refusal', ({ failure }) => failure?.code === 'NoGrant');
  expect(stage.adds).toEqual([]);
});

test('a missing or wrong Secret is a condition, and a corrected one works without a restart', async () => {
  const path = '/api/v1/namespaces/kube-system/secrets/vpsie-secret';
  const metadata = { name: 'vpsie-secret', namespace: 'kube-system' };
  const put = (stringData) =>
    stage.api.apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData });
  await stage.api.delete(path);
  await until('the worker to notice', async () => {
    return !(await fetch(new URL('/vpsie', stage.worker.healthUrl))).ok;
  });
  await stage.applyGroup('web', { minNodes: 1 });
  await stage.untilCondition('web', 'Error', ({ message }) =>
    /vpsie-secret does not exist/.test(message),
  );

  await put({ ...stage.vpsie.secret('token'), token: 'wrong-token-123' });
  const wrong = await stage.untilCondition(
    'web',
    'Error',
    (c) => c.message && !/not exist/.test(c.message),
  );
  expect(wrong.message).toContain('vpsie-secret');
  expect(JSON.stringify(wrong) + stage.worker.logs()).not.toContain('wrong-token-123');

  await put(stage.vpsie.secret('token'));
  await stage.untilReady(1);
});

test('the stop switch holds back purchases and deletions until it is cleared', async () => {
  await stage.applyGroup('web', { minNodes: 1 });
  const [{ metadata }] = await stage.untilReady(1);
  async function whileStopped() {
    await stage.untilCondition('web', 'Paused', ({ reason }) => reason === 'Stopped');
    await stage.api.delete(`${RECORDS}/${metadata.name}`);
    await stage.untilEvent(metadata.name, 'NodeTerminationFailed');
    await stage.untilPlanned();
    expect([stage.adds.length, stage.deletes.length]).toEqual([1, 0]);
  }
  await followEach('docs/node-groups.md#stopping-everything', stage.sh, {
    after: { 0: whileStopped },
  });

  await stage.untilGone(`${RECORDS}/${metadata.name}`);
  await stage.untilReady(1);
  expect([stage.adds.length, stage.deletes.length]).toEqual([2, 1]);
});

test('a scale-in empties the machines that we marked, and nothing is evicted', async () => {
  const costOf = ({ metadata }) => metadata.annotations?.[DELETION_COST];
  const uids = (pods) => pods.map(({ metadata }) => metadata.uid).sort();
  const nodesOf = (pods) => [...new Set(pods.map(({ spec }) => spec.nodeName))].sort();
  const scaleDownPolicy = { stabilizationWindowSeconds: 1 };
  const disruption = { budgets: [{ nodes: 0 }] };
  await stage.applyGroup('web', { maxNodes: 4, scaleDownPolicy, disruption });
  await stage.deploy('shop', 4, { cpu: '700m' });
  await stage.untilRunning('shop', 4);
  const [{ metadata }] = await stage.untilReady(2);
  const windowEnd = Date.parse(metadata.creationTimestamp) + 2000;
  await until('a purchase to count as a change of load', () => Date.now() > windowEnd);
  await stage.scale('shop', 8);
  await stage.untilRunning('shop', 8);
  await stage.deploy('own', 4, { cpu: '10m', annotations: { [DELETION_COST]: '7' } });
  const own = await stage.untilRunning('own', 4);

  // The two pods of one machine and one pod of a second are left without a cost.
  const { staying, emptied } = await until('two machines to have only marked pods', async () => {
    const pods = await stage.pods('shop');
    const staying = pods.filter((pod) => !costOf(pod));
    const emptied = nodesOf(pods).filter((node) => !nodesOf(staying).includes(node));
    return staying.length === 3 && emptied.length === 2 && { staying, emptied };
  });
  await stage.scale('shop', 3);
  expect(uids(await stage.untilRunning('shop', 3))).toEqual(uids(staying));
  expect((await stage.pods('own')).map(costOf)).toEqual(['7', '7', '7', '7']);
  expect(uids(await stage.pods('own'))).toEqual(uids(own));

  await stage.scale('own', 0);
  await until('the empty nodes alone to be tainted', async () => {
    const isTainted = ({ spec }) => spec.taints?.some(({ key }) => key === TaintKey.scaleIn);
    const tainted = (await stage.nodes()).filter(isTainted).map((node) => node.metadata.name);
    return String(tainted.sort()) === String(emptied);
  });
  expect(uids(await stage.pods('shop'))).toEqual(uids(staying));
});

describe('deletion', () => {
  async function groupOfTwo(spec = {}) {
    await stage.applyGroup('web', { minNodes: 2, scaleDownPolicy: NEVER, ...spec });
    return stage.untilReady(2);
  }

  test('of a NodeGroup drains and releases its machines', async () => {
    await groupOfTwo();
    await stage.deploy('shop', 2);
    await stage.untilRunning('shop', 2);
    await stage.sandbox.kubectl('delete', 'ng', 'web');
    expect(stage.vpsie.billed()).toEqual([]);
    expect(await stage.records()).toEqual([]);
    expect(await stage.nodes()).toEqual([]);
  });

  test('under deletionPolicy Retain keeps the machines, as nodes that are not ours', async () => {
    await groupOfTwo({ deletionPolicy: 'Retain' });
    await stage.sandbox.kubectl('delete', 'ng', 'web');
    expect(await stage.records()).toEqual([]);
    expect(stage.vpsie.billed()).toHaveLength(2);
    const labels = (await stage.nodes()).map(({ metadata }) => metadata.labels[Label.nodeGroup]);
    expect(labels).toEqual([undefined, undefined]);
  });

  test('with --cascade=orphan keeps the machines, and a new group takes them in', async () => {
    await groupOfTwo();
    await stage.sandbox.kubectl('delete', 'ng', 'web', '--cascade=orphan');
    await stage.untilPlanned();
    expect(await stage.api.list(GROUPS)).toEqual([]);

    await stage.applyGroup('web', { minNodes: 2, scaleDownPolicy: AT_ONCE });
    await until('both to have an owner', async () =>
      (await stage.records()).every(({ metadata }) => metadata.ownerReferences?.length === 1),
    );
    const [{ metadata, spec }] = await stage.untilReady(2);
    expect([stage.adds.length, stage.deletes.length]).toEqual([2, 0]);

    await stage.sandbox.kubectl('delete', 'vn', metadata.name, '--cascade=orphan');
    expect(stage.vpsie.billed().map(({ id }) => id)).toContain(spec.vpsieNodeIdentifier);
  });
});
