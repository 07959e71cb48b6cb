import { jest } from '@jest/globals';
import { systemClock as clock } from '../../../adapters/clock.js';
import { DatadogEndpoint } from '../../../adapters/datadog/endpoint.js';
import { FallbackApi } from '../../../adapters/datadog/fallback.js';
import { readReply } from '../../../adapters/datadog/replies.js';
import { DatadogSource } from '../../../adapters/datadog/source.js';
import { DatadogSimulator } from '../../../sandbox/datadog/simulator.js';
import { fetchEntries } from '../../../workers/external-metrics/fetch.js';
import { listen } from '../../support/http-server.js';

const { signal } = new AbortController();
const WINDOW = 300_000;
const BATCHING = { chunkSize: 35, maxParallelQueries: 10 };
const SCHEDULE = { refreshPeriod: 30_000, validityPeriod: 30_000, gcPeriod: 300_000 };
const servers = [];
let datadog;
let skew;

beforeEach(async () => {
  servers.push((datadog = await DatadogSimulator.start()));
  const realNow = Date.now;
  skew = 0;
  jest.spyOn(Date, 'now').mockImplementation(() => realNow() + skew);
  const uptime = performance.now.bind(performance);
  jest.spyOn(performance, 'now').mockImplementation(() => uptime() + skew);
});
afterEach(() => {
  jest.restoreAllMocks();
  for (const server of servers.splice(0)) server.stop();
});

const sourceOf = (account = datadog, options = {}) =>
  new DatadogSource(new DatadogEndpoint(account, { retryFor: 0, ...options }), BATCHING);
const ask = async (source, texts) => {
  const questions = texts.map((text) => ({ text, window: WINDOW }));
  return (await source.fetch(questions, { signal })).map((answer) => answer.error ?? answer.value);
};
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const queriesFor = (count) =>
  numbers(count).map((n) => {
    datadog.set(`m${n}`, n);
    return `avg:m${n}{*}.rollup(30)`;
  });
const tracked = (texts, window = WINDOW) =>
  texts.map((text, index) => ({
    key: `${window}/${index}`,
    request: { namespace: 'shop', name: 'm' },
    query: { source: 'Datadog', text, window, maxAge: 120_000 },
  }));
/** One refresh as the Refresher makes it, with the suspects apart. It updates the metrics' entries. */
async function refreshAll(source, metrics) {
  const isSuspect = ({ entry }) => entry?.suspect;
  const sets = [metrics.filter((metric) => !isSuspect(metric)), metrics.filter(isSuspect)];
  for (const set of sets) {
    const entries = await fetchEntries(source, set, { schedule: SCHEDULE, clock, until: signal });
    for (const metric of set) metric.entry = entries.get(metric.key);
  }
  skew += 30_000;
  return metrics.map(({ entry }) => entry.value ?? entry.error);
}
const scripted = async (handler) => {
  servers.push(await listen(handler));
  return { url: servers.at(-1).url, apiKey: 'the-api-key', appKey: 'the-app-key' };
};

test('the simulator answers a path that is no URL', async () => {
  expect((await fetch(`${datadog.url}//`)).status).toBe(404);
});

describe('batches', () => {
  test('1,000 queries take 29 requests, and each gets its own value', async () => {
    expect(await ask(sourceOf(), queriesFor(1000))).toEqual(numbers(1000));
    expect(datadog.requests).toHaveLength(29);
  });

  test('a query is sent once however many want it, with others of its window', async () => {
    const [a, b] = queriesFor(2);
    const metrics = [...tracked([a, b, a]), ...tracked([a], 900_000)];
    const entries = await fetchEntries(sourceOf(), metrics, {
      schedule: SCHEDULE,
      clock,
      until: signal,
    });
    expect(metrics.map(({ key }) => entries.get(key).value)).toEqual([1, 2, 1, 1]);
    expect(datadog.requests.map(({ query, seconds }) => `${seconds} ${query}`).sort()).toEqual([
      `300 ${a},${b}`,
      `900 ${a}`,
    ]);
  });

  test('a bad query is found, and then costs one request a refresh', async () => {
    const metrics = tracked(queriesFor(30).with(17, 'avg:nonsense'));
    const refresh = async () => {
      datadog.requests.length = 0;
      expect(await refreshAll(sourceOf(), metrics)).toEqual(
        numbers(30).with(17, expect.stringMatching(/refused the query: .*avg:nonsense$/)),
      );
      return datadog.requests.length;
    };
    expect([await refresh(), await refresh(), await refresh()]).toEqual([12, 2, 2]);
  });

  test('bad queries leave the healthy ones their share of the rate limit', async () => {
    datadog.limitRate(120, 3_600_000);
    const bad = numbers(8).map((n) => `avg:nonsense${n}`);
    const source = sourceOf();
    const metrics = tracked([...queriesFor(2), ...bad]);
    for (let round = 0; round < 25; round++) {
      const own = bad.map((text) => expect.stringMatching(`refused the query: .*${text}$`));
      expect(await refreshAll(source, metrics)).toEqual([1, 2, ...own]);
    }
  });

  test('no data, nulls and several series spoil only their own metric', async () => {
    datadog.set('gap', null);
    datadog.set('two', 1, { host: 'a' });
    datadog.set('two', 2, { host: 'b' });
    const texts = ['avg:none{*}', 'avg:gap{*}', 'avg:two{*} by {host}', 'sum:two{*}'];
    expect(await ask(sourceOf(), texts)).toEqual([
      'Datadog has no data for the query',
      'Datadog has only nulls for the query',
      'The query gives several series, and must give one',
      3,
    ]);
    expect(datadog.requests).toHaveLength(1);
  });

  test('so does an oversized reply', async () => {
    const account = await scripted(({ url }, response) => {
      const series = [{ query_index: 0, pointlist: [[1, 7]] }];
      const padding = url.includes('huge') ? 'x'.repeat(9 * 2 ** 20) : '';
      response.end(JSON.stringify({ status: 'ok', series, padding }));
    });
    expect(await ask(sourceOf(account), ['huge', 'small'])).toEqual([
      'Datadog refused the query: the reply is too large',
      7,
    ]);
  });
});

describe('once Datadog answers again, the next refresh has the values', () => {
  async function failing(status, body, headers = {}) {
    const state = { fails: () => false, requests: 0 };
    const account = await scripted(({ url }, response) => {
      state.requests++;
      if (state.fails(url)) return response.writeHead(status, headers).end(JSON.stringify(body));
      const queries = new URL(url, 'http://datadog').searchParams.get('query').split(',');
      const series = queries.map((_, index) => ({
        query_index: index,
        pointlist: [[Date.now(), 7]],
      }));
      response.end(JSON.stringify({ status: 'ok', series }));
    });
    const source = sourceOf(account);
    const metrics = tracked(['first', 'second', 'third']);
    return Object.assign(state, { refresh: () => refreshAll(source, metrics) });
  }
  const ERROR = expect.any(String);
  const REPLIES = [
    [200, { status: 'error', error: 'Internal error' }],
    ...[400, 403, 408, 422, 429, 500, 504].map((status) => [status, { errors: ['No'] }]),
  ];

  test.each(REPLIES)('after %i %j for every query', async (status, body) => {
    const api = await failing(status, body);
    await api.refresh();
    api.fails = () => true;
    for (let round = 0; round < 6; round++) {
      api.requests = 0;
      expect(await api.refresh()).toEqual([ERROR, ERROR, ERROR]);
      expect(api.requests).toBeLessThanOrEqual(4);
    }
    api.fails = () => false;
    expect(await api.refresh()).toEqual([7, 7, 7]);
  });

  test.each([REPLIES[0], [422, {}], [504, {}]])(
    'after %i %j for one query',
    async (status, body) => {
      const api = await failing(status, body);
      api.fails = (url) => url.includes('second');
      for (let round = 0; round < 6; round++) expect(await api.refresh()).toEqual([7, ERROR, 7]);
      api.fails = () => false;
      expect(await api.refresh()).toEqual([7, 7, 7]);
    },
  );

  test('unless it has asked us to wait', async () => {
    const api = await failing(503, {}, { 'retry-after': '50' });
    api.fails = () => api.requests === 1;
    const firsts = [await api.refresh(), await api.refresh(), await api.refresh()].map(
      ([one]) => one,
    );
    expect([firsts, api.requests]).toEqual([[ERROR, ERROR, 7], 2]);
  });
});

describe('a timeout', () => {
  const VALUES = numbers(35);
  const texts = VALUES.map((n) => `q${n}`);

  /** Each endpoint times out on the batches that `isSlow` picks. Returns the number of requests. */
  function refresher(isSlow, endpoints = 1) {
    let requests;
    const endpoint = {
      async query({ texts: batch }) {
        requests++;
        if (!isSlow(batch)) {
          const answers = batch.map((text) => ({ value: Number(text.slice(1)), at: Date.now() }));
          return { kind: 'answered', answers };
        }
        await new Promise(setImmediate);
        return { kind: 'failed', message: 'timed out', timedOut: true };
      },
    };
    const api = new FallbackApi(Array(endpoints).fill(endpoint), { shortestInterval: 30_000 });
    const source = new DatadogSource(api, BATCHING);
    const metrics = tracked(texts);
    return async (expected) => {
      requests = 0;
      expect(await refreshAll(source, metrics)).toEqual(expected);
      return requests;
    };
  }
  const TIMED_OUT = expect.stringMatching(/timed out$/);

  test.each([
    [1, [13, 2, 2]],
    [2, [16, 3, 3]],
  ])('of one query, on %i endpoints, fails it alone', async (count, requests) => {
    const refresh = refresher((batch) => batch.includes('q9'), count);
    const next = () => refresh(VALUES.with(8, TIMED_OUT));
    expect([await next(), await next(), await next()]).toEqual(requests);
  });

  test('of everything splits a batch only once', async () => {
    let down = true;
    const refresh = refresher(() => down);
    for (let round = 0; round < 4; round++) {
      expect(await refresh(VALUES.map(() => TIMED_OUT))).toBe(7);
    }
    down = false;
    expect(await refresh(VALUES)).toBe(1);
  });

  test('is silence, or a 504', async () => {
    const account = await scripted(({ url }, response) => {
      if (url.includes('heavy')) response.writeHead(504).end();
    });
    const query = (text, timeout) =>
      new DatadogEndpoint(account, { retryFor: 0, timeout }).query(
        { texts: [text], window: WINDOW },
        signal,
      );
    expect((await query('silent', 20)).timedOut).toBe(true);
    expect(await query('heavy')).toMatchObject({ message: 'HTTP 504', timedOut: true });
  });
});

describe('a reply', () => {
  const read = (...lists) => {
    const series = lists.map((list, index) => `{"query_index":${index},"pointlist":${list}}`);
    return readReply({ status: 200, body: `{"status":"ok","series":[${series}]}` }, lists.length);
  };

  test('gives the second newest point that is not null, or a lone one', () => {
    expect(read('[[1.0,5],[2.0,0],[3.0,null],[4.0,7]]', '[[1,null],[2,9]]').answers).toEqual([
      { at: 2, value: 0 },
      { at: 2, value: 9 },
    ]);
  });

  test('with NaN or garbage in one series still answers the others', () => {
    expect(read('[[1,NaN]]', '"what"', '[[1,3]]').answers).toEqual([
      { at: 1, value: NaN },
      { error: "Datadog's points are unreadable" },
      { at: 1, value: 3 },
    ]);
  });

  test.each([
    [200, '{"status":"ok","series":[{"query_index":1,"pointlist":[[1,1]]}]}', 'refused'],
    [200, '{"status":"ok","series":[{"pointlist":[[1,1]]}]}', 'refused'],
    [200, '{"status":"ok","error":"Some data is missing","series":[]}', 'refused'],
    [422, '{"errors":["Too many series"]}', 'refused'],
    [200, '<html>', 'failed'],
    [502, '<html>', 'failed'],
  ])('of %i %s counts as %s', (status, body, kind) => {
    expect(readReply({ status, body }, 1).kind).toBe(kind);
  });
});

describe('an endpoint', () => {
  test('sends nothing once its rate limit is used up, until that resets', async () => {
    datadog.limitRate(3, 60_000);
    const source = sourceOf();
    await ask(source, queriesFor(1));
    const answers = await ask(source, queriesFor(140));
    expect(answers.slice(0, 70)).toEqual(numbers(70));
    expect(answers[70]).toMatch(/rate limit is used up/);
    expect(datadog.requests.map(({ status }) => status)).toEqual([200, 200, 200]);
    skew += 61_000;
    expect(await ask(source, queriesFor(1))).toEqual([1]);
  });

  test('neither splits nor repeats a batch after a 429', async () => {
    datadog.limitRate(0, 60_000);
    const source = sourceOf(datadog, { retryFor: 3000 });
    await ask(source, queriesFor(8));
    expect(await ask(source, queriesFor(1))).toEqual([expect.stringMatching(/rate limit/)]);
    expect(datadog.requests).toHaveLength(1);
  });

  test('tries again after a 5xx, but not after a 403', async () => {
    datadog.outage = 503;
    const options = { retryFor: 30_000, onRequest: () => (datadog.outage = undefined) };
    expect(await ask(sourceOf(datadog, options), queriesFor(1))).toEqual([1]);
    const unauthorized = sourceOf({ url: datadog.url, apiKey: 'wrong', appKey: 'wrong' }, options);
    expect((await ask(unauthorized, queriesFor(2)))[0]).toMatch(/403: check the keys and the site/);
    expect(datadog.requests.map(({ status }) => status)).toEqual([503, 200, 403]);
  });

  test('gives up on silence, follows no redirect, and repeats no key', async () => {
    const account = await scripted(({ url, headers }, response) => {
      if (url.includes('moved')) response.writeHead(302, { location: datadog.url + url }).end();
      if (url.includes('system.cpu')) response.end('{"status":"ok"}');
      if (!url.includes('echo')) return;
      response.writeHead(400).end(JSON.stringify({ errors: [`bad\n${headers['dd-api-key']}`] }));
    });
    expect((await ask(sourceOf(account, { timeout: 50 }), ['hang']))[0]).toMatch(
      /timed out after 0.05s$/,
    );
    expect((await ask(sourceOf(account), ['moved']))[0]).toMatch(/HTTP 302$/);
    expect((await ask(sourceOf(account), ['echo']))[0]).toMatch(/: bad \[redacted\]$/);
    expect(datadog.requests).toEqual([]);
  });
});

describe('redundant endpoints', () => {
  function pair() {
    const kinds = ['answered', 'answered'];
    const calls = [];
    const answers = [];
    const apis = kinds.map((_, index) => ({
      query: async () => (
        calls.push(index),
        { kind: kinds[index], message: `down ${index}`, answers }
      ),
    }));
    const api = new FallbackApi(apis, { shortestInterval: 30_000 });
    const query = () => api.query({ texts: ['q'], window: WINDOW }, signal);
    const askedAfter = async (seconds) => {
      skew += seconds * 1000;
      calls.length = 0;
      await query();
      return calls.join('');
    };
    return { kinds, answers, query, askedAfter };
  }

  test('a failure is passed over for 60 s, doubling up to 30 minutes; success halves that', async () => {
    const { kinds, askedAfter } = pair();
    expect(await askedAfter(0)).toBe('0');
    kinds[0] = 'failed';
    expect(await askedAfter(0)).toBe('01');
    for (const seconds of [60, 120, 240, 480, 960, 1800, 1800]) {
      expect([await askedAfter(seconds - 5), await askedAfter(5)]).toEqual(['1', '01']);
    }
    kinds[0] = 'answered';
    expect([await askedAfter(1800), await askedAfter(0)]).toEqual(['0', '0']);
    kinds[0] = 'failed';
    expect([await askedAfter(0), await askedAfter(895), await askedAfter(5)]).toEqual([
      '01',
      '1',
      '01',
    ]);
  });

  test('requests that fail side by side count once', async () => {
    const { kinds, query, askedAfter } = pair();
    kinds[0] = 'failed';
    await Promise.all([query(), query(), query()]);
    expect(await askedAfter(60)).toBe('01');
  });

  test('one that is resting is tried when the others fail', async () => {
    const { kinds, query, askedAfter } = pair();
    kinds[0] = 'failed';
    await query();
    kinds[1] = 'failed';
    expect(await askedAfter(0)).toBe('10');
    expect((await query()).message).toBe('every endpoint failed: down 0; down 1');
  });

  test('one that is backing off is also tried when the next has no data', async () => {
    const { kinds, answers, askedAfter } = pair();
    kinds[0] = 'failed';
    await askedAfter(0);
    kinds[0] = 'answered';
    answers.push({ error: 'No data' });
    expect([await askedAfter(1), await askedAfter(1)]).toEqual(['10', '0']);
  });

  test('a bad query is not held against an endpoint', async () => {
    const { kinds, askedAfter } = pair();
    kinds[0] = 'refused';
    expect([await askedAfter(0), await askedAfter(0)]).toEqual(['0', '0']);
  });
});

test.each([
  ['has requests to spare', 700, [7, expect.stringContaining('refused')]],
  ['is nearly used up', 100, [undefined, undefined]],
])('refused queries are told apart while the rate limit %s', async (_, remaining, expected) => {
  const account = await scripted(({ url }, response) => {
    const quota = { limit: 1600, remaining, reset: 3000 };
    for (const [name, value] of Object.entries(quota)) {
      response.setHeader(`x-ratelimit-${name}`, value);
    }
    const series = [{ query_index: 0, pointlist: [[Date.now() - 1000, 7]] }];
    if (url.includes('bad')) response.writeHead(400).end('{"errors":["Error parsing query"]}');
    else response.end(JSON.stringify({ status: 'ok', series }));
  });
  const questions = ['avg:recovered{*}', 'avg:bad{*}'].map((text) => ({ text, window: WINDOW }));
  const answers = await sourceOf(account).fetch(questions, { signal, suspect: true });
  expect(answers.map((answer) => answer?.error ?? answer?.value)).toEqual(expected);
});
