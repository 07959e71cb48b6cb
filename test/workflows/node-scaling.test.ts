import { until } from '../../sandbox/until.js';
import { DecisionHealth } from '../../workers/nodes/decision-health.js';
import { HISTORY_FORMAT } from '../../workflows/history-format.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const inAnHour = () => Date.now() + 3_600_000;
const nothingToDo = () => ({ summary: 'Nothing', holding: false, recheckAt: inAnHour() });

describe('autoscaler', () => {
  test('buys while removals cannot be planned, and its health says so until they can', async () => {
    const granted = [];
    const state = { wanted: undefined, isHung: true };
    const handle = await workflows.start('autoscaler', {
      decidePurchases: async () => ({ ...nothingToDo(), grants: state.wanted }),
      async recordGrants(grants) {
        granted.push(grants);
        state.wanted = undefined;
        return { refusals: [], incomplete: false };
      },
      async decideRemovals() {
        if (state.isHung) throw new Error('The planner gave no answer within 25s');
        return nothingToDo();
      },
    });
    const term = new AbortController();
    const health = new DecisionHealth({ failures: new Map() }, 0);
    const problemIn = async () => (await handle.describe()).memo?.problem;
    await until('the step to fail', problemIn);
    const watching = health.watch({ temporal: workflows.client(), until: term.signal });
    try {
      expect(await until('a problem', () => health.problem())).toBe(
        'Removals failed: The planner gave no answer within 25s',
      );
      state.wanted = { purchases: ['one'] };
      await handle.signal('changed');
      await until('the purchase', () => granted.length === 1);

      state.isHung = false;
      await until('the problem to end', () => !health.problem());
      expect((await handle.describe()).memo).toEqual({ historyFormat: HISTORY_FORMAT });
    } finally {
      term.abort();
      await watching;
    }
  });

  test('plans again at once after a refused write, and tells that plan of the refusal', async () => {
    const refusals = [{ group: 'team/web', message: 'denied', at: 1, count: 1 }];
    const seen = [];
    await workflows.start('autoscaler', {
      async decidePurchases(memory) {
        seen.push(memory);
        return { ...nothingToDo(), grants: seen.length === 1 ? {} : undefined };
      },
      recordGrants: async () => ({ refusals, incomplete: true }),
      decideRemovals: async () => nothingToDo(),
    });
    await until('a second plan', () => seen.length === 2);
    expect(seen[1]).toEqual({ grantings: 1, refusals });
  });
});

describe('nodeGroup', () => {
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

describe('vpsieNode', () => {
  const ref = { namespace: 'default', name: 'web-1', uid: 'u' };
  const view = (phase, deadline?) => ({
    phase,
    group: 'default/web',
    offering: '1',
    since: 0,
    deadline,
  });

  test('gives up at the deadline on a provider that turns every request away', async () => {
    const pending = view('Pending', Date.now() + 1000);
    const handle = await workflows.start(
      'vpsieNode',
      {
        inspectMachine: async () => pending,
        prepareRequest: async () => ({ ready: true, view: pending }),
        requestMachine: async () => pending,
        giveUpOnMachine: async () => view('Failed', inAnHour()),
      },
      ref,
    );
    await until(
      'the machine to fail',
      async () => (await handle.query('status'))?.phase === 'Failed',
    );
  });

  test('waits, and does not spin, in a phase that it does not know', async () => {
    let looks = 0;
    const inspectMachine = async () => (looks++, view('ready'));
    const handle = await workflows.start('vpsieNode', { inspectMachine }, ref);
    await until('a timer', async () =>
      (await handle.fetchHistory()).events.some((event) => event.timerStartedEventAttributes),
    );
    expect(await handle.query('status')).toMatchObject({ phase: 'ready' });
    expect(looks).toBe(1);
  });
});
