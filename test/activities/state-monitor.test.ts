// The StateMonitor's activity and the leader's resync, on a cluster in memory and a fake clock.
import { createMonitorActivities, isOutOfSync } from '../../activities/state-monitor/index.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { podOf } from '../../core/replicas/monitor-objects.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { NOW } from '../support/builders.js';
import { countedNodes, storedMonitor } from '../support/monitors.js';

const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

/** Three nodes and a Deployment of three replicas. A pod is Ready as soon as it is created. */
function setUp(spec) {
  const state = {
    monitor: storedMonitor(spec),
    nodes: 3,
    now: NOW,
    existing: ['monitoring', 'default'],
    forbidden: [],
    pods: [],
    budgets: [],
  };
  function objectsIn(type, { namespace }) {
    const all = type === Resource.pods ? state.pods : state.budgets;
    const words = `User "us" cannot list resource "${type.plural}"`;
    if (state.forbidden.includes(namespace)) throw new KubeError(403, 'Forbidden', words);
    return { all, inNamespace: all.filter(({ metadata }) => metadata.namespace === namespace) };
  }
  const find = (type, ref) =>
    objectsIn(type, ref).inNamespace.find(({ metadata }) => metadata.name === ref.name);
  const kube = {
    list: async (type, selection) => objectsIn(type, selection).inNamespace,
    async get(type, ref) {
      if (type === Resource.namespaces) return state.existing.includes(ref.name) ? {} : undefined;
      if (type === Resource.deployments) return { spec: { replicas: 3 }, status: { replicas: 3 } };
      return find(type, ref);
    },
    async create(type, object, { dryRun } = {}) {
      if (!dryRun) objectsIn(type, object.metadata).all.push({ ...object, status: READY });
    },
    replace: async (type, object) => Object.assign(find(type, object.metadata), object),
    async delete(type, ref) {
      if (state.deniesDeletion) throw new KubeError(403, 'Forbidden', 'denied by a policy');
      const { all } = objectsIn(type, ref);
      all.splice(all.indexOf(find(type, ref)), 1);
    },
  };
  const dependencies = {
    kube,
    store: {
      read: async () => state.monitor,
      editStatus: async (_, edit) => (state.monitor = { ...state.monitor, status: edit() }),
    },
    cache: { currentNodes: async () => countedNodes(state.nodes), autoscalers: { all: () => [] } },
    clock: { now: () => state.now },
    events: { record() {} },
    metrics: createMetrics(),
    namespaces: ['monitoring', 'later'],
    syncPeriod: MINUTE,
  };
  const { reconcileStateMonitor } = createMonitorActivities(dependencies);
  return {
    state,
    metrics: dependencies.metrics,
    reconcile: () => reconcileStateMonitor(state.monitor.metadata),
    resync: () => isOutOfSync(dependencies, 'default'),
  };
}

test('at rest it needs no timer and no signal, until a resync finds its budget gone', async () => {
  const { state, reconcile, resync } = setUp({ nodesPerMonitor: 1, podDisruptionBudget: {} });
  expect(await resync()).toBe(true);
  expect([state.pods, state.monitor.status]).toEqual([[], undefined]);
  expect(await reconcile()).toMatchObject({ status: { phase: 'Ready' }, recheckAt: undefined });
  state.now += MINUTE;
  expect(await resync()).toBe(false);
  state.budgets.length = 0;
  expect(await resync()).toBe(true);
});

test('scaleDownDelay holds pods until its end, and the budget follows the size', async () => {
  const spec = { nodesPerMonitor: 1, podDisruptionBudget: {}, scaleDownDelay: '10m' };
  const { state, reconcile } = setUp(spec);
  await reconcile();
  state.nodes = 2;
  const { status, recheckAt } = await reconcile();
  expect(status).toMatchObject({ calculatedReplicas: 2, desiredReplicas: 3 });
  expect(recheckAt).toBe(NOW + 10 * MINUTE);
  state.now = recheckAt - 1;
  await reconcile();
  expect([state.pods.length, state.budgets[0].spec.minAvailable]).toEqual([3, 2]);
  state.now = recheckAt;
  await reconcile();
  expect([state.pods.length, state.budgets[0].spec.minAvailable]).toEqual([2, 1]);
});

test('an obstacle is retried at doubling intervals, then left to the resync, which counts it', async () => {
  const { state, reconcile, resync, metrics } = setUp({ namespace: 'later' });
  const waits = [];
  for (let result = await reconcile(); result.recheckAt; result = await reconcile()) {
    waits.push((result.recheckAt - state.now) / SECOND);
    state.now = result.recheckAt;
  }
  expect(waits).toEqual([1, 1, 2, 4, 8, 16, 32]);
  metrics.stateMonitorErrorsTotal.reset();
  expect(await resync()).toBe(false);
  expect((await metrics.stateMonitorErrorsTotal.get()).values).toMatchObject([
    { labels: { reason: 'NamespaceMissing' }, value: 1 },
  ]);
  state.existing.push('later');
  expect(await resync()).toBe(true);
});

test('pods stay while their new namespace is unlisted, missing or forbidden, and then move', async () => {
  const { state, reconcile } = setUp();
  const conditionIn = async (namespace) => {
    state.monitor.spec.namespace = namespace;
    return (await reconcile()).status.conditions[0];
  };
  await reconcile();
  const before = [...state.pods];
  state.forbidden.push('later');
  expect(await conditionIn('default')).toMatchObject({
    reason: 'NamespaceForbidden',
    message: expect.stringContaining('--monitor-namespaces (monitoring, later)'),
  });
  expect((await conditionIn('later')).reason).toBe('NamespaceMissing');
  state.existing.push('later');
  expect((await conditionIn('later')).message).toContain('RoleBinding');
  expect(state.pods).toEqual(before);

  state.forbidden = [];
  await reconcile();
  expect((await reconcile()).status.phase).toBe('Ready');
  expect(state.pods).toMatchObject([{ metadata: { namespace: 'later' } }]);
});

describe('the status of a StateMonitor whose target has 3 replicas', () => {
  async function statusWith(nodesPerReplica, pods = []) {
    const scaleTargetRef = { kind: 'Deployment', name: 'dns' };
    const { state, reconcile } = setUp({ scaleTargetRef, linear: { nodesPerReplica } });
    Object.assign(state, { pods, deniesDeletion: true });
    return (await reconcile()).status;
  }

  test('counts them while an obstacle stops every write', async () => {
    const status = await statusWith(0.0001);
    expect(status.conditions[0].reason).toBe('TooManyReplicas');
    expect([status.currentReplicas, status.readyReplicas]).toEqual([3, undefined]);
  });

  test('says that a pod from before the target cannot be deleted', async () => {
    expect((await statusWith(1)).phase).toBe('Ready');
    expect(await statusWith(1, [podOf(storedMonitor(), 0)])).toMatchObject({
      currentReplicas: 3,
      conditions: [{ status: 'False', reason: 'Refused', message: 'denied by a policy' }],
    });
  });
});
