// The billable Temporal actions of an idle installation, projected to a month.
//
// The resync periods are longer than a convenient window, so there are two windows: one with the
// resyncs off, and one with all of them sped up by one factor. The difference, divided by that
// factor, is what they cost at their defaults.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { sumOf } from '../../core/collections.js';
import type { Watermark } from '../../core/api/watermark.js';
import { formatDuration, HOUR, MINUTE, MONTH, SECOND } from '../../core/time.js';
import { readManifests } from '../../sandbox/manifests.js';
import type { Manifest } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { requesting, workload } from '../planning/cases.js';
import { print, verdict } from '../planning/report.js';
import { addGroup, inSandbox, recordsOf } from './rig.js';
import { countActions, findLongWaits, type Actions, type LongWaits } from './temporal-actions.js';

const WATERMARKS = 100;
const MACHINES = 3;
const TARGET = 200_000;
/** The defaults of the flags that set a resync. */
const RESYNCS = {
  'sync-period': 10 * MINUTE,
  'sweep-period': 2 * MINUTE,
  'monitor-sync-period': MINUTE,
};
/** How often the slowest resync runs in the second window. */
const ROUNDS = 3;
/** Below this, the fastest resync would be under the second that its flag allows. */
export const SHORTEST_WINDOW = 30 * SECOND;
/** A timer that fires is assumed to lead to local activities, one activity and the next timer. */
const ACTIONS_PER_TIMER = 3;
/** A new leader wakes every workflow once, which is not idle work. */
const SETTLE = 8 * SECOND;
const WPAS = '/apis/datadoghq.com/v1alpha1/namespaces/default/watermarkpodautoscalers';
const METRIC = 'nginx.net.request_per_s';
const APPS = Array.from({ length: WATERMARKS }, (_, index) => `app-${index}`);

export async function runActionsBenchmark({ window = 2 * MINUTE } = {}): Promise<void> {
  const speedUp = (ROUNDS * RESYNCS['sync-period']) / window;
  const flags = (scale: (period: number) => number): string[] =>
    Object.entries(RESYNCS).map(([flag, period]) => `--${flag}=${Math.round(scale(period))}ms`);
  const options = {
    watermark: true,
    stateMonitor: true,
    externalMetrics: { refresh_period: 5 },
    workerArgs: flags(() => 24 * HOUR),
  };
  await inSandbox(options, async (sandbox) => {
    const wandering = setInterval(() => wander(sandbox), SECOND);
    try {
      await install(sandbox);
      await sleep(SETTLE);
      const since = new Date();
      const steady = await measure(sandbox, window);
      const waits = await findLongWaits(sandbox, since);

      await sandbox.workers[0]?.stop();
      const worker = await sandbox.startWorker(flags((period) => period / speedUp));
      await worker.ready;
      await untilSteady(sandbox);
      await sleep(SETTLE);
      report({ window, speedUp, steady, waits, fast: await measure(sandbox, window) });
    } finally {
      clearInterval(wandering);
    }
  });
}

/** Moves every value about between the example's watermarks, which are 40 and 80. */
function wander({ datadog }: Sandbox): void {
  for (const app of APPS) datadog.set(METRIC, 45 + 30 * Math.random(), { app });
}

async function install(sandbox: Sandbox): Promise<void> {
  const { api } = sandbox;
  wander(sandbox);
  await addGroup(sandbox, 'idle', { minNodes: MACHINES, maxNodes: MACHINES });
  await until('the machines', async () => {
    const records = await recordsOf(sandbox);
    return records.filter(({ status }) => status?.phase === 'Ready').length === MACHINES;
  });
  for (const monitor of await readManifests('examples/statemonitor.yaml')) await api.apply(monitor);
  await pLimit(8).map(APPS, async (name) => {
    await api.apply(
      workload(name, { replicas: 1, spec: requesting(10, 8) }) as unknown as Manifest,
    );
  });
  await pLimit(8).map(APPS, (name) => api.apply(watermarkFor(name)));
  await untilSteady(sandbox);
}

function watermarkFor(name: string): Manifest {
  const metricSelector = { matchLabels: { app: name } };
  const external = { metricName: METRIC, metricSelector, lowWatermark: 40, highWatermark: 80 };
  return {
    apiVersion: 'datadoghq.com/v1alpha1',
    kind: 'WatermarkPodAutoscaler',
    metadata: { name },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      maxReplicas: 10,
      metrics: [{ type: 'External', external }],
    },
  };
}

/** Waits until every autoscaler has a new value that is between its watermarks. */
async function untilSteady(sandbox: Sandbox): Promise<void> {
  const before = await valuesOf(sandbox);
  const haveAllMoved = async (): Promise<boolean> =>
    (await valuesOf(sandbox)).every((value, index) => value && value !== before[index]);
  await until('every WatermarkPodAutoscaler to be steady', haveAllMoved, 5 * MINUTE);
}

async function valuesOf({ api }: Sandbox): Promise<unknown[]> {
  return (await api.list<Watermark>(WPAS)).map(({ status }) => {
    const isWithin = status?.conditions?.some(({ reason }) => reason === 'Within');
    return isWithin ? status?.currentMetrics?.[0]?.external?.currentValue : undefined;
  });
}

async function measure(sandbox: Sandbox, window: number): Promise<Actions> {
  const valuesBefore = await valuesOf(sandbox);
  const before = await countActions(sandbox);
  await sleep(window);
  const after = await countActions(sandbox);
  // A worker that has stopped evaluating would look very cheap.
  const values = await valuesOf(sandbox);
  const stuck = values.filter((value, index) => !value || value === valuesBefore[index]);
  if (stuck.length > 1) throw new Error(`${stuck.length} autoscalers did not follow their metric`);
  return new Map([...after].map(([kind, count]) => [kind, count - (before.get(kind) ?? 0)]));
}

interface Measured {
  window: number;
  speedUp: number;
  steady: Actions;
  fast: Actions;
  waits: LongWaits;
}

function report({ window, speedUp, steady, fast, waits }: Measured): void {
  const kinds = [...fast].sort().map(([kind, withResyncs]) => {
    const without = steady.get(kind) ?? 0;
    const perWindow = without + Math.max(withResyncs - without, 0) / speedUp;
    return { cells: [kind, `${without}`, `${withResyncs}`], monthly: (perWindow * MONTH) / window };
  });
  const timers = {
    cells: [`Timers that outlasted the window (${waits.timers.length}), estimated`, '', ''],
    monthly: sumOf(waits.timers, (duration) => (ACTIONS_PER_TIMER * MONTH) / duration),
  };
  const rows = [...kinds, timers];
  const total = sumOf(rows, ({ monthly }) => monthly);
  const format = (count: number): string => Math.round(count).toLocaleString('en-US');
  print(
    `Billable actions when idle: ${MACHINES} machines, ${WATERMARKS} WatermarkPodAutoscalers on external metrics and a StateMonitor, in two windows of ${formatDuration(window)}`,
    ['Kind', 'Resyncs off', `Resyncs ${Number(speedUp.toFixed(1))} times as often`, 'A month'],
    [
      ...rows.map(({ cells, monthly }) => [...cells, format(monthly)]),
      [
        `In all (target: under ${format(TARGET)}, ${verdict(total < TARGET)})`,
        '',
        '',
        format(total),
      ],
    ],
  );
  console.log(`One action in the first window stands for ${format(MONTH / window)} a month.`);
  if (waits.activities > 0) {
    console.log(
      `Activities open throughout: ${waits.activities}. Heartbeats further apart than the window may be missed.`,
    );
  }
}
