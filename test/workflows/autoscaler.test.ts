// The `autoscaler` and `nodeGroup` workflows together, with fake activities.
import { ApplicationFailure } from '@temporalio/common';
import { until } from '../../sandbox/until.js';
import { DecisionHealth } from '../../workers/nodes/decision-health.js';
import { HISTORY_FORMAT } from '../../workflows/history-format.js';
import { groupCommands } from '../../workflows/nodes/group/commands.js';
import { groupStatusQuery } from '../../workflows/nodes/node-group.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const inAnHour = () => Date.now() + 3_600_000;
const nothingToDo = () => ({
  requests: [],
  summary: 'Nothing',
  hasHeldNodes: false,
  recheckAt: inAnHour(),
});
const refOf = (key) => ({ namespace: 'default', name: key.split('/')[1], uid: key });

function granted(group, name = `${group}-${crypto.randomUUID()}`) {
  const grant = { reason: 'bought for 3 pods of shop/web', monthlyPrice: 40 };
  return { key: `default/${name}`, group: `default/${group}`, offering: 'medium', grant };
}

function requestTo(group, { life = 30_000, ...scaling } = {}) {
  const id = `${crypto.randomUUID()}/default/${group}`;
  return {
    id,
    group: `default/${group}`,
    create: [granted(group)],
    retire: [],
    ...scaling,
    validity: { until: Date.now() + life },
  };
}

const allWritten = ({ group, create, retire }) => ({
  created: create.map(({ key }) => refOf(key)),
  retired: retire.map(({ record }) => `default/${record.name}`),
  purchases: [{ group }],
  isIncomplete: false,
});

async function startGroup(name, activities = {}) {
  const seen = { written: [], announced: [], machines: [] };
  const handle = await workflows.startAs(
    `nodegroup/default/${name}`,
    'nodeGroup',
    [refOf(`default/${name}`)],
    {
      adoptGroup: async (group) => group,
      reviewGroup: async () => ({
        report: {},
        summary: ['Ready.'],
        machineList: { shown: [], more: 0 },
        recheckAt: inAnHour(),
      }),
      scaleGroup: async (request) => (seen.written.push(request), allWritten(request)),
      announceScaling: async (group) => void seen.announced.push(group),
      inspectMachine: async ({ name }) => void seen.machines.push(name),
      ...activities,
    },
  );
  return { handle, ...seen };
}

async function startAutoscaler(activities = {}) {
  const state = { wanted: [], memories: [] };
  const handle = await workflows.start('autoscaler', {
    async decideScaleUp(memory) {
      state.memories.push(memory);
      return { ...nothingToDo(), requests: state.wanted.splice(0) };
    },
    decideScaleDown: async () => nothingToDo(),
    recheckRemovals: async (requests) => requests,
    ...activities,
  });
  const decide = (...requests) => (state.wanted.push(...requests), handle.signal('changed'));
  const untilMemory = (what, holds) =>
    until(
      what,
      async () => (await decide(), state.memories.length > 0 && holds(state.memories.at(-1))),
    );
  return { handle, decide, untilMemory, ...state };
}

/** A promise that the test resolves, for a step that hangs until then. */
function gate() {
  let open;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}

async function summariesOf(handle) {
  const { events } = await handle.fetchHistory();
  return events.flatMap(({ userMetadata }) => userMetadata?.summary?.data.toString() ?? []);
}

const detailsOf = async (handle) =>
  (await handle.query('__temporal_workflow_metadata')).currentDetails;

test("a group writes its share, starts the machines' workflows, and shows when and why it grew", async () => {
  const web = await startGroup('web');
  const autoscaler = await startAutoscaler();
  const create = Array.from({ length: 33 }, () => granted('web'));
  await autoscaler.decide(requestTo('web', { create }));
  await until('every machine to start', () => web.machines.length === 33);
  await autoscaler.untilMemory('the answer', ({ unwritten }) => unwritten.length === 0);
  expect([web.written.map((batch) => batch.create.length), web.announced]).toEqual([
    [32, 1],
    ['default/web'],
  ]);

  await web.handle.signal('changed');
  await until('the details', async () =>
    /Scale up by 33 of size medium, for 1320.*bought for 3 pods/.test(await detailsOf(web.handle)),
  );
  expect(await summariesOf(web.handle)).toContainEqual(
    expect.stringMatching(/Scale up by 1 of size medium/),
  );
});

test('a group that hangs holds up no other. Its machines count until its request expires', async () => {
  const { opened, open } = gate();
  await startGroup('slow', { scaleGroup: (request) => opened.then(() => allWritten(request)) });
  const quick = await startGroup('quick');
  const autoscaler = await startAutoscaler();
  try {
    const slow = requestTo('slow');
    await autoscaler.decide(slow);
    await autoscaler.untilMemory(
      'its machine to count',
      ({ unwritten }) => unwritten[0]?.key === slow.create[0].key,
    );
    await autoscaler.decide(requestTo('quick'));
    await until('the other purchase', () => quick.machines.length === 1);

    const expiring = requestTo('slow', { life: 0 });
    await autoscaler.decide(expiring);
    await autoscaler.untilMemory(
      'the refusal',
      ({ refusals }) => refusals[0]?.group === 'default/slow',
    );
    expect(autoscaler.memories.at(-1).unwritten.map(({ key }) => key)).not.toContain(
      expiring.create[0].key,
    );
  } finally {
    open();
  }
  await autoscaler.untilMemory(
    'the late answer to end it',
    ({ refusals }) => refusals.length === 0,
  );
});

test('after a refused write it decides again at once, and that decision knows of the refusal', async () => {
  const purchases = [{ group: 'default/web', refusal: 'denied' }];
  await startGroup('web', {
    scaleGroup: async () => ({ created: [], retired: [], purchases, isIncomplete: true }),
  });
  const autoscaler = await startAutoscaler();
  await autoscaler.decide(requestTo('web'));
  const memory = await until('the next decision', () =>
    autoscaler.memories.find(({ refusals }) => refusals.length > 0),
  );
  expect(memory).toMatchObject({
    refusals: [{ group: 'default/web', message: 'denied', count: 1 }],
    unwritten: [],
  });
});

test('buys while removals are being planned', async () => {
  const [planning, { opened, open }] = [gate(), gate()];
  const web = await startGroup('web');
  const autoscaler = await startAutoscaler({
    decideScaleDown: () => (planning.open(), opened.then(nothingToDo)),
  });
  try {
    await planning.opened;
    await autoscaler.decide(requestTo('web'));
    await until('the purchase', () => web.machines.length === 1);
    expect((await autoscaler.handle.describe()).raw.pendingActivities).toMatchObject([
      { activityType: { name: 'decideScaleDown' } },
    ]);
  } finally {
    open();
  }
});

test('only removals that pass the re-check are sent, and a replacement shows in both groups', async () => {
  const [from, to] = [await startGroup('from'), await startGroup('to')];
  const retirement = { code: 'Consolidated', reason: 'a cheaper size holds its pods' };
  const retire = [
    { record: refOf('default/old'), group: 'default/from', offering: 'large', retirement },
  ];
  const planned = [[requestTo('to'), requestTo('from', { create: [granted('to')], retire })]];
  await startAutoscaler({
    decideScaleDown: async () => ({ ...nothingToDo(), requests: planned.pop() ?? [] }),
    recheckRemovals: async (requests) => requests.slice(1),
  });
  await until(
    'the replacement to start',
    () => to.machines.length === 1 && from.announced.length === 2,
  );
  expect([from.written.length, to.written.length, from.machines]).toEqual([1, 0, []]);
  await Promise.all([from, to].map(({ handle }) => handle.signal('changed')));
  await until(
    'both to say so',
    async () =>
      /Scale down by 1 of size large: a cheaper/.test(await detailsOf(from.handle)) &&
      /Scale up by 1/.test(await detailsOf(to.handle)),
  );
});

test('a node that a request has just booked is not removed by an older plan', async () => {
  const removal = (nodeName) => requestTo(nodeName, { create: [], retire: [{ nodeName }] });
  const booked = gate();
  const rechecked = [];
  await startAutoscaler({
    decideScaleUp: async () => (booked.open(), { ...nothingToDo(), bookedNodes: ['booked'] }),
    async decideScaleDown() {
      await booked.opened;
      return { ...nothingToDo(), pause: 0, requests: [removal('booked'), removal('idle')] };
    },
    recheckRemovals: async (requests) => (rechecked.push(...requests), []),
  });
  await until('the re-check', () => rechecked.length > 0);
  expect(rechecked[0].group).toBe('default/idle');
});

test('a removal that cannot be written is not planned again until a pause has passed', async () => {
  await startGroup('web', {
    scaleGroup: async () => ({ created: [], retired: [], purchases: [], isIncomplete: true }),
  });
  const retire = [
    { record: refOf('default/old'), group: 'default/web', offering: 'large', retirement: {} },
  ];
  let plans = 0;
  const { handle } = await startAutoscaler({
    decideScaleDown: async () => (
      plans++,
      { ...nothingToDo(), pause: 0, requests: [requestTo('web', { create: [], retire })] }
    ),
  });
  await until('the pause', async () =>
    (await summariesOf(handle)).some((text) => text.includes('Pause between')),
  );
  expect(plans).toBe(1);
});

test('can be cancelled while a request is open', async () => {
  const { opened, open } = gate();
  await startGroup('slow', { scaleGroup: (request) => opened.then(() => allWritten(request)) });
  const autoscaler = await startAutoscaler();
  try {
    await autoscaler.decide(requestTo('slow', { life: 3_600_000 }));
    await autoscaler.untilMemory('the request', ({ unwritten }) => unwritten.length === 1);
    await autoscaler.handle.cancel();
    await expect(autoscaler.handle.result()).rejects.toThrow('cancelled');
  } finally {
    open();
  }
});

test('its health says that removals cannot be planned, until they can', async () => {
  const state = { isHung: true };
  const { handle } = await startAutoscaler({
    async decideScaleDown() {
      if (state.isHung) throw new Error('The planner gave no answer within 25s');
      return nothingToDo();
    },
  });
  const term = new AbortController();
  const health = new DecisionHealth({ failures: new Map() }, 0);
  await until('the step to fail', async () => (await handle.describe()).memo?.problem);
  const watching = health.watch({ temporal: workflows.client(), until: term.signal });
  try {
    expect(await until('a problem', () => health.problem())).toBe(
      'Removals failed: The planner gave no answer within 25s',
    );
    state.isHung = false;
    await until('the problem to end', () => !health.problem());
    expect((await handle.describe()).memo).toEqual({ historyFormat: HISTORY_FORMAT });
  } finally {
    term.abort();
    await watching;
  }
});

describe('nodeGroup', () => {
  test('scales and takes commands while its status is refused, and ignores malformed requests', async () => {
    const web = await startGroup('web', {
      reviewGroup: () => Promise.reject(ApplicationFailure.nonRetryable('denied')),
      applyCommand: async (_, { name }) => ({ message: `did ${name}` }),
    });
    for (const name of ['scaleRequest', 'scaled']) {
      for (const junk of [
        null,
        5,
        { create: [null], retire: [] },
        { create: [{}], retire: [], records: [] },
      ])
        await web.handle.signal(name, junk);
    }
    await web.handle.signal('scaleRequest', requestTo('web'));
    await until('the purchase', () => web.machines.length === 1);
    expect(await web.handle.executeUpdate(groupCommands.pause.update)).toBe('did pause');
    expect(await web.handle.query(groupStatusQuery)).toEqual({ paused: false });
  });

  test('keeps a command that cannot be written, tells its caller, and applies it later', async () => {
    const serials = [];
    const { handle } = await startGroup('web', {
      async applyCommand(_, __, { number }) {
        if (serials.push(number) === 1)
          throw ApplicationFailure.nonRetryable('the webhook is down');
        return { message: 'Paused', paused: true };
      },
    });
    await expect(handle.executeUpdate('pause')).rejects.toMatchObject({
      cause: { message: expect.stringContaining('tried again') },
    });
    expect(await until('the second try', () => serials.length === 2 && serials)).toEqual([1, 1]);
  });

  test('keeps the order of the commands that arrive before its first task', async () => {
    const applied = [];
    const { handle, machines } = await startGroup('web', {
      applyCommand: async (_, { name }) => (applied.push(name), { message: 'Done' }),
    });
    const { taskQueue } = await handle.describe();
    const options = { workflowId: 'nodegroup/default/late', taskQueue, startDelay: '2s' };
    const args = [refOf('default/late')];
    const late = await workflows.client().workflow.start('nodeGroup', { ...options, args });
    await late.signal('scaleRequest', requestTo('late'));
    for (const name of ['resume', 'unknown', 'pause']) await late.signal(name);
    await until('both commands, and the purchase', () => applied[1] && machines[0]);
    await late.terminate();
    expect(applied).toEqual(['resume', 'pause']);
  });

  test('turns a malformed update away before it enters the history', async () => {
    const { handle } = await startGroup('web');
    await expect(handle.executeUpdate('resize', { args: ['five'] })).rejects.toMatchObject({
      cause: { message: expect.stringContaining('resize takes a size') },
    });
    const { events } = await handle.fetchHistory();
    expect(events.filter((event) => event.workflowExecutionUpdateAcceptedEventAttributes)).toEqual(
      [],
    );
  });

  test('continues as new amid a stream of commands, and applies each once and in order', async () => {
    const applied = [];
    const { handle } = await startGroup('web', {
      applyCommand: async (_, { payload }, { number }) => (
        applied.push([payload, number]),
        { message: '' }
      ),
    });
    for (let size = 1; size <= 160; size++) await handle.signal(groupCommands.resize.signal, size);
    await until('every command', () => applied.length >= 160);
    expect(applied).toEqual(applied.map((_, index) => [index + 1, index + 1]));
    expect((await handle.describe()).runId).not.toBe(handle.firstExecutionRunId);
  });

  test('carries on in a new run, as for a new group of the same name', async () => {
    const groupOf = (uid) => ({ namespace: 'default', name: 'web', uid });
    const reviewed = [];
    const handle = await workflows.startAs('nodegroup/default/web', 'nodeGroup', [groupOf('old')], {
      adoptGroup: async (group) => group,
      reviewGroup: async ({ uid }) => void reviewed.push(uid),
      findSuccessor: async ({ uid }) => (uid === 'old' ? groupOf('new') : undefined),
    });
    await until('both groups to be reviewed', () => reviewed.length === 2);
    await handle.result();
    expect(reviewed).toEqual(['old', 'new']);
    expect((await handle.describe()).memo).toMatchObject({ historyFormat: HISTORY_FORMAT });
  });
});
