// `simulate` with the real Prometheus, and its page and that of `savings` in a real browser.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { request as forward } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readReplicaHistory } from '../../adapters/prometheus/replicas.js';
import { DAY } from '../../core/load/load.js';
import { HOUR, MINUTE } from '../../core/time.js';
import { until } from '../../sandbox/until.js';
import { findBrowser, NO_BROWSER, openBrowser } from '../support/browser.js';
import { rawNode, rawPod } from '../support/builders.js';
import { runCli } from '../support/cli.js';
import { listen } from '../support/http-server.js';
import { nodeGroup, offerings, workload } from '../support/manifests.js';
import { startPrometheus } from '../support/prometheus.js';

let dir;
async function file(name, content) {
  const path = join(dir, name);
  await writeFile(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'simulate-'));
});
afterAll(() => rm(dir, { recursive: true }));

async function simulate(sizes, flags, input = '') {
  const manifests = await file('cluster.json', [nodeGroup(), workload('Deployment', 'web')]);
  const inputs = ['-f', manifests, '--offerings', await file('sizes.json', sizes)];
  return runCli(['simulate', ...inputs, ...flags], input);
}

describe('a load from Prometheus', () => {
  const TOKEN = 'a-secret-token';
  const now = Math.floor(Date.now() / MINUTE) * MINUTE;
  const first = now - 8 * DAY;
  const day = (count) => first + count * DAY;
  const inGap = (at) => at > day(2) && at < day(2) + HOUR;
  const deployment = (name, more = '') =>
    `kube_deployment_spec_replicas{namespace="default",deployment="${name}"${more}}`;
  /** Each gives its replicas at a time, or nothing where it has no sample. */
  const SERIES = {
    [deployment('web', ',pod="first"')]: (at) => (at < day(1) ? 2 : 3),
    [deployment('web', ',pod="second"')]: (at) => at >= day(7) && 3,
    [deployment('brief')]: (at) => at >= day(3) && at <= day(4) && 4,
    [deployment('stranger', ',cluster="a\\"b"')]: (at) => at >= day(7) && 9,
    'kube_statefulset_replicas{namespace="monitoring",exported_namespace="default",statefulset="db"}':
      () => 1,
  };

  /** A Prometheus with no data yet takes samples from the past, if one scrape brings them all. */
  function history() {
    const lines = [];
    for (let at = first; at <= now; at += 5 * MINUTE) {
      for (const [series, replicasAt] of Object.entries(SERIES)) {
        if (replicasAt(at) && !inGap(at)) lines.push(`${series} ${replicasAt(at)} ${at}\n`);
      }
    }
    return lines.join('');
  }

  let exporter, prometheus, gateway;
  beforeAll(async () => {
    const scrapes = [history()];
    exporter = await listen((_, response) =>
      response.setHeader('content-type', 'text/plain').end(scrapes.pop()),
    );
    prometheus = await startPrometheus({ targets: [exporter.host], interval: '3s' });
    gateway = await listen((request, response) => {
      const { url, method, headers } = request;
      if (headers.authorization !== `Bearer ${TOKEN}`) {
        return response.writeHead(401).end(JSON.stringify({ error: `${headers.authorization}?` }));
      }
      const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode));
      request.pipe(forward(prometheus.url + url, { method, headers }, relay));
    });
    await until('the scrape', async () => (await prometheus.query('up == 1')).length > 0);
  });
  afterAll(() => Promise.all([prometheus?.stop(), exporter?.stop(), gateway?.stop()]));

  const read = (options) => readReplicaHistory({ url: prometheus.url }, { now, ...options });
  const known = (kind, name) => ({ kind, key: `default/${name}`, replicas: 1 });

  test('covers more points than one query may, with duplicates, gaps and strangers', async () => {
    const load = await read({ sinceMs: 9 * DAY });
    const deployments = ['web', 'brief', 'new'].map((name) => known('Deployment', name));
    const { steps, notes } = load.stepsFor([...deployments, known('StatefulSet', 'db')]);
    const stepsOf = (name) =>
      steps.flatMap(({ t, workload, replicas }) =>
        workload === `default/${name}` ? [[t * 1000, replicas]] : [],
      );
    expect(load.start).toBe(first);
    expect(stepsOf('web')).toEqual([
      [0, 2],
      [DAY, 3],
      [8 * DAY, 3],
    ]);
    expect(stepsOf('db')).toEqual([
      [0, 1],
      [8 * DAY, 1],
    ]);
    // Prometheus repeats a series' last sample for five minutes.
    expect(stepsOf('brief')).toEqual([
      [0, 0],
      [3 * DAY, 4],
      [4 * DAY + 6 * MINUTE, 0],
      [8 * DAY, 0],
    ]);
    expect(notes).toEqual([
      expect.stringContaining('so the run is shorter'),
      expect.stringContaining('gaps of 54m'),
      expect.stringContaining('are left out: default/stranger.'),
      expect.stringContaining('keep their replicas: default/new.'),
    ]);
  });

  test('a label narrows the series, and stays text in the query', async () => {
    const load = await read({ sinceMs: HOUR, labels: { cluster: 'a"b' } });
    expect(() => load.stepsFor([known('Deployment', 'web')])).toThrow('It has default/stranger.');
    await expect(read({ sinceMs: HOUR, labels: { cluster: 'c' } })).rejects.toThrow(
      'Does it scrape kube-state-metrics?',
    );
  });

  const withToken = async (token) =>
    simulate(offerings, [
      ...['--prometheus', gateway.url, '--since', '10m', '-o', 'json'],
      ...['--prometheus-bearer-token-file', await file('token', `${token}\n`)],
    ]);

  test('the command plays it, with a token from a file', async () => {
    const { stdout, stderr } = await withToken(TOKEN);
    expect(JSON.parse(stdout)).toMatchObject({ seconds: 600, podsCreated: 3, podsPending: 0 });
    expect(stderr).toContain('left out: default/db, default/stranger.');
  });

  test('a refusal is one line without the token', async () => {
    expect(await withToken('a-wrong-token')).toEqual({
      status: 1,
      stdout: '',
      stderr: 'error: Prometheus could not be queried: Bearer [redacted]?\n',
    });
  });
});

const isLeftOut = !findBrowser() && !process.env.REQUIRE_BROWSER;
if (isLeftOut) process.stderr.write(`\nThe test of simulate's page was left out. ${NO_BROWSER}\n`);

(isLeftOut ? describe.skip : describe)('the page', () => {
  let browser, server, served;
  beforeAll(async () => {
    server = await listen((_, response) =>
      response.setHeader('content-type', 'text/html').end(served),
    );
    browser = await openBrowser();
  });
  afterAll(() => Promise.all([browser?.close(), server?.stop()]));

  async function show(html) {
    served = html;
    const { page } = browser;
    const [requests, errors] = [[], []];
    page.on('request', (request) => requests.push(request.url()));
    page.on('pageerror', (error) => errors.push(error));
    page.on('console', (message) => errors.push(message.text()));
    await page.goto(server.url);
    return { page, requests, errors };
  }

  test('plots each run with no network, and keeps names as text', async () => {
    const size = '</script><img src=x>$&';
    const compared = await file('<img src=y>.json', nodeGroup());
    const { stdout } = await simulate(
      [{ ...offerings[0], id: size }],
      ['--load', '-', '--compare', compared, '-o', 'html'],
      'time_s,workload,replicas\n0,web,3\n600,web,3',
    );
    const { page, requests, errors } = await show(stdout);

    expect(await page.getByRole('rowheader').allTextContents()).toEqual(
      expect.arrayContaining(['baseline', compared]),
    );
    expect(await page.locator('canvas').count()).toBe(8);
    expect(await page.locator('img').count()).toBe(0);
    await page.locator('.u-over').first().hover();
    const valuesOf = (label) =>
      page.locator('.u-series', { hasText: label }).locator('.u-value').allTextContents();
    await until('the legend to show values', async () => (await valuesOf('Bill'))[1]);
    expect(await valuesOf('Bill')).toEqual(['40.2', '40.2']);
    expect(await valuesOf(size)).toEqual(['2', '2']);
    expect({ requests, errors }).toEqual({ requests: [`${server.url}/`], errors: [] });
  });

  test('of savings draws its charts with no network, and keeps names as text', async () => {
    const name = '</pre><img src=x>$&';
    const sizes = [{ id: name, monthlyPrice: 1500, allocatable: { cpu: 4, memory: '8Gi' } }];
    const pod = rawPod(name, { nodeName: 'a', owner: null, cpu: 1, memory: '2Gi' });
    const dump = JSON.stringify([rawNode('a'), rawNode('b'), rawNode(name, { cpu: 9 }), pod]);
    const flags = ['-f', '-', '--offerings', await file('sizes.json', sizes), '-o', 'html'];
    const { page, requests, errors } = await show(
      (await runCli(['savings', ...flags], dump)).stdout,
    );

    expect(await page.locator('.tiles strong').allTextContents()).toEqual([
      '3,000.00',
      '2,625.00',
      '1,500.00',
      '1,500.00',
    ]);
    expect(await page.getByRole('rowheader', { name }).count()).toBe(2);
    expect(await page.locator('img').count()).toBe(0);
    const widthOf = async (at) => (await page.locator('.bars rect').nth(at).boundingBox()).width;
    expect((await widthOf(1)) / (await widthOf(0))).toBeCloseTo(0.5, 1);
    expect({ requests, errors }).toEqual({ requests: [`${server.url}/`], errors: [] });
  });
});
