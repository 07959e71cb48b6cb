import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { Socket } from 'node:net';
import { MINUTE } from '../../core/time.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Authorizer } from './authorizer.js';
import type { KeyPair } from './certificates.js';
import { authenticate, type FrontProxy } from './front-proxy.js';
import { MetricError, type MetricReader } from './reader.js';
import { failure, routeOf } from './routes.js';

interface ServerOptions {
  read: MetricReader;
  authorizer: Pick<Authorizer, 'allows'>;
  log: Logger;
  metrics: Metrics;
}

/** Probes need no authentication: the kubelet has no certificate, and they reveal nothing. */
const PROBES = ['/healthz', '/livez', '/readyz'];

/** An extension API server, whose certificate and trusted CA can change while it listens. */
export class MetricsApiServer {
  readonly https: Server;
  private keyPair?: KeyPair;
  private proxy?: FrontProxy;
  private readonly connections = new Set<Socket>();

  constructor(private readonly options: ServerOptions) {
    // The API server keeps idle connections for 90 s, and should be the one to close them.
    const settings = { requestCert: true, rejectUnauthorized: false, keepAliveTimeout: 2 * MINUTE };
    this.https = createServer(settings, (request, response) => void this.handle(request, response));
    this.https.on('connection', (socket: Socket) => {
      this.connections.add(socket);
      socket.on('close', () => this.connections.delete(socket));
    });
  }

  present(keyPair: KeyPair): void {
    this.secure(keyPair, this.proxy);
  }

  trust(proxy: FrontProxy | undefined): void {
    const caChanged = proxy?.ca !== this.proxy?.ca;
    this.secure(this.keyPair, proxy);
    // Open connections were authenticated against the old CA, so they must be closed.
    if (caChanged) this.dropConnections();
  }

  close(): void {
    this.https.close();
    this.dropConnections();
  }

  private secure(keyPair: KeyPair | undefined, proxy: FrontProxy | undefined): void {
    this.https.setSecureContext({ ...keyPair, ca: proxy?.ca ?? [] });
    this.keyPair = keyPair;
    this.proxy = proxy;
  }

  private dropConnections(): void {
    for (const socket of this.connections) socket.destroy();
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (PROBES.includes(request.url ?? '')) return void response.end('ok\n');
    const observe = this.options.metrics.metricsApiRequestDurationSeconds.startTimer();
    const [code, body] = await this.answer(request).then(
      (document) => [200, document] as const,
      (error: unknown) => this.refusal(error),
    );
    response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    observe({ code });
  }

  private async answer(request: IncomingMessage): Promise<object> {
    const caller = authenticate(request, this.proxy);
    if (request.method !== 'GET') throw new MetricError(405, 'Metrics can only be read');
    const route = routeOf(request.url ?? '', request.headers.accept ?? '', this.options.read);
    const { action } = route;
    if (!action || (await this.options.authorizer.allows(caller, action))) return route.answer();
    const what = `${action.verb} ${action.resource} in namespace ${action.namespace}`;
    throw new MetricError(403, `User "${caller.user}" may not ${what}`);
  }

  private refusal(err: unknown): [number, object] {
    if (err instanceof MetricError) return [err.code, failure(err.code, err.message)];
    this.options.log.error({ err }, 'Could not serve a metric');
    return [500, failure(500, "Could not serve the metric: see the worker's log")];
  }
}
