import { ApplicationFailure } from '@temporalio/common';
import { activityResults } from '../../adapters/temporal/history.js';
import { until } from '../../sandbox/until.js';
import { machineStatusQuery } from '../../workflows/nodes/machine/tracked-node.js';
import { rawNode } from '../support/builders.js';
import { claimOf, DrainRig } from '../support/drain-rig.js';
import { ago, record } from '../support/records.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const inAnHour = () => Date.now() + 3_600_000;
const ref = { namespace: 'default', name: 'web-1', uid: 'u' };
const view = (phase, deadline?) => ({
  phase,
  group: 'default/web',
  offering: '1',
  since: Date.now(),
  deadline,
});
const untilPhase = (handle, phase) =>
  until(
    `the phase ${phase}`,
    async () => (await handle.query(machineStatusQuery))?.phase === phase,
    30_000,
  );

describe('with fake activities', () => {
  test('gives up at the deadline on a provider that turns every request away', async () => {
    const pending = view('Pending', Date.now() + 1000);
    const activities = {
      inspectMachine: async () => pending,
      prepareRequest: async () => ({ ready: true, view: pending }),
      requestMachine: async () => {},
      failIfOverdue: async () => view('Failed', inAnHour()),
    };
    await untilPhase(await workflows.start('vpsieNode', activities, ref), 'Failed');
  });

  test('stores that a machine is kept before it lets the record go', async () => {
    let stored;
    const activities = {
      inspectMachine: async () => ({ ...view('Ready'), retained: true }),
      retainMachine: async () => {
        stored = activityResults(await (await starting).fetchHistory());
      },
    };
    const starting = workflows.start('vpsieNode', activities, ref);
    await (await starting).result();
    expect(stored).toMatchObject([{ result: { retained: true } }]);
  });

  test('waits, and does not spin, in a phase that it does not know', async () => {
    let looks = 0;
    const inspectMachine = async () => (looks++, view('ready'));
    const handle = await workflows.start('vpsieNode', { inspectMachine }, ref);
    await until('a timer', async () =>
      (await handle.fetchHistory()).events.some((event) => event.timerStartedEventAttributes),
    );
    expect(await handle.query(machineStatusQuery)).toMatchObject({ phase: 'ready' });
    expect(looks).toBe(1);
  });

  test('goes on with the record while the request never answers, and sends no other', async () => {
    let current = view('Pending', inAnHour());
    const unanswered = [];
    const activities = {
      inspectMachine: async () => current,
      prepareRequest: async () => ({ ready: true, view: current }),
      requestMachine: () => new Promise((resolve) => unanswered.push(resolve)),
      initializeNode: async () => view('Ready'),
      reconcileNode: async () => view('Ready'),
    };
    const handle = await workflows.start('vpsieNode', activities, ref);
    try {
      await until('the request', () => unanswered.length > 0);
      await handle.signal('changed');
      current = view('Provisioned', inAnHour());
      await handle.signal('changed');
      await untilPhase(handle, 'Ready');
      expect(unanswered).toHaveLength(1);
    } finally {
      for (const answer of unanswered) answer();
    }
  });

  test('takes the record from an accepted request, and reads it again only at a signal', async () => {
    const steps = [];
    let current = view('Pending', inAnHour());
    const activities = {
      inspectMachine: async () => (steps.push('inspect'), current),
      prepareRequest: async () => ({ ready: true, view: current }),
      requestMachine: async () => (steps.push('request'), view('Provisioning', inAnHour())),
      initializeNode: async () => (steps.push('initialize'), view('Joining', inAnHour())),
    };
    const handle = await workflows.start('vpsieNode', activities, ref);
    await untilPhase(handle, 'Provisioning');
    current = view('Provisioned', inAnHour());
    await handle.signal('changed');
    await untilPhase(handle, 'Joining');
    expect(steps).toEqual(['inspect', 'request', 'inspect', 'initialize']);
  });

  test('asks again, with no wait for a timeout, when a new worker finds that nothing was sent', async () => {
    let current = { ...view('Pending', inAnHour()), workerStartedAt: 1 };
    const unanswered = [];
    const activities = {
      inspectMachine: async () => current,
      prepareRequest: async () => ({ ready: true, view: current }),
      requestMachine: () => new Promise((resolve) => unanswered.push(resolve)),
    };
    const handle = await workflows.start('vpsieNode', activities, ref);
    try {
      await until('the request', () => unanswered.length === 1);
      current = { ...current, workerStartedAt: 2 };
      await handle.signal('changed');
      await until('a second request', () => unanswered.length === 2, 20_000);
    } finally {
      for (const answer of unanswered) answer();
    }
  });

  test('prepares again, with no signal, after an error that is not retryable', async () => {
    let current = view('Pending', inAnHour());
    let tries = 0;
    const activities = {
      inspectMachine: async () => current,
      async prepareRequest() {
        if (++tries === 1) throw ApplicationFailure.nonRetryable('A webhook says no');
        return { ready: true, view: current };
      },
      requestMachine: async () => void (current = view('Provisioning', inAnHour())),
    };
    await untilPhase(await workflows.start('vpsieNode', activities, ref), 'Provisioning');
    expect(tries).toBe(2);
  });
});

describe('with the real activities, over a cluster in memory', () => {
  const start = (rig) => workflows.start('vpsieNode', rig.activities, rig.refOf('a'));

  test('a machine that came while the provider could not be asked is adopted, however late', async () => {
    const rig = new DrainRig();
    const request = { sentAt: ago(0), outcome: 'Accepted' };
    rig.objects.push(record('a', { phase: 'Provisioning', request }), rawNode('a'));
    const handle = await start(rig);
    await until('the deadline', async () =>
      /overdue/.test((await handle.query(machineStatusQuery))?.note),
    );
    expect(rig.statusOf('a').phase).toBe('Provisioning');

    Object.assign(rig.statusOf('a'), claimOf('a'), { phase: 'Provisioned' });
    await handle.signal('changed');
    await untilPhase(handle, 'Ready');
    expect(rig.deletions).toEqual([]);
  });

  test('a Node that came with no signal is admitted, though its deadlines have passed', async () => {
    const rig = new DrainRig();
    const request = { sentAt: ago(0), outcome: 'Accepted' };
    rig.objects.push(record('a', { phase: 'Provisioning', request }), rawNode('a'));
    const { inspectMachine } = rig.activities;
    rig.activities.inspectMachine = async (subject) => {
      const seen = await inspectMachine(subject);
      Object.assign(rig.statusOf('a'), claimOf('a'), {
        phase: 'Provisioned',
        provisionedAt: ago(0),
      });
      return seen;
    };
    await untilPhase(await start(rig), 'Ready');
  });

  test('a machine is drained, and its deletion repeated until the provider lists it no more', async () => {
    const metadata = { deletionTimestamp: ago(5) };
    const rig = new DrainRig().machine('a', { metadata, pods: [{}] });
    rig.objects.push(rawNode('spare'));
    const handle = await start(rig);
    await until('a second deletion', () => rig.events.includes('VPSDeleteFailed'));
    expect(rig.deletions.slice(0, 2)).toEqual(['a', 'a']);
    expect(rig.find('Node', 'a')).toBeDefined();

    rig.listed = [];
    expect(await handle.result()).toMatchObject({ code: 'Deleted', evicted: ['default/a-0'] });
    expect([rig.find('Node', 'a'), rig.find('VPSieNode', 'a')]).toEqual([undefined, undefined]);
  });
});
