// What a real Prometheus will not do on demand. test/e2e/external-metrics.test.ts has the rest.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { refreshFrom } from '../../../activities/external-metrics/round.js';
import { PrometheusSource } from '../../../adapters/prometheus/source.js';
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
    source.fetch(Array(count).fill({ text: 'up', window: 0 }), new AbortController().signal);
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
  expect((await answer(identity)).error).toMatch(/SELF_SIGNED|UNABLE_TO_VERIFY/);
  expect((await answer({ ...identity, caFile: files.ca })).error).toMatch(/ALTNAME/);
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

test('a query that drops the connection or times out fails alone, and a slow one goes last', async () => {
  const asked = [];
  server = await listen(async (request, response) => {
    const query = new URLSearchParams(await text(request)).get('query');
    asked.push(query);
    if (query === 'fatal') request.socket.destroy();
    else if (query !== 'heavy') response.end(SEVEN);
    else response.writeHead(503).end('{"errorType":"timeout","error":"query timed out"}');
  });
  const source = new PrometheusSource({ url: server.url }, { retryFor: 0, maxParallelQueries: 1 });
  const schedule = { refreshPeriod: 0, validityPeriod: 0, gcPeriod: 0 };
  let metrics = ['heavy', 'a', 'fatal', 'b'].map((key) => ({
    key,
    request: { namespace: 'shop', name: key },
    query: { source: 'Prometheus', text: key, window: 0, maxAge: Infinity },
  }));
  for (const order of ['heavy a fatal b', 'a fatal b heavy']) {
    const entries = await refreshFrom(source, metrics, schedule, new AbortController().signal);
    metrics = metrics.map((metric) => ({ ...metric, entry: entries.get(metric.key) }));
    expect(asked.splice(0).join(' ')).toBe(order);
    expect(metrics.map(({ entry }) => entry.value)).toEqual([undefined, 7, undefined, 7]);
  }
  expect(metrics[0].entry.refusals.count).toBe(2);
});

test('a server that drops the connection is not asked for every query', async () => {
  let requests = 0;
  server = await listen((request) => request.socket.destroy());
  const answers = await sourceOf({}, { onRequest: () => requests++ })(50);
  expect(answers).toEqual(Array(50).fill({ error: 'Prometheus could not be queried: ECONNRESET' }));
  expect(requests).toBe(1);
});
