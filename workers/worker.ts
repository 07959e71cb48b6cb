import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { unlessAborted } from '../adapters/abort.js';
import { KubeClient } from '../adapters/kubernetes/client.js';
import { EventRecorder } from '../adapters/kubernetes/events.js';
import { loadKubeconfig } from '../adapters/kubernetes/kubeconfig.js';
import { createLogger, type Logger } from '../adapters/telemetry/logger.js';
import { addProcessMetrics, createMetrics } from '../adapters/telemetry/metrics.js';
import { loadCredentials } from '../adapters/temporal/credentials.js';
import { UserError } from '../core/errors.js';
import { SECOND } from '../core/time.js';
import type { RunMode } from './run-modes.js';
import { openEndpoints, type Checks } from './endpoints.js';
import { startAll, type Feature, type FeatureModule, type WorkerContext } from './feature.js';
import type { WorkerOptions } from './options.js';
import { checkCluster, needsOf } from './preflight.js';
import { stopSignal } from './shutdown.js';
import { version } from './version.js';

interface Running {
  feature: Required<Feature>;
  mode: RunMode;
}

const DRY_RUN: RunMode = {
  run: (feature, until) => feature.observe(until),
  problem: () => Promise.resolve(undefined),
};

/** Runs until SIGINT, SIGTERM or SIGQUIT. The caller then ends the process. */
export async function runWorker(options: WorkerOptions, features: FeatureModule[]): Promise<void> {
  const modules = features.filter((module) => module.isOn(options));
  if (modules.length === 0)
    throw new UserError('Every feature is off: see Features in --help-all.');
  tuneV8();
  const log = createLogger({ level: options.logLevel, format: options.logFormat });
  const stopping = stopSignal(log);
  const context = createContext(options, log);
  let running: Running | undefined;
  const checks = checksOf(() => running, stopping);
  const closeEndpoints = await openEndpoints(context, checks);
  try {
    running = await unlessAborted(start(context, modules, features), stopping);
    await running.mode.run(running.feature, stopping);
  } catch (error) {
    if (error !== stopping.reason) throw error;
  } finally {
    const cleanUp = Promise.all([running?.feature.stop(), context.events.flush()]);
    await unlessAborted(cleanUp, AbortSignal.timeout(3 * SECOND)).catch((err: unknown) =>
      log.warn({ err }, 'Could not finish tidying up'),
    );
    closeEndpoints();
    context.kube.close();
  }
  log.info('Stopped');
}

function tuneV8(): void {
  // By default V8 lets the heap grow to four times its live size, too much at 30,000 pods.
  setFlagsFromString('--heap-growing-percent=30');
  // Node 20 spends a sixth of our CPU on optimizing code that runs too seldom to repay it. Later
  // releases do not have this flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=700000');
}

function createContext(options: WorkerOptions, log: Logger): WorkerContext {
  // This refuses a bad certificate or key before anything else starts.
  if (options.temporal.address && !options.dryRun) loadCredentials(options.temporal);
  const config = loadKubeconfig({ path: options.kubeconfig, context: options.context });
  const kubeconfig = {
    source: config.source,
    context: config.context,
    server: new URL(config.server).origin,
  };
  const { ignoredFlags } = options;
  const effective = { ...options, ignoredFlags: undefined, sharedFlags: undefined };
  log.info({ version: version(), kubeconfig, options: effective }, 'Starting vpsie-autoscaler');
  if (ignoredFlags.length > 0) log.warn(`These flags have no effect: ${ignoredFlags.join(', ')}`);

  const kube = new KubeClient(config, { readOnly: options.dryRun });
  const metrics = createMetrics();
  addProcessMetrics(metrics);
  return { options, kube, log, metrics, events: new EventRecorder(kube, log, metrics) };
}

async function start(
  context: WorkerContext,
  modules: FeatureModule[],
  all: FeatureModule[],
): Promise<Running> {
  const { kube, options, log } = context;
  const clusterUid = await checkCluster(kube, needsOf(modules, options));
  if (options.dryRun) {
    log.info('Dry run: nothing will be changed, in the cluster or the cloud');
    return { mode: DRY_RUN, feature: await startAll(modules, context) };
  }
  const { prepareTemporalMode } = await import('./run-modes.js');
  const identity = `${hostname()}_${process.pid}_${randomBytes(3).toString('hex')}`;
  const typesOff = all.flatMap((module) => (modules.includes(module) ? [] : module.workflowTypes));
  const replica = { ...context, identity, clusterUid, typesOff };
  if (modules.some((module) => module.worksWithoutTemporal)) {
    const feature = await startAll(modules, context);
    return { feature, mode: await prepareTemporalMode(replica, { patient: true }) };
  }
  const mode = await prepareTemporalMode(replica);
  return { mode, feature: await startAll(modules, context) };
}

function checksOf(current: () => Running | undefined, stopping: AbortSignal): Checks {
  const running = (): Running => {
    const state = current();
    if (stopping.aborted) throw new Error('The worker is stopping');
    if (!state) throw new Error('The worker is starting');
    return state;
  };
  return {
    async ready() {
      const { feature, mode } = running();
      const problem = feature.ready() ?? (await mode.problem());
      if (problem) throw new Error(problem);
    },
    cloud: () => running().feature.checkCloud(),
  };
}
