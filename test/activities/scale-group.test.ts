import { jest } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { StatusWriter } from '../../activities/nodes/autoscaler/status-writer.js';
import { announceScaling } from '../../activities/nodes/group/announcements.js';
import { scaleGroup as writeScaleRequest } from '../../activities/nodes/group/scale.js';
import { systemClock } from '../../adapters/clock.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { isConfirmed } from '../../core/groups/authority.js';
import { keyOf, refOf } from '../../core/api/names.js';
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
    clock: systemClock,
    groups: new Store(kube),
    records: new Store(kube),
    cache: { groups: { ...cached, all: () => groups }, records: cached },
    events: { record: ({ metadata }, { reason }) => events.push(`${metadata.name} ${reason}`) },
    metrics: createMetrics(),
    log: silentLogger(),
  };

  function scaleGroup(scaling, { attempt = 1, status = 'RUNNING', life = 30_000 } = {}) {
    const describe = async () => ({ status: { name: status } });
    const environment = new MockActivityEnvironment(
      { attempt, workflowExecution: { workflowId: 'nodegroup/default/good', runId: 'other' } },
      {
        client: {
          withAbortSignal: (_, run) => run(),
          workflow: { getHandle: () => ({ describe }) },
        },
        logger: new DefaultLogger('ERROR'),
      },
    );
    const validity = { workflowId: 'autoscaler', runId: 'run', until: Date.now() + life };
    const owners = Object.fromEntries(
      groups.map(({ metadata }) => [keyOf(metadata), { uid: metadata.uid, spec: {} }]),
    );
    return environment.run(writeScaleRequest, dependencies, {
      retire: [],
      ...scaling,
      owners,
      validity,
    });
  }

  const confirmed = () => [...stored].filter(([, one]) => isConfirmed(one)).map(([name]) => name);
  return { stored, events, dependencies, serving, confirmed, scaleGroup };
}

const purchase = (groupName) => ({
  key: `default/${groupName}-1`,
  group: `default/${groupName}`,
  offering: '1',
  grant: record('any').spec.grant,
});
const create = [purchase('bad'), purchase('good')];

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
    const { scaleGroup, confirmed, events } = setUp(
      (...write) => String(write) === `${verb},${name}` && error,
    );
    expect(await scaleGroup({ create })).toMatchObject({
      purchases: [
        { group: 'default/good' },
        { group: 'default/bad', refusal: expect.stringContaining('webhook "no"') },
      ],
      isIncomplete: true,
      problem: undefined,
    });
    expect(confirmed()).toEqual(['good-1']);
    expect(events).toContain('bad ScaleUpFailed');
  },
);

test('a group whose status cannot be written still buys, and says so in an Event', async () => {
  const { scaleGroup, confirmed, dependencies, events } = setUp(
    (verb, name) => verb === 'status' && name === 'bad' && DENIED,
  );
  expect(await scaleGroup({ create })).toMatchObject({
    purchases: [
      { group: 'default/bad', refusal: undefined },
      { group: 'default/good', refusal: undefined },
    ],
    isIncomplete: false,
  });
  expect(confirmed()).toEqual(['bad-1', 'good-1']);
  await announceScaling(dependencies, 'default/bad', { create: [create[0]], retire: [] });
  expect(events).toContain('bad ScalingUp');
});

test('a passing error is tried again, grants nothing twice, and in the end is a problem', async () => {
  const full = new KubeError(500, '', 'etcdserver: mvcc: database space exceeded');
  const { scaleGroup, confirmed, events } = setUp((_, name) => name === 'bad-1' && full);
  await expect(scaleGroup({ create })).rejects.toThrow('space exceeded');
  expect(await scaleGroup({ create }, { attempt: 5 })).toMatchObject({
    problem: full.message,
    created: [{ name: 'good-1' }],
  });
  expect(confirmed()).toEqual(['good-1']);
  expect(events.filter((event) => event === 'good-1 Initializing')).toHaveLength(1);
});

test('a run that was terminated meanwhile, on any replica, buys and removes nothing', async () => {
  const { scaleGroup, confirmed, stored, serving } = setUp();
  const retire = [{ record: refOf(serving), retirement: { code: 'Empty' } }];
  await scaleGroup({ create, retire }, { status: 'TERMINATED' });
  expect(confirmed()).toEqual([]);
  expect(stored.get('old').status.retirement).toBeUndefined();
});

test('an expired decision writes nothing, and says so', async () => {
  const { scaleGroup, stored, dependencies } = setUp();
  const { problem } = await scaleGroup({ create }, { life: -1 });
  expect(problem).toMatch('over 30 s old');
  expect([...stored.keys()]).toEqual(['bad', 'good', 'old']);
  expect(await dependencies.metrics.scrape()).toMatch(/decisions_expired_total 1/);
});

describe('a replacement and the removal that it is for stand or fall together', () => {
  const replace = ({ scaleGroup, serving }) => {
    const retirement = { code: 'Drifted', replacements: ['default/good-1'] };
    return scaleGroup({
      create: [purchase('good')],
      retire: [{ record: refOf(serving), retirement }],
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
    expect(await replace(scene)).toMatchObject({ isIncomplete: true });
    expect(scene.stored.has('good-1')).toBe(false);
    expect(scene.stored.get('old').status.retirement).toBeUndefined();
  });
});

test('a status that is refused or hangs holds up neither the others nor the next plan', async () => {
  const { dependencies, events } = setUp();
  const writes = {
    refused: jest.fn(() => Promise.reject(DENIED)),
    hung: jest.fn(() => new Promise(() => {})),
    fine: jest.fn(async () => {}),
  };
  const reports = Object.entries(writes).map(([name, write]) => ({ subject: record(name), write }));
  const writer = new StatusWriter(dependencies);
  const alive = setInterval(() => {}, 100);
  expect([await writer.writeAll(reports), await writer.writeAll(reports)]).toEqual([false, false]);
  clearInterval(alive);
  expect(Object.values(writes).map(({ mock }) => mock.calls.length)).toEqual([1, 1, 2]);
  expect(events).toEqual(['refused WriteFailed']);
});
