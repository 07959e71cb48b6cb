// How pods leave a node, and what stops them.
import { Finalizer } from '../../core/api/names.js';
import { PodAnnotation } from '../../sandbox/pod-runner.js';
import { ATTACHMENTS, CORDONED, isReady, pathOf, useDrains } from '../support/drains.js';
import { BUDGETS, NODES, PODS, Size, until } from '../support/stage.js';

const DETACH_TIMEOUT = 1000;
const { stage, drains } = useDrains({ workerArgs: [`--detach-timeout=${DETACH_TIMEOUT}ms`] });
const containers = [{ name: 'main', image: 'example/app' }];
const allowEvictions = () => stage.api.delete(`${BUDGETS}/shop`);
const setDrain = (drain) => stage.patchGroup('web', { disruption: { drain } });

describe('a PodDisruptionBudget', () => {
  test('holds a drain until the deadline, which undoes it and names the budget', async () => {
    const blocked = () => drains.metric('scale_down_blocked_total', 'reason="pdb"');
    const { record, pod } = await drains.heldDrain();
    expect(await drains.marksOf(record)).toEqual(CORDONED);
    const before = await blocked();

    await setDrain({ timeout: '1s' });
    const blocker = await drains.untilUndone(record);
    expect(blocker).toMatch(/ran out of time.*default\/shop-.*disruption budget shop/);
    expect((await stage.untilEvent(record.metadata.name, 'NodeDrainFailed')).message).toBe(blocker);
    expect((await stage.untilEvent('web', 'ScaleDownFailed')).message).toContain(blocker);
    expect(await blocked()).toBe(before + 1);
    expect(await drains.metric('rebalancer_operations_total', 'result="failed"')).toBe(1);
    expect(await drains.isUntouched(pod)).toBe(true);
    expect(stage.deletes).toEqual([]);
  });

  test('that blocks a deletion leaves the finalizer on, and is passed only with force', async () => {
    const disruption = { drain: { timeout: '1s' } };
    const { record, pod } = await drains.shopOnOneNode({ disruption });
    await stage.protect('shop', { minAvailable: 1 });
    await stage.api.delete(pathOf(record));
    expect(await drains.untilUndone(record)).toContain('disruption budget shop');
    const { metadata } = await stage.api.get(pathOf(record));
    expect(metadata.finalizers).toContain(Finalizer.vpsieNode);
    expect(await drains.isUntouched(pod)).toBe(true);

    expect(await stage.events(metadata.name, 'NodeDraining')).toEqual([]);

    await setDrain({ force: true });
    await stage.untilGone(pathOf(record));
    const { message } = await stage.untilEvent(metadata.name, 'PodForceDeleted');
    expect(message).toContain(pod.metadata.name);
    await stage.untilRunning('shop', 1);
  });

  test('is shared by all the nodes that drain, which go on as it allows', async () => {
    const records = await drains.groupOf(3);
    await stage.deploy('shop', 3, { annotations: { [PodAnnotation.neverReady]: 'true' } });
    const makeReady = async () => {
      for (const pod of await stage.untilRunning('shop', 3)) {
        await drains.annotate(pod, { [PodAnnotation.neverReady]: null });
      }
    };
    await makeReady();
    await until('three Ready pods', async () => (await stage.pods('shop')).every(isReady));
    await stage.protect('shop', { maxUnavailable: 1 });
    const ready = await drains.follow(PODS, (pods) => pods.filter(isReady).length);

    const leaving = records.slice(0, 2);
    await Promise.all(leaving.map((record) => stage.api.delete(pathOf(record))));
    await until('one to go', () => stage.deletes.length === 1);
    const held = leaving.find(({ status }) => status.nodeName !== stage.deletes[0].nodeName);
    await drains.untilWaiting(held, /disruption budget shop/);

    await makeReady();
    await stage.untilGone(pathOf(held));
    expect(Math.min(...ready)).toBe(2);
  });
});

test('a protected pod that lands after the decision aborts the drain before any eviction', async () => {
  const { record, pod } = await drains.shopOnOneNode();
  const startDrain = await drains.retire(record);
  const annotations = { 'karpenter.sh/do-not-disrupt': 'true' };
  await stage.deploy('backup', 1, { cpu: '100m', annotations });
  const [late] = await stage.untilRunning('backup', 1);
  startDrain();

  expect(await drains.untilUndone(record)).toContain(
    `${late.metadata.name} is marked karpenter.sh/do-not-disrupt`,
  );
  expect([await drains.isUntouched(pod), await drains.isUntouched(late)]).toEqual([true, true]);
  expect(stage.deletes).toEqual([]);
});

test('pause undoes a drain', async () => {
  const { record, pod } = await drains.heldDrain();
  await stage.signal('web', 'pause');
  expect(await drains.untilUndone(record)).toBe('The drain was undone: the group is paused');
  expect(await drains.isUntouched(pod)).toBe(true);
});

test('pods go by tier: ordinary ones, their DaemonSets, then critical ones', async () => {
  const annotations = { [PodAnnotation.terminateAfter]: '400ms' };
  const { record } = await drains.shopOnOneNode({}, { annotations });
  const critical = { cpu: '100m', annotations, priorityClassName: 'system-cluster-critical' };
  await stage.deploy('dns', 1, critical);
  const labels = { app: 'logs' };
  await stage.api.apply({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: 'logs' },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: { containers } },
    },
  });
  await Promise.all(['dns', 'logs'].map((app) => stage.untilRunning(app, 1)));
  const onNode = `${PODS}?fieldSelector=spec.nodeName%3D${record.status.nodeName}`;
  const states = await drains.follow(onNode, (pods) =>
    pods
      .map(({ metadata }) => metadata.labels.app + (metadata.deletionTimestamp ? ' stops' : ''))
      .sort()
      .join(', '),
  );

  await stage.api.delete(pathOf(record));
  await stage.untilGone(pathOf(record));
  expect([...new Set(states)]).toEqual([
    'dns, logs, shop',
    'dns, logs, shop stops',
    'dns, logs',
    'dns, logs stops',
    'dns',
    'dns stops',
    '',
  ]);
});

test('a machine is deleted only once its volumes have detached and no annotation delays it', async () => {
  const [record] = await drains.groupOf(1);
  const { nodeName } = record.status;
  const delay = (value) => {
    const annotations = { 'delay-deletion.cluster-autoscaler.kubernetes.io/logs': value };
    return stage.api.patch(`${NODES}/${nodeName}`, { metadata: { annotations } });
  };
  const source = { persistentVolumeName: 'stuck-data' };
  const spec = { attacher: 'csi.example.com', nodeName, source };
  await stage.api.create(ATTACHMENTS, { metadata: { name: 'stuck' }, spec });
  await delay('true');
  await stage.patchGroup('web', { minNodes: 0 });
  await stage.api.delete(pathOf(record));
  await drains.untilWaiting(record, /annotation delay-deletion.*logs/);

  await delay(null);
  const { message } = await stage.untilEvent(record.metadata.name, 'VolumesNotDetached');
  expect(message).toContain('stuck-data');
  await drains.untilWaiting(record, /volumes to detach: stuck-data/);
  expect(stage.deletes).toEqual([]);
  await stage.api.delete(`${ATTACHMENTS}/stuck`);
  await stage.untilGone(pathOf(record));
});

test('a NoExecute taint waits for the budget, and then reaches one node after another', async () => {
  const tainted = await drains.groupOf(2);
  await stage.deploy('shop', 2, { cpu: '1200m' });
  await until(
    'two Ready pods',
    async () => (await stage.pods('shop')).filter(isReady).length === 2,
  );
  await stage.protect('shop', { maxUnavailable: 0 });
  const ready = await drains.follow(PODS, (pods) => pods.filter(isReady).length);
  const taint = { key: 'tier', value: 'db', effect: 'NoExecute' };
  const taintsOf = async ({ status }) =>
    (await stage.api.get(`${NODES}/${status.nodeName}`)).spec.taints;

  await stage.patchGroup('web', { taints: [taint] });
  for (const record of tainted) {
    await drains.untilStatus(
      record,
      'the wait',
      ({ taintDrain }) => taintDrain?.state === 'Blocked',
    );
    expect(await taintsOf(record)).toEqual([{ ...taint, effect: 'NoSchedule' }]);
  }
  expect(Math.min(...ready)).toBe(2);

  await stage.applyGroup('general', { kubeSizeID: Size.medium });
  await stage.protect('shop', { maxUnavailable: 1 });
  for (const record of tainted) {
    await until('the taint', async () => (await taintsOf(record))[0].effect === 'NoExecute');
  }
  expect(Math.min(...ready)).toBe(1);
  expect(stage.deletes).toEqual([]);
});

test('with surgeSingleReplica, the new pod is Ready before the only old one goes', async () => {
  const annotations = { [PodAnnotation.neverReady]: 'true' };
  const disruption = { drain: { surgeSingleReplica: true } };
  const { record, pod } = await drains.shopOnOneNode({ disruption }, { annotations });
  await drains.annotate(pod, { [PodAnnotation.neverReady]: null });
  await until('a Ready pod', async () => (await stage.pods('shop')).some(isReady));
  const ready = await drains.follow(PODS, (pods) => pods.filter(isReady).length);
  await stage.patchGroup('web', { kubeSizeID: Size.medium });

  await drains.untilWaiting(record, /a new pod of default\/shop to be Ready/);
  const both = await stage.untilRunning('shop', 2);
  const successor = both.find(({ metadata }) => metadata.name !== pod.metadata.name);
  await drains.annotate(successor, { [PodAnnotation.neverReady]: null });
  await stage.untilGone(pathOf(record));
  expect(Math.min(...ready)).toBe(1);
  expect(await drains.isUntouched(successor)).toBe(true);
});

test('a drain that kill -9 interrupts is resumed, and deletes that one machine', async () => {
  const { record } = await drains.heldDrain();
  await stage.killWorker();
  await allowEvictions();
  await stage.startWorker();

  const [replacement] = await stage.untilReady(1);
  const [pod] = await stage.untilRunning('shop', 1);
  expect(pod.spec.nodeName).toBe(replacement.status.nodeName);
  expect(stage.deletes.map(({ nodeName }) => nodeName)).toEqual([record.status.nodeName]);
  expect(stage.adds).toHaveLength(2);
});
