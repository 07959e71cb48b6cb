import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { reservePort } from '../programs/ports.js';
import {
  startTemporalServer,
  type TemporalServer,
  type TemporalServerOptions,
} from '../programs/temporal-server.js';

/** The sandbox's Temporal server, which can be stopped and started again at the same address. */
export class SandboxTemporal {
  readonly address: string;
  readonly uiUrl: string;
  /** Resolves, with the reason, if the server ends unasked. */
  readonly crashed: Promise<string>;
  private onCrash: (reason: string) => void = () => {};
  private server: TemporalServer | undefined;

  private constructor(
    private readonly options: TemporalServerOptions,
    private readonly dataDir: string,
    server: TemporalServer,
  ) {
    this.address = server.address;
    this.uiUrl = server.uiUrl;
    this.crashed = new Promise((resolve) => (this.onCrash = resolve));
    this.follow(server);
  }

  static async start(program: string, dir: string, launcher?: string): Promise<SandboxTemporal> {
    const dataDir = join(dir, 'temporal');
    const options = {
      program,
      launcher,
      dbFile: join(dataDir, 'temporal.db'),
      logFile: join(dir, 'logs', 'temporal.log'),
      port: await reservePort(),
      uiPort: await reservePort(),
    };
    return new SandboxTemporal(options, dataDir, await startTemporalServer(options));
  }

  async restart({ loseData = false } = {}): Promise<void> {
    await this.stop();
    if (loseData) await rm(this.dataDir, { recursive: true });
    this.follow(await startTemporalServer(this.options));
  }

  /** Its connections stay open and carry nothing, as across a broken network. */
  async freeze(ms: number): Promise<void> {
    const { server } = this;
    server?.kill('SIGSTOP');
    await sleep(ms);
    server?.kill('SIGCONT');
  }

  async stop(): Promise<void> {
    const { server } = this;
    this.server = undefined;
    await server?.stop();
  }

  private follow(server: TemporalServer): void {
    this.server = server;
    void server.exited.then(() => {
      if (this.server === server) this.onCrash('The Temporal server ended.');
    });
  }
}
