// From a node's arrival or removal until the API server shows the answer on a pod.
import pLimit from 'p-limit';
import { MINUTE, SECOND } from '../../core/time.js';
import { readManifests } from '../../sandbox/manifests.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { inSandbox, percentile, rest } from './rig.js';

const NODES_PER_MONITOR = 15;
/** Multiples of the ratio, so that one more node calls for one more pod. */
const CLUSTER_SIZES = [15, 990];
const ROUNDS = 20;
const TARGET = SECOND;
const MONITOR = '/apis/monitor.example.com/v1alpha1/statemonitors/default';
const allocatable = { cpu: '2', memory: '4Gi' };

export async function runStateMonitorBenchmark(): Promise<void> {
  const options = { stateMonitor: true, workerArgs: ['--node-scaling=false'] };
  const rows = await inSandbox(options, async (sandbox) => {
    for (const example of await readManifests('examples/statemonitor.yaml')) {
      await sandbox.api.apply(example);
    }
    const rows: string[][] = [];
    for (const [at, size] of CLUSTER_SIZES.entries()) {
      await grow(sandbox, CLUSTER_SIZES[at - 1] ?? 0, size);
      const times = await measure(sandbox, size);
      const figures = [0.5, 0.95, 1].map((share) => `${percentile(times, share).toFixed(0)} ms`);
      rows.push([String(size), ...figures, `1 s: ${verdict(percentile(times, 0.95) <= TARGET)}`]);
    }
    return rows;
  });
  const title = `A node change until the pod is created or told to end (${2 * ROUNDS} changes each)`;
  print(title, ['Nodes', 'Median', 'p95', 'Worst', 'Target for p95'], rows);
}

async function grow(sandbox: Sandbox, from: number, to: number): Promise<void> {
  const names = Array.from({ length: to - from }, (_, index) => `node-${from + index}`);
  await pLimit(8).map(names, (name) => sandbox.kubelets.join({ name, allocatable }));
  await untilSettled(sandbox, to);
  await rest();
}

async function measure(sandbox: Sandbox, size: number): Promise<number[]> {
  const { api, kubelets } = sandbox;
  const lastPod = `state-monitor-default-${size / NODES_PER_MONITOR}`;
  const seen: { created?: number; ending?: number } = {};
  const watch = api.watch('/api/v1/namespaces/monitoring/pods', (type, { metadata }) => {
    if (metadata.name !== lastPod) return;
    if (type === 'ADDED') seen.created ??= performance.now();
    if (metadata.deletionTimestamp) seen.ending ??= performance.now();
  });
  await watch.synced;

  const time = async (answer: keyof typeof seen, change: () => Promise<void>): Promise<number> => {
    seen[answer] = undefined;
    const start = performance.now();
    await change();
    return (await until(`${lastPod} to be ${answer}`, () => seen[answer])) - start;
  };
  // Tainted, so that no pod goes down with it.
  const extra = { name: 'extra', allocatable, taints: [{ key: 'extra', effect: 'NoSchedule' }] };
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    times.push(await time('created', () => kubelets.join(extra)));
    await untilSettled(sandbox, size + 1);
    times.push(await time('ending', () => kubelets.removeNode(extra.name)));
    await untilSettled(sandbox, size);
    await until(`${lastPod} to go`, async () => {
      return !(await api.find(`/api/v1/namespaces/monitoring/pods/${lastPod}`));
    });
  }
  watch.stop();
  return times;
}

async function untilSettled({ api }: Sandbox, nodes: number): Promise<void> {
  const isSettled = async (): Promise<boolean> => {
    const { status } = await api.get(MONITOR);
    return status?.nodeCount === nodes && status.phase === 'Ready';
  };
  await until(`the StateMonitor to be Ready at ${nodes} nodes`, isSettled, 5 * MINUTE);
}
