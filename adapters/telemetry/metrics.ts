// Names, labels and buckets are the Go autoscaler's, so that its queries keep working.
import { collectDefaultMetrics, exponentialBuckets, linearBuckets, Registry } from 'prom-client';
import { DRY_RUN_METRICS } from './dry-run-metrics.js';
import { GOOGLE_METRICS } from './google-metrics.js';
import { HEALTH_METRICS } from './health-metrics.js';
import { EXTERNAL_METRICS } from './external-metrics.js';
import { counter, gauge, GROUP, histogram, metricName } from './instruments.js';
import { STATE_MONITOR_METRICS } from './state-monitor-metrics.js';
import { WATERMARK_METRICS } from './watermark-metrics.js';

const DEFINITIONS = {
  nodegroupDesiredNodes: gauge('The size a group is heading for.', GROUP),
  nodegroupCurrentNodes: gauge(
    'Machines that are in service, being provisioned or being removed.',
    GROUP,
  ),
  nodegroupReadyNodes: gauge('Machines that are Ready.', GROUP),
  nodegroupMinNodes: gauge("A group's minNodes.", GROUP),
  nodegroupMaxNodes: gauge("A group's maxNodes.", GROUP),
  nodegroupCostHourly: gauge("The price of a group's machines for an hour.", GROUP),
  namespaceCostHourly: gauge(
    "The share of the machines' price for an hour that a namespace's pods request.",
    ['namespace'],
  ),
  idleCostHourly: gauge("The share of the machines' price for an hour that no pod requests."),
  nodegroupPods: gauge("A group's pods, as its forecast last counted them.", GROUP),
  nodegroupForecastPods: gauge('Those, and the pods that the forecast holds room for.', GROUP),
  vpsienodePhase: gauge('VPSieNodes in each phase.', ['phase', ...GROUP]),
  vpsienodePhaseTransitionsTotal: counter('Changes of phase.', [
    'from_phase',
    'to_phase',
    ...GROUP,
  ]),
  controllerReconcileTotal: counter(
    "Activity attempts and the leader's periodic checks, by lower-cased workflow type; the result is success, error or requeue (cancelled).",
    ['controller', 'result'],
  ),
  controllerReconcileErrorsTotal: counter(
    "Activity attempts and the leader's periodic checks that failed.",
    ['controller', 'error_type'],
  ),
  controllerReconcileDurationSeconds: histogram(
    'How long activity attempts took.',
    ['controller'],
    exponentialBuckets(0.001, 2, 15),
  ),
  ...DRY_RUN_METRICS,
  ...GOOGLE_METRICS,
  vpsieApiRequestsTotal: counter('Requests to VPSie, by HTTP method and status.', [
    'method',
    'status',
  ]),
  vpsieApiRequestDurationSeconds: histogram(
    'How long requests to VPSie took.',
    ['method'],
    exponentialBuckets(0.01, 2, 12),
  ),
  vpsieApiErrorsTotal: counter('Requests to VPSie that failed.', ['method', 'error_type']),
  vpsieApiRateLimitedTotal: counter('Requests that waited for --vpsie-rate-limit.', ['method']),
  scaleUpTotal: counter('Decisions to add machines.', GROUP),
  scaleDownTotal: counter('Decisions to remove machines.', GROUP),
  scaleUpNodesAdded: histogram('Machines added by one decision.', GROUP, linearBuckets(1, 1, 10)),
  scaleDownNodesRemoved: histogram(
    'Machines removed by one decision.',
    GROUP,
    linearBuckets(1, 1, 10),
  ),
  scaleDownBlockedTotal: counter('Removals that something prevented.', [...GROUP, 'reason']),
  scalingDecisionsTotal: counter('Scaling decisions, by kind and cause.', [
    ...GROUP,
    'decision',
    'reason',
  ]),
  unschedulablePodsTotal: counter('Pods that the scheduler could not place.', [
    'constraint',
    'namespace',
  ]),
  pendingPodsCurrent: gauge('Pods waiting for a node.', ['namespace']),
  nodeProvisioningDurationSeconds: histogram(
    'From the decision to buy a machine until it is Ready.',
    GROUP,
    exponentialBuckets(10, 2, 10),
  ),
  nodeTerminationDurationSeconds: histogram(
    'From the start of a drain until the machine is gone.',
    GROUP,
    exponentialBuckets(1, 2, 12),
  ),
  costSavingsEstimatedMonthly: gauge('What removing or replacing machines would save in a month.', [
    ...GROUP,
    'source',
  ]),
  rebalancerOperationsTotal: counter('Replacements of machines, by outcome.', [
    ...GROUP,
    'operation',
    'result',
  ]),
  rebalancerNodesReplacedTotal: counter('Machines that were replaced.', [...GROUP, 'strategy']),
  eventsEmittedTotal: counter('Kubernetes Events recorded.', [
    'event_type',
    'reason',
    'object_kind',
  ]),
  metricsApiRequestDurationSeconds: histogram(
    'How long the external metrics API took to answer, by HTTP status.',
    ['code'],
    [0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.25, 1, 5],
  ),
  metricsApiCertificateExpiryTimestampSeconds: gauge(
    "When the external metrics API's certificate expires.",
    ['source'],
  ),
  ...HEALTH_METRICS,
  ...EXTERNAL_METRICS,
  ...WATERMARK_METRICS,
  leader: gauge('1 on the replica that leads, 0 on the others.'),
  ...STATE_MONITOR_METRICS,
};

type Instruments = { [Name in keyof typeof DEFINITIONS]: ReturnType<(typeof DEFINITIONS)[Name]> };

export interface Metrics extends Instruments {
  registry: Registry;
  /** Runs before each scrape, to set gauges from the current state. */
  onScrape(refresh: () => void | Promise<void>): void;
  /** The text for /metrics. */
  scrape(): Promise<string>;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  const refreshers: (() => void | Promise<void>)[] = [];
  const instruments = Object.entries(DEFINITIONS).map(([key, define]) => [
    key,
    define({ name: metricName(key), registers: [registry] }),
  ]);
  return {
    ...(Object.fromEntries(instruments) as Instruments),
    registry,
    onScrape: (refresh) => void refreshers.push(refresh),
    async scrape() {
      for (const refresh of refreshers) await refresh();
      return registry.metrics();
    },
  };
}

/** Memory, CPU and the event loop, under the names that every Node exporter uses. */
export function addProcessMetrics({ registry }: Metrics): void {
  // Sampling the event loop at the default 10 ms keeps an idle process awake.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  // These gauges are named like counters, which `promtool check metrics` refuses.
  for (const what of ['handles', 'requests', 'resources']) {
    registry.removeSingleMetric(`nodejs_active_${what}_total`);
  }
}
