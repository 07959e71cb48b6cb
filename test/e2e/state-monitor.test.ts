import { stateMonitorSpec } from '../../core/api/state-monitor.js';
import { readManifests } from '../../sandbox/manifests.js';
import { PodAnnotation } from '../../sandbox/pod-runner.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { followEach, terminalOf } from '../support/manual.js';
import { monitorManifest, MONITORS } from '../support/monitors.js';
import { AT_ONCE, GROUPS, NODES, RECORDS, Size } from '../support/stage.js';

const PODS = '/api/v1/namespaces/monitoring/pods';
const BUDGETS = '/apis/policy/v1/namespaces/monitoring/poddisruptionbudgets';
const APPS = '/apis/apps/v1/namespaces/monitoring';
const containers = [{ name: 'app', image: 'example/app' }];

let sandbox;
let api;
/** Every change to a pod in `monitoring`, in order. */
const changes = [];

beforeAll(async () => {
  // `later` does not exist yet. The resync is off, so that it cannot hide a change that a watch missed.
  const flags = [
    '--monitor-namespaces=monitoring,later',
    '--monitor-sync-period=1h',
    '--leader-election=false',
    '--drain-settle=100ms',
  ];
  sandbox = await startSandbox({
    worker: false,
    switches: { joinsAfterMs: 100, listedAfterMs: 0 },
  });
  api = sandbox.api;
  const outputs = await followEach('docs/state-monitor.md#statemonitor', terminalOf(sandbox), {
    startWorker: async (own) => (await sandbox.startWorker([...own, ...flags])).ready,
  });
  expect(outputs.at(-1)).toMatch(/^NAME .*\ndefault /);
  await api.delete(MONITORS);
  sandbox.kubelets.switches.readyAfterMs = 0;
  await api.watch(PODS, (type, pod) => changes.push({ type, ...pod })).synced;
});

afterEach(async () => {
  await api.delete(MONITORS);
  for (const worker of sandbox.workers)
    expect(worker.logs()).not.toMatch(/"level":"(error|fatal)"/);
});

afterAll(() => sandbox?.stop());

let nodeCount = 0;
async function setNodes(count) {
  const allocatable = { cpu: '2', memory: '4Gi' };
  const { kubelets } = sandbox;
  while (nodeCount < count) {
    const name = `node-${nodeCount++}`;
    await kubelets.join({ name, allocatable, labels: { pool: nodeCount > 2 ? 'b' : 'a' } });
  }
  while (nodeCount > count) await kubelets.removeNode(`node-${--nodeCount}`, { drain: true });
}

const apply = (name, spec = {}) => api.apply(monitorManifest(name, spec));
const podsOf = (name, collection = PODS) =>
  api.list(`${collection}?labelSelector=monitor.example.com/name%3D${name}`);
const uids = (pods) => pods.map(({ metadata }) => metadata.uid);
const images = (pods) => pods.map(({ spec }) => spec.containers[0].image);
const metrics = async () => (await fetch(sandbox.metricsUrl)).text();

/** A status of the current spec that has these fields, with its Ready condition's among them. */
async function untilStatus(name, fields) {
  let seen;
  const look = async () => {
    const { metadata, status } = await api.get(`${MONITORS}/${name}`);
    seen = { ...status, ...status?.conditions[0] };
    const matches = Object.entries(fields).every(([key, value]) => seen[key] === value);
    return matches && seen.observedGeneration === metadata.generation && seen;
  };
  return until(`${JSON.stringify(fields)} on ${name}`, look).catch((error) => {
    throw new Error(`${error.message}; saw ${JSON.stringify(seen)}`, { cause: error });
  });
}

const untilReady = (name, currentReplicas, fields = {}) =>
  untilStatus(name, { phase: 'Ready', currentReplicas, ...fields });

function untilReplaced({ metadata: { name, uid } }) {
  return until(`a new ${name}`, async () => {
    const pod = await api.find(`${PODS}/${name}`);
    return pod?.status.phase === 'Running' && pod.metadata.uid !== uid && pod;
  });
}

/** The order in which the pods were asked to end. */
function endings(name) {
  const ending = changes.filter(
    ({ metadata }) => metadata.deletionTimestamp && metadata.name.includes(`-${name}-`),
  );
  return ending.filter((pod, at) => uids(ending).indexOf(pod.metadata.uid) === at);
}

test.each([
  [{ nodesPerMonitor: 0 }, 'spec.nodesPerMonitor'],
  [{ nodesPerMonitor: -1 }, 'spec.nodesPerMonitor'],
  [{ linear: { nodesPerReplica: 0, coresPerReplica: 0 } }, 'or both above 0'],
  [{ linear: { coresPerReplica: -0.5 } }, 'spec.linear.coresPerReplica'],
  [{ linear: { min: 1 } }, 'set nodesPerReplica, coresPerReplica or both'],
  [{ linear: { nodesPerReplica: 1, min: 3, max: 2 } }, 'max must be at least min'],
  [{ ladder: { nodesToReplicas: [[1]] } }, 'spec.ladder.nodesToReplicas[0]'],
  [{ nodesPerMonitor: 15, linear: { nodesPerReplica: 1 } }, 'only one of'],
  [{ ladder: {}, linear: { nodesPerReplica: 1 } }, 'only one of'],
  [{ monitorImage: undefined }, 'set monitorImage'],
  [{ scaleTargetRef: { kind: 'Deployment', name: 'a' }, monitorImage: 'a' }, 'cannot go with'],
  [{ scaleTargetRef: { kind: 'DaemonSet', name: 'a' } }, 'spec.scaleTargetRef.kind'],
  [{ podDisruptionBudget: { minAvailable: 1, maxUnavailable: 1 } }, 'not both'],
  [{ nodeSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }, 'need values'],
  [{ podTemplate: { labels: { app: 'mine' } } }, 'set for you'],
  [{ podTemplate: { env: [{ name: 'NODE_NAME' }] } }, 'set for you'],
  [{ podTemplate: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } } }, 'to protect'],
  [{ scaleDownDelay: '5 minutes' }, 'spec.scaleDownDelay'],
])('%j is refused at apply', async (spec, message) => {
  await expect(apply('bad', spec)).rejects.toThrow(message);
  expect(stateMonitorSpec.safeParse(monitorManifest('bad', spec).spec).success).toBe(false);
});

test('its pod keeps a node only through its budget, and buys none', async () => {
  await api.create(GROUPS, {
    apiVersion: 'autoscaler.vpsie.com/v1alpha1',
    kind: 'NodeGroup',
    metadata: { name: 'web' },
    spec: { minNodes: 1, maxNodes: 3, kubeSizeID: Size.small, scaleDownPolicy: AT_ONCE },
  });
  const spec = { linear: { nodesPerReplica: 1 }, resources: { requests: { cpu: '1500m' } } };
  await apply('big', { ...spec, podDisruptionBudget: { minAvailable: 1 } });
  await untilReady('big', 1);
  await api.patch(`${GROUPS}/web`, { spec: { minNodes: 0 } });
  await until('the budget to keep the node', async () => {
    return (await api.list(RECORDS))[0].status.verdict?.code === 'PodDisruptionBudget';
  });

  const [evicted] = await podsOf('big');
  await apply('big', spec);
  await until('the machine to go', async () => (await api.list(RECORDS)).length === 0);
  await until('the new pod to be told that it gets no machine', async () => {
    const events = await api.list('/api/v1/namespaces/monitoring/events');
    return events.some(
      ({ involvedObject: { uid }, message }) =>
        uid !== evicted.metadata.uid && message.includes("it is a StateMonitor's"),
    );
  });
  expect(sandbox.vpsie.cloud.adds).toHaveLength(1);
  await api.delete(`${GROUPS}/web`);
});

test('the example grows and shrinks with the cluster', async () => {
  await sandbox.kubectl('apply', '-f', 'examples/statemonitor.yaml');
  const empty = await untilReady('default', 0, { nodeCount: 0 });
  await setNodes(15);
  await untilReady('default', 1, { nodeCount: 15 });
  await setNodes(16);
  await untilReady('default', 2);
  await setNodes(31);
  const full = await untilReady('default', 3);
  expect(full.lastUpdateTime > empty.lastUpdateTime).toBe(true);
  expect(await sandbox.kubectl('get', 'statemonitors')).toMatch(
    /^NAME +NODES +DESIRED +CURRENT +PHASE +AGE\ndefault +31 +3 +3 +Ready /,
  );
  const text = await metrics();
  expect(text).toContain('state_monitor_nodes{monitor="default"} 31\n');
  expect(text).toContain('state_monitor_desired_replicas{monitor="default"} 3\n');
  expect(text).toContain('state_monitor_current_replicas{monitor="default"} 3\n');

  const pods = await podsOf('default');
  expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(3);
  expect(pods[2].metadata).toMatchObject({
    name: 'state-monitor-default-2',
    labels: { app: 'state-monitor' },
    ownerReferences: [{ kind: 'StateMonitor', name: 'default', controller: true }],
  });
  expect(pods[2].spec.serviceAccountName).toBe('state-monitor');
  expect(pods[2].spec.containers[0]).toMatchObject({
    image: 'monitor:latest',
    resources: { requests: { cpu: '100m', memory: '150Mi' }, limits: { memory: '256Mi' } },
    env: [
      { name: 'MONITOR_INDEX', value: '2' },
      { name: 'NODES_PER_MONITOR', value: '15' },
      { name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    ],
  });

  const occupied = pods.map(({ spec }) => spec.nodeName);
  const names = (await api.list(NODES)).map(({ metadata }) => metadata.name);
  const idle = names.filter((name) => !occupied.includes(name));
  await Promise.all(idle.slice(0, 21).map((name) => sandbox.kubelets.removeNode(name)));
  await untilReady('default', 1, { nodeCount: 10 });
  await until('the pods to end', () => endings('default').length === 2);
  expect(endings('default').map(({ metadata }) => metadata)).toMatchObject([
    { name: 'state-monitor-default-2', deletionGracePeriodSeconds: 30 },
    { name: 'state-monitor-default-1', deletionGracePeriodSeconds: 30 },
  ]);
  await setNodes(0);
  await untilReady('default', 0, { nodeCount: 0 });
});

test('a deleted, evicted, relabelled or failed pod is replaced', async () => {
  await setNodes(3);
  await apply('replace');
  await untilReady('replace', 1);
  let [pod] = await podsOf('replace');
  const { name } = pod.metadata;
  const path = `${PODS}/${name}`;
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
  for (const disrupt of [
    () => api.delete(path, { gracePeriodSeconds: 0 }),
    () => api.create(`${path}/eviction`, eviction),
    () => api.patch(path, { metadata: { labels: { app: null } } }),
    () => api.patch(`${path}/status`, { status: { phase: 'Failed' } }),
  ]) {
    await disrupt();
    pod = await untilReplaced(pod);
  }
  expect(uids(await podsOf('replace'))).toEqual([pod.metadata.uid]);
});

test('a rollout takes one pod at a time, and stops at one that is refused or not Ready', async () => {
  await setNodes(3);
  const edit = (monitorImage, podTemplate?) =>
    apply('roll', { nodesPerMonitor: 1, monitorImage, podTemplate });
  await edit('v1');
  await untilReady('roll', 3);
  const first = await podsOf('roll');

  await edit('v2', { tolerations: [{ operator: 'Exists', efect: 'NoSchedule' }] });
  expect((await untilStatus('roll', { reason: 'Refused' })).message).toContain('efect');
  expect(uids(await podsOf('roll'))).toEqual(uids(first));

  await edit('v3', { annotations: { [PodAnnotation.neverReady]: 'true' } });
  const stalled = await untilStatus('roll', { updatedReplicas: 1, phase: 'Scaling' });
  expect(stalled.message).toContain('waiting for state-monitor-roll-2 to be Ready');
  await untilReplaced(first[2]);
  // This edit forces a reconcile that has seen the new pod running.
  await api.patch(`${MONITORS}/roll`, { spec: { scaleDownDelay: '0' } });
  await untilStatus('roll', { reason: 'RollingOut' });
  expect(images(await podsOf('roll'))).toEqual(['v1', 'v1', 'v3']);

  await edit('v4', { args: ['--fast'], tolerations: [{ key: 'spot', operator: 'Exists' }] });
  await untilReady('roll', 3);
  const last = await podsOf('roll');
  expect(images(last)).toEqual(['v4', 'v4', 'v4']);
  expect(last[0].spec.containers[0].args).toEqual(['--fast']);
  expect(last[0].spec.tolerations).toContainEqual({ key: 'spot', operator: 'Exists' });

  const isUp = new Map();
  const upCounts = changes
    .filter(({ metadata }) => metadata.name.includes('-roll-'))
    .map(({ metadata, status }) => {
      const ready = status.conditions?.some((c) => c.type === 'Ready' && c.status === 'True');
      isUp.set(metadata.name, ready && !metadata.deletionTimestamp);
      return [...isUp.values()].filter(Boolean).length;
    });
  expect(Math.min(...upCounts.slice(upCounts.indexOf(3)))).toBe(2);
});

test('scaleDownDelay holds pods, and the budget follows the size', async () => {
  await setNodes(3);
  const spec = { nodesPerMonitor: 1, podDisruptionBudget: {} };
  const budget = () => api.get(`${BUDGETS}/state-monitor-slow`);
  await apply('slow', { ...spec, scaleDownDelay: '1h' });
  await untilReady('slow', 3);
  await until(
    'one eviction to be allowed',
    async () => (await budget()).status.disruptionsAllowed === 1,
  );

  await api.patch(`${MONITORS}/slow`, { spec: { nodeSelector: { matchLabels: { pool: 'a' } } } });
  const { held } = await untilStatus('slow', { calculatedReplicas: 2, desiredReplicas: 3 });
  await api.patch(`${MONITORS}/slow`, { spec: { scaleDownDelay: '1s' } });
  await untilStatus('slow', { currentReplicas: 2 });
  expect(Date.now() - Date.parse(held[0].since)).toBeGreaterThanOrEqual(1000);
  expect((await budget()).spec.minAvailable).toBe(1);
});

test('deletion takes its pods, budget, workflow and metrics, and a new one of that name starts afresh', async () => {
  await setNodes(3);
  await apply('brief', { podDisruptionBudget: {} });
  await untilReady('brief', 1);
  const [old] = await podsOf('brief');
  await api.delete(`${MONITORS}/brief`);
  await apply('brief', { podDisruptionBudget: {} });
  await untilReplaced(old);
  await untilReady('brief', 1);

  await api.delete(`${MONITORS}/brief`, { propagationPolicy: 'Foreground' });
  await until('it to go', async () => !(await api.find(`${MONITORS}/brief`)));
  expect(await podsOf('brief')).toEqual([]);
  expect(await api.find(`${BUDGETS}/state-monitor-brief`)).toBeUndefined();
  const result = await sandbox.temporal('workflow', 'result', '-w', 'statemonitor/brief');
  expect(result).toContain('COMPLETED');
  expect(await metrics()).not.toContain('replicas{monitor="brief"}');
});

test("someone else's pod and budget are reported, and left alone", async () => {
  await setNodes(3);
  const metadata = { name: 'state-monitor-taken-0', labels: { app: 'state-monitor' } };
  const theirs = await api.create(PODS, { metadata, spec: { containers } });
  const budget = await api.create(BUDGETS, {
    metadata: { name: 'state-monitor-taken' },
    spec: { minAvailable: 7 },
  });
  await apply('taken', { nodesPerMonitor: 2 });
  const status = await untilStatus('taken', { reason: 'NameTaken', currentReplicas: 1 });
  expect(status.message).toContain('Pod monitoring/state-monitor-taken-0');
  expect(await metrics()).toContain('errors_total{monitor="taken",reason="NameTaken"}');

  await apply('taken', { ladder: {}, podDisruptionBudget: {} });
  const { message } = await untilStatus('taken', { reason: 'NameTaken', currentReplicas: 0 });
  expect(message).toContain('PodDisruptionBudget monitoring/state-monitor-taken');
  const { uid, deletionTimestamp } = (await api.get(`${PODS}/${metadata.name}`)).metadata;
  expect([uid, deletionTimestamp]).toEqual([theirs.metadata.uid, undefined]);
  expect((await api.get(`${BUDGETS}/state-monitor-taken`)).spec).toEqual(budget.spec);
});

test('a missing or forbidden namespace is reported, and the pods move once it is ready', async () => {
  await setNodes(3);
  await apply('move', { namespace: undefined });
  await untilReady('move', 1);
  const before = await podsOf('move');

  await apply('move', { namespace: 'later' });
  await untilStatus('move', { reason: 'NamespaceMissing' });
  await api.create('/api/v1/namespaces', { metadata: { name: 'later' } });
  expect((await untilStatus('move', { reason: 'NamespaceForbidden' })).message).toContain(
    'RoleBinding',
  );
  expect(uids(await podsOf('move'))).toEqual(uids(before));

  for (const manifest of await readManifests('deploy/state-monitor/monitoring.yaml')) {
    await api.apply({ ...manifest, metadata: { ...manifest.metadata, namespace: 'later' } });
  }
  await untilReady('move', 1);
  expect(await podsOf('move', '/api/v1/pods')).toMatchObject([
    { metadata: { namespace: 'later' } },
  ]);
});

test.each(['Deployment', 'StatefulSet'])('scaleTargetRef sizes a %s', async (kind) => {
  await setNodes(3);
  const name = kind.toLowerCase();
  const replicas = async () => (await api.get(`${APPS}/${name}s/dns`)).spec.replicas;
  const spec = {
    linear: { coresPerReplica: 3, nodesPerReplica: 0 },
    scaleTargetRef: { kind, name: 'dns' },
  };
  await apply(name);
  await untilStatus(name, { currentReplicas: 1 });
  await apply(name, spec);
  await untilStatus(name, { reason: 'TargetMissing' });

  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers } };
  await api.create(`${APPS}/${name}s`, {
    metadata: { name: 'dns' },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  });
  await untilReady(name, 2, { coreCount: 6 });
  await until('its own pod to go', async () => (await podsOf(name)).length === 0);
  await api.patch(`${APPS}/${name}s/dns`, { spec: { replicas: 1 } });
  await until("someone else's change to be undone", async () => (await replicas()) === 2);

  await apply(`${name}-too`, { ...spec, linear: { nodesPerReplica: 1 } });
  await untilStatus(`${name}-too`, { reason: 'TargetShared' });
  expect(await replicas()).toBe(2);
});

test('it stands down while an HPA has its target, and counts no node that was never Ready', async () => {
  const hpas = '/apis/autoscaling/v2/namespaces/monitoring/horizontalpodautoscalers';
  const scaleTargetRef = { kind: 'Deployment', name: 'dns' };
  const replicas = async () => (await api.get(`${APPS}/deployments/dns`)).spec.replicas;
  await api.create(hpas, {
    metadata: { name: 'theirs' },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', ...scaleTargetRef }, maxReplicas: 9 },
  });
  const allocatable = { cpu: '2', memory: '4Gi' };
  await sandbox.kubelets.join({ name: 'late', allocatable, neverReady: true });
  await apply('dns', { scaleTargetRef, linear: { nodesPerReplica: 1 } });
  const { message } = await untilStatus('dns', { reason: 'TargetShared' });
  expect(message).toContain('HorizontalPodAutoscaler monitoring/theirs');
  expect(await replicas()).toBe(2);

  await api.delete(hpas);
  await untilReady('dns', 3, { nodeCount: 3 });
  await sandbox.kubelets.setReady('late', true);
  await untilReady('dns', 4, { nodeCount: 4 });
  await sandbox.kubelets.removeNode('late', { drain: true });
});

test('after a kill, a worker that runs alone keeps the pods, catches up and resyncs', async () => {
  await setNodes(3);
  await apply('alone', { nodesPerMonitor: 1, podDisruptionBudget: {} });
  await untilReady('alone', 3);
  const before = await podsOf('alone');

  sandbox.workers[0].kill('SIGKILL');
  await sandbox.workers[0].exited;
  await api.delete(`${PODS}/state-monitor-alone-1`);
  await setNodes(4);
  await api.delete('/api/v1/namespaces/kube-system/secrets/vpsie-secret');
  await api.patch(`${GROUPS}/web`, { metadata: { finalizers: null } }).catch(() => {});
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  await api.delete(`${crds}?fieldSelector=metadata.name!%3Dstatemonitors.monitor.example.com`);
  await until('the other CRDs to go', async () => (await api.list(crds)).length === 1);

  await followEach('docs/state-monitor.md#running-without-node-scaling', terminalOf(sandbox), {
    // The page's first block has created the namespace.
    fill: { 'create namespace': 'get namespace' },
    async startWorker(flags) {
      const kubeconfig = await sandbox.kubeconfigFor('kube-system', 'state-monitor-operator');
      const more = [`--kubeconfig=${kubeconfig}`, '--monitor-sync-period=1s'];
      await (
        await sandbox.startWorker([...flags, ...more])
      ).ready;
    },
  });
  await until("node scaling's workflows to be ended", async () => {
    return (
      await sandbox.temporal('workflow', 'describe', '-w', 'autoscaler', '-o', 'json')
    ).includes('TERMINATED');
  });
  await untilReady('alone', 4);
  const after = await podsOf('alone');
  expect(uids([after[0], after[2]])).toEqual(uids([before[0], before[2]]));

  // Nothing watches a budget, so only a resync can see this.
  const budget = `${BUDGETS}/state-monitor-alone`;
  await api.delete(budget);
  await until('a resync', () => api.find(budget));
  const query = await sandbox.temporal(
    'workflow',
    'query',
    '-w',
    'statemonitor/alone',
    '--name',
    'status',
  );
  expect(query).toContain('"currentReplicas":4');
});

test('the shipped RBAC gives no right to pods outside the monitoring namespaces', async () => {
  const may = async (account, verb, resource, namespace) => {
    const user = `system:serviceaccount:kube-system:${account}`;
    const spec = { user, resourceAttributes: { verb, resource, namespace } };
    const review = await api.create('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    return review.status.allowed;
  };
  expect(await may('vpsie-autoscaler', 'create', 'pods', 'default')).toBe(false);
  expect(await may('state-monitor-operator', 'create', 'pods', 'monitoring')).toBe(true);
  for (const verb of ['create', 'delete', 'list']) {
    expect(await may('state-monitor-operator', verb, 'pods', 'default')).toBe(false);
  }
  expect(await may('state-monitor-operator', 'get', 'secrets', 'kube-system')).toBe(false);
});
