// Machines that come late, never, broken, or beside someone else's.
import { Annotation } from '../../core/api/names.js';
import { DEFAULT_SIZES } from '../../sandbox/vpsie/catalogue.js';
import { runCli } from '../support/cli.js';
import { GROUPS, NEVER, RECORDS, Size, until, useStage } from '../support/stage.js';

const SMALL_WITH_BIG_DISK = { id: 7, name: 'roomy', cpu: 2, ram: 4096, ssd: 400, price: 30 };
const stage = useStage({
  sizes: [...DEFAULT_SIZES, SMALL_WITH_BIG_DISK],
  workerArgs: [
    '--provision-timeout=15s',
    '--join-timeout=10s',
    '--unclear-add-timeout=2s',
    '--failed-vpsienode-ttl=1s',
  ],
});
const ANY_SIZE = {
  kubeSizeID: undefined,
  offeringIDs: ['medium', 'large'],
  scaleDownPolicy: NEVER,
};
const MEDIUM = { kubeSizeID: Size.medium, scaleDownPolicy: NEVER };
const billedIds = () => stage.vpsie.billed().map(({ id }) => id);
const untilFailed = () => stage.untilRecord('a failure', ({ phase }) => phase === 'Failed');

test('a node that never becomes Ready is deleted at once and replaced; its record stays a while', async () => {
  stage.vpsie.nextMachine({ neverReady: true });
  await stage.applyGroup('web', { minNodes: 1, ...ANY_SIZE });
  const { metadata, status } = await stage.untilRecord('the machine to go', (s) => s.deletedAt);
  expect(status).toMatchObject({ phase: 'Failed', failure: { code: 'JoiningTimeout' } });
  const [replacement] = await stage.untilReady(1);
  expect(billedIds()).toEqual([replacement.spec.vpsieNodeIdentifier]);
  // The size that failed is backed off from.
  expect(stage.adds.map(({ offering }) => offering)).toEqual(['medium', 'large']);
  expect(await stage.nodes()).toHaveLength(1);
  await stage.untilEvent(metadata.name, 'NodeJoinFailed');
  await stage.untilGone(`${RECORDS}/${metadata.name}`);
});

test('a machine that is billed but never registers is deleted at the deadline, within the cap', async () => {
  stage.vpsie.nextMachine({ joinsAfterMs: Infinity });
  await stage.applyGroup('web', { minNodes: 1, maxNodes: 1, ...ANY_SIZE });
  expect((await untilFailed()).status.failure.code).toBe('ProvisioningTimeout');
  const [replacement] = await stage.untilReady(1);
  expect(stage.deletes[0].at).toBeLessThanOrEqual(stage.adds[1].at);
  expect(billedIds()).toEqual([replacement.spec.vpsieNodeIdentifier]);
});

test('an add that leaves no trace is replaced, and its machine is adopted if it comes after all', async () => {
  stage.vpsie.nextMachine({
    joinsAfterMs: Infinity,
    listedAfterMs: Infinity,
    countedAfterMs: Infinity,
  });
  stage.vpsie.failNext('addWorker', 'lost-reply');
  await stage.applyGroup('web', { minNodes: 1, ...MEDIUM });
  await stage.untilRecord('the unresolved add', ({ request }) => request?.outcome === 'Unresolved');
  await stage.untilRecord('the replacement', ({ phase }) => phase === 'Ready');

  stage.vpsie.arrive(stage.adds[0].identifier);
  const records = await stage.untilReady(2);
  expect(records.map(({ spec }) => spec.vpsieNodeIdentifier).sort()).toEqual(billedIds().sort());
  expect(stage.adds).toHaveLength(2);
});

test('an unresolved add counts against maxNodes, and a machine past its deadline is deleted once confirmed', async () => {
  stage.vpsie.nextMachine({
    joinsAfterMs: Infinity,
    listedAfterMs: Infinity,
    countedAfterMs: Infinity,
  });
  stage.vpsie.failNext('addWorker', 'lost-reply');
  await stage.applyGroup('web', { minNodes: 1, maxNodes: 1, ...MEDIUM });
  await untilFailed();
  expect(stage.adds).toHaveLength(1);

  const [late] = stage.adds;
  stage.vpsie.arrive(late.identifier);
  const { metadata } = await stage.untilRecord('the question', ({ unproven }) => unproven);
  expect(stage.deletes).toEqual([]);
  const annotations = { [Annotation.confirmed]: 'true' };
  await stage.api.patch(`${RECORDS}/${metadata.name}`, { metadata: { annotations } });
  await until('the late machine to go', () => !billedIds().includes(late.identifier));
});

test('a cap that is lowered while VPSie turns calls away holds for the machines already granted', async () => {
  await stage.applyGroup('web', { minNodes: 0, ...MEDIUM });
  await stage.untilPlanned();
  Object.assign(stage.vpsie.switches, { requestsPerMinute: 0, retryAfterSeconds: 1 });
  await stage.patchGroup('web', { minNodes: 3 });
  await until('three grants', async () => (await stage.records()).length === 3);
  const { monthlyPrice } = (await stage.records())[0].spec.grant;
  await stage.patchGroup('web', { limits: { monthlyCost: monthlyPrice } });
  await until('two to be taken back', async () => (await stage.records()).length === 1);
  stage.vpsie.switches.requestsPerMinute = Infinity;
  await stage.untilReady(1);
  expect(stage.adds).toHaveLength(1);
});

test("an unclear add amid someone else's is unproven, and is deleted only once confirmed", async () => {
  stage.vpsie.switches.joinsAfterMs = Infinity;
  stage.vpsie.failNext('addWorker', 'lost-reply');
  await stage.applyGroup('web', { minNodes: 1, ...MEDIUM });
  const ours = await until('our add', () => stage.adds[0]);
  const theirs = stage.vpsie.someoneAdds(Size.medium);
  await stage.untilEvent('web', 'SurplusWorkers');
  stage.vpsie.arrive(ours.identifier);
  const [{ metadata, status }] = await stage.untilReady(1);
  expect(status.unproven).toBe(true);

  await stage.patchGroup('web', { minNodes: 0 });
  const path = `${RECORDS}/${metadata.name}`;
  await stage.api.delete(path);
  const { message } = await stage.untilEvent(metadata.name, 'NodeTerminationFailed');
  expect(message).toContain(`${Annotation.confirmed}=true`);
  expect(stage.deletes).toEqual([]);

  await stage.api.patch(path, { metadata: { annotations: { [Annotation.confirmed]: 'true' } } });
  await stage.untilGone(path);
  expect(billedIds()).toEqual([theirs.identifier]);
});

test("amid someone else's that joins first, status asks, and the answer keeps theirs and deletes ours", async () => {
  stage.vpsie.switches.joinsAfterMs = Infinity;
  await stage.applyGroup('web', { minNodes: 1, ...MEDIUM, labels: { tier: 'web' } });
  const ours = await until('our add', () => stage.adds[0]);
  const theirs = stage.vpsie.someoneAdds(Size.medium, { joinsAfterMs: 0 });
  const [{ metadata }] = await stage.untilReady(1);
  stage.vpsie.arrive(ours.identifier);
  await stage.api.delete(`${GROUPS}/web`);
  await stage.untilEvent(metadata.name, 'NodeTerminationFailed');

  const { stdout } = await runCli(['status', '--kubeconfig', stage.sandbox.kubeconfig]);
  const command = stdout.split('\n').find((line) => line.includes(`confirmed=${ours.nodeName}`));
  expect(stage.deletes).toEqual([]);
  await stage.sandbox.kubectl(...command.trim().split(' ').slice(1));
  await stage.untilGone(`${GROUPS}/web`);
  expect(billedIds()).toEqual([theirs.identifier]);
  const [node] = await stage.nodes();
  expect([node.metadata.labels.tier, node.spec.unschedulable]).toEqual([undefined, undefined]);
});

test('sizes that look alike are requested one at a time, so each record gets its own', async () => {
  stage.vpsie.switches.sizes[Size.small] = { joinsAfterMs: 1500 };
  await stage.applyGroup('a', { minNodes: 2, kubeSizeID: Size.small });
  await stage.applyGroup('b', { minNodes: 2, kubeSizeID: SMALL_WITH_BIG_DISK.id });
  for (const { spec } of await stage.untilReady(4)) {
    const sold = stage.adds.find(({ identifier }) => identifier === spec.vpsieNodeIdentifier);
    expect(String(sold?.sizeId)).toBe(spec.instanceType);
  }
});

test('a deletion is repeated until the provider lists the machine no more', async () => {
  await stage.applyGroup('web', { minNodes: 1, ...MEDIUM });
  const [{ metadata }] = await stage.untilReady(1);
  stage.vpsie.failNext('deleteWorker', 'error-in-200');
  stage.vpsie.failNext('deleteWorker', 'data-false');
  stage.vpsie.failNext('getCluster', 'bad-gateway', { times: 2 });
  await stage.sandbox.kubectl('delete', 'ng', 'web');
  expect(billedIds()).toEqual([]);
  await stage.untilEvent(metadata.name, 'VPSDeleteFailed');
});

test("someone else's machine is reported again by the next worker, should the Event be lost", async () => {
  const { nodeName } = stage.vpsie.someoneAdds(Size.small);
  await stage.applyGroup('web', MEDIUM);
  await stage.untilEvent('web', 'UnmanagedWorkers');
  await stage.killWorker();
  await stage.api.delete('/api/v1/namespaces/default/events');
  await stage.startWorker();
  expect((await stage.untilEvent('web', 'UnmanagedWorkers')).message).toContain(nodeName);
});
