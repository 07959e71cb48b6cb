// When the leader lists a cloud's machines, and when it wakes the workflow, on a clock that the test steps.
import { ALL_MANAGED } from '../../activities/nodes/inventory/audit.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { HOUR, MINUTE, SECOND } from '../../core/time.js';
import { InventoryWatcher } from '../../workers/nodes/inventory-watcher.js';

function setUp() {
  const state = {
    now: 0,
    sweeps: [],
    signals: [],
    schedule: { period: 2 * MINUTE, by: 'leader' },
    audit: () => ({}),
  };
  const watcher = new InventoryWatcher({
    auditor: {
      schedule: () => state.schedule,
      async audit() {
        state.sweeps.push(state.now / SECOND);
        return { summary: ALL_MANAGED, ...state.audit() };
      },
    },
    wakeWorkflow: () => state.signals.push(state.now / SECOND),
    sweepPeriod: 2 * MINUTE,
    clock: { monotonic: () => state.now },
    log: silentLogger(),
  });
  async function runFor(duration) {
    const end = state.now + duration;
    while (state.now < end) state.now = Math.min(end, state.now + (await watcher.step()));
  }
  return { state, watcher, runFor };
}

test('an idle cluster is swept for a month with no signal', async () => {
  const { state, runFor } = setUp();
  await runFor(730 * HOUR);
  expect([state.sweeps.length, state.signals]).toEqual([730 * 30, []]);
});

test('an unmanaged machine is signalled as it comes and as it goes, and not between', async () => {
  const { state, runFor } = setUp();
  state.audit = () => ({ summary: 'theirs' });
  await runFor(HOUR);
  state.audit = () => ({});
  await runFor(HOUR);
  expect(state.signals).toEqual([0, 3600]);
});

test('updates are signalled at doubling intervals until they are recorded', async () => {
  const { state, runFor } = setUp();
  await runFor(MINUTE);
  state.audit = () => (state.signals.length < 3 ? { updates: {} } : {});
  await runFor(4 * MINUTE);
  expect([state.signals, state.sweeps]).toEqual([
    [120, 122, 126],
    [0, 120, 122, 126, 134, 254],
  ]);
});

test('a provider that fails is asked again, and costs no signal', async () => {
  const { state, runFor } = setUp();
  state.audit = () => {
    throw new Error('down');
  };
  await runFor(5 * MINUTE);
  expect([state.sweeps, state.signals]).toEqual([[0, 4, 12, 28, 60, 124, 244], []]);
});

test('an upgrade is followed every 5 s with no signal', async () => {
  const { state, runFor } = setUp();
  state.audit = () => ({ isUpgrading: state.now < 10 * SECOND });
  await runFor(MINUTE);
  expect([state.sweeps, state.signals]).toEqual([[0, 5, 10], []]);
});

test('a new Node is swept for at once, or left to the workflow while a request is open', async () => {
  const { state, watcher, runFor } = setUp();
  await runFor(10 * SECOND);
  watcher.notify(true);
  await runFor(10 * SECOND);
  state.schedule = { period: 5 * SECOND, by: 'workflow' };
  watcher.notify(true);
  await runFor(MINUTE);
  expect([state.sweeps, state.signals]).toEqual([[0, 10], [20]]);
});

test('a record that waits for its turn is signalled once, and at once', async () => {
  const { state, watcher, runFor } = setUp();
  await runFor(10 * SECOND);
  state.schedule = { period: 0, by: 'workflow' };
  watcher.notify(false);
  await runFor(MINUTE);
  expect(state.signals).toEqual([10]);
});
