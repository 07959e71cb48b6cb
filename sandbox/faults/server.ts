import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { messageOf, UserError } from '../../core/errors.js';
import { HttpSimulator, type Reply } from '../http.js';
import type { Faults } from './faults.js';
import { urlFileIn, type FaultRequest } from './request.js';

/** Takes the requests of the fault commands, which run in another terminal. */
export class FaultServer extends HttpSimulator {
  /** Only someone who can read the sandbox's folder knows the path. */
  private readonly path = `/${randomUUID()}`;

  private constructor(private readonly faults: Faults) {
    super();
  }

  static async start(faults: Faults, stateDir: string): Promise<FaultServer> {
    const server = await new FaultServer(faults).listen();
    await writeFile(urlFileIn(stateDir), server.origin + server.path, { mode: 0o600 });
    return server;
  }

  protected async serve(request: IncomingMessage): Promise<Reply> {
    if (request.url !== this.path) return { status: 404, body: { message: 'Not found' } };
    const message = await this.faults.carryOut((await json(request)) as FaultRequest);
    return { status: 200, body: { message } };
  }

  protected replyToError(error: unknown): Reply {
    return { status: error instanceof UserError ? 400 : 500, body: { message: messageOf(error) } };
  }
}
