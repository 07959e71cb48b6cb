// `plan` and `explain` against the sandbox, through one machine's life, and `savings` as a viewer.
import { Path } from '../../sandbox/objects.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { runCli } from '../support/cli.js';
import { gkePool } from '../support/gke-dump.js';
import { nodeGroup, workload } from '../support/manifests.js';
import { commandsOf } from '../support/manual.js';

let sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ worker: false });
});
afterAll(() => sandbox?.stop());

const run = (...args) => runCli([...args, '--kubeconfig', sandbox.kubeconfig]);
const said = async (...args) => (await run(...args)).stdout;

test('plan changes nothing, and explain follows a machine from its purchase to its removal', async () => {
  const { api, vpsie } = sandbox;
  const scaleDownPolicy = { stabilizationWindowSeconds: 0, cooldownSeconds: 0 };
  await api.apply(nodeGroup('any', { scaleDownPolicy, disruption: { minNodeAge: '0' } }));
  await api.apply(workload('Deployment', 'web'));
  const { metadata } = await until('a pod to be found unschedulable', async () =>
    (await api.list(Path.pods)).find(({ status }) => status.conditions),
  );
  const pod = `default/${metadata.name}`;

  expect(JSON.parse(await said('plan', '-o', 'json'))).toEqual({
    launch: [{ nodeGroup: 'kube-system/any', offering: '1', zone: null, pods: [pod] }],
    prices: [{ kind: 'Live', description: "VPSie's current list of sizes" }],
    remove: [],
    unschedulable: [],
    monthlyCost: 20,
  });
  expect(await said('explain', `pod/${pod}`)).toContain('needs a new machine: 1 (small)');
  expect(await api.list(Path.vpsieNodes)).toEqual([]);
  expect([...vpsie.requestsTo('addGroup'), ...vpsie.requestsTo('addWorker')]).toEqual([]);

  await sandbox.startWorker(['--drain-settle=0']);
  const record = await until('the machine to be Ready', async () =>
    (await api.list(Path.vpsieNodes)).find(({ status }) => status?.phase === 'Ready'),
  );
  const { nodeName } = record.status;
  await until('the pod to be bound', async () => (await api.list(Path.pods))[0].spec.nodeName);
  expect(await said('explain', `node/${nodeName}`)).toContain(`Node ${nodeName} stays (`);

  await api.apply(workload('Deployment', 'web', { replicas: 0 }));
  const event = await until('the Event of the removal', async () =>
    (await api.list(Path.events)).find(({ reason }) => reason === 'NodeTerminated'),
  );
  const story = `Removed node ${nodeName} (Empty)`;
  expect(await said('explain', `node/${nodeName}`)).toContain(story);

  await sandbox.temporal('workflow', 'result', '-w', `node/kube-system/${record.metadata.name}`);
  await api.delete(`/api/v1/namespaces/kube-system/events/${event.metadata.name}`);
  // Temporal's listing lags its workflows. The worker's status says where Temporal is.
  const fromHistory = await until('the workflow to be listed as closed', () =>
    said('explain', `node/${nodeName}`),
  );
  expect(fromHistory).toContain(story);
  expect(fromHistory).toContain('Saves 20.00 a month');

  const history = async (...args) => JSON.parse(await said('history', '-o', 'json', ...args));
  const [ofNode, ofWorkload] = await Promise.all([
    history(`node/${nodeName}`, '--temporal-address', sandbox.temporalAddress),
    history('deployment/web'),
  ]);
  const bought = { type: 'Bought', node: nodeName, monthlyPrice: 20 };
  expect(ofNode).toMatchObject({ events: [bought, { type: 'Removed', code: 'Empty' }], gaps: [] });
  expect(ofWorkload).toMatchObject({
    events: [bought, { type: 'Removed' }],
    gaps: [{ code: 'Beginning' }],
  });
});

test('savings needs only the right to list three kinds, and agrees with the dump of the manual', async () => {
  const { api } = sandbox;
  const metadata = { name: 'viewer' };
  const account = { kind: 'ServiceAccount', name: 'viewer', namespace: 'default' };
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata };
  const resources = ['nodes', 'pods', 'poddisruptionbudgets'];
  await api.apply({
    apiVersion: 'v1',
    kind: account.kind,
    metadata: { ...metadata, namespace: 'default' },
  });
  await api.apply({
    ...rbac,
    kind: 'ClusterRole',
    rules: [{ apiGroups: ['', 'policy'], resources, verbs: ['list'] }],
  });
  await api.apply({
    ...rbac,
    kind: 'ClusterRoleBinding',
    subjects: [account],
    roleRef: { kind: 'ClusterRole', ...metadata },
  });
  const [node] = gkePool('default-pool', 'n2-standard-8', 1).objects;
  await api.create(Path.nodes, node);
  const containers = [{ name: 'app', image: 'app', resources: { requests: { cpu: '1' } } }];
  const spec = { nodeName: node.metadata.name, containers };
  await api.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'shell', namespace: 'default' },
    spec,
  });

  const kubeconfig = await sandbox.kubeconfigFor('default', 'viewer');
  const live = await until('the rights to take effect', async () => {
    const { stdout } = await runCli(['savings', '--kubeconfig', kubeconfig, '-o', 'json']);
    return stdout && JSON.parse(stdout);
  });
  expect(live.namespaces).toEqual([{ name: 'default', monthlyCost: expect.any(Number) }]);
  expect(live.blockers).toMatchObject([{ code: 'BarePod', monthlyCost: live.monthlyCost.now }]);
  expect(live.notes).toContainEqual(expect.stringContaining('may not list them: daemonsets'));

  const [, words] = /^kubectl (.*) > dump.json$/m.exec(commandsOf('docs/savings.md', 'On a dump'));
  const dump = await sandbox.kubectl(...words.split(' '));
  const { stdout } = await runCli(['savings', '-f', '-', '-o', 'json'], dump);
  expect(JSON.parse(stdout)).toMatchObject({
    monthlyCost: live.monthlyCost,
    namespaces: live.namespaces,
  });
});
