import { Command } from 'commander';
import { runCycle } from '../../activities/watermark/cycle.js';
import { systemClock } from '../../adapters/clock.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { groupOf, Resource } from '../../adapters/kubernetes/paths.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { readManifests } from '../../sandbox/manifests.js';
import { until } from '../../sandbox/until.js';
import { metricsApiAccess } from '../../workers/metrics-api/options.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { watermark } from '../../workers/watermark/module.js';
import { fixtureOf } from '../core/replicas/watermark-fixture.js';
import { recordingLogger } from '../support/logs.js';

const optionsOf = (...args) =>
  workerOptions(addWorkerFlags(new Command()).parse(args, { from: 'user' }));

test.each([
  ['watermark', ({ access, accessInUse } = watermark.needs(optionsOf())) => [access, accessInUse]],
  ['metrics-api', () => metricsApiAccess(optionsOf())],
])('deploy/rbac/%s.yaml grants what is needed, and nothing more', async (file, needs) => {
  const rules = (await readManifests(`deploy/rbac/${file}.yaml`)).flatMap(
    ({ rules = [] }) => rules,
  );
  const granted = rules.flatMap(({ apiGroups, resources, verbs, resourceNames = '' }) =>
    apiGroups.flatMap((group) =>
      verbs.flatMap((verb) => resources.map((each) => `${verb} ${group} ${each} ${resourceNames}`)),
    ),
  );
  const named = ({ verb, type, subresource, name = '' }) =>
    `${verb} ${groupOf(type)} ${[type.plural, subresource].filter(Boolean).join('/')} ${name}`;
  expect(granted.sort()).toEqual(needs().flat().map(named).sort());
});

/** One ready replica, and a value that calls for a second. `failures` are HTTP statuses. */
function clusterOf(failures = {}) {
  const wpa = fixtureOf().watermark;
  const state = { status: undefined, replicas: 1 };
  const pod = {
    metadata: { name: 'p', ownerReferences: [{ kind: 'ReplicaSet', name: 'web-1' }] },
    status: { phase: 'Running', startTime: 't', conditions: [{ type: 'Ready', status: 'True' }] },
  };
  const kube = {
    typeOf: async () => Resource.deployments,
    get: async () => ({
      metadata: { name: 'web' },
      spec: { replicas: 1 },
      status: { replicas: 1, selector: 'app=web' },
    }),
    list: async (type) => (type === Resource.pods ? [pod] : [{ value: '8' }]),
    pages: (type) => [
      { items: type === Resource.watermarks ? [wpa] : [], metadata: { resourceVersion: '1' } },
    ],
    watch: () => new Promise(() => {}),
    async replace(_type, object, { subresource }) {
      if (subresource in failures) throw new KubeError(failures[subresource], '', 'failed');
      Object.assign(state, subresource === 'scale' ? object.spec : { status: object.status });
      return object;
    },
  };
  const context = {
    kube,
    autoscalers: { all: () => [] },
    clock: systemClock,
    metrics: createMetrics(),
    events: { record() {} },
  };
  return { wpa, pod, state, context, cycle: () => runCycle(context, wpa) };
}

test('pods that the target does not own count only with skip-owner-check', async () => {
  const { wpa, pod, state, cycle } = clusterOf();
  pod.metadata.ownerReferences = [];
  expect(await cycle()).toMatchObject({
    reason: 'NoReadyPods',
    summary: expect.stringContaining('wpa.datadoghq.com/skip-owner-check=true'),
  });
  wpa.metadata.annotations = { 'wpa.datadoghq.com/skip-owner-check': 'true' };
  await cycle();
  expect(state.replicas).toBe(2);
});

test.each([
  ['Resource', false, 'Install metrics-server'],
  ['External', false, 'Start the worker with --external-metrics'],
  ['External', true, 'no such metric'],
])('a 404 for a metric of type %s, whose API is served: %s', async (type, isServed, words) => {
  const { wpa, pod, context, cycle } = clusterOf();
  const resource = { name: 'cpu', metricSelector: {}, highWatermark: 1 };
  if (type === 'Resource') wpa.spec.metrics = [{ type, resource }];
  context.kube.servesGroup = async () => isServed;
  context.kube.list = async (listed) =>
    listed === Resource.pods ? [pod] : Promise.reject(new KubeError(404, '', 'no such metric'));
  expect((await cycle()).summary).toContain(words);
});

describe('a step', () => {
  test('is not taken if the resource changed meanwhile, as by a pause', async () => {
    const free = clusterOf();
    const fenced = clusterOf({ status: 409 });
    expect((await free.cycle())?.phase).toBe('Scaled');
    expect(await fenced.cycle()).toBeUndefined();
    expect([free.state.replicas, fenced.state.replicas]).toEqual([2, 1]);
  });

  test('leaves no trace if the target changed meanwhile', async () => {
    const { cycle, state } = clusterOf({ scale: 409 });
    expect(await cycle()).toBeUndefined();
    expect(state.status).toBeUndefined();
  });

  test.each([
    ['a refusal starts no window', 403, false],
    ['a lost answer starts one', 0, true],
  ])('that fails is not counted; %s', async (_, code, startsWindow) => {
    const { cycle, state } = clusterOf({ scale: code });
    expect(await cycle()).toMatchObject({ phase: 'Blocked', reason: 'FailedUpdateScale' });
    expect(state.status.scalingEventsCount).toBe(0);
    expect(state.status.lastScaleTime !== undefined).toBe(startsWindow);
  });

  test('is only logged under --dry-run', async () => {
    const { context, state } = clusterOf();
    const { log, lines } = recordingLogger();
    const feature = await watermark.start({ ...context, log, options: optionsOf('--dry-run') });
    const stop = new AbortController();
    const observing = feature.observe(stop.signal);
    await until('a line', () => lines.length > 0);
    stop.abort();
    await Promise.all([observing, feature.stop()]);
    expect(lines.join()).toContain('Would scale Deployment web from 1 to 2');
    expect(state).toEqual({ status: undefined, replicas: 1 });
  });
});
