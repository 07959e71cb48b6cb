// Nodes and machines that break or vanish, and outages during which nothing should be removed.
import { pathOf, useDrains } from '../support/drains.js';
import { NODES, Size } from '../support/stage.js';

const { stage, drains } = useDrains({ workerArgs: ['--sweep-period=2s'] });
const QUICK_REPAIR = { disruption: { repair: { enabled: true, notReadyAfter: '2s' } } };
const deletedIds = () => stage.deletes.map(({ identifier }) => identifier);
const idOf = ({ spec }) => spec.vpsieNodeIdentifier;

/** What the node controller would conclude 50 seconds after the machine fell silent. */
async function breakNode({ status: { nodeName } }) {
  await stage.sandbox.kubelets.setReady(nodeName, false);
  stage.sandbox.kubelets.stopNode(nodeName);
}

async function untilReplaced(record) {
  await stage.untilGone(pathOf(record));
  return (await stage.untilEvent(record.metadata.name, 'NodeTerminated')).message;
}

test('a node that stays NotReady is replaced, though its pods never stop', async () => {
  const { record, pod } = await drains.shopOnOneNode(QUICK_REPAIR);
  const brokenAt = Date.now();
  await breakNode(record);

  expect(await untilReplaced(record)).toMatch(
    new RegExp(`Unhealthy.*NotReady, for over 2s.*${pod.metadata.name}`),
  );
  const [replacement] = await stage.untilReady(1);
  const [moved] = await stage.untilRunning('shop', 1);
  expect(moved.spec.nodeName).toBe(replacement.status.nodeName);
  expect(deletedIds()).toEqual([idOf(record)]);
  expect(stage.adds).toHaveLength(2);
  // A condition's time is in whole seconds.
  expect(stage.adds[1].at - brokenAt).toBeGreaterThan(1000);
});

test('a machine whose Node has vanished is replaced', async () => {
  const [record] = await drains.groupOf(1, QUICK_REPAIR);
  await stage.api.delete(`${NODES}/${record.status.nodeName}`);
  expect(await untilReplaced(record)).toContain('its Node has vanished');
  await stage.untilReady(1);
  expect(deletedIds()).toEqual([idOf(record)]);
  expect(stage.adds).toHaveLength(2);
});

test('the sweep clears up after a vanished machine, once its group is no longer paused', async () => {
  const { record } = await drains.shopOnOneNode(QUICK_REPAIR);
  await stage.patchGroup('web', { paused: true });
  await breakNode(record);
  stage.vpsie.someoneDeletes(idOf(record));
  await drains.untilStatus(record, 'the sweep to notice', ({ vanished }) => vanished);
  await stage.untilPlanned();
  expect(await stage.events('web', 'ScaleDownTriggered')).toEqual([]);

  await stage.patchGroup('web', { paused: false });
  expect(await untilReplaced(record)).toContain('no longer lists');
  const [replacement] = await stage.untilReady(1);
  await stage.untilRunning('shop', 1);
  const names = (await stage.nodes()).map(({ metadata }) => metadata.name);
  expect(names).toEqual([replacement.status.nodeName]);
  expect(stage.adds).toHaveLength(2);
});

test("someone else's machine that takes a dead node's name is neither drained nor deleted", async () => {
  const [record] = await drains.groupOf(1, QUICK_REPAIR);
  const { nodeName } = record.status;
  const { hostname } = stage.vpsie.cloud.machines[0];
  await stage.patchGroup('web', { paused: true, minNodes: 0 });
  stage.vpsie.someoneDeletes(idOf(record));
  await stage.api.delete(`${NODES}/${nodeName}`);
  await drains.untilStatus(record, 'the Node to be missed', ({ conditions }) =>
    conditions.some(({ reason }) => reason === 'NodeNotFound'),
  );
  const theirs = stage.vpsie.someoneAdds(Size.small, { joinsAfterMs: Infinity });
  Object.assign(theirs, { hostname, nodeName });
  stage.vpsie.arrive(theirs.identifier);
  await stage.deploy('shop', 1);
  const [pod] = await stage.untilRunning('shop', 1);

  await stage.patchGroup('web', { paused: false });
  await stage.untilGone(pathOf(record));
  expect(stage.vpsie.billed().map(({ id }) => id)).toEqual([theirs.identifier]);
  expect(Object.values(await drains.marksOf(record))).not.toContain(true);
  expect(await drains.isUntouched(pod)).toBe(true);
});

test('a deletion names its machine, so a repeat after a lost reply takes no other', async () => {
  const [first, middle, last] = await drains.groupOf(3);
  await stage.patchGroup('web', { minNodes: 2 });
  stage.vpsie.switches.goneAfterMs = 1500;
  stage.vpsie.failNext('deleteWorker', 'lost-reply');
  await stage.api.delete(pathOf(middle));
  await stage.untilGone(pathOf(middle));
  const billed = stage.vpsie.billed().map(({ id }) => id);
  expect(billed.sort()).toEqual([first, last].map(idOf).sort());
  expect(await stage.nodes()).toHaveLength(2);
});

test('the brake stops all removal while too many nodes are unready', async () => {
  const [dead, flaky] = await drains.groupOf(3);
  await Promise.all([dead, flaky].map(breakNode));
  await drains.untilVerdicts('Brake', 3);
  await stage.applyGroup('web', QUICK_REPAIR);
  expect((await stage.untilEvent('web', 'SafetyCheckFailed')).type).toBe('Warning');
  await stage.untilPlanned();
  await drains.untilVerdicts('Brake', 3);
  expect(stage.deletes).toEqual([]);

  await stage.patchGroup('web', { minNodes: 3 });
  await stage.sandbox.kubelets.restartNode(flaky.status.nodeName);
  await untilReplaced(dead);
  await stage.untilReady(3);
  expect(deletedIds()).toEqual([idOf(dead)]);
});

test('removals that fell due during an outage of ours go one at a time', async () => {
  await drains.groupOf(3);
  await stage.applyGroup('web', { scaleDownPolicy: { cooldownSeconds: 0 } });
  await drains.untilVerdicts('Stabilizing', 3);
  await stage.killWorker();
  await stage.patchGroup('web', { scaleDownPolicy: { stabilizationWindowSeconds: 0 } });
  await stage.startWorker();

  await stage.untilReady(2);
  await drains.untilVerdicts('Recovering', 2);
  expect(stage.deletes).toHaveLength(1);
});
