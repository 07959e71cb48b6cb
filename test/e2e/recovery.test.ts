// Whatever happens to the worker, to Temporal or to a reply, each machine is bought once.
import { findLeaks } from '../../bench/faults/leaks.js';
import { runCli } from '../support/cli.js';
import { GROUPS, NEVER, RECORDS, until, useStage } from '../support/stage.js';

const stage = useStage();
const temporal = (...args) => stage.sandbox.temporal('workflow', ...args);

async function expectExactly(count) {
  const records = await stage.untilReady(count);
  await stage.untilPlanned();
  expect([stage.adds.length, stage.deletes.length]).toEqual([count, 0]);
  const recorded = (await stage.records()).map(({ spec }) => spec.vpsieNodeIdentifier);
  expect(recorded.sort()).toEqual(
    stage.vpsie
      .billed()
      .map(({ id }) => id)
      .sort(),
  );
  return records;
}

async function runningWorkflows() {
  const query = "ExecutionStatus = 'Running' AND TaskQueue = 'vpsie-autoscaler'";
  const list = JSON.parse(await temporal('list', '-q', query, '-o', 'json'));
  return list.map(({ execution }) => execution.workflowId).sort();
}

async function untilAllRun(records) {
  const ids = [
    'autoscaler',
    'nodegroup/default/web',
    `vpsie/${stage.vpsie.clusterId}`,
    ...records.map(({ metadata }) => `node/default/${metadata.name}`),
  ].sort();
  await until(
    'every workflow to run',
    async () => String(await runningWorkflows()) === String(ids),
  );
  return ids;
}

test('kill -9 with the adds in flight ends with exactly the planned machines', async () => {
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  stage.vpsie.failNext('addWorker', 'hang', { takesEffect: true, times: 3 });
  await stage.deploy('shop', 3);
  await until('the adds to reach VPSie', () => stage.adds.length === 3);
  await stage.killWorker();
  await stage.startWorker();
  await stage.untilRunning('shop', 3);
  await expectExactly(3);
});

test.each(['lost-reply', 'bad-gateway', 'error-in-200'])(
  'an add that succeeds behind a %s is not repeated',
  async (fault) => {
    stage.vpsie.failNext('addWorker', fault, { takesEffect: true });
    await stage.applyGroup('web', { minNodes: 2 });
    const records = await expectExactly(2);
    expect(records.map(({ status }) => status.request.outcome).sort()).toEqual([
      'Accepted',
      'Unclear',
    ]);
    const lost = records.find(({ status }) => status.hostname === stage.adds[0].nodeName);
    expect(lost.status.unproven).toBe(true);
  },
);

test('the only buyer deletes the machine of a lost reply with no question, even one that was asked', async () => {
  stage.vpsie.failNext('addWorker', 'lost-reply');
  await stage.applyGroup('alone', { minNodes: 1 });
  const [{ status }] = await expectExactly(1);
  expect(status.doubt.reason).toBe('RequestUnconfirmed');
  await stage.killWorker();
  await stage.startWorker(['--vpsie-only-buyer']);
  await stage.api.delete(`${GROUPS}/alone`);
  await stage.untilGone(`${GROUPS}/alone`);
  expect(stage.vpsie.billed()).toEqual([]);
  await stage.killWorker();
  await stage.startWorker();
});

test('terminating, cancelling or resetting every workflow buys and deletes nothing', async () => {
  await stage.applyGroup('web', { minNodes: 2 });
  const records = await stage.untilReady(2);
  const ids = await untilAllRun(records);
  // A reset delivers old signals again; this one must not undo the later edit.
  await temporal('update', 'execute', '-w', 'nodegroup/default/web', '--name', 'pause');
  await stage.signal('web', 'resize', 5);
  await until('the pin', async () => (await stage.group('web')).spec.replicas === 5);
  await stage.patchGroup('web', { replicas: null, paused: false });

  const verbs = [
    ['reset', '--type', 'FirstWorkflowTask', '--reason', 'test'],
    ['terminate'],
    ['cancel'],
  ];
  for (const [verb, ...flags] of verbs) {
    const runs = () =>
      Promise.all(
        ids.map(
          async (id) => (await stage.describeWorkflow(id)).workflowExecutionInfo.execution.runId,
        ),
      );
    const before = await runs();
    for (const id of ids) await temporal(verb, '-w', id, ...flags);
    await until('new runs', async () => (await runs()).every((run) => !before.includes(run)));
    await untilAllRun(records);
    await expectExactly(2);
  }
  expect((await stage.group('web')).spec).toMatchObject({ paused: false });
  expect((await stage.group('web')).spec).not.toHaveProperty('replicas');
});

test("losing Temporal's database while machines are on their way buys and deletes nothing", async () => {
  stage.vpsie.switches.joinsAfterMs = Infinity;
  await stage.applyGroup('web', { minNodes: 2 });
  await until('both adds', () => stage.adds.length === 2);
  await stage.sandbox.temporalServer.restart({ loseData: true });
  for (const { identifier } of stage.adds) stage.vpsie.arrive(identifier);
  await untilAllRun(await expectExactly(2));

  const { stdout } = await runCli(['history', '--kubeconfig', stage.sandbox.kubeconfig]);
  expect(stdout).toContain('Bought 2 machines');
  expect(stdout).toMatch(/There is a gap .* an earlier one was lost/);
});

test('two workers at once buy each machine once', async () => {
  const first = stage.worker;
  await stage.startWorker();
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await stage.deploy('shop', 5);
  await stage.untilRunning('shop', 5);
  await expectExactly(5);
  await first.stop();
});

test('a record that has lost its status, as in a restore, finds its machine again', async () => {
  await stage.applyGroup('web', { minNodes: 1 });
  const [{ metadata }] = await stage.untilReady(1);
  await stage.killWorker();
  await stage.api.patch(`${RECORDS}/${metadata.name}/status`, { status: null });
  await temporal('terminate', '-w', `node/default/${metadata.name}`);
  await stage.startWorker();
  await expectExactly(1);
});

test('no credential is written anywhere, even when the cloud echoes it', async () => {
  const { credentials, issued } = stage.vpsie.auth;
  stage.vpsie.failNext('addWorker', 'error-500', {
    message: `Bad key ${credentials.clientSecret}`,
  });
  await stage.applyGroup('canary', { minNodes: 2 });
  await stage.untilRecord('a machine', ({ phase }) => phase === 'Ready');
  await stage.untilRecord('the echo', ({ lastError }) => lastError?.includes('Bad key'));
  expect(await findLeaks(stage.sandbox, [...Object.values(credentials), ...issued.keys()])).toEqual(
    [],
  );

  const found = await findLeaks(stage.sandbox, ['canary']);
  for (const place of ['logs', 'Events', 'resources', 'Nodes', 'metrics', 'histories']) {
    expect(found).toContain(`a credential is in the ${place}`);
  }
});
