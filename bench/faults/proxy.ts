import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from '../../programs/ports.js';

export interface Call {
  method: string;
  url: URL;
  body: string;
}

export interface Answer {
  status: number;
  body: string;
  headers?: http.OutgoingHttpHeaders;
}

/** `pass` sends the call on. An answer of undefined cuts the connection. */
export type Interceptor = (call: Call, pass: () => Promise<Answer>) => Promise<Answer | undefined>;

/** A relay between the workers and one server, which can see and spoil every call. */
export class FaultProxy {
  url = '';
  /** The resource types whose next watch is told that its version is too old. */
  private expiring: Set<string> | undefined;
  private readonly watches = new Map<http.ServerResponse, string>();
  private readonly agent: http.Agent;
  private readonly server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.serve(request, response).catch(() => response.destroy());
  });

  private constructor(
    private readonly target: { server: string; ca?: string },
    private readonly meddle: Interceptor,
  ) {
    const { ca } = target;
    this.agent = ca
      ? new https.Agent({ ca, keepAlive: true })
      : new http.Agent({ keepAlive: true });
  }

  static async start(
    target: { server: string; ca?: string },
    meddle: Interceptor,
  ): Promise<FaultProxy> {
    const tap = new FaultProxy(target, meddle);
    await once(tap.server.listen(0, LOOPBACK), 'listening');
    tap.url = `http://${LOOPBACK}:${(tap.server.address() as AddressInfo).port}`;
    return tap;
  }

  cutWatches({ expire = false } = {}): void {
    if (expire) this.expiring = new Set(this.watches.values());
    for (const response of this.watches.keys()) response.destroy();
  }

  stop(): void {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  private async serve(request: http.IncomingMessage, out: http.ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '/', this.target.server);
    const call = { method: request.method ?? 'GET', url, body: await text(request) };
    const open = (): Promise<http.IncomingMessage> => this.open(call, request.headers);
    if (url.searchParams.has('watch')) return this.relayWatch(url.pathname, open, out);

    const answer = await this.meddle(call, async () => {
      const reply = await open();
      const { 'content-type': type = 'text/plain' } = reply.headers;
      const headers = { 'content-type': type };
      return { status: reply.statusCode ?? 502, headers, body: await text(reply) };
    });
    if (!answer) return void out.destroy();
    out.writeHead(answer.status, answer.headers ?? JSON_TYPE).end(answer.body);
  }

  private async relayWatch(
    path: string,
    open: () => Promise<http.IncomingMessage>,
    out: http.ServerResponse,
  ): Promise<void> {
    if (this.expiring?.delete(path)) {
      const event = { type: 'ERROR', object: kubeStatus(410, 'Expired') };
      return void out.writeHead(200, JSON_TYPE).end(`${JSON.stringify(event)}\n`);
    }
    const reply = await open();
    this.watches.set(out, path);
    out.writeHead(reply.statusCode ?? 502, JSON_TYPE).flushHeaders();
    pipeline(reply, out, () => this.watches.delete(out));
  }

  private open(call: Call, received: http.IncomingHttpHeaders): Promise<http.IncomingMessage> {
    const headers = { ...received, host: call.url.host, 'accept-encoding': 'identity' };
    const { request } = this.target.ca ? https : http;
    return new Promise((resolve, reject) => {
      const options = { method: call.method, headers, agent: this.agent };
      request(call.url, options, resolve).on('error', reject).end(call.body);
    });
  }
}

const JSON_TYPE = { 'content-type': 'application/json' };

export function kubeStatus(code: number, reason: string): object {
  return { kind: 'Status', status: 'Failure', code, reason, message: `${reason}, as injected` };
}
