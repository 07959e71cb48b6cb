import { jest } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createGrantActivities } from '../../activities/nodes/autoscaler/grants.js';
import { holdBackRefused } from '../../activities/nodes/autoscaler/purchases.js';
import { Reporter } from '../../activities/nodes/autoscaler/reports.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { isConfirmed } from '../../core/groups/authority.js';
import { refOf } from '../../core/api/names.js';
import { group } from '../support/builders.js';
import { nodeGroup, record } from '../support/records.js';

const DENIED = new KubeError(403, 'Forbidden', 'admission webhook "no" denied the request');

/** The groups `bad` and `good`, and a Ready machine of `good`, behind a fake API server. */
function setUp(refuse = () => undefined) {
  const groups = ['bad', 'good'].map((name) => nodeGroup({}, { name, uid: `uid-${name}` }));
  const serving = record('old', { phase: 'Ready', spec: { nodeGroupName: 'good' } });
  const stored = new Map([...groups, serving].map((object) => [object.metadata.name, object]));
  const write =
    (verb) =>
    async (_, object, { subresource } = {}) => {
      const { metadata } = object;
      const error = refuse(subresource ?? verb, metadata.name);
      if (error) throw error;
      if (verb === 'create' && stored.has(metadata.name)) throw new KubeError(409, 'Exists', '');
      stored.set(metadata.name, {
        ...object,
        metadata: { uid: `uid-${metadata.name}`, ...metadata },
      });
      return stored.get(metadata.name);
    };
  const kube = {
    get: async (_, { name }) => stored.get(name),
    create: write('create'),
    replace: write('update'),
    delete: async (_, { name }) => stored.delete(name),
  };
  const cached = { get: (key) => stored.get(key.split('/')[1]) };
  const events = [];
  const dependencies = {
    kube,
    groups: new Store(kube),
    records: new Store(kube),
    cache: { groups: { ...cached, all: () => groups }, records: cached },
    events: { record: ({ metadata }, { reason }) => events.push(`${metadata.name} ${reason}`) },
    metrics: createMetrics(),
    log: silentLogger(),
  };

  function recordGrants(
    grants,
    { attempt = 1, status = 'RUNNING', life = 30_000, earlier = [] } = {},
  ) {
    const describe = async () => ({ status: { name: status } });
    const environment = new MockActivityEnvironment(
      { attempt, workflowExecution: { workflowId: 'autoscaler', runId: 'run' } },
      {
        client: {
          withAbortSignal: (_, run) => run(),
          workflow: { getHandle: () => ({ describe }) },
        },
        logger: new DefaultLogger('ERROR'),
      },
    );
    const validity = { runId: 'run', until: Date.now() + life };
    const activities = createGrantActivities(dependencies);
    return environment.run(activities.recordGrants, { removals: [], ...grants, validity }, earlier);
  }

  const confirmed = () => [...stored].filter(([, one]) => isConfirmed(one)).map(([name]) => name);
  return { stored, events, dependencies, serving, confirmed, recordGrants };
}

const purchase = (groupName) => ({
  namespace: 'default',
  name: `${groupName}-1`,
  groupUid: `uid-${groupName}`,
  spec: { ...record('any').spec, nodeGroupName: groupName },
});
const purchases = [purchase('bad'), purchase('good')];

test.each([
  ["the group's finalizer", 'update', 'bad', DENIED],
  ['the VPSieNode', 'create', 'bad-1', DENIED],
  ['its confirmation', 'status', 'bad-1', DENIED],
  [
    'a webhook that is down',
    'create',
    'bad-1',
    new KubeError(500, '', 'failed calling webhook "no"'),
  ],
])(
  "one group's refusal, of %s, leaves the other's purchase alone",
  async (_, verb, name, error) => {
    const { recordGrants, confirmed, events } = setUp(
      (...write) => String(write) === `${verb},${name}` && error,
    );
    expect(await recordGrants({ purchases })).toMatchObject({
      refusals: [
        { group: 'default/bad', message: expect.stringContaining('webhook "no"'), count: 1 },
      ],
      incomplete: true,
      problem: undefined,
    });
    expect(confirmed()).toEqual(['good-1']);
    expect(events).toContain('bad ScaleUpFailed');
  },
);

test('a group whose status cannot be written still buys, and its earlier refusal ends', async () => {
  const { recordGrants, confirmed } = setUp(
    (verb, name) => verb === 'status' && name === 'bad' && DENIED,
  );
  const earlier = [{ group: 'default/bad', message: 'denied', at: Date.now(), count: 3 }];
  expect(await recordGrants({ purchases }, { earlier })).toEqual({
    refusals: [],
    incomplete: false,
  });
  expect(confirmed()).toEqual(['bad-1', 'good-1']);
});

test('a passing error is tried again, grants nothing twice, and in the end is a problem', async () => {
  const full = new KubeError(500, '', 'etcdserver: mvcc: database space exceeded');
  const { recordGrants, confirmed, events } = setUp((_, name) => name === 'bad-1' && full);
  await expect(recordGrants({ purchases })).rejects.toThrow('space exceeded');
  expect(await recordGrants({ purchases }, { attempt: 5 })).toMatchObject({
    problem: full.message,
  });
  expect(confirmed()).toEqual(['good-1']);
  expect(events.filter((event) => event === 'good ScalingUp')).toHaveLength(1);
});

test('a run that was terminated meanwhile, on any replica, buys and removes nothing', async () => {
  const { recordGrants, confirmed, stored, serving } = setUp();
  const removals = [{ record: refOf(serving), retirement: { code: 'Empty' } }];
  await recordGrants({ purchases, removals }, { status: 'TERMINATED' });
  expect(confirmed()).toEqual([]);
  expect(stored.get('old').status.retirement).toBeUndefined();
});

test('an expired decision writes nothing, and says so', async () => {
  const { recordGrants, stored, dependencies } = setUp();
  const { problem } = await recordGrants({ purchases }, { life: -1 });
  expect(problem).toMatch('over 30 s old');
  expect([...stored.keys()]).toEqual(['bad', 'good', 'old']);
  expect(await dependencies.metrics.scrape()).toMatch(/decisions_expired_total 1/);
});

describe('a replacement and the removal that it is for stand or fall together', () => {
  const replace = ({ recordGrants, serving }) => {
    const retirement = { code: 'Drifted', replacements: ['default/good-1'] };
    return recordGrants({
      purchases: [purchase('good')],
      removals: [{ record: refOf(serving), retirement }],
    });
  };

  test('when nothing is refused', async () => {
    const scene = setUp();
    await replace(scene);
    expect(scene.confirmed()).toEqual(['good-1']);
    expect(scene.stored.get('old').status.retirement).toBeDefined();
  });

  test.each(['old', 'good-1'])('when %s is refused', async (refused) => {
    const scene = setUp((_, name) => name === refused && DENIED);
    expect(await replace(scene)).toMatchObject({ incomplete: true });
    expect(scene.stored.has('good-1')).toBe(false);
    expect(scene.stored.get('old').status.retirement).toBeUndefined();
  });
});

test.each([
  ['within its wait', 15, [], 'Broken'],
  ['after it', 21, [], undefined],
  ['after it, with a record that is still unconfirmed', 3600, [record('stuck')], 'Broken'],
])('a refused group %s', (_, seconds, records, halted) => {
  const world = {
    now: seconds * 1000,
    fleet: { groups: [group('web', {}, { key: 'default/web' }), group('other')] },
  };
  const refusal = { group: 'default/web', message: 'denied', at: 0, count: 2 };
  holdBackRefused({ cache: { records: { all: () => records } } }, world, [refusal]);
  expect(world.fleet.groups.map((one) => one.halted?.code)).toEqual([halted, undefined]);
});

test('a status that is refused or hangs holds up neither the others nor the next plan', async () => {
  const { dependencies, events } = setUp();
  const writes = {
    refused: jest.fn(() => Promise.reject(DENIED)),
    hung: jest.fn(() => new Promise(() => {})),
    fine: jest.fn(async () => {}),
  };
  const reports = Object.entries(writes).map(([name, write]) => ({ subject: record(name), write }));
  const reporter = new Reporter(dependencies);
  const alive = setInterval(() => {}, 100);
  expect([await reporter.writeAll(reports), await reporter.writeAll(reports)]).toEqual([
    false,
    false,
  ]);
  clearInterval(alive);
  expect(Object.values(writes).map(({ mock }) => mock.calls.length)).toEqual([1, 1, 2]);
  expect(events).toEqual(['refused WriteFailed']);
});
