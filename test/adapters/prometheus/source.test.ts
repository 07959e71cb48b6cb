// What a real Prometheus will not do on demand. test/e2e/external-metrics.test.ts has the rest.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import { systemClock as clock } from '../../../adapters/clock.js';
import { PrometheusSource } from '../../../adapters/prometheus/source.js';
import { fetchEntries } from '../../../workers/external-metrics/fetch.js';
import { listen } from '../../support/http-server.js';
import { GATEWAY_NAME, writeCertificates } from '../../support/tls-gateway.js';

const folder = mkdtempSync(join(tmpdir(), 'vpsie-prometheus-source-'));
const SEVEN = '{"status":"success","data":{"resultType":"scalar","result":[1.5,"7"]}}';
let server;
afterEach(() => server.stop());
afterAll(() => rmSync(folder, { recursive: true }));

function sourceOf(settings = {}, options = {}) {
  const all = { retryFor: 0, maxParallelQueries: 1, ...options };
  const source = new PrometheusSource({ url: server.url, ...settings }, all);
  return (count = 1) =>
    source.fetch(Array(count).fill({ text: 'up', window: 0 }), new AbortController());
}

test('a bearer token is read for each refresh, and never repeated', async () => {
  server = await listen(({ headers: { authorization } }, response) => {
    if (authorization === 'Bearer second') response.end(SEVEN);
    else response.writeHead(401).end(JSON.stringify({ error: `Who is ${authorization}?` }));
  });
  const bearerTokenFile = join(folder, 'token');
  const ask = sourceOf({ bearerTokenFile });
  expect((await ask())[0].error).toMatch(/Cannot read --prometheus-bearer-token-file/);
  writeFileSync(bearerTokenFile, 'first\n');
  expect((await ask())[0].error).toMatch(/: Who is Bearer \[redacted\]\?$/);
  writeFileSync(bearerTokenFile, '\uFEFFsecond\r\n');
  expect(await ask()).toEqual([{ at: 1500, value: 7 }]);
});

test('TLS checks the server, and can show a client certificate', async () => {
  const { pem, files } = await writeCertificates(folder);
  server = await listen((_, response) => response.end(SEVEN), { ...pem, requestCert: true });
  const trust = { caFile: files.ca, serverName: GATEWAY_NAME };
  const identity = { certFile: files.cert, keyFile: files.key };
  const answer = async (settings) => (await sourceOf(settings)())[0];
  expect((await answer({ ...trust, ...identity })).value).toBe(7);
  expect((await answer(trust)).error).toMatch(/could not be queried/);
  expect((await answer(identity)).error).toMatch(/self-signed|unable to verify/);
  expect((await answer({ ...identity, caFile: files.ca })).error).toMatch(
    /does not match certificate's altnames/,
  );
  expect((await answer({ ...identity, keyFile: files.otherKey })).error).toMatch(
    /not the plain PEM/,
  );
});

test('an oversized or foreign reply spoils one query', async () => {
  const replies = ['x'.repeat(2 ** 21), '<html>', SEVEN];
  server = await listen((_, response) => response.end(replies.shift()));
  expect(await sourceOf()(3)).toMatchObject([
    { error: "Prometheus' reply is too large", refused: true },
    { error: expect.stringMatching(/not Prometheus'$/) },
    { value: 7 },
  ]);
});

test("a query is blamed for Prometheus' own refusal, and not for a proxy's error", async () => {
  const replies = [
    [400, '{"status":"error","errorType":"bad_data","error":"parse error"}'],
    [400, 'Client sent an HTTP request to an HTTPS server.'],
    [502, 'x'.repeat(2 ** 21)],
  ];
  server = await listen((_, response) => {
    const [status, body] = replies.shift();
    response.writeHead(status).end(body);
  });
  expect(await sourceOf()(3)).toEqual([
    { error: 'Prometheus refused the query: parse error', refused: true },
    { error: 'Prometheus could not be queried: HTTP 400' },
    { error: 'Prometheus could not be queried: HTTP 502' },
  ]);
});

test('a query that drops the connection or times out fails alone, and a slow one is a suspect', async () => {
  server = await listen(async (request, response) => {
    const query = new URLSearchParams(await text(request)).get('query');
    if (query === 'fatal') request.socket.destroy();
    else if (query !== 'heavy') response.end(SEVEN);
    else response.writeHead(503).end('{"errorType":"timeout","error":"query timed out"}');
  });
  const source = new PrometheusSource({ url: server.url }, { retryFor: 0, maxParallelQueries: 1 });
  const schedule = { refreshPeriod: 0, validityPeriod: 0, gcPeriod: 0 };
  const metrics = ['heavy', 'a', 'fatal', 'b'].map((key) => ({
    key,
    request: { namespace: 'shop', name: key },
    query: { source: 'Prometheus', text: key, window: 0, maxAge: Infinity },
  }));
  const entries = await fetchEntries(source, metrics, {
    schedule,
    clock,
    until: new AbortController().signal,
  });
  expect([...entries.values()].map(({ value, suspect }) => value ?? suspect)).toEqual([
    true,
    7,
    undefined,
    7,
  ]);
});

test.each([
  [{ warnings: ['receive series from store-1: connection refused'] }, /incomplete: receive series/],
  [{ warnings: ['PromQL warning: encountered a mix of histograms and floats'] }, /incomplete/],
  [{ isPartial: true }, /incomplete: isPartial/],
  [{ warnings: ['PromQL info: metric might not be a counter'] }, /^7$/],
  [{ infos: ['any'], warnings: [], isPartial: false }, /^7$/],
])('a reply with %j gives %s', async (marks, expected) => {
  server = await listen((_, response) =>
    response.end(JSON.stringify({ ...JSON.parse(SEVEN), ...marks })),
  );
  const [{ error, value }] = await sourceOf()();
  expect(error ?? String(value)).toMatch(expected);
});

test('nothing is sent until a Retry-After has passed', async () => {
  let requests = 0;
  server = await listen((_, response) =>
    ++requests === 1 ? response.writeHead(429, { 'retry-after': '60' }).end() : response.end(SEVEN),
  );
  const ask = sourceOf();
  expect(await ask(2)).toMatchObject([
    { error: expect.stringMatching(/HTTP 429/) },
    { error: expect.stringMatching(/asked us to wait/) },
  ]);
  const later = jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  expect([await ask().finally(() => later.mockRestore()), requests]).toMatchObject([
    [{ value: 7 }],
    2,
  ]);
});

describe('extra headers', () => {
  function headersIn(files) {
    const headersDir = mkdtempSync(join(folder, 'headers-'));
    mkdirSync(join(headersDir, '..data'));
    for (const [name, value] of Object.entries(files)) writeFileSync(join(headersDir, name), value);
    return headersDir;
  }

  test('are read for each refresh as editors save them, and are never repeated', async () => {
    server = await listen(({ headers }, response) => {
      if (headers['x-key'] === 'second' && headers['x-scope-orgid'] === 'shop') response.end(SEVEN);
      else response.writeHead(401).end(JSON.stringify({ error: `${headers['x-key']}?` }));
    });
    const headersDir = headersIn({ 'X-Scope-OrgID': 'shop\r\n', 'x-key': 'first' });
    const ask = sourceOf({ headersDir });
    expect((await ask())[0].error).toMatch(/: \[redacted\]\?$/);
    writeFileSync(join(headersDir, 'x-key'), Buffer.from('\uFEFFsecond\r\n', 'utf16le'));
    expect((await ask())[0].value).toBe(7);
  });

  test.each([
    [{}, /has no file/],
    [{ 'X-Key': 'hunter2\nX-Other: b' }, /"X-Key" must hold the header's value, on one line/],
    [{ 'X-Key': '' }, /must hold the header's value/],
    [{ 'X-Key': 'hunter2', 'x-key': 'hunter2' }, /is given twice/],
    [{ 'Content-Length': '1' }, /cannot be a header/],
  ])('%j is refused', async (files, message) => {
    server = await listen((_, response) => response.end(SEVEN));
    const [{ error }] = await sourceOf({ headersDir: headersIn(files) })();
    expect(error).toMatch(message);
    expect(error).not.toContain('hunter2');
  });
});

test('a server that drops the connection is not asked for every query', async () => {
  let requests = 0;
  server = await listen((request) => request.socket.destroy());
  const answers = await sourceOf({}, { onRequest: () => requests++ })(50);
  expect(answers).toEqual(
    Array(50).fill({ error: 'Prometheus could not be queried: other side closed' }),
  );
  expect(requests).toBe(1);
});
