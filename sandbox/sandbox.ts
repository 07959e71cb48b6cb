import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms, type OnProgress } from '../programs/find.js';
import { reservePort } from '../programs/ports.js';
import { withoutTemporalSettings } from '../programs/temporal-server.js';
import { installMetricsApi, METRICS_API_PATH, untilMetricsApi } from './aggregation.js';
import type { Api } from './api.js';
import type { ProviderName } from './cloud-simulator.js';
import { startControlPlane, type ControlPlaneOptions } from './control-plane.js';
import { DatadogSimulator } from './datadog/simulator.js';
import { datadogFlags } from './datadog/worker-config.js';
import { claimDirectory, type Directory } from './directory.js';
import { attachGke } from './gke/attach.js';
import { GkeNodes, PERSISTENT_DISKS } from './gke/nodes.js';
import type { PoolInput } from './gke/requests.js';
import { GkeSimulator } from './gke/simulator.js';
import type { Switches as GkeSwitches } from './gke/switches.js';
import {
  installCrds,
  installMonitoring,
  installRbac,
  installRequestCrd,
  installSecret,
  WORKER_ACCOUNT,
} from './install.js';
import { Kubelets } from './kubelets.js';
import { portsFileBeside, routeToLiveWorker } from './metrics-api-router.js';
import { SandboxTemporal } from './temporal.js';
import { readSizes } from './vpsie/catalogue.js';
import { VpsieSimulator, type SimulatorOptions } from './vpsie/simulator.js';
import { reserveEndpoints, Workers, type Endpoints, type SandboxWorker } from './workers.js';

export interface SandboxOptions
  extends
    Pick<ControlPlaneOptions, 'etcdArgs' | 'apiServerArgs' | 'controllerManagerArgs'>,
    Pick<SimulatorOptions, 'sizes' | 'switches'> {
  /** Gives the workers credentials for the simulated Google, which runs either way. */
  gke?: boolean | { switches?: Partial<GkeSwitches>; pools?: PoolInput[] };
  /** Default: a temporary folder, which `stop` removes. */
  dir?: string;
  /** Whose StorageClass is the default. Default: GKE's with `gke`, and otherwise VPSie's. */
  provider?: ProviderName;
  /** False starts no worker. */
  worker?: boolean;
  /** Turns StateMonitors on in every worker, and prepares the namespace `monitoring`. */
  stateMonitor?: boolean;
  /** Turns external metrics on, from the simulated Datadog, with these of the provider's keys. */
  externalMetrics?: true | Record<string, unknown>;
  /** Turns WatermarkPodAutoscalers on in every worker. */
  watermark?: boolean;
  /** Installs the ProvisioningRequest CRD, and has every worker serve it, on GKE too. */
  provisioningRequests?: boolean;
  /** More flags for the first worker. */
  workerArgs?: string[];
  /** From an add until the machine's Node registers. Default 1. */
  bootSeconds?: number;
  /** A file of offerings to sell in place of `sizes`. */
  offerings?: string;
  /** False leaves `vpsie-secret` out, as in an installation for GKE alone. */
  vpsieSecret?: boolean;
  /** A program that runs the Temporal server. */
  temporalLauncher?: string;
  onProgress?: OnProgress;
  /** Makes a start that is under way fail, at its next step, and clean up. */
  signal?: AbortSignal;
}

/** The content of sandbox.json. */
interface SandboxDescription extends Endpoints {
  kubeconfig: string;
  temporalAddress: string;
  temporalUi: string;
  machinesUrl: string;
  /** A POST to it, with `?name=N&value=V` and any tags, sets a metric of the simulated Datadog. */
  datadogMetricsUrl: string;
  worker: { command: string[]; env: Record<string, string> };
  programs: { kubectl: string; temporal: string };
}

export interface Sandbox extends SandboxDescription {
  dir: string;
  stateDir: string;
  logDir: string;
  /** As an administrator. */
  api: Api;
  vpsie: VpsieSimulator;
  gke: GkeSimulator;
  datadog: DatadogSimulator;
  kubelets: Kubelets;
  temporalServer: SandboxTemporal;
  /** Every worker started so far, oldest first. */
  workers: SandboxWorker[];
  /** Resolves, with the reason, if a part of the control plane or Temporal ends unasked. */
  broken: Promise<string>;
  /** The real programs. They return standard output, and reject with standard error. */
  kubectl(...args: string[]): Promise<string>;
  temporal(...args: string[]): Promise<string>;
  startWorker: Workers['start'];
  restartApiServer(): Promise<void>;
  /** The path of a kubeconfig for a service account. */
  kubeconfigFor(namespace: string, account: string): Promise<string>;
  stop(): Promise<void>;
}

/** Notes a part that has started, so that it is stopped later. */
type Keep = <Part extends { stop(): unknown }>(part: Part) => Part;

/** A real control plane, Temporal and worker, around simulated clouds and kubelets. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const parts: { stop(): unknown }[] = [];
  const keep: Keep = (part) => {
    parts.push(part);
    options.signal?.throwIfAborted();
    return part;
  };
  const stop = async (): Promise<void> => {
    while (parts.length > 0) await parts.pop()?.stop();
  };

  try {
    const sizes = options.offerings ? await readSizes(options.offerings) : options.sizes;
    const directory = await claimDirectory(options.dir);
    keep({ stop: () => directory.release() });
    return { ...(await assemble({ ...options, sizes }, directory, keep)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(
  options: SandboxOptions,
  directory: Directory,
  keep: Keep,
): Promise<Omit<Sandbox, 'stop'>> {
  const { onProgress } = options;
  const logDir = join(directory.state, 'logs');
  const programs = await findPrograms(['kubectl', 'temporal'], onProgress);

  onProgress?.('Starting Temporal');
  const temporalServer = keep(
    await SandboxTemporal.start(programs.temporal, directory.state, options.temporalLauncher),
  );

  onProgress?.('Starting etcd, the API server, the scheduler and the controller manager');
  const prepare = async (admin: Api): Promise<void> => {
    await Promise.all([
      installCrds(admin),
      options.provisioningRequests && installRequestCrd(admin),
    ]);
  };
  const plane = keep(await startControlPlane({ ...options, dir: directory.state, prepare }));
  const { api, kubeconfig } = plane;
  const kubelets = keep(await Kubelets.start(api));
  const { gke, vpsie } = await startClouds(options, { api, kubelets }, keep);
  const { flags, env } = options.gke ? await attachGke(api, gke) : { flags: [], env: {} };
  const datadog = keep(await DatadogSimulator.start());
  const provider = options.provider ?? (options.gke ? 'gke' : 'vpsie');
  await kubelets.storage.install(vpsie.csiDriver, { isDefault: provider === 'vpsie' });
  await kubelets.storage.install(PERSISTENT_DISKS, { isDefault: provider === 'gke' });
  // The simulated master has no Node to tell the cluster by, so the Secret also names the cluster.
  const secret = { ...vpsie.secret(), ...vpsie.ownSecret() };
  if (options.vpsieSecret ?? true) await installSecret(api, secret);
  await installRbac(api);
  if (options.stateMonitor) await installMonitoring(api);

  const endpoints = await reserveEndpoints();
  const metricsApiPort = await reservePort();
  const temporalAddress = temporalServer.address;
  const account = await plane.kubeconfigFor(WORKER_ACCOUNT.namespace, WORKER_ACCOUNT.name);
  if (options.stateMonitor) flags.push('--state-monitor');
  if (options.provisioningRequests) flags.push('--enable-provisioning-requests');
  if (options.watermark) flags.push('--watermark');
  if (options.externalMetrics) {
    await installMetricsApi(api, metricsApiPort);
    flags.push(...(await datadogFlags(datadog, directory.state, options.externalMetrics)));
    const routeTo = (port: number): Promise<unknown> =>
      api.patch(METRICS_API_PATH, { spec: { service: { port } } });
    keep(routeToLiveWorker(metricsApiPort, portsFileBeside(account), routeTo));
  }
  const settings = { temporalAddress, logDir, endpoints, metricsApiPort, flags, env };
  const workers = keep(new Workers({ ...settings, kubeconfig: account }));
  if (options.worker ?? true) {
    onProgress?.('Starting the worker');
    const worker = await workers.start(options.workerArgs);
    await worker.ready;
    if (options.externalMetrics) await untilMetricsApi(api);
  }

  const description: SandboxDescription = {
    kubeconfig,
    temporalAddress,
    temporalUi: temporalServer.uiUrl,
    ...endpoints,
    machinesUrl: vpsie.machinesUrl,
    datadogMetricsUrl: datadog.metricsUrl,
    worker: { command: workers.commandForOthers(), env },
    programs,
  };
  await directory.publish(description);

  const cache = join(directory.state, 'kubectl-cache');
  return {
    ...description,
    dir: directory.path,
    stateDir: directory.state,
    logDir,
    api,
    vpsie,
    gke,
    datadog,
    kubelets,
    temporalServer,
    workers: workers.started,
    broken: Promise.race([plane.crashed, temporalServer.crashed]),
    kubectl: (...args) =>
      run(programs.kubectl, args, { KUBECONFIG: kubeconfig, KUBECACHEDIR: cache }),
    temporal: (...args) => run(programs.temporal, args, { TEMPORAL_ADDRESS: temporalAddress }),
    kubeconfigFor: (namespace, name) => plane.kubeconfigFor(namespace, name),
    restartApiServer: () => plane.restartApiServer(),
    startWorker: (extraArgs, workerOptions) => workers.start(extraArgs, workerOptions),
  };
}

async function startClouds(
  options: SandboxOptions,
  { api, kubelets }: Pick<Sandbox, 'api' | 'kubelets'>,
  keep: Keep,
): Promise<Pick<Sandbox, 'gke' | 'vpsie'>> {
  const { sizes, bootSeconds = 1 } = options;
  const bootMs = bootSeconds * 1000;
  const google = typeof options.gke === 'object' ? options.gke : {};
  const onGke = { switches: { bootMs, ...google.switches }, kubelets: new GkeNodes(api, kubelets) };
  const gke = keep(await GkeSimulator.start(onGke));
  for (const pool of google.pools ?? []) gke.addPool(pool);

  const switches = { joinsAfterMs: bootMs, listedAfterMs: bootMs / 2, ...options.switches };
  const onVpsie = { sizes, switches, kubelets, alsoBilled: () => gke.billed() };
  return { gke, vpsie: keep(await VpsieSimulator.start(onVpsie)) };
}

async function run(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, {
    env: { ...withoutTemporalSettings(process.env), ...env },
    maxBuffer: Infinity,
  });
  return stdout;
}
