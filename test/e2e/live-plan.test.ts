// `plan` and `explain` against the sandbox, through one machine's life, and `savings` as a viewer.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HOUR, toTimestamp } from '../../core/time.js';
import { Path } from '../../sandbox/objects.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { runCli } from '../support/cli.js';
import { gkePool } from '../support/gke-dump.js';
import { workload } from '../support/manifests.js';
import { follow, followEach, terminalOf } from '../support/manual.js';

const GROUP = '/apis/autoscaler.vpsie.com/v1alpha1/namespaces/kube-system/nodegroups/workers';

let sandbox, sh;
beforeAll(async () => {
  sandbox = await startSandbox({ worker: false });
  sh = terminalOf(sandbox);
});
afterAll(() => sandbox?.stop());

const run = (...args) => runCli([...args, '--kubeconfig', sandbox.kubeconfig]);
const said = async (...args) => (await run(...args)).stdout;

test('plan changes nothing, and explain follows a machine from its purchase to its removal', async () => {
  const { api, vpsie } = sandbox;
  const scaleDownPolicy = { stabilizationWindowSeconds: 0, cooldownSeconds: 0 };
  // The README's worker starts later, once `plan` has been seen to change nothing.
  let workerFlags;
  await followEach('README.md#run-it-on-a-cluster', sh, {
    fill: { YOUR_CLUSTER_UUID: vpsie.clusterId },
    startWorker: (flags) => (workerFlags = flags),
  });
  await api.patch(GROUP, { spec: { scaleDownPolicy, disruption: { minNodeAge: '0' } } });
  await api.apply(workload('Deployment', 'web'));
  const { metadata } = await until('a pod to be found unschedulable', async () =>
    (await api.list(Path.pods)).find(({ status }) => status.conditions),
  );
  const pod = `default/${metadata.name}`;

  expect(JSON.parse(await said('plan', '-o', 'json'))).toEqual({
    prices: [{ kind: 'Live', description: "VPSie's current list of sizes" }],
    launch: [{ nodeGroup: 'kube-system/workers', offering: '1', zone: null, pods: [pod] }],
    remove: [],
    unschedulable: [],
    monthlyCost: 20,
  });
  expect(await said('explain', `pod/${pod}`)).toContain('needs a new machine: 1 (small)');
  expect(await api.list(Path.vpsieNodes)).toEqual([]);
  expect([...vpsie.requestsTo('addGroup'), ...vpsie.requestsTo('addWorker')]).toEqual([]);

  await sandbox.startWorker([...workerFlags, '--drain-settle=0']);
  const record = await until('the machine to be Ready', async () =>
    (await api.list(Path.vpsieNodes)).find(({ status }) => status?.phase === 'Ready'),
  );
  const { nodeName } = record.status;
  await until('the pod to be bound', async () => (await api.list(Path.pods))[0].spec.nodeName);
  const [ofPod, ofItsNode] = await followEach('docs/plan.md#explain', sh, {
    fill: { 'shop/web-0': pod, 'worker-3': nodeName },
  });
  expect(ofPod).toContain(nodeName);
  expect(ofItsNode).toContain(`Node ${nodeName} stays (`);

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

  const [ofDay, ofGroup, ofPeriod, ofLife] = await followEach('docs/commands.md#history', sh, {
    fill: {
      'nodegroup/web': 'nodegroup/workers',
      'shop/web': 'default/web',
      '2026-03-01T22:00': toTimestamp(Date.now() - HOUR),
      '2026-03-02T07:00': toTimestamp(Date.now() + HOUR),
      'worker-3': nodeName,
    },
  });
  for (const table of [ofDay, ofGroup, ofLife]) expect(table).toMatch(/Bought .*Removed .*Empty/s);
  expect(ofPeriod).toMatch(new RegExp(`Bought .*${nodeName}`));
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

  const asViewer = terminalOf({ ...sandbox, kubeconfig });
  const [ofCluster, ofReadme, [, ofDump]] = await Promise.all([
    follow('docs/savings.md#on-a-live-cluster', asViewer),
    follow('README.md#see-what-you-would-save', asViewer),
    followEach('docs/savings.md#on-a-dump', sh),
  ]);
  // The notes say what each input lacks, and the tables follow them.
  const tables = (output) => /^Machines now.*/ms.exec(output)[0];
  expect([ofReadme, ofDump].map(tables)).toEqual([ofCluster, ofCluster].map(tables));
  const page = await readFile(join(sandbox.dir, 'terminal/savings.html'), 'utf8');
  for (const report of [ofCluster, ofDump, page])
    expect(report).toContain(live.monthlyCost.now.toFixed(2));
  expect(page).not.toContain('<script');
});
