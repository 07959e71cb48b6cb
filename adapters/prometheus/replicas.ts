// The replicas that kube-state-metrics reported for each Deployment and StatefulSet.
import { keyOf } from '../../core/api/names.js';
import { groupBy, sortBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { DAY, type Load } from '../../core/load/load.js';
import { ReplicaHistory, type ReplicaSample } from '../../core/load/replica-history.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { exchange } from '../external-metrics/exchange.js';
import { HttpClient, NoReply } from '../http/client.js';
import type { Proxies } from '../http/proxies.js';
import { loadCredentials, type PrometheusSettings } from './credentials.js';
import { PrometheusError } from './errors.js';
import { readRangeReply, unavailable, type Series } from './replies.js';

const METRICS = [
  { kind: 'Deployment', name: 'kube_deployment_spec_replicas', label: 'deployment' },
  { kind: 'StatefulSet', name: 'kube_statefulset_replicas', label: 'statefulset' },
];
const INTERVAL = MINUTE;
/** Prometheus refuses more than 11,000 points a series, and a day keeps each reply small too. */
const WINDOW = DAY;
const MAX_REPLY_BYTES = 2 ** 28;
/** Prometheus gives up on a query after two minutes, unless it is told otherwise. */
const TIMEOUT = 150 * SECOND;

type Metric = (typeof METRICS)[number];

interface HistoryOptions {
  now: number;
  sinceMs: number;
  /** Only series with these labels count. */
  labels?: Record<string, string>;
  proxies?: Proxies;
  /** Gets the share that has been read, from 0 to 1. */
  onProgress?: (share: number) => void;
}

export async function readReplicaHistory(
  settings: PrometheusSettings,
  { now, sinceMs, labels = {}, proxies, onProgress }: HistoryOptions,
): Promise<Load> {
  const { headers, tls, secrets } = loadCredentials(settings);
  const http = new HttpClient({ tls, proxies });
  const url = new URL(`${settings.url}/api/v1/query_range`);
  const { signal } = new AbortController();
  const request = { method: 'POST', url, headers, maxBytes: MAX_REPLY_BYTES, signal };
  const ask = async (query: string, start: number, end: number): Promise<Series[]> => {
    const body = new URLSearchParams({ query });
    for (const [name, ms] of Object.entries({ start, end, step: INTERVAL })) {
      body.set(name, String(ms / SECOND));
    }
    const reply = await exchange(http, { ...request, body }, { timeout: TIMEOUT });
    const answer =
      reply instanceof NoReply ? unavailable(reply.message) : readRangeReply(reply, secrets);
    if ('error' in answer) throw new PrometheusError(answer.error);
    return answer;
  };

  const to = Math.floor(now / INTERVAL) * INTERVAL;
  const from = to - Math.ceil(sinceMs / INTERVAL) * INTERVAL;
  const history = new ReplicaHistory({ from, to, interval: INTERVAL });
  try {
    for (let start = from; start <= to; start += WINDOW) {
      const end = Math.min(start + WINDOW - INTERVAL, to);
      for (const metric of METRICS) {
        const series = await ask(queryFor(metric, labels), start, end);
        for (const [key, own] of groupBy(series, (one) => workloadOf(one, metric))) {
          history.add(metric.kind, key, samplesOf(own));
        }
      }
      onProgress?.((end - from) / (to - from));
    }
  } finally {
    http.destroy();
  }
  if (!history.isEmpty) return history.toLoad();
  const names = METRICS.map(({ name }) => name + selectorOf(labels)).join(' or ');
  throw new UserError(
    `Prometheus has no ${names} in that time. Does it scrape kube-state-metrics?`,
  );
}

/** Each replica of kube-state-metrics reports every workload, and `max` counts it once. */
function queryFor({ name, label }: Metric, labels: Record<string, string>): string {
  return `max by (namespace, exported_namespace, ${label}) (${name}${selectorOf(labels)})`;
}

function selectorOf(labels: Record<string, string>): string {
  const matchers = Object.entries(labels).map(([name, text]) => `${name}=${JSON.stringify(text)}`);
  return matchers.length > 0 ? `{${matchers.join(',')}}` : '';
}

/** A scrape without `honor_labels` puts the namespace of kube-state-metrics itself in `namespace`. */
function workloadOf({ metric: labels }: Series, { label }: Metric): string {
  const namespace = labels.exported_namespace ?? labels.namespace;
  return keyOf({ namespace, name: labels[label] ?? '' });
}

/** A workload has several series if it was scraped in both ways. */
function samplesOf(series: Series[]): ReplicaSample[] {
  const highest = new Map<number, number>();
  for (const [seconds, text] of series.flatMap(({ values }) => values)) {
    const at = Math.round(seconds * SECOND);
    const replicas = Math.round(Number(text));
    if (replicas >= (highest.get(at) ?? 0)) highest.set(at, replicas);
  }
  return sortBy(highest.keys(), [Number]).map((at) => ({ at, replicas: highest.get(at)! }));
}
