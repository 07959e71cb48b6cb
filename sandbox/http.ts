// What the simulated clouds share: a server on loopback, a log of requests, a queue of faults.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from '../programs/ports.js';

export interface Reply {
  status: number;
  /** A string is sent as HTML, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string | number>;
}

export interface Body {
  encoding: 'json' | 'form';
  body: Record<string, unknown>;
}

export interface BilledMachine {
  provider: 'vpsie' | 'gke';
  id: string;
  offering: string;
  monthlyPrice: number;
}

export interface LoggedRequest<Route, FaultKind> {
  at: number;
  method: string;
  path: string;
  route?: Route;
  body: Record<string, unknown>;
  /** Missing while there has been no answer. */
  status?: number;
  fault?: FaultKind;
}

/** With no reply, the request is left as it is: unanswered, or cut off. */
type Serve = (request: IncomingMessage, response: ServerResponse) => Promise<Reply | undefined>;

export class LoopbackServer {
  origin = '';
  private readonly server = createServer();

  constructor(serve: Serve, onError: (error: unknown) => Reply) {
    this.server.on('request', (request: IncomingMessage, response: ServerResponse) => {
      const replying = serve(request, response).catch(onError);
      void replying.then((reply) => reply && send(response, reply));
    });
    // Closing an idle connection just as a client reuses it would look like a lost write.
    this.server.keepAliveTimeout = 0;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, LOOPBACK), 'listening');
    this.origin = `http://${LOOPBACK}:${(this.server.address() as AddressInfo).port}`;
  }

  async stop(): Promise<void> {
    await new Promise((resolve) => this.server.close(resolve).closeAllConnections());
  }
}

export async function readBody(request: IncomingMessage): Promise<Body> {
  const raw = await text(request);
  const type = request.headers['content-type'] ?? '';
  if (type.includes('x-www-form-urlencoded')) {
    return { encoding: 'form', body: Object.fromEntries(new URLSearchParams(raw)) };
  }
  const body = raw && type.includes('json') ? (JSON.parse(raw) as Body['body'] | null) : null;
  return { encoding: 'json', body: body ?? {} };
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

export function logRequest<T>(log: T[], request: T): T {
  if (log.length >= KEPT_REQUESTS) log.splice(0, KEPT_REQUESTS / 2);
  log.push(request);
  return request;
}

/** Uses up one turn of the oldest fault that is left for the route. */
export function takeFault<Fault extends { route: string; times: number }>(
  faults: Fault[],
  route: string | undefined,
): Fault | undefined {
  const fault = faults.find((each) => each.route === route && each.times > 0);
  if (fault) fault.times--;
  return fault;
}
