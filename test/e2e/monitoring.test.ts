// The dashboard and the alerts, on a real Prometheus that scrapes the worker through a series of failures.
import { readManifests } from '../../sandbox/manifests.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { startPrometheus, type Prometheus } from '../support/prometheus.js';
import {
  groupingLabelsOf,
  readAlerts,
  RULE_FILE,
  selectorsOf,
  shippedQueries,
} from '../support/promql.js';
import { Size, Stage } from '../support/stage.js';

const stage = new Stage([]);
let prometheus: Prometheus;

beforeAll(async () => {
  stage.sandbox = await startSandbox({
    worker: false,
    bootSeconds: 0.3,
    gke: true,
    stateMonitor: true,
    externalMetrics: true,
    watermark: true,
  });
  const targets = [new URL(stage.sandbox.metricsUrl).host];
  [prometheus] = await Promise.all([
    startPrometheus({ targets, ruleFiles: [RULE_FILE] }),
    stage.startWorker(['--drain-settle=300ms', '--gke-node-pools', '--watermark-period=300ms']),
  ]);
});
afterAll(() => Promise.all([prometheus?.stop(), stage.sandbox?.stop()]));

/** Pending or firing: none of them is given the minutes that it takes to fire. */
async function raised() {
  const { alerts } = await prometheus.api('alerts');
  return alerts.map(({ labels }) => labels.alertname.replace('VpsieAutoscaler', ''));
}
const untilRaised = (name) =>
  until(`the alert ${name}`, async () => (await raised()).includes(name));
const untilValue = (expr, wanted) =>
  until(`${expr} to be ${wanted}`, async () => {
    const [sample] = await prometheus.query(`vpsie_autoscaler_${expr}`);
    return sample && Math.abs(sample.value - wanted) < 0.01;
  });

/** What a query names that Prometheus has never seen. */
async function faultsOf({ expr, shows }) {
  const faults = [];
  const known = new Set();
  for (const { selector, name, labels } of selectorsOf(expr)) {
    const series = await prometheus.api('series', { 'match[]': selector });
    if (series.length === 0) faults.push(`no series ${selector}`);
    const present = new Set(series.flatMap(Object.keys));
    faults.push(...labels.filter((one) => !present.has(one)).map((one) => `no ${one} on ${name}`));
    present.forEach((label) => known.add(label));
  }
  const grouped = groupingLabelsOf(expr);
  const isKept = (label) => known.has(label) && (grouped.includes(label) || !/\bby\b/.test(expr));
  const lost = [...grouped, ...shows].filter((label) => !isKept(label));
  await prometheus.query(expr);
  return [...faults, ...lost.map((label) => `no label ${label}`)];
}

test('a healthy group raises no alert, and shows its cost and its load', async () => {
  await stage.applyGroup('web', { kubeSizeID: Size.large, maxNodes: 2 });
  await stage.deploy('shop', 1, { cpu: '1584m' });
  await untilValue('nodegroup_ready_nodes', 1);
  await untilValue('nodegroup_cost_hourly * 730', 74);
  await untilValue('node_utilization_cpu_percent', 20);
  await until('no alert', async () => (await raised()).length === 0);

  const quietAt = Date.now();
  await until('the rules to be evaluated again', async () => {
    const { groups } = await prometheus.api('rules');
    return groups.every(({ lastEvaluation }) => Date.parse(lastEvaluation) > quietAt);
  });
  expect(await raised()).toEqual([]);
});

test('a replacement by a cheaper machine lowers the cost of the group and of its namespace', async () => {
  await stage.patchGroup('web', { kubeSizeID: Size.small });
  await untilValue('nodegroup_cost_hourly * 730', 20);
  await untilValue('namespace_cost_hourly{namespace="default"} * 730 < bool 20', 1);
});

test('a protected pod is counted as a blocked removal', async () => {
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
  await stage.deploy('keeper', 1, { cpu: '100m', annotations });
  await stage.untilRunning('keeper', 1);
  await stage.scale('shop', 0);
  await untilValue('safety_check_failures_total{check_type="protection"}', 1);
  await untilValue('vpsienode_standing{code="ProtectedPod"}', 1);
});

test('a full group, a stock-out, a failing delete and the stop switch raise their alerts', async () => {
  await stage.scale('shop', 3);
  await untilRaised('GroupFull');

  stage.vpsie.switches.sizes[Size.medium] = { outOfStock: true };
  await stage.applyGroup('scarce', { kubeSizeID: Size.medium, minNodes: 1 });
  await untilRaised('GroupError');
  await untilRaised('GroupShort');

  stage.vpsie.failNext('deleteWorker', 'error-500', { times: Infinity });
  await stage.scale('shop', 0);
  await untilRaised('MachineNeedsAttention');

  await stage.setStopSwitch(true);
  await untilRaised('Stopped');
  await stage.setStopSwitch(false);
});

test('the other features show their work, and raise their alerts', async () => {
  const { api, datadog, gke } = stage.sandbox;
  const [[monitor], [watermark], [pool]] = await Promise.all(
    ['statemonitor', 'watermark', 'gke-node-pool'].map((name) =>
      readManifests(`examples/${name}.yaml`),
    ),
  );
  datadog.limitRate(100_000, 60_000);
  datadog.set('nginx.net.request_per_s', 120, { app: 'web' });
  gke.failNext('createPool', 'denied', { times: Infinity });
  await stage.deploy('web', 2, { cpu: '10m' });
  const misplaced = { metadata: { name: 'misplaced' }, spec: { ...monitor.spec, namespace: 'x' } };
  for (const manifest of [monitor, { ...monitor, ...misplaced }, watermark, pool]) {
    await api.apply(manifest);
  }
  await untilValue('watermark_value', 60);
  await untilValue('state_monitor_errors_total{monitor="misplaced"} > bool 0', 1);
  await untilValue('google_api_errors_total{reason="Denied"} > bool 0', 1);
  await untilRaised('NodePoolOutOfSync');

  datadog.freeze('nginx.net.request_per_s', 600_000);
  await untilRaised('ExternalMetricsFailing');
  await untilRaised('WatermarkInactive');
});

test('every query is valid, and names only series and labels that Prometheus has scraped', async () => {
  const faults = [];
  for (const query of shippedQueries()) {
    faults.push(...(await faultsOf(query)).map((fault) => `${query.title}: ${fault}`));
  }
  expect(faults).toEqual([]);
});

test('that check finds a name without our prefix, and labels that we do not export', async () => {
  const expr = 'sum by (pool) (nodegroup_ready_nodes + vpsie_autoscaler_leader{role!="x"})';
  expect(await faultsOf({ expr, shows: ['job'] })).toEqual([
    'no series nodegroup_ready_nodes',
    'no role on vpsie_autoscaler_leader',
    'no label pool',
    'no label job',
  ]);
});

test('every alert is loaded, and says what to do', async () => {
  const { groups } = await prometheus.api('rules');
  const rules = groups.flatMap((group) => group.rules);
  expect(rules).toHaveLength(readAlerts().length);
  for (const rule of rules) {
    expect(rule).toMatchObject({
      health: 'ok',
      labels: { severity: expect.stringMatching(/^(warning|critical)$/) },
      annotations: { summary: expect.any(String), description: expect.any(String) },
    });
  }
});

test('a Temporal that is down, and then a worker that is, raise their alerts', async () => {
  await stage.sandbox.temporalServer.stop();
  await stage.patchGroup('web', { maxNodes: 3 });
  await untilRaised('CannotReachTemporal');
  await untilRaised('CannotDecide');
  await stage.killWorker();
  await untilRaised('Down');
});
