// Names, labels and buckets are the Go autoscaler's, so that its queries keep working.
import { collectDefaultMetrics, exponentialBuckets, linearBuckets, Registry } from 'prom-client';
import { GOOGLE_METRICS } from './google-metrics.js';
import { HEALTH_METRICS } from './health-metrics.js';
import { EXTERNAL_METRICS } from './external-metrics.js';
import { counter, gauge, histogram } from './instruments.js';
import { STATE_MONITOR_METRICS } from './state-monitor-metrics.js';
import { METRICS_API_METRICS } from './metrics-api.js';
import { WATERMARK_METRICS } from './watermark-metrics.js';

const GROUP = ['nodegroup', 'namespace'] as const;

const DEFINITIONS = {
  nodegroupDesiredNodes: gauge(
    'nodegroup_desired_nodes',
    'The size a group is heading for.',
    GROUP,
  ),
  nodegroupCurrentNodes: gauge(
    'nodegroup_current_nodes',
    'Machines that are in service, being provisioned or being removed.',
    GROUP,
  ),
  nodegroupReadyNodes: gauge('nodegroup_ready_nodes', 'Machines that are Ready.', GROUP),
  nodegroupMinNodes: gauge('nodegroup_min_nodes', "A group's minNodes.", GROUP),
  nodegroupMaxNodes: gauge('nodegroup_max_nodes', "A group's maxNodes.", GROUP),
  nodegroupCostHourly: gauge(
    'nodegroup_cost_hourly',
    "The price of a group's machines for an hour.",
    GROUP,
  ),
  vpsienodePhase: gauge('vpsienode_phase', 'VPSieNodes in each phase.', ['phase', ...GROUP]),
  vpsienodePhaseTransitionsTotal: counter(
    'vpsienode_phase_transitions_total',
    'Changes of phase.',
    ['from_phase', 'to_phase', ...GROUP],
  ),
  controllerReconcileTotal: counter(
    'controller_reconcile_total',
    "Activity attempts and the leader's periodic checks, by lower-cased workflow type; the result is success, error or requeue (cancelled).",
    ['controller', 'result'],
  ),
  controllerReconcileErrorsTotal: counter(
    'controller_reconcile_errors_total',
    "Activity attempts and the leader's periodic checks that failed.",
    ['controller', 'error_type'],
  ),
  controllerReconcileDurationSeconds: histogram(
    'controller_reconcile_duration_seconds',
    'How long activity attempts took.',
    ['controller'],
    exponentialBuckets(0.001, 2, 15),
  ),
  ...GOOGLE_METRICS,
  vpsieApiRequestsTotal: counter(
    'vpsie_api_requests_total',
    'Requests to VPSie, by HTTP method and status.',
    ['method', 'status'],
  ),
  vpsieApiRequestDurationSeconds: histogram(
    'vpsie_api_request_duration_seconds',
    'How long requests to VPSie took.',
    ['method'],
    exponentialBuckets(0.01, 2, 12),
  ),
  vpsieApiErrorsTotal: counter('vpsie_api_errors_total', 'Requests to VPSie that failed.', [
    'method',
    'error_type',
  ]),
  vpsieApiRateLimitedTotal: counter(
    'vpsie_api_rate_limited_total',
    'Requests that waited for --vpsie-rate-limit.',
    ['method'],
  ),
  scaleUpTotal: counter('scale_up_total', 'Decisions to add machines.', GROUP),
  scaleDownTotal: counter('scale_down_total', 'Decisions to remove machines.', GROUP),
  scaleUpNodesAdded: histogram(
    'scale_up_nodes_added',
    'Machines added by one decision.',
    GROUP,
    linearBuckets(1, 1, 10),
  ),
  scaleDownNodesRemoved: histogram(
    'scale_down_nodes_removed',
    'Machines removed by one decision.',
    GROUP,
    linearBuckets(1, 1, 10),
  ),
  scaleDownBlockedTotal: counter('scale_down_blocked_total', 'Removals that something prevented.', [
    ...GROUP,
    'reason',
  ]),
  scalingDecisionsTotal: counter(
    'scaling_decisions_total',
    'Scaling decisions, by kind and cause.',
    [...GROUP, 'decision', 'reason'],
  ),
  unschedulablePodsTotal: counter(
    'unschedulable_pods_total',
    'Pods that the scheduler could not place.',
    ['constraint', 'namespace'],
  ),
  pendingPodsCurrent: gauge('pending_pods_current', 'Pods waiting for a node.', ['namespace']),
  nodeProvisioningDurationSeconds: histogram(
    'node_provisioning_duration_seconds',
    'From the decision to buy a machine until it is Ready.',
    GROUP,
    exponentialBuckets(10, 2, 10),
  ),
  nodeTerminationDurationSeconds: histogram(
    'node_termination_duration_seconds',
    'From the start of a drain until the machine is gone.',
    GROUP,
    exponentialBuckets(1, 2, 12),
  ),
  costSavingsEstimatedMonthly: gauge(
    'cost_savings_estimated_monthly',
    'What removing or replacing machines would save in a month.',
    [...GROUP, 'source'],
  ),
  rebalancerOperationsTotal: counter(
    'rebalancer_operations_total',
    'Replacements of machines, by outcome.',
    [...GROUP, 'operation', 'result'],
  ),
  rebalancerNodesReplacedTotal: counter(
    'rebalancer_nodes_replaced_total',
    'Machines that were replaced.',
    [...GROUP, 'strategy'],
  ),
  eventsEmittedTotal: counter('events_emitted_total', 'Kubernetes Events recorded.', [
    'event_type',
    'reason',
    'object_kind',
  ]),
  ...METRICS_API_METRICS,
  ...HEALTH_METRICS,
  ...EXTERNAL_METRICS,
  ...WATERMARK_METRICS,
  leader: gauge('leader', '1 on the replica that leads, 0 on the others.', []),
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
  const instruments = Object.entries(DEFINITIONS).map(([name, define]) => [name, define(registry)]);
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
