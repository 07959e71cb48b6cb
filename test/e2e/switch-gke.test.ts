// Runs docs/switch-gke.md as it is written.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { API_GROUP } from '../../core/api/names.js';
import { sumOf } from '../../core/collections.js';
import { SCALING_PERMISSIONS, POOL_PERMISSIONS } from '../../providers/gke/core/permissions.js';
import {
  AUTOSCALED_POOLS,
  prepareAutoscaledCluster,
} from '../../sandbox/gke/autoscaled-cluster.js';
import { until } from '../../sandbox/until.js';
import { render } from '../support/helm.js';
import { follow, shell } from '../support/manual.js';
import { startSandbox } from '../support/sandbox.js';
import { NODES, PODS, RECORDS } from '../support/stage.js';

const WRITES = [...SCALING_PERMISSIONS, ...POOL_PERMISSIONS].filter(
  (one) => !/\.(get|list)$/.test(one),
);

let sandbox;
let settings;
let workerPid;

beforeAll(async () => {
  sandbox = await startSandbox({ gke: { pools: AUTOSCALED_POOLS }, worker: false, bootSeconds: 0 });
  settings = await prepareAutoscaledCluster(sandbox);
});

afterAll(async () => {
  if (workerPid) process.kill(workerPid, 'SIGKILL');
  await sandbox?.stop();
});

const run = (script: string) => shell(`source '${settings}'\n${script}`, { cwd: sandbox.dir });
const runAfter =
  (...lines: string[]) =>
  (script: string) =>
    run([...lines, script].join('\n'));
const bill = () => sumOf(sandbox.gke.billed(), ({ monthlyPrice }) => monthlyPrice);
const machines = () => sandbox.gke.billed().map(({ id }) => id);
const autoscaling = (pool: string) => sandbox.gke.pool(pool).settings.autoscaling;
const podUids = async () =>
  (await sandbox.api.list('/api/v1/pods')).map(({ metadata }) => metadata.uid).sort();
const marksOf = ({ metadata, spec }) => ({ labels: metadata.labels, taints: spec.taints });

/** An account with the roles that the chart grants for a dry run. */
async function readOnlyKubeconfig() {
  const values = {
    dryRun: true,
    gkeNodePools: { enabled: true },
    gke: { secretName: 'google-credentials' },
    serviceAccount: { name: 'reader' },
  };
  const { objects } = await render(values);
  const rights = objects.filter(({ kind }) => /ServiceAccount|Role/.test(kind));
  for (const object of rights) {
    // The sandbox's own roles, which can write, have the chart's names.
    if (object.kind !== 'ServiceAccount') object.metadata.name += '-reader';
    if (object.roleRef) object.roleRef.name += '-reader';
    await sandbox.api.apply(object);
  }
  return sandbox.kubeconfigFor('kube-system', 'reader');
}

test('from a dry run to adoption to one NodeGroup, and back', async () => {
  const { api, gke } = sandbox;
  const firstBill = bill();
  const firstPods = await podUids();
  const status = await follow('docs/switch-gke.md#1-start-a-cluster-to-try-it-on', run);
  const [, unmanagedCost] = /Not managed: 4 nodes, ([\d.]+) a month/.exec(status);
  await follow('docs/switch-gke.md#2-say-what-you-need', run);

  // The page's loop would wait for ever on a worker that has failed to start.
  const impatient = 'sleep() { kill -0 $! || { cat dry-run.log; exit 1; }; command sleep 0.2; }';
  const asReader = `worker+=(--kubeconfig '${await readOnlyKubeconfig()}')`;
  gke.switches.deniedPermissions = WRITES;
  const report = await follow('docs/switch-gke.md#3-watch', runAfter(impatient, asReader));
  gke.switches.deniedPermissions = [];
  const [actual, planned] = [...report.matchAll(/which is ([\d.]+) a month/g)].map(([, cost]) =>
    Number(cost),
  );
  expect(actual).toBeCloseTo(Number(unmanagedCost), 0);
  expect(planned).toBeLessThan(actual / 2);
  expect(await readFile(join(sandbox.dir, 'dry-run.log'), 'utf8')).not.toMatch(
    /"level":"(warn|error)"/,
  );
  expect(await api.list(RECORDS)).toEqual([]);

  // The pause holds consolidation back until it is known that adoption itself restarts nothing.
  const nodesBefore = await api.list(NODES);
  await run('kubectl patch nodegroup main --type merge -p \'{"spec":{"paused":true}}\'');
  const preview = await follow(
    'docs/switch-gke.md#4-take-over',
    runAfter('worker+=(--drain-settle=100ms)'),
    { 'worker.log &': 'worker.log & echo $! > worker.pid' },
  ).finally(async () => {
    workerPid = Number(await readFile(join(sandbox.dir, 'worker.pid'), 'utf8'));
  });
  expect(preview).toContain('Is turned off. Remembered: 2 to 5 nodes in each zone, BALANCED');
  expect(preview).toContain('Replaced to save money');
  const adoption = await follow('docs/switch-gke.md#4-take-over 2', run);
  expect(adoption).toContain('Adopted 4 workers into default/main');
  expect(AUTOSCALED_POOLS.map(({ name }) => autoscaling(name).enabled)).toEqual([false, false]);
  await until('four Ready machines', async () => {
    const records = await api.list(RECORDS);
    return records.filter(({ status }) => status?.phase === 'Ready').length === 4;
  });
  expect(await podUids()).toEqual(firstPods);

  const ready = new Set();
  let fewestReady = Infinity;
  const watch = api.watch(PODS, (type, { metadata, status }) => {
    const isReady = status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True');
    const isWeb = metadata.labels.app === 'web';
    if (isWeb && isReady && type !== 'DELETED' && !metadata.deletionTimestamp)
      ready.add(metadata.uid);
    else if (ready.delete(metadata.uid)) fewestReady = Math.min(fewestReady, ready.size);
  });
  await watch.synced;
  await run('kubectl patch nodegroup main --type merge -p \'{"spec":{"paused":false}}\'');
  await until('the nodes to be consolidated', async () => {
    const pools = (await api.list(RECORDS)).map(({ spec }) => spec.instanceType);
    return pools.length === 2 && !pools.includes('default-pool') && ready.size === 4;
  }).catch(async (error) => {
    throw new Error(
      `${error.message}\n${await run('vpsie-autoscaler status; tail -n 40 worker.log')}`,
    );
  });
  watch.stop();
  expect(fewestReady).toBe(3);
  expect(bill()).toBeLessThan(firstBill / 2);

  const [lastMachines, lastPods] = [machines(), await api.list(PODS)];
  await follow('docs/switch-gke.md#5-hand-back', run);
  expect(await api.list(RECORDS)).toEqual([]);
  expect(machines()).toEqual(lastMachines);
  const uids = lastPods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.uid);
  expect(await podUids()).toEqual(expect.arrayContaining(uids));
  for (const pool of AUTOSCALED_POOLS) expect(autoscaling(pool.name)).toEqual(pool.autoscaling);
  for (const { group } of gke.instances) expect(group.pool.settings.autoscaling.enabled).toBe(true);
  const nodes = await api.list(NODES);
  expect(JSON.stringify(nodes.map(marksOf))).not.toContain(API_GROUP);
  const kept = nodes.find(({ metadata }) => metadata.name.includes('-batch-'));
  const before = nodesBefore.find(({ metadata }) => metadata.name === kept.metadata.name);
  expect(marksOf(kept)).toEqual(marksOf(before));
}, 240_000);
