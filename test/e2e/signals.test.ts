import { API_VERSION } from '../../core/api/names.js';
import { followEach } from '../support/manual.js';
import { GROUPS, Size, until, useStage } from '../support/stage.js';

const stage = useStage();
const ID = 'nodegroup/default/web';
const temporal = (...args) => stage.sandbox.temporal('workflow', ...args);

async function runningGroup(spec = {}) {
  await stage.applyGroup('web', spec);
  await stage.untilCondition('web', 'Ready', () => true);
}

const untilSpec = (what, matches) =>
  until(what, async () => matches((await stage.group('web')).spec));

async function queryStatus() {
  const reply = JSON.parse(await temporal('query', '-w', ID, '--name', 'status', '-o', 'json'));
  return reply.queryResult[0];
}

test('pause stops purchases and resume lets them through', async () => {
  await runningGroup();
  await stage.signal('web', 'pause');
  await untilSpec('paused', ({ paused }) => paused);
  await until('the query to say so', async () => (await queryStatus()).paused);

  await stage.deploy('shop', 1);
  const pod = await until('a pod', async () => (await stage.pods('shop'))[0]);
  expect((await stage.untilEvent(pod.metadata.name, 'NotTriggerScaleUp')).message).toContain(
    'paused',
  );
  expect(stage.adds).toEqual([]);

  await stage.signal('web', 'resume');
  await stage.untilRunning('shop', 1);
  await until('the query to count it', async () => (await queryStatus()).readyNodes === 1);
  expect(await queryStatus()).toMatchObject({ paused: false, desiredNodes: 1, currentNodes: 1 });
});

test('resize pins the size, changes the bounds and unpins', async () => {
  await runningGroup();
  await stage.signal('web', 'resize', 3);
  await stage.untilReady(3);
  await stage.sandbox.kubectl('scale', 'ng/web', '--replicas=2');
  await stage.untilReady(2);
  expect((await stage.untilEvent('web', 'SignalReverted')).message).toContain('spec.replicas');

  await stage.signal('web', 'resize', { minNodes: 1, maxNodes: 1 });
  await stage.untilCondition('web', 'ReplicasClamped', ({ status }) => status === 'True');
  await stage.untilReady(1);

  await stage.signal('web', 'resize', { minNodes: 0 });
  await stage.signal('web', 'resize', 'auto');
  await stage.untilReady(0);
  expect((await stage.group('web')).spec).not.toHaveProperty('replicas');
  expect([stage.adds.length, stage.deletes.length]).toEqual([3, 3]);
});

test('a bad payload changes nothing, is an Event, and leaves the workflow running', async () => {
  await runningGroup();
  const before = await stage.group('web');
  const { runId } = (await stage.describeWorkflow(ID)).workflowExecutionInfo.execution;
  const payloads = [11, -1, 'five', { minNodes: 11 }, { size: 2 }, undefined];
  for (const payload of payloads) await stage.signal('web', 'resize', payload);
  const unreadable = ['--input-meta', 'encoding=binary/unknown', '--input', '3'];
  await temporal('signal', '-w', ID, '--name', 'resize', ...unreadable);

  await until('every refusal', async () => {
    const events = await stage.events('web', 'ValidationFailed');
    return (
      events.filter((e) => e.involvedObject.uid === before.metadata.uid).length > payloads.length
    );
  });
  expect((await stage.group('web')).spec).toEqual(before.spec);
  expect((await stage.describeWorkflow(ID)).workflowExecutionInfo).toMatchObject({
    execution: { runId },
    status: 'WORKFLOW_EXECUTION_STATUS_RUNNING',
  });
});

test('the CLI lists, signals and queries, and an update returns after the patch or refuses', async () => {
  stage.vpsie.nextMachine({ neverReady: true });
  await runningGroup({ minNodes: 1 });
  const { metadata } = await stage.untilRecord(
    'a joining node',
    ({ phase }) => phase === 'Joining',
  );
  const joining = `node/default/${metadata.name}`;
  // Temporal's listing lags its workflows.
  await until('its phase to be listed', async () =>
    (await temporal('list', '-q', "Phase = 'Joining'")).includes(joining),
  );

  const [list, , status] = await followEach('docs/temporal.md#temporal', stage.sh, {
    fill: { demo: 'web' },
    after: { 1: () => untilSpec('the size', ({ replicas }) => replicas === 5) },
  });
  expect((await stage.group('web')).spec.paused).toBe(true);
  expect(list.match(/node\S+/g)).toEqual([joining]);
  expect(status).toContain('"paused":false');
  await expect(
    temporal('update', 'execute', '-w', ID, '--name', 'resize', '--input', '50'),
  ).rejects.toThrow(/outside minNodes 1 and maxNodes 10/);
});

test("the web UI's own API sends a signal", async () => {
  await runningGroup();
  const base = `${stage.sandbox.temporalUi}/api/v1`;
  const cookie = (await fetch(`${base}/settings`)).headers.get('set-cookie')!.split(';')[0];
  const reply = await fetch(
    `${base}/namespaces/default/workflows/${encodeURIComponent(ID)}/signal/resize`,
    {
      method: 'POST',
      headers: { cookie, 'x-csrf-token': cookie.split('=')[1], 'content-type': 'application/json' },
      body: JSON.stringify({
        input: {
          payloads: [{ metadata: { encoding: btoa('json/plain') }, data: btoa('{"maxNodes":4}') }],
        },
      }),
    },
  );
  expect(reply.status).toBe(200);
  await untilSpec('the new bound', ({ maxNodes }) => maxNodes === 4);
});

describe('temporal workflow start', () => {
  const start = (verb, input) =>
    temporal(
      verb,
      '--type',
      'nodeGroup',
      '--task-queue',
      'vpsie-autoscaler',
      '--input',
      JSON.stringify(input),
    );

  test('creates the group from a manifest and hands over to the canonical workflow', async () => {
    const [, second] = await followEach('docs/temporal.md#starting-a-group', stage.sh, {
      after: { 0: () => stage.untilReady(1) },
    });
    expect(await temporal('result', '-w', /WorkflowId +(\S+)/.exec(second)[1])).toContain(
      'COMPLETED',
    );
    await until('the canonical workflow', async () => (await queryStatus()).readyNodes === 1);
    expect(stage.adds).toHaveLength(1);
  });

  test('refuses a new spec for a group that exists, and the schedule that it advises works', async () => {
    const spec = { minNodes: 0, maxNodes: 1, kubeSizeID: Size.small };
    await start('execute', {
      apiVersion: API_VERSION,
      kind: 'NodeGroup',
      metadata: { name: 'web' },
      spec,
    });
    await expect(
      start('execute', { metadata: { name: 'web' }, spec: { ...spec, minNodes: 1 } }),
    ).rejects.toMatchObject({ stdout: expect.stringMatching(/spec.minNodes.*spec.schedules/) });

    // The window opened this minute, and only a timer can tell the worker that it has closed.
    const opened = new Date();
    const schedule = `${opened.getUTCMinutes()} ${opened.getUTCHours()} * * *`;
    const closing = { schedule, duration: `${opened.getUTCSeconds() + 4}s`, maxNodes: 0 };
    const schedules = [closing, { schedule: '@hourly', duration: '2h', minNodes: 1 }];
    await stage.applyGroup('web', { ...spec, schedules });
    await stage.untilReady(1);
    await until('the workflow to show both', async () => {
      const { schedules: shown } = await queryStatus();
      return shown?.[0].open === false && shown[1].open;
    });
    expect(stage.adds).toHaveLength(1);
  });

  test.each([
    [{ namespace: 'default', name: 'nope' }, 'There is no NodeGroup default/nope'],
    [{ metadata: { name: 'web' }, spec: { minNodes: 3, maxNodes: 1 } }, 'spec.minNodes'],
    ['web', 'must be a NodeGroup manifest'],
  ])('fails on %j, naming the cause', async (input, cause) => {
    await expect(start('execute', input)).rejects.toMatchObject({
      stdout: expect.stringContaining(cause),
    });
    expect(await stage.api.list(GROUPS)).toEqual([]);
  });
});
