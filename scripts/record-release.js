// Records what a release stores, for later releases to open: a history of every workflow type, and
// a resource of every kind. Keep the folders of earlier ones: node scripts/record-release.js 0.2.0
import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { DEFINITIONS } from '../dist/core/resources/definitions.js';
import { Path } from '../dist/sandbox/objects.js';
import { startSandbox } from '../dist/sandbox/sandbox.js';
import { until } from '../dist/sandbox/until.js';

const [release] = process.argv.slice(2);
if (!release) throw new Error('Give the version of the release to record.');
const folder = new URL(`../test/releases/${release}/`, import.meta.url);

const sandbox = await startSandbox({
  ...{ gke: true, stateMonitor: true, externalMetrics: true, watermark: true },
  workerArgs: ['--drain-settle=1s', '--join-timeout=5s'],
});
const { api, vpsie, gke, kubectl, temporal } = sandbox;
const apply = (...files) =>
  kubectl('apply', ...files.flatMap((file) => ['-f', `examples/${file}.yaml`]));
const command = (how, id, name, input) =>
  temporal(
    'workflow',
    ...how.split(' '),
    '-w',
    id,
    '--name',
    name,
    ...(input ? ['--input', input] : []),
  );
const machine = (group, phase) =>
  until(`a ${phase} machine of ${group}`, async () =>
    (await api.list(Path.vpsieNodes)).find(
      ({ spec, status }) => spec.nodeGroupName === group && status?.phase === phase,
    ),
  );
const idOf = ({ metadata }) => `node/default/${metadata.name}`;

async function save(path, content) {
  const url = new URL(path, folder);
  await mkdir(new URL('.', url), { recursive: true });
  await writeFile(url, `${JSON.stringify(content).replaceAll(hostname(), 'host')}\n`);
}

try {
  vpsie.nextMachine({ neverReady: true });
  await apply('nodegroup', 'statemonitor', 'watermark', 'gke-node-pool');
  await apply('external-metrics/datadog-metric', 'external-metrics/prometheus-metric');
  gke.addPool({ name: 'plain', initialNodeCount: 0, config: { machineType: 'e2-standard-2' } });
  const pools = { project: gke.project, cluster: gke.clusterName, nodePools: ['plain'] };
  await api.apply({
    ...{ apiVersion: 'autoscaler.vpsie.com/v1alpha1', kind: 'NodeGroup' },
    ...{ metadata: { name: 'google' }, spec: { minNodes: 1, maxNodes: 2, gke: pools } },
  });
  await kubectl('wait', 'ng/demo', '--for=condition=Ready');
  await command('update execute', 'nodegroup/default/demo', 'resize', '1');
  const failed = await machine('demo', 'Failed');
  const served = await machine('demo', 'Ready');
  const onGke = await machine('google', 'Ready');
  await command('update execute', 'watermark/default/web', 'pause');
  await kubectl('wait', 'wpa/web', '--for=condition=Paused');
  await kubectl('wait', 'gkenp/batch', '--for=condition=Synced');
  await apply('autoscaler-config');
  await kubectl('wait', 'autoscalerconfig/default', '--for=jsonpath={.status.conditions}');

  const lists = DEFINITIONS.map(({ group, version, plural }) =>
    api.list(`/apis/${group}/${version}/${plural}`),
  );
  const items = (await Promise.all(lists)).flat();
  for (const { metadata } of items) delete metadata.managedFields;
  await save('resources.json', { apiVersion: 'v1', kind: 'List', items });

  await command('signal', 'nodegroup/default/demo', 'resize', '"auto"');
  await temporal('workflow', 'result', '-w', idOf(served));
  await kubectl('delete', 'gkenp/batch', 'datadogmetric/backlog');

  for (const [name, workflowId] of Object.entries({
    autoscaler: 'autoscaler',
    externalMetrics: 'external-metrics',
    gkeCluster: `gke/${gke.project}/${gke.location}/${gke.clusterName}`,
    gkeNodePool: 'gkenodepool/default/batch',
    nodeGroup: 'nodegroup/default/demo',
    stateMonitor: 'statemonitor/default',
    vpsieCluster: `vpsie/${vpsie.clusterId}`,
    vpsieNode: idOf(served),
    'vpsieNode-failed': idOf(failed),
    'vpsieNode-gke': idOf(onGke),
    watermark: 'watermark/default/web',
  })) {
    const history = JSON.parse(await temporal('workflow', 'show', '-w', workflowId, '-o', 'json'));
    await save(`histories/${name}.json`, { workflowId, history });
  }
} finally {
  await sandbox.stop();
}
