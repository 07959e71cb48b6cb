// Records all that a release stores, at one moment, for later releases to upgrade from. Run it on
// the release's commit, and keep the folders of earlier ones: node scripts/record-release.js 0.2.0
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { DEFINITIONS } from '../dist/core/api/definitions.js';
import { startSandbox } from '../dist/sandbox/sandbox.js';
import { Scene } from './release/scene.js';

const [release] = process.argv.slice(2);
if (!release) throw new Error('Give the version of the release to record.');
const folder = new URL(`../test/releases/${release}/`, import.meta.url);

const sandbox = await startSandbox({
  gke: true,
  stateMonitor: true,
  externalMetrics: true,
  watermark: true,
  workerArgs: ['--drain-settle=1s'],
  // The scene stops a kubelet, whose Node must still be Ready when it is recorded.
  controllerManagerArgs: ['--node-monitor-grace-period=10m'],
});
const { api, vpsie, gke, temporal } = sandbox;

async function save(path, content) {
  const url = new URL(path, folder);
  await mkdir(new URL('.', url), { recursive: true });
  await writeFile(url, Buffer.isBuffer(content) ? content : `${JSON.stringify(content)}\n`);
}

async function saveObjects(file, collections) {
  const lists = await Promise.all(collections.map((path) => api.get(path)));
  const items = lists.flatMap(({ apiVersion, kind, items }) =>
    items.map((item) => ({ apiVersion, kind: kind.replace(/List$/, ''), ...item })),
  );
  for (const { metadata } of items) delete metadata.managedFields;
  await save(file, { apiVersion: 'v1', kind: 'List', items });
}

function saveClouds() {
  return save('clouds.json', {
    recordedAt: new Date(),
    vpsie: {
      groups: vpsie.cloud.groups.map(({ size, ...group }) => ({ ...group, sizeId: size.id })),
      machines: vpsie.cloud.machines.map((machine) => {
        const { id, identifier, hostname, nodeName, address, joined, deleting, size } = machine;
        return { id, identifier, hostname, nodeName, address, joined, deleting, sizeId: size.id };
      }),
    },
    gke: gke.cluster.pools.map(({ settings, groups }) => ({
      settings,
      instances: groups.flatMap(({ zone, instances }) =>
        instances.map(({ name }) => ({ name, zone })),
      ),
    })),
  });
}

async function saveHistories() {
  const connection = await Connection.connect({ address: sandbox.temporalAddress });
  for await (const { workflowId, runId, type, status } of new Client({
    connection,
  }).workflow.list()) {
    const json = await temporal('workflow', 'show', '-w', workflowId, '-r', runId, '-o', 'json');
    const run = { workflowId, runId, type, status: status.name, history: JSON.parse(json) };
    const file = `histories/${workflowId.replaceAll('/', '_')}.json.gz`;
    await save(file, gzipSync(JSON.stringify(run)));
  }
  await connection.close();
}

async function saveDatabase() {
  await sandbox.temporalServer.stop();
  const dir = join(sandbox.stateDir, 'temporal');
  // SQLite rebuilds its shared-memory file from the other two.
  for (const file of ['temporal.db', 'temporal.db-wal']) {
    await save(`temporal/${file}.gz`, gzipSync(await readFile(join(dir, file))));
  }
}

try {
  await rm(folder, { recursive: true, force: true });
  // A closed history would otherwise expire, and be gone when a test opens the file a month later.
  await temporal('operator', 'namespace', 'update', '-n', 'default', '--retention', '36500d');
  const scene = new Scene(sandbox);
  await scene.addOtherKinds();
  await scene.addSteeredGroups();
  await scene.addLeavingMachines();
  await scene.addArrivingMachines();
  await sandbox.workers[0].stop(20_000);
  await scene.sendUnappliedSignals();

  await saveObjects(
    'resources.json',
    DEFINITIONS.map(({ group, version, plural }) => `/apis/${group}/${version}/${plural}`),
  );
  await saveObjects('cluster.json', [
    '/api/v1/namespaces?fieldSelector=metadata.name%3Dkube-system',
    '/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dvpsie-autoscaler-first-start',
    '/api/v1/nodes',
    '/api/v1/namespaces/default/pods',
    '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases',
  ]);
  await saveClouds();
  await saveHistories();
  await saveDatabase();
} finally {
  await sandbox.stop();
}
