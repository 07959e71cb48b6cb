import { SECOND } from '../../core/time.js';
import { Api } from '../../sandbox/api.js';
import type { LoggedQuery } from '../../sandbox/datadog/simulator.js';
import type { Manifest } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { inSandbox, percentile } from './rig.js';

const HPAS = 100;
const METRICS_EACH = 10;
const METRICS = HPAS * METRICS_EACH;
const ROUNDS = 3;
const PERIOD = 8 * SECOND;
const DATADOG_LATENCY = 200;
const READS = 5000;
const TARGET = { requests: 35, refresh: 2 * SECOND, p99: 20 };
const SHARDS = '/api/v1/namespaces/kube-system/configmaps?labelSelector=autoscaler.vpsie.com/store';

/** Refreshes 1,000 distinct metrics, and reads them as the HPA controller does. */
export async function runExternalMetricsBenchmark(): Promise<void> {
  const options = {
    externalMetrics: { refresh_period: PERIOD / SECOND },
    workerArgs: ['--node-scaling=false'],
  };
  await inSandbox(options, async (sandbox) => {
    sandbox.datadog.latencyMs = DATADOG_LATENCY;
    const storedAt = watchStore(sandbox);
    setAll(sandbox, 0);
    for (let index = 0; index < HPAS; index++) await sandbox.api.create(HPA_PATH, hpa(index));
    await until('the first values', () => storedAt.get(0));

    const rounds: { requests: number; ms: number }[] = [];
    for (let value = 1; value <= ROUNDS; value++) {
      const requests: LoggedQuery[] = sandbox.datadog.requests;
      requests.length = 0;
      setAll(sandbox, value);
      const endedAt = await until('a refresh', () => storedAt.get(value));
      rounds.push({ requests: requests.length, ms: endedAt - (requests[0]?.at ?? NaN) });
    }
    const reader = await asHpaController(sandbox);
    report(rounds, await timeReads(reader).finally(() => reader.close()));
  });
}

const HPA_PATH = '/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers';
const nameOf = (index: number): string => `shop.service_${index}.requests_per_second`;
const TAGS = { env: 'production', kube_cluster_name: 'europe-west' };

function setAll({ datadog }: Sandbox, value: number): void {
  for (let index = 0; index < METRICS; index++) datadog.set(nameOf(index), value, TAGS);
}

function hpa(index: number): Manifest {
  const metrics = Array.from({ length: METRICS_EACH }, (_, offset) => ({
    type: 'External',
    external: {
      metric: { name: nameOf(index * METRICS_EACH + offset), selector: { matchLabels: TAGS } },
      target: { type: 'Value', value: '10' },
    },
  }));
  const name = `service-${index}`;
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name },
    spec: { scaleTargetRef, maxReplicas: 10, metrics },
  };
}

/** For each value, when a watcher of the ConfigMaps, as every replica is, first saw all have it. */
function watchStore({ api }: Sandbox): Map<number, number> {
  const storedAt = new Map<number, number>();
  const shards = new Map<string, (number | undefined)[]>();
  api.watch<Manifest>(SHARDS, (_, { metadata, data }) => {
    const entries = Object.values((data ?? {}) as Record<string, string>);
    shards.set(
      metadata.name,
      entries.map((json) => (JSON.parse(json) as { value?: number }).value),
    );
    const [first, ...others] = [...shards.values()].flat();
    const complete = others.length === METRICS - 1 && others.every((value) => value === first);
    if (complete && first !== undefined && !storedAt.has(first)) storedAt.set(first, Date.now());
  });
  return storedAt;
}

/** An administrator's reads would skip the authorization that the HPA controller's go through. */
async function asHpaController({ api }: Sandbox): Promise<Api> {
  const accounts = '/api/v1/namespaces/kube-system/serviceaccounts';
  const name = 'horizontal-pod-autoscaler';
  await api.create(accounts, { metadata: { name } });
  type Grant = { status: { token: string } };
  const { status } = await api.create<Grant>(`${accounts}/${name}/token`, { spec: {} });
  return new Api({ ...api.connection, token: status.token });
}

async function timeReads(api: Api): Promise<number[]> {
  const labelSelector = Object.entries(TAGS).map((tag) => tag.join('='));
  const query = new URLSearchParams({ labelSelector: labelSelector.join(',') }).toString();
  const root = '/apis/external.metrics.k8s.io/v1beta1/namespaces/default';
  const times: number[] = [];
  for (let read = 0; read < READS; read++) {
    const started = performance.now();
    const [item] = await api.list<{ value: string }>(`${root}/${nameOf(read % METRICS)}?${query}`);
    times.push(performance.now() - started);
    if (item?.value !== String(ROUNDS)) throw new Error(`Served ${item?.value}, not ${ROUNDS}`);
  }
  return times;
}

function report(rounds: { requests: number; ms: number }[], reads: number[]): void {
  const row = (what: string, value: number, target: number, unit = ''): string[] => [
    what,
    `${Number(value.toFixed(1))}${unit}`,
    `${target}${unit}`,
    verdict(value <= target),
  ];
  const worst = (field: 'requests' | 'ms'): number => Math.max(...rounds.map((r) => r[field]));
  print(
    `${METRICS} distinct metrics, from a simulated Datadog that takes ${DATADOG_LATENCY} ms a request`,
    ['', 'Measured', 'Target', ''],
    [
      row(`Requests for a refresh, worst of ${ROUNDS}`, worst('requests'), TARGET.requests),
      row(
        `First request to last value stored, worst of ${ROUNDS}`,
        worst('ms'),
        TARGET.refresh,
        ' ms',
      ),
      row(
        `p99 of ${READS} reads through the API server`,
        percentile(reads, 0.99),
        TARGET.p99,
        ' ms',
      ),
    ],
  );
}
