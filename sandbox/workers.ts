import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LOOPBACK, reservePort } from '../programs/ports.js';
import { supervise, untilReady, type Supervised } from '../programs/process.js';
import { withoutTemporalSettings } from '../programs/temporal-server.js';
import { withoutDatadogSettings } from './datadog/worker-config.js';
import { projectPath } from './manifests.js';

interface WorkerOptions {
  /** Leaves out --temporal-address, so that the worker runs a Temporal server of its own. */
  embeddedTemporal?: boolean;
  env?: Record<string, string>;
  nodeArgs?: string[];
}

export interface Endpoints {
  /** Ends in /metrics. */
  metricsUrl: string;
  /** Ends in /healthz; /readyz and the others are beside it. */
  healthUrl: string;
}

export interface SandboxWorker extends Supervised, Endpoints {
  /** Resolves when /readyz says 200; rejects, with the last output, if the worker ends first. */
  ready: Promise<void>;
}

export interface WorkerSettings {
  flags: string[];
  env: Record<string, string>;
}

/** What every worker of a sandbox is given. */
interface SharedSettings extends WorkerSettings {
  kubeconfig: string;
  temporalAddress: string;
  logDir: string;
  /** The first worker listens here, and so does one that replaces it. */
  endpoints: Endpoints;
  /** The port where the first worker, or its replacement, serves the external metrics API. */
  metricsApiPort: number;
}

const ANY_PORT = `${LOOPBACK}:0`;

/** Starts the real worker, as a process of its own. */
export class Workers {
  readonly started: SandboxWorker[] = [];
  private endpointsTaken = false;

  constructor(private readonly settings: SharedSettings) {}

  /** A command line that can be run any number of times side by side. */
  commandForOthers(): string[] {
    const announce = pathToFileURL(projectPath('dist/sandbox/announce-port.js'));
    return [process.execPath, `--import=${announce.href}`, ...this.args(ANY_PORT, ANY_PORT)];
  }

  private args(metricsAddress: string, healthAddress: string): string[] {
    return [
      projectPath('dist/cli/main.js'),
      ...['--kubeconfig', this.settings.kubeconfig],
      ...['--temporal-address', this.settings.temporalAddress],
      ...['--metrics-addr', metricsAddress, '--health-addr', healthAddress],
      ...['--external-metrics-addr', ANY_PORT],
      ...['--vpsie-rate-limit', '6000'],
      ...this.settings.flags,
    ];
  }

  async start(extraArgs: string[] = [], options: WorkerOptions = {}): Promise<SandboxWorker> {
    const isMain = !this.endpointsTaken;
    this.endpointsTaken = true;
    const endpoints = isMain ? this.settings.endpoints : await reserveEndpoints();
    const args = this.args(new URL(endpoints.metricsUrl).host, new URL(endpoints.healthUrl).host);
    if (options.embeddedTemporal) args.splice(args.indexOf('--temporal-address'), 2);
    const metricsApi = ['--external-metrics-addr', `${LOOPBACK}:${this.settings.metricsApiPort}`];

    const child = supervise({
      name: 'The worker',
      command: process.execPath,
      args: [...(options.nodeArgs ?? []), ...args, ...(isMain ? metricsApi : []), ...extraArgs],
      env: {
        // As in the image.
        MALLOC_ARENA_MAX: '2',
        ...withoutDatadogSettings(withoutTemporalSettings(process.env)),
        ...this.settings.env,
        ...options.env,
      },
      logFile: join(this.settings.logDir, `worker-${this.started.length + 1}.log`),
    });
    if (isMain) void child.exited.then(() => (this.endpointsTaken = false));

    const ready = untilReady(child, () => isOk(new URL('/readyz', endpoints.healthUrl)));
    // A test of a worker that must fail to start need not look at `ready`.
    ready.catch(() => {});
    const worker = { ...child, ...endpoints, ready };
    this.started.push(worker);
    return worker;
  }

  async stop(): Promise<void> {
    await Promise.all(this.started.map((worker) => worker.stop(0)));
  }
}

export async function reserveEndpoints(): Promise<Endpoints> {
  return {
    metricsUrl: `http://${LOOPBACK}:${await reservePort()}/metrics`,
    healthUrl: `http://${LOOPBACK}:${await reservePort()}/healthz`,
  };
}

async function isOk(url: URL): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}
