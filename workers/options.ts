import type { Command } from 'commander';
import type { Catalogues } from '../adapters/kubernetes/worker-status.js';
import type { LogOptions } from '../adapters/telemetry/logger.js';
import type { EmbeddedSettings, TemporalSettings } from '../adapters/temporal/settings.js';
import { pick } from '../core/collections.js';
import { UserError } from '../core/errors.js';
import type { ClusterLimits } from '../core/fleet/fleet.js';
import type { SizeChoice } from '../core/fleet/group.js';
import type { Timings } from '../core/lifecycle/timings.js';
import { externalMetricOptions, type ExternalMetricOptions } from './external-metrics/options.js';
import { textOf, type ListenAddress } from './flag-values.js';
import { inertFlags, processFlags, timingFlags } from './flags.js';
import { sharedFlagsOf } from './inherited-flags.js';
import { metricsApiOptions, type MetricsApiOptions } from './metrics-api/options.js';
import { nodePoolOptions, type NodePoolOptions } from './gke-node-pools/flags.js';
import { requestOptions, type RequestOptions } from './provisioning-requests/flags.js';
import { stateMonitorFlags, type StateMonitorOptions } from './state-monitor/flags.js';
import { googleOptions, type GoogleOptions } from './google.js';
import { defaultSizes, providerSettings, type ProviderSettings } from './providers.js';

export { addWorkerFlags } from './flags.js';
export { addClusterFlags, addTemporalFlags } from './shared-flags.js';

/** What any command needs to read a cluster and its cloud. */
export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  requireManagedLabel: boolean;
  providers: ProviderSettings;
  /** The stop switch and the record of the first start are kept in this namespace too. */
  vpsieSecretNamespace: string;
  /** For groups that name no size. */
  defaultSizes: SizeChoice;
  /** For GKE node pools. Undefined when GKE is off. */
  google?: GoogleOptions;
  /** Undefined when ProvisioningRequests are not served. */
  provisioningRequests?: RequestOptions;
  limits: ClusterLimits;
  /** Only in a command: what the worker has found on sale. */
  catalogues?: Catalogues;
}

/** The options that are a flag's value as it stands. The flag's reader has checked it. */
interface PlainOptions extends Timings, StateMonitorOptions {
  watermarkPeriod: number;
  dryRun: boolean;
  metricsAddr: ListenAddress;
  healthAddr: ListenAddress;
  leaderElection: boolean;
  leaderElectionId: string;
  leaderElectionNamespace: string;
  leaderElectionStandby: boolean;
  logLevel: LogOptions['level'];
  logFormat: LogOptions['format'];
  development: boolean;
}

/** Holds no secret, so that it can be logged whole. */
export interface WorkerOptions extends ClusterOptions, PlainOptions, NodePoolOptions {
  nodeScaling: boolean;
  patchPods: boolean;
  stateMonitor: boolean;
  watermark: boolean;
  /** Undefined when the feature is off. */
  externalMetrics?: ExternalMetricOptions;
  metricsApi: MetricsApiOptions;
  temporal: TemporalSettings;
  embedded: EmbeddedSettings;
  /** Flags that were given and have no effect, each with the reason. */
  ignoredFlags: string[];
  /** The flags that were given and that commands take over, for the worker's status. */
  sharedFlags: Record<string, unknown>;
}

function numberOf(command: Command, key: string): number | undefined {
  return command.getOptionValue(key) as number | undefined;
}

export function limitOptions(command: Command): ClusterLimits {
  return {
    nodes: numberOf(command, 'maxNodesTotal'),
    cpu: numberOf(command, 'maxCpuTotal'),
    memoryMB: numberOf(command, 'maxMemoryTotal'),
    monthlyCost: numberOf(command, 'maxMonthlyCost'),
  };
}

export function clusterOptions(command: Command): ClusterOptions {
  const flags = command.opts<ClusterOptions>();
  return {
    kubeconfig: textOf(command, 'kubeconfig'),
    context: textOf(command, 'context'),
    requireManagedLabel: flags.requireManagedLabel,
    providers: providerSettings(command),
    vpsieSecretNamespace: flags.vpsieSecretNamespace,
    defaultSizes: defaultSizes(command),
    google: googleOptions(command),
    provisioningRequests: requestOptions(command),
    limits: limitOptions(command),
    catalogues: flags.catalogues,
  };
}

export function temporalOptions(command: Command): TemporalSettings {
  const settings = {
    address: textOf(command, 'temporalAddress'),
    namespace: textOf(command, 'temporalNamespace') ?? 'default',
    tls: command.opts<{ temporalTls?: boolean }>().temporalTls,
    caFile: textOf(command, 'temporalTlsCa'),
    certFile: textOf(command, 'temporalTlsCert'),
    keyFile: textOf(command, 'temporalTlsKey'),
    serverName: textOf(command, 'temporalTlsServerName'),
    apiKeyFile: textOf(command, 'temporalApiKeyFile'),
  };
  const { address, namespace, tls, caFile, certFile, keyFile, serverName, apiKeyFile } = settings;
  const tlsDetail = caFile ?? certFile ?? serverName;
  if (!certFile !== !keyFile) {
    throw new UserError('--temporal-tls-cert and --temporal-tls-key go together: pass both.');
  }
  if (tls === false && tlsDetail) {
    throw new UserError('--temporal-tls=false contradicts the other --temporal-tls-* flags.');
  }
  if (!address && (tls || tlsDetail || apiKeyFile || namespace !== 'default')) {
    throw new UserError('A Temporal namespace, TLS or API key needs --temporal-address.');
  }
  return settings;
}

function embeddedOptions(command: Command): EmbeddedSettings {
  const dataDir = textOf(command, 'temporalDataDir');
  const port = numberOf(command, 'temporalPort');
  const uiPort = numberOf(command, 'temporalUiPort');
  if (textOf(command, 'temporalAddress') && (dataDir ?? port ?? uiPort) !== undefined) {
    throw new UserError(
      '--temporal-data-dir, --temporal-port and --temporal-ui-port are for the embedded server: ' +
        'drop them, or drop --temporal-address (and TEMPORAL_ADDRESS).',
    );
  }
  return { dataDir, port, uiPort };
}

/** Call it after parsing, on a command that had `addWorkerFlags`. */
export function workerOptions(command: Command): WorkerOptions {
  const flags = command.opts<WorkerOptions>();
  const plainKeys = [...stateMonitorFlags(), ...timingFlags(), ...processFlags()].map(
    (option) => option.attributeName() as keyof PlainOptions,
  );
  const given = (key: string): boolean => command.getOptionValueSource(key) === 'cli';
  const options: WorkerOptions = {
    ...clusterOptions(command),
    ...pick(flags, ['nodeScaling', 'patchPods', 'stateMonitor', 'watermark', ...plainKeys]),
    ...nodePoolOptions(command),
    externalMetrics: externalMetricOptions(command),
    metricsApi: metricsApiOptions(command),
    logLevel: flags.development && !given('logLevel') ? 'debug' : flags.logLevel,
    logFormat: flags.development && !given('logFormat') ? 'console' : flags.logFormat,
    temporal: temporalOptions(command),
    embedded: embeddedOptions(command),
    sharedFlags: sharedFlagsOf(command),
    ignoredFlags: inertFlags()
      .filter((option) => command.getOptionValue(option.attributeName()))
      .map((option) => `${option.long} (${option.description})`),
  };
  refuseSharedPorts(options);
  return options;
}

function refuseSharedPorts({ metricsAddr, healthAddr, embedded }: WorkerOptions): void {
  const portOf = (address: ListenAddress): number => (address === 'off' ? 0 : address.port);
  const ports = Object.entries({
    '--metrics-addr': portOf(metricsAddr),
    '--health-addr': portOf(healthAddr),
    '--temporal-port': embedded.port,
    '--temporal-ui-port': embedded.uiPort,
  });
  for (const [name, port] of ports) {
    const other = ports.find((entry) => entry[0] !== name && entry[1] === port);
    if (port && other) {
      throw new UserError(`${name} and ${other[0]} both use port ${port}: give each its own.`);
    }
  }
}
