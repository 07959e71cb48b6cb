// What the admission policies must allow and refuse, as the real API server decides it.
import { readFile } from 'node:fs/promises';
import { KubeClient } from '../../adapters/kubernetes/client.js';
import { patchDeletionCost } from '../../adapters/kubernetes/deletion-cost.js';
import { loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { checkRights } from '../../cli/doctor/kubernetes.js';
import { checkPolicies } from '../../cli/doctor/policies.js';
import { API_VERSION, TaintKey } from '../../core/api/names.js';
import { OUR_COSTS } from '../../core/scale-down/deletion-costs.js';
import { DELETION_COST } from '../../core/scheduling/pod.js';
import { Api } from '../../sandbox/api.js';
import { installRbac, WORKER_ACCOUNT } from '../../sandbox/install.js';
import { readManifests } from '../../sandbox/manifests.js';
import { until } from '../../sandbox/until.js';
import { startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { render } from '../support/helm.js';
import { shell } from '../support/manual.js';

const RBAC = 'rbac.authorization.k8s.io';
const EVERYTHING = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
const DRY = '?dryRun=All';
const MONITORS = '/apis/monitor.example.com/v1alpha1/statemonitors';
const REFUSED = /403 .*ValidatingAdmissionPolicy.* in all namespaces.*admission\.trustedNamespaces/;
const PLURALS = ['nodegroups', 'vpsienodes', 'gcpgkenodepools'];

const inTeam = (plural: string, namespace = 'team') =>
  `/apis/${API_VERSION}/namespaces/${namespace}/${plural}`;

let cluster: BareCluster;
const clients = [];
const samples = {};
let admin: Api;
let tenant: Api;

async function signIn(namespace: string, name: string) {
  await admin.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } });
  const file = await cluster.kubeconfigFor(namespace, name);
  const { token } = JSON.parse(await readFile(file, 'utf8')).users[0].user;
  clients.push(new Api({ ...admin.connection, token }));
  return clients.at(-1);
}

/** Gives rights to an account in `team`: in one namespace, or with none in all of them. */
async function grant(account: string, rules, namespace?: string) {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const head = { apiVersion: `${RBAC}/v1`, metadata: { name: account, namespace } };
  await admin.apply({ ...head, kind, rules });
  await admin.apply({
    ...head,
    kind: `${kind}Binding`,
    roleRef: { apiGroup: RBAC, kind, name: account },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace: 'team' }],
  });
}

const outcome = (request: Promise<unknown>) => request.then(() => 'allowed', String);
/** New rights and policies take a moment to reach the API server's caches. */
const soon = (expected: RegExp, request: () => Promise<unknown>) =>
  until(`an answer like ${expected}`, async () => expected.test(await outcome(request())));
const sample = (plural: string, name: string) => ({ ...samples[plural], metadata: { name } });

beforeAll(async () => {
  cluster = await startBareCluster();
  await cluster.installCrds();
  admin = cluster.api;
  [samples['nodegroups']] = await readManifests('examples/real-nodegroup.yaml');
  [samples['gcpgkenodepools']] = await readManifests('examples/gke-node-pool.yaml');
  const spec = { nodeGroupName: 'theirs', instanceType: 'small', datacenterID: 'hel' };
  samples['vpsienodes'] = { apiVersion: API_VERSION, kind: 'VPSieNode', spec };
  for (const name of ['team', 'trusted', 'empty', ...PLURALS]) {
    await admin.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    await grant('tenant', EVERYTHING, name);
  }
  for (const plural of PLURALS) {
    await admin.create(inTeam(plural), sample(plural, 'theirs'));
    await admin.create(inTeam(plural, plural), sample(plural, 'theirs'));
  }
  tenant = await signIn('team', 'tenant');
  await soon(REFUSED, () => tenant.delete(`${inTeam('nodegroups')}/theirs${DRY}`));
});
afterAll(async () => {
  for (const client of clients) client.close();
  await cluster?.stop();
});

test.each(PLURALS)('every right in a namespace lets one read %s, and no more', async (plural) => {
  const theirs = `${inTeam(plural)}/theirs`;
  const before = await tenant.get(theirs);
  const annotations = { 'autoscaler.vpsie.com/opt-in': 'all' };
  const writes = [
    tenant.create(inTeam(plural), sample(plural, 'mine')),
    tenant.patch(theirs, { metadata: { annotations } }),
    tenant.patch(`${theirs}/status`, { metadata: { annotations } }),
    tenant.delete(theirs),
    tenant.delete(inTeam(plural)),
  ];
  for (const answer of await Promise.all(writes.map(outcome))) expect(answer).toMatch(REFUSED);
  expect(await admin.list(inTeam(plural))).toMatchObject([{ metadata: before.metadata }]);
});

test.each(PLURALS)('nor delete a namespace that holds %s', async (plural) => {
  await soon(REFUSED, () => tenant.delete(`/api/v1/namespaces/${plural}${DRY}`));
  await tenant.delete(`/api/v1/namespaces/empty${DRY}`);
  await admin.delete(`/api/v1/namespaces/${plural}${DRY}`);
});

test('nor scale a NodeGroup, directly or through an autoscaler', async () => {
  const scale = tenant.patch(`${inTeam('nodegroups')}/theirs/scale`, { spec: { replicas: 9 } });
  expect(await outcome(scale)).toMatch(REFUSED);

  const [watermark] = await readManifests('examples/watermark.yaml');
  const hpa = (apiVersion) => ({
    apiVersion,
    kind: 'HorizontalPodAutoscaler',
    spec: { maxReplicas: 9 },
  });
  const web = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const group = { apiVersion: API_VERSION, kind: 'NodeGroup', name: 'theirs' };
  for (const scaler of [hpa('autoscaling/v1'), hpa('autoscaling/v2'), watermark]) {
    const collection = `/apis/${scaler.apiVersion}/namespaces/team/${scaler.kind.toLowerCase()}s`;
    const path = `${collection}/scaler`;
    const aimedAt = (scaleTargetRef) => ({
      ...scaler,
      metadata: { name: 'scaler' },
      spec: { ...scaler.spec, scaleTargetRef },
    });
    expect(await outcome(tenant.create(collection, aimedAt(group)))).toMatch(REFUSED);
    await tenant.create(collection, aimedAt(web));
    expect(await outcome(tenant.patch(path, aimedAt(group)))).toMatch(REFUSED);
    await admin.patch(path, aimedAt(group));
    expect(await outcome(tenant.patch(path, { spec: { maxReplicas: 99 } }))).toMatch(REFUSED);
    await tenant.delete(path);
  }
});

test("Kubernetes' own controllers, and a GitOps tool with cluster-wide rights, may", async () => {
  const collector = await signIn('kube-system', 'generic-garbage-collector');
  const namespaces = await signIn('kube-system', 'namespace-controller');
  const hpa = await signIn('kube-system', 'horizontal-pod-autoscaler');
  const gitOps = await signIn('team', 'gitops');
  const verbs = ['get', 'create', 'patch', 'delete'];
  await grant('gitops', [{ apiGroups: ['autoscaler.vpsie.com'], resources: PLURALS, verbs }]);
  for (const plural of PLURALS) {
    const theirs = `${inTeam(plural)}/theirs${DRY}`;
    await collector.patch(theirs, { metadata: { finalizers: null } });
    await collector.delete(theirs);
    await namespaces.delete(inTeam(plural) + DRY);
    await soon(/allowed/, () => gitOps.create(inTeam(plural) + DRY, sample(plural, 'new')));
    await gitOps.patch(theirs, { metadata: { labels: { synced: 'yes' } } });
    await gitOps.delete(theirs);
  }
  const path = `${inTeam('nodegroups')}/theirs/scale`;
  await admin.patch(`${inTeam('nodegroups')}/theirs`, { spec: { replicas: 1 } });
  const scale = { ...(await hpa.get(path)), spec: { replicas: 2 } };
  const account = '--as=system:serviceaccount:kube-system:horizontal-pod-autoscaler';
  await cluster.kubectl(['replace', account, `--raw=${path}`, '-f', '-'], scale);
  expect((await admin.get(path)).spec).toEqual({ replicas: 2 });
});

test('the installation can give leave to a namespace, which cannot give it to itself', async () => {
  const { objects } = await render({ admission: { trustedNamespaces: ['trusted'] } });
  const leave = objects.filter(({ metadata }) => metadata.name.endsWith('trusted-namespaces'));
  for (const object of leave) await admin.apply(object);
  const create = (client, namespace) =>
    client.create(inTeam('nodegroups', namespace), sample('nodegroups', 'mine'));
  await soon(/allowed/, () => create(tenant, 'trusted'));
  await tenant.delete(`/api/v1/namespaces/trusted${DRY}`);
  expect(await outcome(create(tenant, 'team'))).toMatch(REFUSED);
  const stranger = await signIn('team', 'stranger');
  expect(await outcome(create(stranger, 'trusted'))).toMatch(/403 .*cannot create resource/);
});

test('a StateMonitor does only what its writer may do', async () => {
  const writer = await signIn('team', 'writer');
  const rule = { apiGroups: ['monitor.example.com'], resources: ['*'], verbs: ['*'] };
  await grant('writer', [rule]);
  await grant('writer', EVERYTHING, 'team');
  const create = (client, spec) =>
    client.create(MONITORS + DRY, {
      apiVersion: 'monitor.example.com/v1alpha1',
      kind: 'StateMonitor',
      metadata: { name: 'mine' },
      spec,
    });
  const pods = { monitorImage: 'monitor:1', podDisruptionBudget: {} };
  const target = { scaleTargetRef: { kind: 'Deployment', name: 'coredns' } };
  await soon(/allowed/, () => create(writer, { ...pods, namespace: 'team' }));
  await create(writer, { ...target, namespace: 'team' });
  expect(await outcome(create(writer, pods))).toMatch(/403 .*the right to create pods there/);
  const elsewhere = { ...target, namespace: 'kube-system' };
  expect(await outcome(create(writer, elsewhere))).toMatch(/403 .*right to scale that workload/);
  await create(admin, elsewhere);
  expect(await outcome(create(tenant, { ...pods, namespace: 'team' }))).toMatch(/403 /);
});

describe("the worker's patches of pods", () => {
  const PODS = '/api/v1/namespaces/team/pods';
  const DENIED = /403 .*pod-patches.*The autoscaler may/;
  const hold = { key: TaintKey.hold, operator: 'Exists', effect: 'NoSchedule' };
  const cost = (value) => ({ metadata: { annotations: { [DELETION_COST]: value } } });
  const ours = String(OUR_COSTS.highest);
  let worker: Api;
  let kube: KubeClient;

  const createPod = (name: string, { metadata = {}, spec = {} } = {}) =>
    admin.create(PODS, {
      metadata: { name, labels: { app: 'web' }, ...metadata },
      spec: { containers: [{ name: 'app', image: 'app:1' }], ...spec },
    });
  const tryPatch = (path: string, patch: object) =>
    outcome(worker.patch(`${PODS}/${path}${DRY}`, patch));

  beforeAll(async () => {
    await installRbac(admin);
    worker = await signIn(WORKER_ACCOUNT.namespace, WORKER_ACCOUNT.name);
    kube = new KubeClient(loadKubeconfig({ path: cluster.kubeconfig }));
    clients.push(kube);
    await createPod('pending');
    await createPod('bound', { spec: { nodeName: 'a' } });
    await createPod('ours', cost(ours));
    await createPod('theirs', cost('7'));
    await soon(DENIED, () => worker.patch(`${PODS}/bound${DRY}`, cost('1')));
  });

  test.each([
    ['bound', ours, /allowed/],
    ['ours', String(OUR_COSTS.lowest), /allowed/],
    ['ours', null, /allowed/],
    ['bound', String(OUR_COSTS.highest + 1), DENIED],
    ['ours', String(OUR_COSTS.lowest - 1), DENIED],
    ['theirs', ours, DENIED],
    ['theirs', null, DENIED],
  ])('giving the pod %s the cost %s is answered by %s', async (name, value, answer) => {
    expect(await tryPatch(name, cost(value))).toMatch(answer);
  });

  test.each([
    { spec: { containers: [{ name: 'app', image: 'app:2' }] } },
    { spec: { activeDeadlineSeconds: 1 } },
    { metadata: { labels: { app: 'other' } } },
    { metadata: { labels: null } },
    { metadata: { annotations: { note: 'hello' } } },
    { metadata: { finalizers: ['example.com/keep'] } },
    { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: '1' }] } },
  ])('%j is refused to the worker alone', async (patch) => {
    expect(await tryPatch('ours', patch)).toMatch(DENIED);
    await tenant.patch(`${PODS}/ours${DRY}`, patch);
  });

  test('only a pod with no node may be made to tolerate the hold, and nothing else', async () => {
    const { tolerations = [] } = (await admin.get(`${PODS}/pending`)).spec;
    const adding = (one) => ({ spec: { tolerations: [...tolerations, one] } });
    expect(await tryPatch('pending', adding(hold))).toBe('allowed');
    expect(await tryPatch('theirs', adding(hold))).toBe('allowed');
    expect(await tryPatch('bound', adding(hold))).toMatch(DENIED);
    const others = [
      { ...hold, key: 'gpu' },
      { ...hold, effect: 'NoExecute' },
      { operator: 'Exists' },
    ];
    for (const one of others) expect(await tryPatch('pending', adding(one))).toMatch(DENIED);
    const sooner = tolerations.map((one) => ({ ...one, tolerationSeconds: 1 }));
    expect(await tryPatch('pending', { spec: { tolerations: sooner } })).toMatch(DENIED);
  });

  test('it can still nominate, evict and delete, and cannot label through the status', async () => {
    const nomination = { status: { nominatedNodeName: 'a' } };
    expect(await tryPatch('theirs/status', nomination)).toBe('allowed');
    expect(await tryPatch('theirs/status', { metadata: { labels: { a: 'b' } } })).toMatch(DENIED);
    await createPod('evicted', { spec: { nodeName: 'a' } });
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted' } };
    await worker.create(`${PODS}/evicted/eviction`, eviction);
    await worker.delete(`${PODS}/evicted`, { gracePeriodSeconds: 0 });
    expect(await admin.find(`${PODS}/evicted`)).toBeUndefined();
  });

  test('a cost is not written to a pod that has changed, gone or been replaced', async () => {
    const { metadata } = await createPod('changing');
    const write = () => patchDeletionCost(kube, metadata, OUR_COSTS.lowest);
    await admin.patch(`${PODS}/changing`, cost('3'));
    expect(await write()).toBe('conflict');
    await admin.delete(`${PODS}/changing`);
    expect(await write()).toBe('gone');
    await createPod('changing');
    expect(await write()).toBe('conflict');
  });

  test("release takes off our costs and our taint, and leaves a user's", async () => {
    const taints = [TaintKey.scaleIn, 'mine'].map((key) => ({ key, effect: 'PreferNoSchedule' }));
    await admin.create('/api/v1/nodes', { metadata: { name: 'a' }, spec: { taints } });
    const release = (flags = '') =>
      shell(`node dist/cli/main.js release --kubeconfig "${cluster.kubeconfig}" ${flags}`);
    expect(await release('--dry-run')).toContain('Node a\nPod team/ours\nWould release 2 objects');
    expect(await release()).toContain('Node a\nPod team/ours\nReleased 2 objects');
    const costs = (await admin.list(PODS)).flatMap(({ metadata }) => metadata.annotations ?? []);
    expect(costs).toEqual([{ [DELETION_COST]: '7' }]);
    expect((await admin.get('/api/v1/nodes/a')).spec.taints).toEqual([taints[1]]);
  });

  test('doctor notes a missing right, and fails a right that no policy limits', async () => {
    const stranger = { namespace: 'team', name: 'tenant' };
    expect((await checkRights(kube, [], WORKER_ACCOUNT, true)).message).not.toContain('Note');
    expect(await checkRights(kube, [], stranger, true)).toEqual({
      result: 'ok',
      message: expect.stringContaining('the optional right to patch pods is missing'),
    });
    const policies = (account) => checkPolicies(kube, [Resource.nodeGroups], account);
    expect(await policies(WORKER_ACCOUNT)).toMatchObject({ result: 'ok' });
    expect(await policies(stranger)).toMatchObject({ result: 'failed' });
  });
});

test('doctor sees a policy that is narrowed, does not deny, or is missing', async () => {
  const kube = new KubeClient(loadKubeconfig({ path: cluster.kubeconfig }));
  clients.push(kube);
  const check = () => checkPolicies(kube, [Resource.nodeGroups, Resource.stateMonitors]);
  const failure = (text) => ({ result: 'failed', message: expect.stringContaining(text) });
  const root = '/apis/admissionregistration.k8s.io/v1';
  const binding = `${root}/validatingadmissionpolicybindings/machines.autoscaler.vpsie.com`;
  expect(await check()).toMatchObject({ result: 'ok' });

  const matchResources = { namespaceSelector: { matchLabels: { guarded: 'yes' } } };
  await admin.patch(binding, { spec: { matchResources } });
  expect(await check()).toMatchObject({ result: 'warning' });
  await admin.patch(binding, { spec: { matchResources: null, validationActions: ['Warn'] } });
  expect(await check()).toEqual(failure('guards machines, so'));
  await admin.delete(`${root}/validatingadmissionpolicies/statemonitors.autoscaler.vpsie.com`);
  const result = await check();
  expect(result).toEqual(failure('guards machines, statemonitors, so'));

  await cluster.kubectl(/`kubectl (.*)`/.exec(result.message)[1].split(' '));
  expect(await check()).toMatchObject({ result: 'ok' });
});
