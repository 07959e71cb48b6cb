import * as http from 'node:http';
import * as https from 'node:https';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from '../../sandbox/http.js';

export interface Call {
  method: string;
  url: URL;
  headers: http.IncomingHttpHeaders;
  body: string;
}

export interface Answer {
  status: number;
  body: string;
  headers?: http.OutgoingHttpHeaders;
}

/** `pass` sends the call on. An answer of undefined cuts the connection. */
type Interceptor = (call: Call, pass: () => Promise<Answer>) => Promise<Answer | undefined>;

type Target = { server: string; ca?: string };

const JSON_TYPE = { 'content-type': 'application/json' };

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
    private readonly target: Target,
    private readonly intercept: Interceptor,
  ) {
    const { Agent } = target.ca ? https : http;
    this.agent = new Agent({ ca: target.ca, keepAlive: true });
  }

  static async start(target: Target, intercept: Interceptor): Promise<FaultProxy> {
    const proxy = new FaultProxy(target, intercept);
    proxy.url = await listenOnLoopback(proxy.server);
    return proxy;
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
    const { method = 'GET' } = request;
    const call = { method, url, headers: request.headers, body: await text(request) };
    if (url.searchParams.has('watch')) return this.relayWatch(call, out);

    const answer = await this.intercept(call, async () => {
      const reply = await this.open(call);
      const headers = { 'content-type': reply.headers['content-type'] ?? 'text/plain' };
      return { status: reply.statusCode ?? 502, headers, body: await text(reply) };
    });
    if (!answer) return void out.destroy();
    out.writeHead(answer.status, answer.headers ?? JSON_TYPE).end(answer.body);
  }

  private async relayWatch(call: Call, out: http.ServerResponse): Promise<void> {
    const path = call.url.pathname;
    if (this.expiring?.delete(path)) {
      const event = { type: 'ERROR', object: kubeStatus(410, 'Expired') };
      return void out.writeHead(200, JSON_TYPE).end(`${JSON.stringify(event)}\n`);
    }
    const reply = await this.open(call);
    this.watches.set(out, path);
    out.writeHead(reply.statusCode ?? 502, JSON_TYPE).flushHeaders();
    pipeline(reply, out, () => this.watches.delete(out));
  }

  private open(call: Call): Promise<http.IncomingMessage> {
    const headers = { ...call.headers, host: call.url.host, 'accept-encoding': 'identity' };
    const { request } = this.target.ca ? https : http;
    return new Promise((resolve, reject) => {
      const options = { method: call.method, headers, agent: this.agent };
      request(call.url, options, resolve).on('error', reject).end(call.body);
    });
  }
}

export function kubeStatus(code: number, reason: string): object {
  return { kind: 'Status', status: 'Failure', code, reason, message: `${reason}, as injected` };
}
