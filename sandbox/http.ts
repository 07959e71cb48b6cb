// The HTTP server on loopback that every simulator is.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOOPBACK } from '../programs/ports.js';

export interface Reply {
  status: number;
  /** A string is sent as HTML, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string | number>;
}

export abstract class HttpSimulator {
  protected origin = '';
  // Closing an idle connection just as a client reuses it would look like a lost write.
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const replying = this.serve(request, response).catch((error) => this.replyToError(error));
    void replying.then((reply) => reply && send(response, reply));
  });

  async stop(): Promise<void> {
    await new Promise((resolve) => this.server.close(resolve).closeAllConnections());
  }

  protected async listen(): Promise<this> {
    this.origin = await listenOnLoopback(this.server);
    return this;
  }

  /** With no reply, the request is left as it is: unanswered, or cut off. */
  protected abstract serve(
    request: IncomingMessage,
    out: ServerResponse,
  ): Promise<Reply | undefined>;

  protected abstract replyToError(error: unknown): Reply;
}

/** Returns the origin at which the server now listens. */
export async function listenOnLoopback(server: Server): Promise<string> {
  await once(server.listen(0, LOOPBACK), 'listening');
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
}

function send(response: ServerResponse, { status, body, headers }: Reply): void {
  const isHtml = typeof body === 'string';
  const contentType = isHtml ? 'text/html' : 'application/json';
  response.writeHead(status, { 'content-type': contentType, ...headers });
  response.end(isHtml ? body : JSON.stringify(body));
}

export function gatewayPage(status: number, title: string): Reply {
  return { status, body: `<html><body><h1>${status} ${title}</h1><hr>nginx</body></html>` };
}

/** A sandbox may run for days; older requests are forgotten. */
const KEPT_REQUESTS = 100_000;

export function logRequest<T>(log: T[], request: T): void {
  if (log.length >= KEPT_REQUESTS) log.splice(0, KEPT_REQUESTS / 2);
  log.push(request);
}
