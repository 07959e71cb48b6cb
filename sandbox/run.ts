import { once } from 'node:events';
import { constants } from 'node:os';
import { ProgramError } from '../programs/errors.js';
import { describeExit, killAllSupervised } from '../programs/process.js';
import type { ProviderName } from './cloud-simulator.js';
import { GKE_POOLS, onGke, PODS_SCRIPT, runDemo } from './demo/demo.js';
import { createDisplay } from './demo/display.js';
import { METRICS_SCRIPT } from './demo/metrics.js';
import { quote, tour } from './demo/tour.js';
import { Faults } from './faults/faults.js';
import { FaultServer } from './faults/server.js';
import { AUTOSCALED_POOLS, prepareAutoscaledCluster } from './gke/autoscaled-cluster.js';
import { startSandbox, type Sandbox, type SandboxOptions } from './sandbox.js';

export interface RunOptions extends Pick<
  SandboxOptions,
  'dir' | 'worker' | 'bootSeconds' | 'offerings'
> {
  provider: ProviderName;
  demo: boolean;
  /** Plays the demo of external metrics. */
  metrics?: boolean;
  once?: boolean;
  autoscaledPools?: boolean;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGQUIT', 'SIGHUP'] as const;
const SWEEP_MS = 50;
const EVERY_FEATURE: SandboxOptions = {
  gke: true,
  stateMonitor: true,
  externalMetrics: true,
  watermark: true,
  provisioningRequests: true,
};

/** The `sandbox` command. When it returns, none of its processes is left. */
export async function runSandbox(options: RunOptions): Promise<void> {
  const controller = abortOnSignals();
  const { signal } = controller;
  let sandbox: Sandbox | undefined;
  try {
    sandbox = await startUnlessStopped(options, signal);
    await Promise.race([use(sandbox, options, signal), sandbox.broken.then(fail)]);
  } catch (error) {
    if (!signal.aborted) throw error;
    // A signal is the usual way to end, except for a run that was to end by itself.
    const name = signal.reason as (typeof SIGNALS)[number];
    if (options.once) process.exitCode = 128 + constants.signals[name];
  } finally {
    controller.abort();
    await sandbox?.stop();
  }
}

function abortOnSignals(): AbortController {
  const controller = new AbortController();
  for (const name of SIGNALS) process.on(name, () => controller.abort(name));
  // Whoever read our output has gone, as after `| head`.
  process.stdout.on('error', () => controller.abort('SIGHUP'));
  return controller;
}

/** Every step of the start waits on a child, and so ends at once when the children are killed. */
async function startUnlessStopped(options: RunOptions, signal: AbortSignal): Promise<Sandbox> {
  const sweeper = setInterval(() => signal.aborted && void killAllSupervised(), SWEEP_MS);
  try {
    const pools = options.autoscaledPools ? AUTOSCALED_POOLS : GKE_POOLS;
    const cloud = options.provider === 'gke' && { gke: { pools } };
    return await startSandbox({ ...options, ...EVERY_FEATURE, ...cloud, signal, onProgress: say });
  } finally {
    clearInterval(sweeper);
  }
}

async function use(sandbox: Sandbox, options: RunOptions, signal: AbortSignal): Promise<void> {
  const [worker] = sandbox.workers;
  const workerEnded = worker?.exited.then((exit) => describeExit(worker, exit));
  const afterDemo = options.demo && workerEnded !== undefined;
  const baseScript = options.metrics ? METRICS_SCRIPT : PODS_SCRIPT;
  const script = options.provider === 'gke' ? onGke(baseScript) : baseScript;

  say(
    'The sandbox is ready. Kubernetes and Temporal are real; the clouds, Datadog and the kubelets are simulated.',
  );
  if (afterDemo) {
    const display = createDisplay(process.stdout);
    await Promise.race([runDemo({ sandbox, display, signal }, script), workerEnded.then(fail)]);
  }
  const toApply = afterDemo ? [] : [...script.files, ...(script.workloads ?? [])];
  const next = options.autoscaledPools
    ? `To follow docs/switch-gke.md in another terminal:\n  source ${quote(await prepareAutoscaledCluster(sandbox))}`
    : await tour(sandbox, { toApply, metrics: options.metrics });
  say(`\n${next}\n`);
  if (options.once)
    return say('Stopping. Without --once, the sandbox stays up for these commands.');

  const faults = await FaultServer.start(new Faults(sandbox, options.provider), sandbox.stateDir);
  say('Ctrl-C stops the sandbox.');
  // Users are invited to kill the worker, so the sandbox keeps running without it.
  const { command, env } = sandbox.worker;
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
  const again = `To start another:\n  ${[...settings, ...command.map(quote)].join(' ')}`;
  void workerEnded?.then(() => signal.aborted || say(`The worker has ended. ${again}`));
  if (!signal.aborted) await once(signal, 'abort');
  await faults.stop();
}

function say(message: string): void {
  process.stdout.write(`${message}\n`);
}

function fail(reason: string): never {
  throw new ProgramError(reason);
}
