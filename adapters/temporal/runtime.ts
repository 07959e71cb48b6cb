// Routes the Temporal SDK's logs and metrics through our logger and registry.
import { DefaultLogger, MetricsBuffer, Runtime } from '@temporalio/worker';
import type { BufferedMetricUpdate, LogLevel } from '@temporalio/worker';
import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from 'prom-client';
import { SECOND } from '../../core/time.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';

/** prom-client must know a metric's labels in advance; the SDK's vary from sample to sample. */
const LABELS = [
  'namespace',
  'task_queue',
  'operation',
  'workflow_type',
  'activity_type',
  'worker_type',
  'poller_type',
  'status_code',
  'failure_reason',
];

/** Call it once in a process, before the first connection. */
export function installRuntime(log: Logger, metrics: Metrics): void {
  const buffer = new MetricsBuffer({ maxBufferSize: 50_000, useSecondsForDurations: true });
  Runtime.install({
    logger: temporalLogger(log),
    // The worker process decides the order of stopping.
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
      metrics: { buffer },
    },
  });
  const drain = (): void => {
    for (const update of buffer.retrieveUpdates()) recordSdkMetric(metrics.registry, update);
  };
  setInterval(drain, 2 * SECOND).unref();
  metrics.onScrape(drain);
}

export function temporalLogger(logger: Logger): DefaultLogger {
  return new DefaultLogger('TRACE', ({ level, message, meta = {} }) => {
    const { error, ...fields } = meta as Record<string, unknown>;
    delete fields.taskToken;
    const ours = fields.sdkComponent === 'workflow' || fields.sdkComponent === 'activity';
    // The SDK's progress is debug output, and our interceptor already logs failed activities.
    const detail =
      !ours && (level === 'INFO' || message === 'Activity failed' || isSlowTask(message));
    const cause = error instanceof Error ? { err: error } : { error };
    const ourLevel = detail ? 'debug' : (level.toLowerCase() as Lowercase<LogLevel>);
    logger[ourLevel]({ ...fields, ...cause }, message);
  });
}

/** A burst would log this warning for every machine, and the SDK's latency metrics cover it. */
function isSlowTask(message: string): boolean {
  return message.includes('[TMPRL1104]');
}

function recordSdkMetric(registry: Registry, update: BufferedMetricUpdate): void {
  const { metric, value, attributes } = update;
  const name = nameOf(update);
  const present = LABELS.filter((label) => label in attributes);
  const labels = Object.fromEntries(present.map((label) => [label, String(attributes[label])]));
  const help = metric.description || name;
  const settings = { name, help, labelNames: LABELS, registers: [registry] };
  const known = registry.getSingleMetric(name);

  if (metric.kind === 'counter') {
    (known instanceof Counter ? known : new Counter(settings)).inc(labels, value);
  } else if (metric.kind === 'histogram') {
    const buckets = exponentialBuckets(name.endsWith('_seconds') ? 0.004 : 1, 4, 8);
    const histogram = known instanceof Histogram ? known : new Histogram({ ...settings, buckets });
    histogram.observe(labels, value);
  } else {
    const gauge = known instanceof Gauge ? known : new Gauge(settings);
    if (metric.kind === 'gauge') gauge.set(labels, value);
    else gauge.inc(labels, value);
  }
}

function nameOf({ metric }: BufferedMetricUpdate): string {
  const name = `temporal_${metric.name.replace(/^temporal_/, '').replace(/\W/g, '_')}`;
  if (metric.kind === 'counter') return name.replace(/(_total)?$/, '_total');
  return /^(s|seconds|duration)$/.test(metric.unit ?? '') ? `${name}_seconds` : name;
}
