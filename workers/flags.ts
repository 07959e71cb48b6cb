// Every flag of the worker. Other commands borrow the groups that they need.
import type { Command, Option } from 'commander';
import { HOUR, SECOND } from '../core/time.js';
import { addExternalMetricFlags } from './external-metrics/flags.js';
import * as read from './flag-values.js';
import { addGroup, flag, toggle } from './flag-values.js';
import { addMetricsApiFlags } from './metrics-api/options.js';
import { addNodePoolFlags } from './node-pools/flags.js';
import { addStateMonitorFlags } from './state-monitor/flags.js';
import { addGoogleFlags } from './google.js';

const anyDuration = read.durationFrom(0);
const timeout = read.durationFrom(SECOND / 10);
const port = read.integerFrom(0, 65535);

/** Read them with `clusterOptions`. */
export function addClusterFlags(command: Command): Command {
  addGroup(command, 'Cluster', [
    flag(
      '--kubeconfig <file>',
      "Unset: $KUBECONFIG, then the pod's service account, then ~/.kube/config",
      read.anyText,
    ),
    flag('--context <name>', "The kubeconfig's context. Unset: its current one", read.anyText),
    toggle(
      '--require-managed-label',
      'Leave a NodeGroup idle unless it is labelled autoscaler.vpsie.com/managed=true',
      false,
    ),
  ]);
  addGroup(command, 'VPSie', [
    toggle('--vpsie', 'False is for GKE alone: the Secret is not read, and needs no rights', true),
    flag(
      '--vpsie-secret-name <name>',
      'The Secret that holds the credentials',
      read.objectName,
      'vpsie-secret',
    ),
    flag(
      '--vpsie-secret-namespace <name>',
      "That Secret's namespace",
      read.namespaceName,
      'kube-system',
    ),
    flag(
      '--resource-identifier <uuid>',
      "The VPSie cluster, for groups that name none. Unset: the Secret's",
      read.anyText,
    ),
    flag('--default-datacenter-id <id>', 'The datacenter, for groups that name none', read.anyText),
    flag(
      '--default-offering-ids <ids>',
      'Comma-separated sizes, for groups that name none',
      read.list,
    ),
    flag(
      '--kube-size-id <id>',
      'The one size to buy, for groups that name none',
      read.integerFrom(0),
    ),
    flag('--vpsie-rate-limit <count>', 'Requests to VPSie a minute', read.integerFrom(1), '100'),
  ]);
  addGoogleFlags(command);
  return addLimitFlags(command);
}

/** Read them with `limitOptions`. `addClusterFlags` includes them. */
export function addLimitFlags(command: Command): Command {
  return addGroup(command, 'Caps on the whole cluster', [
    flag('--max-nodes-total <count>', 'Nodes, ours or not', read.integerFrom(0)),
    flag('--max-cpu-total <cores>', 'CPU cores of all nodes', read.amount),
    flag('--max-memory-total <quantity>', 'Memory of all nodes, such as 512Gi', read.mebibytes),
    flag(
      '--max-monthly-cost <amount>',
      'Monthly price of the machines that we bought',
      read.amount,
    ),
  ]);
}

/** Read them with `temporalOptions`. */
export function addTemporalFlags(command: Command): Command {
  return addGroup(command, 'Temporal', [
    flag(
      '--temporal-address <host:port>',
      'A Temporal cluster or Temporal Cloud. Unset: the worker runs an embedded server',
      read.serverAddress,
    ).env('TEMPORAL_ADDRESS'),
    flag(
      '--temporal-namespace <name>',
      'One namespace serves one Kubernetes cluster',
      read.anyText,
      'default',
    ).env('TEMPORAL_NAMESPACE'),
    toggle('--temporal-tls', 'Use TLS. Unset: on with an API key or any other TLS flag'),
    flag(
      '--temporal-tls-ca <file>',
      "The CA of the server's certificate. Unset: the system's",
      read.anyText,
    ),
    flag('--temporal-tls-cert <file>', 'A client certificate, for mutual TLS', read.anyText),
    flag('--temporal-tls-key <file>', "That certificate's key", read.anyText),
    flag(
      '--temporal-tls-server-name <name>',
      "The name on the server's certificate, if not the address's",
      read.anyText,
    ),
    flag(
      '--temporal-api-key-file <file>',
      'Holds an API key, and is read again when it changes. Unset: $TEMPORAL_API_KEY',
      read.anyText,
    ),
  ]);
}

/** Read them with `workerOptions`. */
export function addWorkerFlags(command: Command): Command {
  addGroup(command, 'Features', [
    toggle('--node-scaling', 'Buy and remove machines for NodeGroups', true),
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
  addStateMonitorFlags(command);
  addExternalMetricFlags(command);
  addMetricsApiFlags(command);
  addTemporalFlags(command);
  addGroup(command, 'Embedded Temporal', [
    flag(
      '--temporal-data-dir <dir>',
      'Where its SQLite file goes. Unset: $XDG_STATE_HOME/vpsie-autoscaler/<cluster UID>',
      read.anyText,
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
  return addGroup(
    command,
    'Accepted with no effect',
    inertFlags().map((option) => option.hideHelp()),
  );
}

function timingFlags(): Option[] {
  return [
    flag(
      '--provision-timeout <duration>',
      'A machine that has not appeared by then is Failed',
      timeout,
      '10m',
    ),
    flag(
      '--join-timeout <duration>',
      'A machine whose Node is not Ready by then is Failed',
      timeout,
      '15m',
    ),
    flag(
      '--unclear-add-timeout <duration>',
      'How long an unclear purchase or a deletion may show no effect before another is sent',
      timeout,
      '60s',
    ),
    flag(
      '--failed-vpsienode-ttl <duration>',
      'How long a Failed record is kept; 0 keeps it',
      read.durationFrom(0, 87_600 * HOUR),
      '30m',
    ),
    flag(
      '--hold-timeout <duration>',
      "How long a plan's nodes wait to be opened together; 0 turns holding off",
      anyDuration,
      '30s',
    ),
    flag(
      '--drain-settle <duration>',
      'The wait between closing a node and evicting its pods',
      anyDuration,
      '5s',
    ),
    flag(
      '--detach-timeout <duration>',
      "How long to wait for a drained node's volumes to detach",
      anyDuration,
      '2m',
    ),
    flag(
      '--sweep-period <duration>',
      "How often the cloud's machines are compared with our records",
      timeout,
      '2m',
    ),
    flag(
      '--watermark-period <duration>',
      'How often each WatermarkPodAutoscaler is evaluated',
      timeout,
      '15s',
    ),
    flag(
      '--sync-period <duration>',
      'How often everything is looked at, changed or not',
      timeout,
      '10m',
    ),
  ];
}

function processFlags(): Option[] {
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
    toggle('--leader-election', 'Take turns with other replicas through a Lease', true),
    flag(
      '--leader-election-id <name>',
      "The Lease's name",
      read.objectName,
      'vpsie-autoscaler-leader',
    ),
    flag(
      '--leader-election-namespace <name>',
      "The Lease's namespace",
      read.namespaceName,
      'kube-system',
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

/** The Go autoscaler's flags for what has no counterpart here, so that its Deployments start. */
export function inertFlags(): Option[] {
  const ignored = (why: string, names: string[]): Option[] =>
    names.map((name) => flag(`${name} <value>`, why, read.anyText));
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
    flag('--sentry-dsn <value>', noSentry, read.anyText).env('SENTRY_DSN'),
    flag('--sentry-environment <value>', noSentry, read.anyText).env('SENTRY_ENVIRONMENT'),
    ...ignored(noSentry, ['--sentry-traces-sample-rate', '--sentry-error-sample-rate']),
    ...ignored("VPSie installs its cluster's version", ['--kubernetes-version']),
  ];
}
