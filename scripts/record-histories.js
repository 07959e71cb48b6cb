// Records a history of every workflow type in the sandbox, for test/workflows/replay.test.ts.
// Run it for a release, and keep the folders of earlier ones: node scripts/record-histories.js 0.2.0
import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { startSandbox } from '../dist/sandbox/sandbox.js';
import { until } from '../dist/sandbox/until.js';

const [release] = process.argv.slice(2);
if (!release) throw new Error('Give the version of the release to record.');
const folder = new URL(`../test/workflows/fixtures/${release}/`, import.meta.url);
const RECORDS = '/apis/autoscaler.vpsie.com/v1alpha1/vpsienodes';
const GROUP = ['-w', 'nodegroup/default/demo'];

const sandbox = await startSandbox({
  gke: true,
  stateMonitor: true,
  externalMetrics: true,
  watermark: true,
  workerArgs: ['--drain-settle=1s', '--join-timeout=5s'],
});
const { api, vpsie, kubectl, temporal } = sandbox;
const recordIn = (phase) =>
  until(phase, async () => (await api.list(RECORDS)).find((one) => one.status?.phase === phase));
try {
  vpsie.nextMachine({ neverReady: true });
  await kubectl('apply', '-f', 'examples/nodegroup.yaml', '-f', 'examples/statemonitor.yaml');
  const HPA = ['-f', 'examples/external-metrics/hpa.yaml'];
  await kubectl('apply', ...HPA);
  await until('a query', () => sandbox.datadog.requests.length > 1);
  await kubectl('delete', ...HPA);
  await kubectl('apply', '-f', 'examples/watermark.yaml');
  await kubectl('wait', 'ng/demo', '--for=condition=Ready');
  await temporal('workflow', 'update', 'execute', ...GROUP, '--name', 'resize', '--input', '1');
  const [failed, served] = [await recordIn('Failed'), await recordIn('Ready')];
  await temporal('workflow', 'signal', ...GROUP, '--name', 'resize', '--input', '"auto"');
  await temporal('workflow', 'result', '-w', `node/default/${served.metadata.name}`);
  await kubectl('apply', '-f', 'examples/gke-node-pool.yaml');
  await kubectl('wait', 'gkenp/batch', '--for=condition=Synced');
  await kubectl('delete', 'gkenp/batch');
  await temporal('workflow', 'update', 'execute', '-w', 'watermark/default/web', '--name', 'pause');
  await kubectl('wait', 'wpa/web', '--for=condition=Paused');

  await mkdir(folder, { recursive: true });
  for (const [name, id] of Object.entries({
    autoscaler: 'autoscaler',
    gkeNodePool: 'gkenodepool/default/batch',
    externalMetrics: 'external-metrics',
    nodeGroup: GROUP[1],
    stateMonitor: 'statemonitor/default',
    vpsieCluster: `vpsie/${vpsie.clusterId}`,
    vpsieNode: `node/default/${served.metadata.name}`,
    'vpsieNode-failed': `node/default/${failed.metadata.name}`,
    watermark: 'watermark/default/web',
  })) {
    const history = JSON.parse(await temporal('workflow', 'show', '-w', id, '-o', 'json'));
    const text = JSON.stringify({ workflowId: id, history }).replaceAll(hostname(), 'host');
    await writeFile(new URL(`${name}.json`, folder), `${text}\n`);
  }
} finally {
  await sandbox.stop();
}
