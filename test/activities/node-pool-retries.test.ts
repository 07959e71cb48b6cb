import { until } from '../../sandbox/until.js';
import { usePoolRig } from '../support/pool-rig.js';

const current = usePoolRig();
let rig;
beforeEach(() => void (rig = current.rig));

function skipToRetry() {
  rig.skipped += Date.parse(rig.resource.status.retry.at) - rig.now() + 1;
}

test('refusals are quoted and retried ever more slowly, and a lost reply makes one pool', async () => {
  for (const fault of ['busy', 'quota', 'quota', 'lost-reply']) {
    rig.gke.failNext('createPool', fault);
  }
  await rig.apply({ nodeCount: 0 });
  expect(rig.events.map(({ reason }) => reason)).toContain('Busy');
  for (const seconds of [60, 120]) {
    skipToRetry();
    const before = rig.now();
    expect(await rig.settle()).toMatchObject({
      reason: 'OverQuota',
      message: expect.stringContaining('Insufficient regional quota'),
    });
    const sent = rig.routes().length;
    expect(Date.parse(rig.resource.status.retry.at) - before).toBeGreaterThan(
      seconds * 1000 - 1000,
    );
    await rig.settle();
    expect(rig.routes()).toHaveLength(sent);
  }
  skipToRetry();
  expect((await rig.settle()).reason).toBe('InSync');
  expect(rig.routes()).toEqual(Array(4).fill('createPool'));

  const nodeLabels = { 'node-role.kubernetes.io/web': '' };
  expect(await rig.apply({ nodeCount: 0, nodeLabels })).toMatchObject({
    reason: 'Invalid',
    message: expect.stringContaining('managed by GKE or Kubernetes'),
  });
});

test('a pool that a stock-out left half made is made again', async () => {
  rig.gke.switches.shortages = [{ zone: 'us-central1-b', code: 'ZONE_RESOURCE_POOL_EXHAUSTED' }];
  expect(await rig.apply({ nodeCount: 1 })).toMatchObject({
    reason: 'OutOfStock',
    message: expect.stringContaining('GCE_STOCKOUT'),
  });
  expect(rig.resource.status.conditions[0]).toMatchObject({ status: 'False', reason: 'Error' });
  rig.gke.switches.shortages = [];
  skipToRetry();
  expect((await rig.settle()).reason).toBe('InSync');
  expect(rig.resource.status.conditions[0].status).toBe('True');
  expect(rig.routes()).toEqual(['createPool', 'deletePool', 'createPool']);
});

test('a look at a running operation says "not yet", until the operation ends', async () => {
  await rig.apply({ nodeCount: 0 });
  rig.gke.switches.operationMs = Infinity;
  rig.resource.spec.networkTags = ['web'];
  await rig.run('changeNodePool', (await rig.run('reviewNodePool')).next.step);
  expect((await rig.run('reviewNodePool')).next).toEqual({ act: 'await' });
  await expect(rig.run('checkNodePool')).rejects.toMatchObject({ category: 'BENIGN' });
  rig.gke.finishOperations();
  await until('the look to succeed', () =>
    rig.run('checkNodePool').then(
      () => true,
      () => false,
    ),
  );
});
