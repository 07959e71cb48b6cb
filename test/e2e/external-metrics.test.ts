// The real HPA controller and aggregation layer, a real Prometheus, and two simulated Datadogs.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MetricStore, storeKey } from '../../adapters/external-metrics/store.js';
import { KubeClient } from '../../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { ALWAYS_ACTIVE } from '../../core/external-metrics/demand.js';
import { reservePort } from '../../programs/ports.js';
import { supervise } from '../../programs/process.js';
import { untilMetricsApi } from '../../sandbox/aggregation.js';
import { DatadogSimulator } from '../../sandbox/datadog/simulator.js';
import { accountOf, withoutDatadogSettings } from '../../sandbox/datadog/worker-config.js';
import { runDemo } from '../../sandbox/demo/demo.js';
import { METRICS_SCRIPT } from '../../sandbox/demo/metrics.js';
import { HPAS, metricsOn, QUERIES } from '../support/external-metrics.js';
import { listen } from '../support/http-server.js';
import { follow } from '../support/manual.js';
import { startPrometheus } from '../support/prometheus.js';
import { until, useStage } from '../support/stage.js';
import { GATEWAY_NAME, writeCertificates } from '../support/tls-gateway.js';

const PASSWORD = 'open sesame';
const PASSWORD_HASH = '$2b$04$nf3WE4uItICpT3M8k7kcVe2wSS5JfSgVEm7.7u3XZ23cZkf.7W6Ee';
const SHARDS = '/api/v1/namespaces/kube-system/configmaps?labelSelector=autoscaler.vpsie.com/store';
const WORKFLOW = ['-w', 'external-metrics'];

const folder = mkdtempSync(join(tmpdir(), 'vpsie-external-metrics-'));
const provider = { endpoints: [] };
let jobs = 0;
let lag = 0;
let datadog, standby, exporter, prometheus;

function exposition() {
  return [
    `Jobs{queue="v1.2",zone="a"} ${jobs / 2}`,
    `Jobs{queue="v1.2",zone="b"} ${jobs / 2}`,
    'Jobs{queue="v1x2",zone="a"} 1000',
    ...Object.entries({ default: 10, prod: 150, '': 1 }).map(
      ([namespace, value]) => `waiting{namespace="${namespace}"} ${value}`,
    ),
    'only_in_prod{namespace="prod"} 1',
    `lag{partition="0"} 30`,
    `lag{partition="1"} ${lag}`,
    `abandoned 5 ${Date.now() - 200_000}`,
    '',
  ].join('\n');
}

beforeAll(async () => {
  standby = await DatadogSimulator.start();
  provider.endpoints.push(accountOf(standby));
  exporter = await listen((_, response) => response.end(exposition()));
  const { files } = await writeCertificates(folder);
  writeFileSync(join(folder, 'password'), `${PASSWORD}\n`);
  prometheus = await startPrometheus({
    targets: [exporter.host],
    webConfig: {
      basic_auth_users: { autoscaler: PASSWORD_HASH },
      tls_server_config: { cert_file: files.cert, key_file: files.key },
    },
  });
  stage.workerArgs.push(
    `--prometheus-url=${prometheus.url}`,
    '--prometheus-username=autoscaler',
    `--prometheus-password-file=${join(folder, 'password')}`,
    `--prometheus-tls-ca=${files.ca}`,
    `--prometheus-tls-server-name=${GATEWAY_NAME}`,
  );
});
const stage = useStage({ externalMetrics: provider });
const { read, replicas, autoscale, define, untilServed, untilReplicas, untilStatus, clear } =
  metricsOn(stage);

beforeAll(() => void (datadog = stage.sandbox.datadog));
afterEach(async () => {
  await clear();
  datadog.reset();
  standby.reset();
});
afterAll(async () => {
  await Promise.all([standby, exporter, prometheus].map((part) => part?.stop()));
  rmSync(folder, { recursive: true });
});

const stored = async () =>
  (await stage.api.list(SHARDS)).flatMap(({ data = {} }) => Object.values(data));
const runningWorkflows = async () => {
  const args = ['workflow', 'list', '--query', 'ExecutionStatus = "Running"', '-o', 'json'];
  return JSON.parse(await stage.sandbox.temporal(...args)).map((each) => each.execution.workflowId);
};
const untilRefreshes = (count) => {
  const target = datadog.requests.length + count;
  return until(`${count} more requests`, () => datadog.requests.length >= target);
};

test('an HPA follows a Datadog metric up and down, and holds while it is stale', async () => {
  datadog.set('Queue.depth', 50, { queue: 'orders' });
  datadog.set('Queue.depth', 900, { queue: 'mail' });
  await stage.deploy('web', 1);
  await autoscale('web', { name: 'Queue.depth', selector: { matchLabels: { queue: 'orders' } } });
  await untilReplicas('web', 5);
  expect(datadog.requests[0]).toMatchObject({
    query: 'avg:Queue.depth{queue:orders}.rollup(30)',
    seconds: 300,
  });
  const reply = await follow('docs/external-metrics.md#when-a-metric-fails', stage.sh);
  expect(JSON.parse(reply).items).toMatchObject([{ value: '50' }]);
  expect(await read('queue.depth', 'queue=mail')).toMatch(/^404 /);
  expect(await read('queue.depth', 'queue=orders', 'kube-public')).toMatch(/^404 /);

  datadog.set('Queue.depth', 20, { queue: 'orders' });
  datadog.freeze('Queue.depth', 150_000);
  expect(await stage.untilEvent('web', 'ExternalMetricFailed')).toMatchObject({
    type: 'Warning',
    involvedObject: { kind: 'HorizontalPodAutoscaler' },
    message: 'Queue.depth{queue=orders}: Stale: the data is over 2m old',
  });
  await until('the HPA controller to be told', async () => {
    const { conditions } = (await stage.api.get(`${HPAS}/web`)).status;
    return conditions.some(({ reason }) => reason === 'FailedGetExternalMetric');
  });
  expect(await read('queue.depth', 'queue=orders')).toMatch(/^503 Stale/);
  expect(await replicas('web')).toBe(5);

  datadog.set('Queue.depth', 20, { queue: 'orders' });
  await untilReplicas('web', 2);
  await stage.untilEvent('web', 'ExternalMetricRecovered');
});

test('one bad query among good ones fails alone, and each DatadogMetric shows its own state', async () => {
  datadog.set('load', 7, { cluster: 'sandbox' });
  await define('DatadogMetric', 'good', 'sum:load{cluster:%%tag_kube_cluster_name%%}');
  await define('DatadogMetric', 'bad', 'median:load{*}');
  await define('DatadogMetric', 'nosy', 'sum:load{key:%%env_PATH%%}');
  await define('DatadogMetric', 'unused', 'min:load{*}');
  await define('DatadogMetric', 'always', 'max:load{*}', { [ALWAYS_ACTIVE]: 'true' });
  const good = { name: 'datadogmetric@default:good', selector: { matchLabels: { any: 'thing' } } };
  await autoscale('mixed', 'load', 'datadogmetric@default:bad', good);

  const status = (name, matches) => untilStatus('DatadogMetric', name, matches);
  expect(await status('good', (now) => now.currentValue === '7')).toMatchObject({
    autoscalerReferences: 'hpa:default/mixed',
    Active: { status: 'True' },
    Valid: { status: 'True' },
    Updated: { status: 'True' },
  });
  expect(await status('bad', (now) => now.Error.status === 'True')).toMatchObject({
    Valid: { status: 'False' },
    Error: { message: expect.stringMatching(/Datadog refused the query: .*median:load/) },
  });
  expect((await status('nosy', Boolean)).Error.message).toMatch(/not listed in --query-env/);
  expect((await status('unused', Boolean)).Active.status).toBe('False');
  await status('always', (now) => now.currentValue === '7');
  await untilServed('load', 7);
  expect(await read('datadogmetric@default:good', 'any=thing')).toBe('7');
  expect(await read('datadogmetric@default:bad')).toMatch(/^503 Datadog refused/);
  await stage.untilEvent('mixed', 'SelectorIgnored');
  const sent = datadog.requests.map(({ query }) => query);
  expect(sent.some((query) => query.includes('median:') && query.includes('avg:'))).toBe(true);
  expect(sent.join()).not.toMatch(/min:|key:/);
  expect(standby.requests).toEqual([]);

  await stage.api.patch(`${QUERIES.DatadogMetric}/bad`, { spec: { query: 'avg:load{*}' } });
  await untilServed('datadogmetric@default:bad', 7);
  expect(await stage.sandbox.kubectl('get', 'datadogmetrics', 'good')).toMatch(
    /True +True +7 +hpa:/,
  );
});

test('queries fail over to a second endpoint, and come back', async () => {
  datadog.set('load', 1);
  standby.set('load', 2);
  await autoscale('redundant', 'load');
  await untilServed('load', 1);
  datadog.outage = 503;
  await untilServed('load', 2);
  datadog.outage = undefined;
  await untilServed('load', 1);
  expect(await stage.events('redundant', 'ExternalMetricFailed')).toEqual([]);
  expect(await stage.metrics()).toContain(`endpoint="${datadog.url}",status="503"}`);
});

test('an HPA follows a real Prometheus up and down, and holds while one series says -1', async () => {
  jobs = 60;
  const queues = { key: 'queue', operator: 'In', values: ['v1.2', 'other'] };
  await Promise.all([stage.deploy('web', 1), stage.deploy('consumer', 1)]);
  await autoscale('web', { name: 'prometheus@Jobs', selector: { matchExpressions: [queues] } });
  await autoscale('consumer', 'prometheus@lag');
  await Promise.all([untilReplicas('web', 6), untilReplicas('consumer', 3)]);
  jobs = 20;
  lag = -1;
  await untilReplicas('web', 2);
  await until('the HPA to name the value', async () => {
    const { conditions } = (await stage.api.get(`${HPAS}/consumer`)).status;
    return conditions.some(({ message }) => message.includes('The value is -1'));
  });
  expect(await replicas('consumer')).toBe(3);
});

test("a plain name sums its namespace's series and those of none, unless it names others", async () => {
  const waiting = (selector) => ({ name: 'prometheus@waiting', selector });
  await autoscale(
    'mail',
    'prometheus@only_in_prod',
    waiting({ matchLabels: { namespace: 'prod' } }),
    waiting({ matchExpressions: [{ key: 'namespace', operator: 'Exists' }] }),
    waiting(),
  );
  await untilServed('prometheus@waiting', 11);
  expect(await read('prometheus@waiting', 'namespace=prod')).toBe('150');
  expect(await read('prometheus@waiting', 'namespace')).toBe('160');
  expect(await read('prometheus@only_in_prod')).toMatch(/whose namespace is default or unset/);
});

test('a PrometheusMetric gives one finite number, or says why not', async () => {
  const cases = {
    vector: ['max(Jobs)', /^1000$/],
    scalar: ['1 / 4', /^0.25$/],
    old: ['abandoned', /^5$/],
    several: ['Jobs', /several series/],
    none: ['absent_metric', /no recent data/],
    nan: ['0 / 0', /is NaN/],
    infinite: ['1 / 0', /is Infinity/],
    matrix: ['Jobs[1m]', /gives a matrix/],
    broken: ['sum(', /Prometheus refused the query: .*parse error/],
  };
  for (const [name, [query]] of Object.entries(cases))
    await define('PrometheusMetric', name, query);
  const names = Object.keys(cases).map((name) => `prometheusmetric@default:${name}`);
  const injected = { matchLabels: { queue: 'x"} or vector(9) #' } };
  await autoscale('many', ...names, 'prometheus@abandoned');
  await autoscale('sly', { name: 'prometheus@Jobs', selector: injected });

  await untilServed('prometheusmetric@default:old', 5);
  for (const [name, [, expected]] of Object.entries(cases)) {
    const says = (now) => now.currentValue || now.Error.message;
    const settled = (now) => says(now) && (name !== 'vector' || now.currentValue);
    expect(says(await untilStatus('PrometheusMetric', name, settled))).toMatch(expected);
  }
  expect(await read('prometheusmetric@default:scalar')).toBe('0.25');
  expect(await read('prometheus@abandoned')).toMatch(/^503 Prometheus has no recent data/);
  expect((await stage.untilEvent('sly', 'ExternalMetricFailed')).message).toMatch(/no recent data/);
});

test('new values add no history, no secret shows, and entries are collected without the workflow', async () => {
  datadog.set('load', 1);
  await autoscale('quiet', 'load');
  await until('older entries to go', async () => {
    const entries = await stored();
    return entries.length === 1 && entries[0].includes('"default/load"');
  });
  const details = ['workflow', 'query', ...WORKFLOW, '--name', '__temporal_workflow_metadata'];
  await until('the summary', async () =>
    (await stage.sandbox.temporal(...details)).includes('Serving 1 of 1 external metrics'),
  );
  const history = () => stage.sandbox.temporal('workflow', 'show', ...WORKFLOW, '-o', 'json');
  const before = await history();
  for (const value of [2, 3]) {
    datadog.set('load', value);
    await untilServed('load', value);
  }
  expect(await history()).toBe(before);

  const visible = [before, stage.worker.logs(), await stage.metrics(), ...(await stored())].join();
  for (const secret of [datadog.apiKey, datadog.appKey, standby.apiKey, PASSWORD]) {
    expect(visible).not.toContain(secret);
  }

  await stage.sandbox.temporal('workflow', 'terminate', ...WORKFLOW);
  await stage.api.delete(`${HPAS}/quiet`);
  await until('the store to be empty', async () => (await stored()).length === 0);
});

test('the store leaves out what would not fit in its ConfigMaps', async () => {
  const kube = new KubeClient(loadKubeconfig({ path: stage.sandbox.kubeconfig }));
  const store = new MetricStore(kube, { namespace: 'default', name: 'full' }, silentLogger());
  const entry = { metric: '€'.repeat(300), error: '€'.repeat(300), query: 'q', checkedAt: 1 };
  const keys = Array.from({ length: 5000 }, (_, index) => storeKey(String(index)));
  try {
    await store.shards.start();
    const leftOut = await store.save(new Map(keys.map((key) => [key, entry])));
    expect(leftOut).toContain(keys.at(-1));
    expect(store.get(keys[3000])).toEqual(entry);
    expect((await store.load()).size).toBe(5000 - leftOut.length);
  } finally {
    store.shards.stop();
    kube.close();
  }
});

test('a metric rises, then pods, then machines, and all the way back: the demo', async () => {
  const acts = [];
  const display = {
    heading: () => void acts.push(undefined),
    show: (scene) => void (acts[acts.length - 1] = scene),
    close() {},
  };
  const { signal } = new AbortController();
  await runDemo({ sandbox: stage.sandbox, display, signal }, METRICS_SCRIPT);
  expect(acts.map(({ running }) => running)).toEqual([1, 24, 1]);
  expect(acts.map(({ billed }) => Math.min(billed, 2))).toEqual([1, 2, 1]);
});

test('with no cloud credentials, one replica fetches a new metric at once and another serves it', async () => {
  await stage.killWorker();
  await stage.api.delete('/api/v1/namespaces/kube-system/secrets/vpsie-secret');
  const alone = [...stage.workerArgs, '--node-scaling=false'];
  const env = {
    DD_EXTERNAL_METRICS_PROVIDER_REFRESH_PERIOD: '3600',
    DD_EXTERNAL_METRICS_PROVIDER_HPA_LABEL_SELECTOR: '!theirs',
  };
  // The first takes the API's port, and never leads, because it never reaches a Temporal.
  const nowhere = `--temporal-address=127.0.0.1:${await reservePort()}`;
  await stage.sandbox.startWorker([...alone, nowhere], { env });
  await until("the last worker's workflows to end", async () => {
    const running = await runningWorkflows();
    for (const id of running) {
      await stage.sandbox.temporal('workflow', 'terminate', '-w', id).catch(() => {});
    }
    return running.length === 0;
  });
  await stage.sandbox.startWorker(alone, { env });
  await untilMetricsApi(stage.api);

  for (const [index, name] of ['first', 'second'].entries()) {
    datadog.set(name, index + 1);
    await autoscale(name, name);
    await untilServed(name, index + 1);
  }
  expect(datadog.requests.map(({ query }) => query)).toEqual([
    'avg:first{*}.rollup(30)',
    'avg:second{*}.rollup(30)',
  ]);

  await stage.api.patch(`${HPAS}/first`, { metadata: { labels: { theirs: 'yes' } } });
  await until('that HPA to be left alone', async () => (await read('first')).startsWith('404'));
});

test("a worker that is started from sandbox.json takes the sandbox's API over", async () => {
  await Promise.all(stage.sandbox.workers.map((worker) => worker.stop(0)));
  const [command, ...args] = [...stage.sandbox.worker.command, ...stage.workerArgs];
  const env = { ...withoutDatadogSettings(process.env), ...stage.sandbox.worker.env };
  const worker = supervise({ command, args: [...args, '--node-scaling=false'], env });
  try {
    await fetch(`${stage.sandbox.datadogMetricsUrl}?name=by_hand&value=8`, { method: 'POST' });
    await autoscale('by-hand', 'by_hand');
    await untilServed('by_hand', 8);
  } finally {
    await worker.stop();
  }
});

test('a dry run says what it would serve, and writes nothing', async () => {
  datadog.set('previewed', 4);
  await define('DatadogMetric', 'dry', 'sum:previewed{*}', { [ALWAYS_ACTIVE]: 'true' });
  const before = await stored();
  const worker = await stage.startWorker(['--dry-run', '--node-scaling=false']);
  await untilRefreshes(2);
  expect(worker.logs()).toContain('Would serve datadogmetric@default:dry as 4');
  expect(await stored()).toEqual(before);
  expect((await stage.api.get(`${QUERIES.DatadogMetric}/dry`)).status).toBeUndefined();
});

test('the workflow ends once the feature is turned off', async () => {
  expect(await runningWorkflows()).toContain('external-metrics');
  await Promise.all(stage.sandbox.workers.map((worker) => worker.stop(0)));
  await stage.sandbox.startWorker(['--external-metrics=false']);
  await until('it to end', async () => !(await runningWorkflows()).includes('external-metrics'));
});
