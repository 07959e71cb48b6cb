import { setImmediate as nextTurn } from 'node:timers/promises';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { until } from '../../sandbox/until.js';
import { Dispatcher } from '../../workers/dispatcher.js';
import { leadResources } from '../../workers/resource-workflows.js';
import { HISTORY_FORMAT } from '../../workflows/history-format.js';

const telemetry = { log: silentLogger(), metrics: createMetrics() };

test('a slow wake-up lets urgent ones by, and ends with the term', async () => {
  const [signalled, term] = [[], new AbortController()];
  const getHandle = (id) => ({ signal: async () => signalled.push(id) });
  const temporal = { workflow: { getHandle } };
  const dispatcher = new Dispatcher({ temporal, until: term.signal, ...telemetry });
  const idle = Array.from({ length: 1000 }, (_, index) => ({ id: `idle-${index}`, type: 'node' }));

  const sweep = dispatcher.wakeSlowly(idle);
  dispatcher.wake({ id: 'urgent', type: 'node' });
  term.abort();
  await Promise.all([sweep, nextTurn()]);
  expect(signalled).toEqual([...idle.slice(0, 20).map(({ id }) => id), 'urgent']);
});

describe('a new leader', () => {
  let term;
  afterEach(() => term.abort());

  /** Returns the calls that Temporal gets. */
  function lead(running, resources) {
    term = new AbortController();
    const calls = [];
    const memo = { historyFormat: HISTORY_FORMAT };
    const workflow = {
      list: () => running.map((workflowId) => ({ workflowId, memo })),
      getHandle: (id) => ({ signal: async ({ name }) => void calls.push(`${name} ${id}`) }),
      start: async (type, { args, staticSummary }) => void calls.push([type, args, staticSummary]),
    };
    leadResources(
      { temporal: { workflow }, until: term.signal, ...telemetry },
      {
        type: 'watermark',
        kind: 'Watermark',
        all: () => resources.map((metadata) => ({ metadata })),
        idOf: ({ metadata }) => metadata.name,
        read: async (resource) => resource,
        finalizer: 'ours',
        byNameEvery: 3_600_000,
      },
    );
    return calls;
  }

  test('signals the workflows whose resource is gone, and no others', async () => {
    const calls = lead(['deleted', 'kept', 'also-deleted'], [{ name: 'kept' }]);
    await until('two signals', () => calls.length === 2);
    expect(calls).toEqual(['changed deleted', 'changed also-deleted']);
  });

  test('starts the workflow of a deleted resource only while it has our finalizer', async () => {
    const deleted = { namespace: 'shop', uid: 'u', deletionTimestamp: 't' };
    const resources = ['theirs', 'ours'].map((name) => ({ ...deleted, name, finalizers: [name] }));
    const calls = lead([], resources);
    await until('a start', () => calls.length > 0);
    const ref = { namespace: 'shop', name: 'ours', uid: 'u' };
    expect(calls).toEqual([['watermark', [ref], 'Watermark shop/ours']]);
  });
});
