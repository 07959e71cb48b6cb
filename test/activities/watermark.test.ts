// The leader's check and the workflow's activity together, on a cluster in memory and a fake clock.
import { createWatermarkActivities } from '../../activities/watermark/index.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { createChecker } from '../../workers/watermark/checker.js';
import { external, fixtureOf, T0 } from '../core/replicas/watermark-fixture.js';

/** Two ready replicas, with watermarks of 40 and 80. */
async function setUp(spec = {}) {
  const { watermark } = fixtureOf({ metrics: [external(40, 80)], ...spec });
  const state = { watermark, replicas: 2, value: 60, now: T0, mayScale: true, events: [] };
  const pod = {
    metadata: { name: 'p', ownerReferences: [{ kind: 'ReplicaSet', name: 'web-1' }] },
    status: { phase: 'Running', startTime: 't', conditions: [{ type: 'Ready', status: 'True' }] },
  };
  let version = 0;
  const kube = {
    typeOf: async () => Resource.deployments,
    may: async () => state.mayScale,
    get: async () => ({
      metadata: { name: 'web' },
      spec: { replicas: state.replicas },
      status: { replicas: state.replicas, selector: 'app=web' },
    }),
    list: async (type) =>
      type === Resource.pods ? Array(state.replicas).fill(pod) : [{ value: await state.value }],
    async replace(_type, object, { subresource }) {
      if (subresource === 'status') {
        const metadata = { ...object.metadata, resourceVersion: String(++version) };
        return (state.watermark = { ...object, metadata });
      }
      if (!state.mayScale) throw new KubeError(403, 'Forbidden', 'no right');
      state.replicas = object.spec.replicas;
    },
  };
  const dependencies = {
    kube,
    store: { read: async () => state.watermark },
    autoscalers: { all: () => [] },
    clock: { now: () => state.now, monotonic: () => state.now },
    events: { record: (_, { reason }) => state.events.push(reason) },
    metrics: createMetrics(),
    readTimeout: 200,
  };
  const { reconcileWatermark } = createWatermarkActivities(dependencies);
  let isWoken = false;
  const check = createChecker(dependencies, () => (isWoken = true));

  /** One period of 15 s. Returns the workflow's report, if the workflow was woken and answered. */
  async function period({ answers = true } = {}) {
    state.now += 15_000;
    isWoken = false;
    await check('shop/web');
    return isWoken && answers ? (await reconcileWatermark(watermark.metadata)).report : undefined;
  }
  /** The phases that the workflow reported in so many periods. */
  async function phasesOver(periods) {
    const reports = [];
    while (reports.length < periods) reports.push(await period());
    return reports.flatMap((report) => report?.phase ?? []);
  }
  await period();
  return { state, period, phasesOver, reconcileWatermark };
}

test('a value that drifts between the watermarks reaches the status, and wakes no workflow', async () => {
  const { state, period } = await setUp();
  for (const value of [41, 79, 55]) {
    state.value = value;
    expect(await period()).toBeUndefined();
    expect(state.watermark.status.currentMetrics[0].external.currentValue).toBe(String(value));
  }
});

test('a step is taken in the first period after its forbidden window, by the workflow alone', async () => {
  const { state, period, phasesOver } = await setUp();
  state.value = 120;
  expect(await phasesOver(3)).toEqual(['Waiting']);
  await period({ answers: false });
  expect(state.replicas).toBe(2);
  expect(await period()).toMatchObject({ phase: 'Scaled', replicas: 3 });
  state.value = 60;
  expect(await phasesOver(20)).toEqual(['Steady']);
  expect([state.replicas, state.events]).toEqual([3, ['Scaled']]);
});

test('a dry run reports a step in every window, and wakes the workflow only for the first', async () => {
  const { state, phasesOver } = await setUp({ dryRun: true });
  state.value = 120;
  expect(await phasesOver(8)).toEqual(['DryRun']);
  expect([state.replicas, state.events]).toEqual([2, ['DryRun', 'DryRun']]);
});

test('a scale that is forbidden wakes the workflow once, and again when it is allowed', async () => {
  const { state, period, phasesOver } = await setUp();
  Object.assign(state, { value: 120, mayScale: false });
  expect(await phasesOver(10)).toEqual(['Waiting', 'Blocked']);
  state.mayScale = true;
  expect(await period()).toMatchObject({ phase: 'Scaled', replicas: 3 });
});

test('a read that hangs shows on the resource, until it answers again', async () => {
  const { state, period } = await setUp();
  state.value = new Promise(() => {});
  expect(await period()).toMatchObject({ phase: 'Blocked', reason: 'ReadTimedOut' });
  expect(state.events).toEqual(['ReadTimedOut']);
  state.value = 60;
  expect(await period()).toMatchObject({ phase: 'Steady' });
});

test('a workflow that does not answer for a minute is reported', async () => {
  const { state, period } = await setUp();
  state.value = 120;
  for (let count = 0; count < 4; count++) await period({ answers: false });
  expect(state.events).toEqual([]);
  await period({ answers: false });
  expect(state.events).toEqual(['WorkflowStalled']);
});

test('the activity names the resource that has replaced its own', async () => {
  const { state, reconcileWatermark } = await setUp();
  const { namespace, name, uid } = state.watermark.metadata;
  expect(await reconcileWatermark({ namespace, name, uid: 'older' })).toEqual({
    outcome: 'gone',
    recreated: { namespace, name, uid },
  });
});
