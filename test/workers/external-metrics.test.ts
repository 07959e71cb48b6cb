// The refresher and the reader, around a store in memory and sources that the test holds up.
import { jest } from '@jest/globals';
import { systemClock } from '../../adapters/clock.js';
import { storeKey } from '../../adapters/external-metrics/store.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { identityOf } from '../../core/external-metrics/request.js';
import { until } from '../../sandbox/until.js';
import { createReader } from '../../workers/external-metrics/reader.js';
import { Refresher } from '../../workers/external-metrics/refresher.js';

const request = (name) => ({ namespace: 'shop', name });
const keyOf = (name) => storeKey(identityOf(request(name)));

const terms = [];
afterEach(() => {
  for (const term of terms.splice(0)) term.abort();
  jest.useRealTimers();
});

function setUp() {
  const wants = new Map();
  const faults = {
    list: false,
    save: false,
    hang: undefined,
    full: false,
    prometheus: Promise.resolve(),
    suspects: Promise.resolve(),
  };
  const asked = [];
  let stored = new Map();
  const fail = (on) => (on ? Promise.reject(new Error('The API server is down')) : undefined);
  const demand = { wants: () => wants, informers: [{ catchUp: async () => fail(faults.list) }] };
  const store = {
    get: (key) => stored.get(key),
    load: async () => new Map(stored),
    async save(entries) {
      await faults.hang;
      await fail(faults.save && entries.size > 0);
      if (faults.full) return [...entries.keys()];
      stored = new Map(entries);
      return [];
    },
  };
  const sources = ['Datadog', 'Prometheus'].map((name) => ({
    name,
    async fetch(questions, { suspect }) {
      asked.push(...questions.map(({ text }) => text));
      if (name === 'Prometheus') await faults.prometheus;
      if (suspect) await faults.suspects;
      return questions.map(({ text }) =>
        text === 'heavy' && !stored.has(keyOf(text))
          ? { error: 'timed out', slow: true }
          : { value: 1, at: Date.now() },
      );
    },
  }));
  function lead({ refreshPeriod = 3_600_000, timeout = undefined } = {}) {
    const term = new AbortController();
    terms.push(term);
    const dependencies = {
      demand,
      store,
      sources,
      timeout,
      clock: systemClock,
      log: silentLogger(),
      metrics: createMetrics(),
      schedule: { refreshPeriod, validityPeriod: 0, gcPeriod: 1 },
      report: async () => {},
    };
    const refresher = new Refresher(dependencies, term.signal);
    const summaries = [];
    const running = refresher.run((summary) => summaries.push(summary));
    return {
      summaries,
      wake: () => refresher.wake(),
      untilShown: (pattern) => until(`${pattern}`, () => pattern.test(summaries.at(-1))),
      stop: () => (term.abort(), running),
    };
  }
  const want = (name, source = 'Datadog') => {
    const query = { source, text: name, window: 0, maxAge: 60_000 };
    wants.set(keyOf(name), { request: request(name), owners: [], query });
  };
  const read = createReader(demand, store);
  return { wants, want, faults, asked, store, lead, read };
}

test('a source that is slow does not hold up the other', async () => {
  const { want, faults, store, lead } = setUp();
  let release;
  faults.prometheus = new Promise((resolve) => (release = resolve));
  want('slow', 'Prometheus');
  const leader = lead();
  for (const name of ['quick', 'later']) {
    want(name);
    leader.wake();
    await until(name, () => store.get(keyOf(name)));
  }
  expect(store.get(keyOf('slow'))).toBeUndefined();
  release();
  await leader.untilShown(/^Serving 3 of 3 external metrics$/);
});

test('a query that hangs holds up no other of its source, and is served once it answers', async () => {
  const { want, faults, asked, store, lead } = setUp();
  let release;
  faults.suspects = new Promise((resolve) => (release = resolve));
  want('heavy');
  want('light');
  lead({ refreshPeriod: 10 });
  const count = (text) => asked.filter((each) => each === text).length;
  await until('more refreshes of the other', () => count('light') > 5);
  expect(count('heavy')).toBe(2);
  release();
  await until('its value', () => store.get(keyOf('heavy')).value === 1);
});

test('a source that ignores its deadline has its metrics shown as failing', async () => {
  jest.useFakeTimers();
  const { want, faults, lead } = setUp();
  faults.prometheus = new Promise(() => {});
  want('stuck', 'Prometheus');
  const { summaries } = lead({ refreshPeriod: 30_000 });
  await jest.advanceTimersByTimeAsync(34_000);
  expect(summaries).toEqual([]);
  await jest.advanceTimersByTimeAsync(2000);
  expect(summaries.at(-1)).toContain('shop/stuck: The refresh ran out of time');
});

test('a store that hangs is shown, and the refresh goes on once it answers', async () => {
  const { want, faults, lead } = setUp();
  want('load');
  faults.hang = new Promise(() => {});
  const leader = lead({ timeout: 50 });
  await leader.untilShown(/not being refreshed: The API server did not answer/);
  faults.hang = undefined;
  await leader.untilShown(/^Serving 1 of 1/);
});

test('a leader whose term has ended stores nothing more, and its next term refreshes', async () => {
  const { want, faults, asked, store, lead } = setUp();
  let release;
  faults.prometheus = new Promise((resolve) => (release = resolve));
  want('late', 'Prometheus');
  const first = lead();
  await until('its query', () => asked.length === 1);
  await first.stop();
  release();
  const second = lead();
  await second.untilShown(/^Serving 1 of 1/);
  expect([asked, first.summaries]).toEqual([['late', 'late'], []]);

  want('load');
  second.wake();
  await until('a value', () => store.get(keyOf('load')));
});

test('neither a failed save nor a move to another replica repeats a query', async () => {
  const { want, faults, asked, lead, read } = setUp();
  want('load');
  faults.save = true;
  const first = lead();
  await first.untilShown(/down/);
  faults.save = false;
  await first.untilShown(/^Serving 1 of 1/);
  await first.stop();
  await lead().untilShown(/^Serving 1 of 1/);
  expect(asked).toEqual(['load']);
  expect((await read(request('load'))).value).toBe(1);
});

test('an entry is collected once its owner is gone, but not on a failed list', async () => {
  const { wants, want, faults, store, lead } = setUp();
  want('kept');
  want('gone');
  const leader = lead();
  await leader.untilShown(/^Serving 2 of 2/);
  faults.list = true;
  wants.delete(keyOf('gone'));
  leader.wake();
  await leader.untilShown(/down/);
  expect((await store.load()).size).toBe(2);
  faults.list = false;
  await leader.untilShown(/^Serving 1 of 1/);
  expect([...(await store.load()).keys()]).toEqual([keyOf('kept')]);
});

test('a metric for which the store has no room is reported as failing', async () => {
  const { want, faults, lead } = setUp();
  want('load');
  faults.full = true;
  await lead().untilShown(/shop\/load: The store .* is full/);
});

test("a new HPA's first read waits for the first value", async () => {
  const { want, lead, read } = setUp();
  const reading = read(request('load'));
  want('load');
  lead();
  expect((await reading).value).toBe(1);
});
