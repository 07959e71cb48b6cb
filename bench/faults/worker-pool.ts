import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { SandboxWorker } from '../../sandbox/workers.js';
import { LEAN_NODE } from './settings.js';

/** The workers of a run. As a Deployment would, it replaces one that ends. */
export class WorkerPool {
  /** Workers that ended though nobody killed them, each with its last line. */
  readonly crashes: string[] = [];
  private readonly working = new Set<SandboxWorker>();
  private readonly killed = new WeakSet<SandboxWorker>();
  private stopped = false;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly launch: { args: string[]; env?: Record<string, string> },
  ) {}

  async start(): Promise<SandboxWorker | undefined> {
    if (this.stopped) return undefined;
    const { args, env } = this.launch;
    const worker = await this.sandbox.startWorker(args, { env, nodeArgs: LEAN_NODE });
    this.working.add(worker);
    void worker.exited.then(async () => {
      if (!this.working.delete(worker) || this.stopped) return;
      if (!this.killed.has(worker)) {
        this.crashes.push(worker.logs().trim().split('\n').at(-1) ?? '');
        await sleep(SECOND);
      }
      await this.start();
    });
    return worker;
  }

  async kill(): Promise<void> {
    const victims = [...this.working];
    for (const worker of victims) {
      this.killed.add(worker);
      worker.kill('SIGKILL');
    }
    await Promise.all(victims.map(({ exited }) => exited));
  }

  /** Another worker starts meanwhile, and works beside the frozen ones once they wake. */
  async freeze(ms: number): Promise<void> {
    const frozen = [...this.working];
    for (const worker of frozen) {
      worker.kill('SIGSTOP');
      this.working.delete(worker);
    }
    await Promise.all([this.start(), sleep(ms)]);
    for (const worker of frozen) worker.kill('SIGCONT');
  }

  stop(): void {
    this.stopped = true;
  }
}

/** The worker's own account, by way of the proxy. Returns the file's path. */
export async function proxiedKubeconfig(sandbox: Sandbox, server: string): Promise<string> {
  const { command } = sandbox.worker;
  const own = await readFile(command[command.indexOf('--kubeconfig') + 1] ?? '', 'utf8');
  const config = JSON.parse(own) as { clusters: object[] };
  const cluster = { server, 'insecure-skip-tls-verify': true };
  const clusters = config.clusters.map((entry) => ({ ...entry, cluster }));
  const file = join(sandbox.stateDir, 'proxied.kubeconfig');
  await writeFile(file, JSON.stringify({ ...config, clusters }), { mode: 0o600 });
  return file;
}
