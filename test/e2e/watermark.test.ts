import { untilMetricsApi } from '../../sandbox/aggregation.js';
import { readManifests } from '../../sandbox/manifests.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { HPAS, metricsOn } from '../support/external-metrics.js';
import { follow, followEach } from '../support/manual.js';
import { startMetricsServer } from '../support/metrics-server.js';
import { DEPLOYMENTS, Stage } from '../support/stage.js';

const WPAS = '/apis/datadoghq.com/v1alpha1/namespaces/default/watermarkpodautoscalers';
const METRIC = 'nginx.net.request_per_s';
const PAUSED = 'autoscaler.vpsie.com/paused';
const SHORT_WINDOWS = {
  upscaleForbiddenWindowSeconds: 1,
  downscaleForbiddenWindowSeconds: 1,
  scaleDownLimitFactor: 50,
};

const stage = new Stage([]);
let sandbox;
let metricsServer: Awaited<ReturnType<typeof startMetricsServer>>;
let example;

beforeAll(async () => {
  sandbox = stage.sandbox = await startSandbox({
    watermark: true,
    externalMetrics: true,
    workerArgs: ['--node-scaling=false', '--watermark-period=300ms', '--leader-election=false'],
  });
  metricsServer = await startMetricsServer(sandbox.api);
  await sandbox.kubelets.join({ name: 'big', allocatable: { cpu: '64', memory: '64Gi' } });
  await untilMetricsApi(sandbox.api);
  [example] = await readManifests('examples/watermark.yaml');
});
afterEach(() => expect(stage.worker.logs()).not.toMatch(/"level":"(error|fatal)"/));
afterAll(async () => {
  metricsServer?.stop();
  await sandbox?.stop();
});

/** The example, for the Deployment of the same name. */
function apply(name, spec = {}, metadata = {}) {
  const [{ external }] = example.spec.metrics;
  const metricSelector = { matchLabels: { app: name } };
  return sandbox.api.apply({
    ...example,
    metadata: { name, ...metadata },
    spec: {
      ...example.spec,
      scaleTargetRef: { ...example.spec.scaleTargetRef, name },
      metrics: [{ type: 'External', external: { ...external, metricSelector } }],
      ...SHORT_WINDOWS,
      ...spec,
    },
  });
}

const deploy = (name, replicas) => stage.deploy(name, replicas, { cpu: '10m' });
const setLoad = (app, value) => sandbox.datadog.set(METRIC, value, { app });
const replicasOf = async (name) => (await sandbox.api.get(`${DEPLOYMENTS}/${name}`)).spec.replicas;
const untilReplicas = (name, count) =>
  until(`${count} replicas of ${name}`, async () => (await replicasOf(name)) === count);
const workflow = (name, ...args) =>
  sandbox.temporal('workflow', ...args, '-w', `watermark/default/${name}`);
const describeRun = async (name) =>
  JSON.parse(await workflow(name, 'describe', '-o', 'json')).workflowExecutionInfo;

function untilStatus(name, what, holds) {
  return until(`${what} on ${name}`, async () => {
    const { status } = await sandbox.api.get(`${WPAS}/${name}`);
    return status && holds(status) && status;
  });
}
const untilCondition = (name, type, reason) =>
  untilStatus(name, `${type} ${reason}`, ({ conditions }) =>
    conditions.some((each) => each.type === type && each.reason === reason),
  );
const untilValue = (name, value) =>
  untilStatus(name, value, (status) => status.currentMetrics?.[0].external.currentValue === value);

async function steps(name, count) {
  const events = await until(`${count} steps`, async () => {
    const found = await stage.events(name, 'Scaled');
    return found.length >= count && found;
  });
  return events.map(({ message }) => /from (\d+ to \d+)/.exec(message)[1]).sort();
}

describe('on a Datadog metric', () => {
  test('it scales up in limited steps, and says so', async () => {
    setLoad('web', 480);
    await deploy('web', 2);
    await apply('web');
    await untilValue('web', '80');
    expect(await steps('web', 3)).toEqual(['2 to 3', '3 to 4', '4 to 6']);
    expect(await sandbox.kubectl('get', 'wpa', 'web')).toMatch(
      /web +True +80 +40 +80 +2 +20 +6 +6/,
    );
    const metrics = await (await fetch(sandbox.metricsUrl)).text();
    expect(metrics).toMatch(/watermark_scalings_total{.*"web".*} 3/);
    expect(metrics).toMatch(/watermark_high{watermark="web".*} 80/);
  });

  test('a value that drifts between the marks adds no history', async () => {
    await until('a steady report', async () =>
      (await workflow('web', 'query', '--name', 'status')).includes('"reason":"within"'),
    );
    const before = await describeRun('web');
    for (const each of [60, 70]) {
      setLoad('web', 6 * each);
      await untilValue('web', String(each));
    }
    const { historyLength, execution } = await describeRun('web');
    expect([historyLength, execution]).toEqual([before.historyLength, before.execution]);
  });

  test('a stale metric holds the replicas, and so does a pause, until resumed', async () => {
    setLoad('web', 6);
    sandbox.datadog.freeze(METRIC, 200_000);
    await untilCondition('web', 'ScalingActive', 'FailedGetExternalMetric');
    await workflow('web', 'signal', '--name', 'pause');
    await untilCondition('web', 'Paused', 'Paused');
    setLoad('web', 6);
    expect(await untilValue('web', '1')).toMatchObject({ desiredReplicas: 3 });
    setLoad('web', 12);
    await untilValue('web', '2');
    expect(await replicasOf('web')).toBe(6);

    await workflow('web', 'update', 'execute', '--name', 'resume');
    await untilCondition('web', 'ScalingLimited', 'TooFewReplicas');
    await untilReplicas('web', 2);
  });

  test('a dry run reports the step, and takes it once dryRun is off', async () => {
    setLoad('dry', 240);
    await deploy('dry', 2);
    await apply('dry', { dryRun: true });
    const { message } = await stage.untilEvent('dry', 'DryRun');
    expect(message).toMatch(/^Would scale Deployment dry from 2 to 3/);
    expect(await replicasOf('dry')).toBe(2);
    await apply('dry');
    await untilReplicas('dry', 3);
  });
});

test("the manual's example reads its metric, and is paused by an annotation or a signal", async () => {
  await sandbox.api.delete(`${DEPLOYMENTS}/web`);
  // A step on the last test's value would open the example's forbidden window of a minute.
  setLoad('web', 6 * 70);
  await until('the load', async () => (await metricsOn(stage).read(METRIC, 'app=web')) === '420');
  await sandbox.api.delete(`${WPAS}/web`);
  await workflow('web', 'result');
  const output = await follow('docs/watermark.md#watermarkpodautoscaler', stage.sh);
  expect(output).toMatch(/^web .* 40 +80 +2 +20 .*High Watermark: +80/ms);
  await untilValue('web', '70');

  await follow('docs/watermark.md#pausing-a-wpa', stage.sh);
  await untilCondition('web', 'Paused', 'Paused');
  const isPaused = async () =>
    (await sandbox.api.get(`${WPAS}/web`)).metadata.annotations[PAUSED] === 'true';
  await sandbox.api.patch(`${WPAS}/web`, { metadata: { annotations: { [PAUSED]: null } } });
  const [, , status] = await followEach('docs/watermark.md#pausing-a-wpa 2', stage.sh, {
    after: [
      () => until('the annotation', isPaused),
      () => until('the annotation to go', async () => !(await isPaused())),
    ],
  });
  expect(status).toContain('"reason":"within"');
});

test('it stands down for an HPA, and for an older WPA, until they have gone', async () => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shared' };
  const blocker = async (name) =>
    (await untilCondition(name, 'ScalingActive', 'TargetShared')).conditions.find(
      ({ type }) => type === 'ScalingActive',
    ).message;
  await sandbox.api.create(HPAS, {
    metadata: { name: 'theirs' },
    spec: { scaleTargetRef, maxReplicas: 9 },
  });
  await deploy('shared', 2);
  for (const name of ['shared', 'shared-too']) {
    setLoad(name, 900);
    await apply(name, { scaleTargetRef, maxReplicas: name === 'shared' ? 3 : 4 });
  }
  expect(await blocker('shared')).toContain('HorizontalPodAutoscaler default/theirs');
  expect(await replicasOf('shared')).toBe(2);

  await sandbox.api.delete(HPAS);
  await untilReplicas('shared', 3);
  expect(await blocker('shared-too')).toContain('the older WatermarkPodAutoscaler default/shared');
  await sandbox.api.delete(`${WPAS}/shared`);
  await untilReplicas('shared', 4);
});

test('it scales on CPU, once its target exists and is not at zero', async () => {
  metricsServer.usage.cpu = '900m';
  const resource = { name: 'cpu', metricSelector: {}, lowWatermark: '200m', highWatermark: '600m' };
  await apply('busy', { maxReplicas: 3, metrics: [{ type: 'Resource', resource }] });
  await untilCondition('busy', 'ScalingActive', 'FailedGetScale');
  await deploy('busy', 0);
  await untilCondition('busy', 'ScalingActive', 'ScalingDisabled');
  await stage.scale('busy', 2);
  await untilReplicas('busy', 3);
  const { currentMetrics } = await untilCondition('busy', 'ScalingLimited', 'TooManyReplicas');
  expect(currentMetrics[0].resource).toEqual({ name: 'cpu', currentAverageValue: '900m' });
});

test('a terminated workflow comes back, and the resource keeps its count of steps', async () => {
  await workflow('busy', 'terminate');
  await until('a new run', async () => /RUNNING/.test((await describeRun('busy')).status));
  await sandbox.api.patch(`${WPAS}/busy`, { spec: { maxReplicas: 2 } });
  await untilReplicas('busy', 2);
  await untilStatus('busy', 'a second step', (status) => status.scalingEventsCount === 2);
});

test("Datadog's finalizer does not hold up a deletion, which ends the workflow", async () => {
  const finalizers = ['finalizer.watermarkpodautoscaler.datadoghq.com'];
  await apply('old', { tolerance: 7 }, { finalizers });
  const { message } = await stage.untilEvent('old', 'FailedSpecCheck');
  expect(message).toBe('spec.tolerance: must be a number from 0 to 1');
  await sandbox.api.delete(`${WPAS}/old`);
  await workflow('old', 'result');
  expect(await sandbox.api.find(`${WPAS}/old`)).toBeUndefined();
});

test.each([
  [{ minReplicas: 21 }, 'spec.minReplicas'],
  [{ metrics: [] }, 'spec.metrics'],
  [{ metrics: [{ type: 'Resource' }] }, 'spec.metrics[0].type'],
  ...[
    [{ lowWatermark: 2, highWatermark: '1500m' }, 'external.lowWatermark'],
    [{}, 'set highWatermark, lowWatermark or both'],
  ].map(([marks, words]) => [
    {
      metrics: [{ type: 'External', external: { metricName: 'm', metricSelector: {}, ...marks } }],
    },
    words,
  ]),
])('the API server refuses %j', async (spec, words) => {
  await expect(apply('bad', spec)).rejects.toThrow(words);
});
