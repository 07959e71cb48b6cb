// Every flag of the worker: its own, its features', and those that it shares with other commands.
import type { Command, Option } from 'commander';
import { DEFAULT_TIMINGS } from '../core/lifecycle/timings.js';
import { formatDuration, HOUR, SECOND } from '../core/time.js';
import { addExternalMetricFlags } from './external-metrics/flags.js';
import * as read from './flag-values.js';
import { addGroup, flag, toggle } from './flag-values.js';
import { addMetricsApiFlags } from './metrics-api/options.js';
import { addNodePoolFlags } from './gke-node-pools/flags.js';
import { addClusterFlags, addTemporalFlags, leaseFlags } from './shared-flags.js';
import { stateMonitorFlags } from './state-monitor/flags.js';

const port = read.integerFrom(0, 65535);
const anyDuration = read.durationFrom(0);
const timeout = read.durationFrom(SECOND / 10);

/** The flags that `--help` shows. `--help-all` and docs/reference/flags.md have the rest. */
export const COMMON_FLAGS = [
  '--external-metrics',
  '--kubeconfig',
  '--context',
  '--vpsie',
  '--vpsie-secret-name',
  '--google-secret-name',
  '--google-workload-identity',
  '--max-nodes-total',
  '--max-monthly-cost',
  '--temporal-address',
  '--dry-run',
  '--log-level',
];

/** Read them with `workerOptions`. */
export function addWorkerFlags(command: Command): Command {
  addGroup(command, 'Features', [
    toggle('--node-scaling', 'Buy and remove machines for NodeGroups', true),
    toggle(
      '--patch-pods',
      "Set pods' deletion costs to steer scale-in, and let pending pods onto held nodes",
      true,
    ),
    toggle('--external-metrics', 'Serve Datadog and Prometheus metrics to autoscalers', false),
    toggle('--watermark', 'Scale workloads by WatermarkPodAutoscalers', false),
    toggle(
      '--gke-node-pools',
      'Keep GKE node pools as GcpGkeNodePools declare them. Unset: on with Google credentials',
    ),
    toggle('--state-monitor', 'Keep pods in proportion to the cluster, for StateMonitors', false),
  ]);
  addClusterFlags(command);
  addNodePoolFlags(command);
  addGroup(command, 'StateMonitor', stateMonitorFlags());
  addExternalMetricFlags(command);
  addMetricsApiFlags(command);
  addTemporalFlags(command);
  addGroup(command, 'Embedded Temporal', [
    flag(
      '--temporal-data-dir <dir>',
      'Where its SQLite file goes. Unset: $XDG_STATE_HOME/vpsie-autoscaler/<cluster UID>',
    ),
    flag(
      '--temporal-port <port>',
      'On loopback. Unset: 7233, or a free port if that is taken',
      port,
    ),
    flag(
      '--temporal-ui-port <port>',
      'On loopback. Unset: 8233, or a free port if that is taken',
      port,
    ),
  ]);
  addGroup(command, 'Timing', timingFlags());
  addGroup(command, 'Process', processFlags());
  const hidden = inertFlags().map((option) => option.hideHelp());
  return addGroup(command, 'Accepted with no effect', hidden);
}

export function timingFlags(): Option[] {
  const duration = (name: string, fallback: string, help: string, reader = timeout): Option =>
    flag(`${name} <duration>`, help, reader, fallback);
  return [
    duration('--provision-timeout', '10m', 'A machine that has not appeared by then is Failed'),
    duration('--join-timeout', '15m', 'A machine whose Node is not Ready by then is Failed'),
    duration(
      '--unclear-add-timeout',
      '60s',
      'How long an unclear purchase or a deletion may show no effect before another is sent',
    ),
    duration(
      '--failed-vpsienode-ttl',
      formatDuration(DEFAULT_TIMINGS.failedVpsienodeTtl),
      'How long a Failed record is kept; 0 keeps it',
      read.durationFrom(0, 87_600 * HOUR),
    ),
    duration(
      '--hold-timeout',
      formatDuration(DEFAULT_TIMINGS.holdTimeout),
      'How long a new node is kept for the pods that are planned for it; 0 turns this off',
      anyDuration,
    ),
    duration(
      '--drain-settle',
      formatDuration(DEFAULT_TIMINGS.drainSettle),
      'The wait between cordoning a node and evicting its pods',
      anyDuration,
    ),
    duration(
      '--detach-timeout',
      '2m',
      "How long to wait for a drained node's volumes to detach. On VPSie the wait goes on, and is reported",
      anyDuration,
    ),
    duration(
      '--sweep-period',
      '2m',
      "How often the cloud's machines are compared with our records",
    ),
    duration('--watermark-period', '15s', 'How often each WatermarkPodAutoscaler is evaluated'),
    duration('--sync-period', '10m', 'How often every resource is reconciled, changed or not'),
  ];
}

export function processFlags(): Option[] {
  return [
    toggle('--dry-run', 'Log what would be done and change nothing; needs no Temporal', false),
    flag(
      '--metrics-addr <address>',
      'Serves /metrics; :0 takes a free port, and 0 turns it off',
      read.listenAddress,
      ':8080',
    ),
    flag(
      '--health-addr <address>',
      'Serves /healthz, /readyz, /ping and /vpsie',
      read.listenAddress,
      ':8081',
    ),
    toggle('--leader-election', 'Elect a leader among the replicas through a Lease', true),
    ...leaseFlags(),
    toggle(
      '--leader-election-standby',
      'Lead only once the Lease has been free for 15 s, and hand it to any other replica that starts',
      false,
    ),
    flag(
      '--log-level <level>',
      'debug, info, warn or error',
      read.oneOf('debug', 'info', 'warn', 'error'),
      'info',
    ),
    flag('--log-format <format>', 'json or console', read.oneOf('json', 'console'), 'json'),
    toggle('--development', 'Make debug and console the defaults for logs', false),
  ];
}

/** Flags of the Go autoscaler that have no effect here, accepted so that its Deployments start. */
export function inertFlags(): Option[] {
  const ignored = (why: string, names: string[]): Option[] =>
    names.map((name) => flag(`${name} <value>`, why));
  const noWebhook = 'the CRDs validate themselves';
  const noSentry = 'errors go to the log and the Temporal UI';
  return [
    toggle('--enable-webhook', noWebhook),
    ...ignored(noWebhook, [
      '--webhook-addr',
      '--webhook-cert-dir',
      '--webhook-cert-file',
      '--webhook-key-file',
    ]),
    flag('--sentry-dsn <value>', noSentry).env('SENTRY_DSN'),
    flag('--sentry-environment <value>', noSentry).env('SENTRY_ENVIRONMENT'),
    ...ignored(noSentry, ['--sentry-traces-sample-rate', '--sentry-error-sample-rate']),
    ...ignored("VPSie installs its cluster's version", ['--kubernetes-version']),
  ];
}
