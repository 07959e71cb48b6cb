// Which nodes are taken away to save money or to follow their group, and at what pace.
import { pathOf, useDrains } from '../support/drains.js';
import { follow } from '../support/manual.js';
import { AT_ONCE, PODS, RECORDS, Size, until } from '../support/stage.js';

const { stage, drains } = useDrains({ workerArgs: ['--join-timeout=8s'] });
const billed = () => stage.vpsie.billed().map(({ offering }) => offering);
const leaving = (records) => records.filter(({ status }) => status?.retirement).length;
const untilRollout = (what, matches) =>
  until(what, async () => {
    const { rollout } = (await stage.group('web')).status;
    return rollout && matches(rollout) && rollout;
  });
const untilSettledOn = (kubeSizeID) =>
  untilRollout('a good revision', ({ lastGood }) => lastGood?.kubeSizeID === kubeSizeID);

/** What the Temporal UI shows under "Current details". */
function detailsOf(id) {
  const query = ['--type', '__temporal_workflow_metadata', '-o', 'json'];
  return stage.sandbox.temporal('workflow', 'query', '-w', id, ...query);
}

test('a consolidation that needs approval waits in the status and the UI, then saves', async () => {
  const { record, pod } = await drains.shopOnOneNode({ kubeSizeID: Size.large });
  await stage.applyGroup('web', {
    kubeSizeID: undefined,
    offeringIDs: ['small', 'large'],
    costOptimization: { requireApproval: true },
    disruption: { minNodeAge: '0s' },
  });
  const proposal = await until('a proposal', async () => {
    return (await stage.group('web')).status.proposal;
  });
  const remove = [`default/${record.metadata.name}`];
  expect(proposal).toMatchObject({ remove, monthlySaving: 54 });
  expect((await stage.untilEvent('web', 'PlanCreated')).message).toContain(proposal.summary);
  await until('the UI to show it', async () => {
    return /approve signal.*saving 54.00/.test(await detailsOf('nodegroup/default/web'));
  });
  expect(await drains.metric('cost_savings_estimated_monthly', 'source="proposed"')).toBe(54);
  expect(stage.adds).toHaveLength(1);

  await follow('docs/disruption.md#consolidation', stage.sh, { 'kube-system': 'default' });
  await stage.untilGone(pathOf(record));
  await stage.untilRunning('shop', 1);
  expect(billed()).toEqual(['small']);
  expect((await stage.group('web')).status.proposal).toBeUndefined();
  expect((await stage.untilEvent('web', 'ScaleDownCompleted')).message).toContain('54.00 a month');
  expect(await drains.metric('rebalancer_operations_total', 'result="completed"')).toBe(1);
  expect(await drains.explain(record)).toMatch(
    new RegExp(`Consolidated.*Asked by the autoscaler.*default/${pod.metadata.name}.*Saves 54.00`),
  );
});

test('a node that stays says why, in its status, an Event, a metric and explain', async () => {
  const records = await drains.groupOf(3);
  const [bare, scratch, marked] = records.map(({ status: { nodeName } }) => ({ nodeName }));
  const containers = [{ name: 'main', image: 'example/app' }];
  await stage.api.create(PODS, { metadata: { name: 'bare' }, spec: { containers, ...bare } });
  const volumes = [{ name: 'cache', emptyDir: {} }];
  await stage.deploy('scratch', 1, { cpu: '100m', volumes, ...scratch });
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
  await stage.deploy('marked', 1, { cpu: '100m', annotations, ...marked });
  await Promise.all(['scratch', 'marked'].map((app) => stage.untilRunning(app, 1)));
  await stage.applyGroup('web');

  for (const code of ['BarePod', 'LocalStorage', 'ProtectedPod']) {
    await drains.untilVerdicts(code, 1);
  }
  const why = /pod default\/scratch-\S+ keeps data in its local volume cache/;
  await until('the Event', async () => {
    const events = await stage.events(records[1].metadata.name, 'ScaleDownBlocked');
    return events.some(
      ({ message }) => why.test(message) && /20.00 a month.*deleteEmptyDirData/.test(message),
    );
  });
  expect(await drains.metric('scale_down_blocked_total', 'reason="local_storage"')).toBe(1);
  expect(await drains.explain(records[1])).toMatch(why);
  expect(stage.deletes).toEqual([]);
});

test('a budget stops removal during its window, and then sets its pace', async () => {
  await drains.groupOf(3);
  const counts = await drains.follow(RECORDS, leaving);
  const window = { schedule: '0 9 * * *', duration: '48h', timeZone: 'Europe/Berlin' };
  await stage.applyGroup('web', { disruption: { budgets: [{ nodes: 0, ...window }] } });
  await drains.untilVerdicts('Budget', 3);

  await stage.patchGroup('web', { disruption: { budgets: [{ nodes: 1, reasons: ['Empty'] }] } });
  await stage.untilReady(0);
  expect(Math.max(...counts)).toBe(1);
});

test('an invalid window is refused at apply; one that gets through allows nothing, and says so', async () => {
  const withSchedule = (schedule) => ({
    disruption: { budgets: [{ nodes: 5, schedule, duration: '1h' }] },
  });
  await drains.groupOf(1);
  await expect(stage.applyGroup('web', withSchedule('at night'))).rejects.toThrow(
    /budgets\[0\]\.schedule.*must be a cron schedule/,
  );

  await stage.applyGroup('web', withSchedule('0 0 31 feb *'));
  const invalid = await stage.untilCondition('web', 'BudgetsValid', (c) => c.status === 'False');
  expect(invalid.message).toContain('"0 0 31 feb *" never comes');
  await drains.untilVerdicts('Budget', 1);
  expect(stage.deletes).toEqual([]);
});

describe('a rollout', () => {
  test('follows a change of size one node at a time, new machine first', async () => {
    await drains.groupOf(2, { disruption: { rollout: { maxSurge: 1, maxUnavailable: 0 } } });
    await stage.deploy('shop', 2);
    await stage.untilRunning('shop', 2);
    const counts = await drains.follow(RECORDS, (records) => ({
      leaving: leaving(records),
      serving: records.filter(({ status }) => status?.phase === 'Ready').length,
    }));

    await stage.patchGroup('web', { kubeSizeID: Size.medium });
    await untilRollout('progress', (r) => r.phase === 'Progressing' && r.updatedNodes === 1);
    expect(await untilSettledOn(Size.medium)).toMatchObject({
      phase: 'Complete',
      updatedNodes: 2,
      outdatedNodes: 0,
    });
    await stage.untilRunning('shop', 2);
    expect(billed()).toEqual(['medium', 'medium']);
    expect(Math.max(...counts.map((count) => count.leaving))).toBe(1);
    expect(Math.min(...counts.map((count) => count.serving))).toBe(2);
    expect(stage.adds).toHaveLength(4);
    await stage.untilEvent('web', 'RolloutCompleted');
    const removals = await stage.events('web', 'ScaleDownCompleted');
    expect(removals.filter(({ message }) => message.includes('Saves'))).toEqual([]);
  });

  test('on the roll signal replaces a machine by its like, once', async () => {
    const { record } = await drains.shopOnOneNode();
    const bought = Date.parse(record.metadata.creationTimestamp);
    await until('the second of its purchase to end', () => Date.now() >= bought + 1000);
    await stage.signal('web', 'roll');
    await stage.untilGone(pathOf(record));
    await untilRollout('the end', ({ phase }) => phase === 'Complete');
    await stage.untilRunning('shop', 1);
    expect(stage.adds.map(({ offering }) => offering)).toEqual(['small', 'small']);
    const { message } = await stage.untilEvent(record.metadata.name, 'NodeTerminated');
    expect(message).toContain('Asked by the roll signal');
  });

  test('whose new node is never usable goes back, drains nothing, and leaves the spec alone', async () => {
    const { record, pod } = await drains.shopOnOneNode();
    await untilSettledOn(Size.small);
    stage.vpsie.switches.sizes[Size.medium] = { neverReady: true };
    await stage.patchGroup('web', { kubeSizeID: Size.medium });

    const { rollback } = await untilRollout('the rollback', (r) => r.phase === 'RolledBack');
    expect(rollback).toMatchObject({
      to: { kubeSizeID: Size.small },
      reason: expect.stringContaining('JoiningTimeout'),
    });
    await stage.untilEvent('web', 'RollbackStarted');
    await until('the new machine to go', () => billed().join() === 'small');
    await stage.untilReady(1);
    expect(await stage.events(record.metadata.name, 'NodeDraining')).toEqual([]);
    expect(await drains.isUntouched(pod)).toBe(true);
    expect((await stage.group('web')).spec.kubeSizeID).toBe(Size.medium);

    await stage.patchGroup('web', { minNodes: 2 });
    await stage.untilReady(2);
    expect(stage.adds.map(({ offering }) => offering)).toEqual(['small', 'medium', 'small']);
  });

  test('is taken back by the rollback signal', async () => {
    await drains.shopOnOneNode();
    await untilSettledOn(Size.small);
    await stage.patchGroup('web', { kubeSizeID: Size.medium });
    await untilSettledOn(Size.medium);

    await stage.signal('web', 'rollback');
    await stage.untilEvent('web', 'RollbackCompleted');
    await stage.untilCondition('web', 'RolledBack', ({ status }) => status === 'True');
    await stage.untilRunning('shop', 1);
    expect(billed()).toEqual(['small']);
  });

  test('replaces a machine that has passed maxNodeAge', async () => {
    const [record] = await drains.groupOf(1, { disruption: { maxNodeAge: '24h' } });
    const createdAt = new Date(Date.now() - 25 * 3600_000).toISOString();
    await stage.api.patch(`${pathOf(record)}/status`, { status: { createdAt } });
    await stage.patchGroup('web', { scaleDownPolicy: { ...AT_ONCE, enabled: true } });

    const { message } = await stage.untilEvent(record.metadata.name, 'NodeTerminated');
    expect(message).toContain('(Expired)');
    await stage.untilReady(1);
    expect([stage.adds.length, stage.deletes.length]).toEqual([2, 1]);
  });
});
