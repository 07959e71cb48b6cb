// The one HTTP client, and each service's way through a proxy. Every server is on loopback.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { AgentConfig } from '../../adapters/datadog/agent-config.js';
import { datadogProxies } from '../../adapters/datadog/settings.js';
import { GoogleClient } from '../../providers/gke/google/client.js';
import { parseKeySecret } from '../../providers/gke/google/credentials.js';
import { Tokens } from '../../providers/gke/google/tokens.js';
import { HttpClient } from '../../adapters/http/client.js';
import { proxiesOf } from '../../adapters/http/proxies.js';
import { Routes } from '../../adapters/http/routes.js';
import { KubeClient } from '../../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { Connection } from '../../providers/vpsie/connection.js';
import { parseSecret } from '../../providers/vpsie/credentials.js';
import { GkeSimulator } from '../../sandbox/gke/simulator.js';
import { until } from '../../sandbox/until.js';
import { externalMetricOptions } from '../../workers/external-metrics/options.js';
import { createSources } from '../../workers/external-metrics/sources.js';
import { addWorkerFlags } from '../../workers/options.js';
import { listen } from '../support/http-server.js';
import { startProxy } from '../support/proxy.js';
import { GATEWAY_NAME, writeCertificates } from '../support/tls-gateway.js';

const folder = mkdtempSync(join(tmpdir(), 'vpsie-http-'));
const usualEnv = process.env;
const started = [];
const keep = async (starting) => started[started.push(await starting) - 1];
const answering = (body = '{}', tls?) => keep(listen((_, response) => response.end(body), tls));
const get = (client, url, options = {}) =>
  client.send({ method: 'GET', url: new URL(url), timeout: 30_000, ...options });

beforeEach(() => void (process.env = {}));
afterEach(async () => {
  process.env = usualEnv;
  for (const part of started.splice(0)) await part.stop();
});
afterAll(() => rmSync(folder, { recursive: true }));

describe('the client', () => {
  test('sends a request once, even if its connection is dropped', async () => {
    let requests = 0;
    const server = await keep(listen((request) => (requests++, request.socket.destroy())));
    const outcome = await get(new HttpClient(), server.url, { method: 'POST', body: {} });
    expect([outcome.kind, requests]).toEqual(['lost', 1]);
  });

  test('never sends a request that timed out while it waited for a connection', async () => {
    const [paths, held] = [[], []];
    const server = await keep(
      listen(({ url }, response) => {
        paths.push(url);
        if (url === '/first' && held.length === 0) held.push(response);
        else response.end();
      }),
    );
    const client = new HttpClient({ connections: 1 });
    const first = get(client, `${server.url}/first`);
    expect((await get(client, `${server.url}/late`, { timeout: 20 })).kind).toBe('timedOut');
    (await until('the first request', () => held[0])).end();
    await Promise.all([first, get(client, `${server.url}/last`)]);
    expect(paths).toEqual(['/first', '/last']);
  });

  test('times out on a reply that stops halfway', async () => {
    const server = await keep(listen((_, response) => response.write('{')));
    expect((await get(new HttpClient(), server.url, { timeout: 100 })).kind).toBe('timedOut');
  });
});

describe('a proxy', () => {
  test('carries HTTPS in a tunnel, with its password and our own CA and certificate', async () => {
    const { pem } = await writeCertificates(folder);
    const [proxy, server] = [
      await keep(startProxy()),
      await answering('hello', { ...pem, requestCert: true }),
    ];
    const proxies = proxiesOf({ https_proxy: proxy.url.replace('http://', 'me:p%40ss@') });
    const url = server.url.replace('127.0.0.1', GATEWAY_NAME);
    expect((await get(new HttpClient({ proxies, tls: pem }), url)).body).toBe('hello');
    expect(proxy.seen).toEqual([
      { method: 'CONNECT', host: new URL(url).host, authorization: `Basic ${btoa('me:p@ss')}` },
    ]);
    expect((await get(new HttpClient({ proxies }), url)).kind).toBe('unsent');
  });

  test('that refuses the tunnel, or is down, has sent nothing', async () => {
    const proxy = await keep(startProxy({ refuseWith: 407 }));
    const send = () =>
      get(new HttpClient({ proxies: { https: proxy.url } }), 'https://127.0.0.1:1');
    expect(await send()).toMatchObject({ kind: 'unsent', message: expect.stringContaining('407') });
    proxy.stop();
    expect((await send()).kind).toBe('unsent');
  });

  test.each([
    ['', 1],
    ['other.test, 10.0.0.0/8', 1],
    ['other.test, 127.0.0.1', 0],
    ['10.0.0.0/8,127.0.0.0/8', 0],
    ['*', 0],
  ])('with NO_PROXY=%j gets %i requests', async (NO_PROXY, count) => {
    const [proxy, server] = [await keep(startProxy()), await answering()];
    const client = new HttpClient({ proxies: proxiesOf({ HTTP_PROXY: proxy.url, NO_PROXY }) });
    expect([(await get(client, server.url)).status, proxy.seen.length]).toEqual([200, count]);
  });

  test.each([
    [{ HTTPS_PROXY: 'proxy.test:3128' }, 'https://api.test', true],
    [{ HTTPS_PROXY: 'proxy.test:3128' }, 'http://prometheus.test', false],
    [{ HTTP_PROXY: 'proxy.test:3128' }, 'https://api.test', false],
    [{ HTTP_PROXY: 'proxy.test:3128' }, 'http://localhost:9090', false],
  ])('%j is chosen for %s: %s', (env, url, isChosen) => {
    const routes = new Routes({ proxies: proxiesOf(env) });
    expect(routes.to(new URL(url)) !== routes.agents[0]).toBe(isChosen);
  });

  test('that is no address is refused, and is not quoted', () => {
    expect(() => proxiesOf({ HTTPS_PROXY: 'ftp://me:hunter2@proxy' })).toThrow(
      /^HTTPS_PROXY must be the address of a proxy, such as http:\/\/proxy:3128. Percent-encode any %, # or \/ in its password.$/,
    );
  });

  test("for Datadog is chosen in the agent's order", () => {
    const file = join(folder, 'datadog.yaml');
    writeFileSync(file, 'proxy: { https: "http://file", no_proxy: [a.test, b.test] }');
    const proxies = (env) => datadogProxies(new AgentConfig(env, file));
    expect(proxies({})).toEqual({ https: 'http://file', noProxy: ['a.test', 'b.test'] });
    expect(proxies({ HTTPS_PROXY: 'usual' }).https).toBe('http://usual');
    expect(proxies({ HTTPS_PROXY: 'usual', DD_PROXY_HTTPS: 'own' }).https).toBe('http://own');
  });
});

describe("the environment's proxy", () => {
  let proxy;
  const hosts = () => [...new Set(proxy.seen.map(({ host }) => host))];
  beforeEach(async () => {
    proxy = await keep(startProxy());
    process.env = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url };
  });

  test('is used for VPSie', async () => {
    const { url, host } = await answering('{"error":false,"data":7}');
    const credentials = () => parseSecret({ url, token: 'token' }, 'vpsie-secret');
    const connection = new Connection({ credentials, requestsPerMinute: 60 });
    const { data } = await connection.call({ action: 'ask', method: 'GET', path: '/any' });
    expect([data, hosts()]).toEqual([7, [host]]);
  });

  test("is used for Google's tokens and APIs", async () => {
    const gke = await keep(GkeSimulator.start());
    const key = parseKeySecret({ 'key.json': gke.key() }, { namespace: 'a', name: 'b' });
    const client = new GoogleClient({ urls: gke.urls, credentials: () => key });
    await client.container.listPools({
      project: gke.project,
      location: 'us-central1',
      cluster: 'sandbox',
    });
    expect(proxy.seen.map(({ method }) => method)).toEqual(['POST', 'GET']);
  });

  test('is used for Datadog and Prometheus', async () => {
    const [datadog, prometheus] = [await answering(), await answering()];
    Object.assign(process.env, { DD_API_KEY: 'a', DD_APP_KEY: 'b', DATADOG_HOST: datadog.url });
    const args = ['--external-metrics', '--prometheus-url', prometheus.url];
    const options = externalMetricOptions(
      addWorkerFlags(new Command()).parse(args, { from: 'user' }),
    );
    for (const source of createSources(options, {
      log: silentLogger(),
      metrics: createMetrics(),
    })) {
      await source.fetch([{ text: 'up', window: 1000 }], { signal: new AbortController().signal });
    }
    expect(hosts()).toEqual([datadog.host, prometheus.host]);
  });

  test("is not used for Workload Identity's metadata server", async () => {
    const metadata = await keep(
      listen(({ url }, response) => {
        const headers = { 'metadata-flavor': 'Google', 'content-type': 'application/json' };
        const token = `for ${new URL(url, 'http://any').searchParams.get('scopes')}`;
        response.writeHead(200, headers).end(JSON.stringify({ access_token: token }));
      }),
    );
    process.env.GCE_METADATA_HOST = metadata.host;
    const tokens = new Tokens({ credentials: () => 'workload-identity' });
    expect(await tokens.get()).toBe('for https://www.googleapis.com/auth/cloud-platform');
    expect(hosts()).toEqual([]);
  });

  test.each([false, true])('is not used for Kubernetes, whose proxy-url is: %s', async (hasOwn) => {
    const { pem } = await writeCertificates(folder);
    const [server, own] = [await answering('{"kind":"Pod"}', pem), await keep(startProxy())];
    const cluster = {
      server: server.url,
      'certificate-authority-data': btoa(pem.ca),
      'tls-server-name': GATEWAY_NAME,
      ...(hasOwn && { 'proxy-url': own.url }),
    };
    const path = join(folder, 'kubeconfig');
    const contexts = [{ name: 'c', context: { cluster: 'c', user: 'me' } }];
    writeFileSync(path, JSON.stringify({ clusters: [{ name: 'c', cluster }], contexts }));
    const kube = new KubeClient(loadKubeconfig({ path, context: 'c' }));
    expect(await kube.get(Resource.pods, { name: 'web' })).toEqual({ kind: 'Pod' });
    kube.close();
    expect([proxy.seen.length, own.seen.length]).toEqual([0, Number(hasOwn)]);
  });
});
