// The inventory workflow with its leader and its audits, around a cloud and records in memory.
import { auditInventory, readInventoryState } from '../../activities/nodes/inventory/audit.js';
import { systemClock } from '../../adapters/clock.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { withHealthChange, withMatch } from '../../core/inventory/status-updates.js';
import { until } from '../../sandbox/until.js';
import { InventoryLeader } from '../../workers/nodes/inventory.js';
import { MEMORY_LOCATION, MemoryProvider } from '../support/memory-provider.js';
import { record } from '../support/records.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const HOUR = 3_600_000;
let term;
beforeEach(() => (term = new AbortController()));
afterEach(() => term.abort());

function fakeWatch() {
  const objects = new Map();
  const listeners = [];
  return {
    get: (name) => objects.get(name),
    all: () => [...objects.values()],
    catchUp: async () => {},
    onChange: (listener) => listeners.push(listener),
    set(name, after) {
      const before = objects.get(name);
      if (after) objects.set(name, after);
      else objects.delete(name);
      for (const listener of listeners) listener(before, after);
    },
  };
}

/** Starts with one Ready machine, `vm-old`. `pollEvery` is the provider's period while it is asked. */
async function start({ sweepPeriod = HOUR, pollEvery = HOUR, prepare } = {}) {
  const provider = new MemoryProvider();
  const { auditPeriod } = provider;
  provider.auditPeriod = (input) => (auditPeriod(input) === Infinity ? Infinity : pollEvery);
  const records = fakeWatch();
  const nodes = fakeWatch();
  const dependencies = {
    cache: { records, cluster: { nodes }, groups: fakeWatch() },
    providerFor: () => provider,
    timings: { sweepPeriod },
    clock: systemClock,
    log: silentLogger(),
  };
  const setStatus = (name, status) =>
    records.set(name, record(name, { spec: MEMORY_LOCATION, ...status }));
  const scene = {
    cloud: provider.cloud,
    records,
    nodes,
    audits: 0,
    signals: 0,
    listings: () => provider.cloud.requestsTo('list').length,
    send: (name, outcome = 'Accepted', more = {}) =>
      setStatus(name, { phase: 'Provisioning', request: { name: `vm-${name}`, outcome, ...more } }),
    arrive(name) {
      provider.cloud.someoneAdds(name);
      nodes.set(name, { name, uid: name, ready: true, taints: [] });
    },
    untilClaimed: (name) => until('the claim', () => records.get(name).status.claim),
    untilAudits: (count) => until(`audit ${count}`, () => scene.audits >= count),
  };
  setStatus('old', { phase: 'Ready', hostname: 'vm-old' });
  scene.arrive('vm-old');
  prepare?.(scene);

  const write = (updates, edit) => {
    for (const update of updates) {
      const { name } = update.record;
      setStatus(name, edit(records.get(name), update, Date.now()));
    }
  };
  const activities = {
    auditInventory: (location) => auditInventory(dependencies, location),
    readInventoryState: (location) =>
      readInventoryState(dependencies, location).finally(() => scene.audits++),
    async recordInventory({ claims, healthChanges }) {
      write(claims, withMatch);
      write(healthChanges, withHealthChange);
    },
  };
  const handle = await workflows.start('vpsieCluster', activities, MEMORY_LOCATION);
  const leader = new InventoryLeader(dependencies, {
    wake() {
      scene.signals++;
      // A signal may still be on its way when the test ends the workflow.
      handle.signal('changed').catch(() => {});
    },
  });
  const historyEvents = async () => (await handle.fetchHistory()).events;
  const untilWaiting = () =>
    until(
      'the workflow to wait',
      async () => (await historyEvents()).at(-1).timerStartedEventAttributes,
    );
  await scene.untilAudits(1);
  await untilWaiting();
  async function lead() {
    const before = scene.audits;
    leader.run(term.signal);
    await leader.desiredWorkflows(records.all());
    await scene.untilAudits(before + 1);
    await untilWaiting();
  }
  return Object.assign(scene, { handle, leader, lead, historyEvents, untilWaiting });
}

test('sweeps add no history, until one finds that a machine has vanished', async () => {
  const scene = await start({ sweepPeriod: 100 });
  await scene.lead();
  const history = await scene.historyEvents();
  const listed = scene.listings();
  await until('ten sweeps', () => scene.listings() >= listed + 10);
  expect([await scene.historyEvents(), scene.signals]).toEqual([history, 1]);

  scene.cloud.someoneDeletes('vm-old');
  scene.nodes.set('vm-old', undefined);
  await until('the record to say so', () => scene.records.get('old').status.vanished);
});

test('with no poll due, an accepted add is listed and a new Node is claimed', async () => {
  const scene = await start();
  await scene.lead();
  const before = scene.audits;
  scene.send('new', 'Unclear', { workersBefore: '' });
  await scene.untilAudits(before + 1);
  scene.send('new', 'Accepted', { workersBefore: '' });
  await scene.untilAudits(before + 2);
  scene.arrive('vm-new');
  expect(await scene.untilClaimed('new')).toMatchObject({ hostname: 'vm-new' });
});

test('with no leader, it polls while a request is open, through an outage, and then stops', async () => {
  const scene = await start({ pollEvery: 200, prepare: ({ send }) => send('new') });
  scene.cloud.failNext('list', 'bad-gateway', { times: 3 });
  scene.arrive('vm-new');
  await scene.untilClaimed('new');
  await until(
    'a long wait',
    async () => Number((await scene.untilWaiting()).startToFireTimeout.seconds) > 3600,
  );
  expect((await scene.handle.describe()).status.name).toBe('RUNNING');
});

test('an idle cluster whose provider is down is left to the leader', async () => {
  const prepare = ({ cloud }) => cloud.failNext('list', 'bad-gateway', { times: Infinity });
  const scene = await start({ prepare });
  const { startToFireTimeout } = await scene.untilWaiting();
  expect(Number(startToFireTimeout.seconds)).toBeGreaterThan(3600);
});

test('it ends when its cluster goes out of use', async () => {
  const scene = await start();
  await scene.lead();
  scene.records.set('old', undefined);
  expect(await scene.leader.desiredWorkflows([])).toEqual([]);
  await scene.handle.result();
});
