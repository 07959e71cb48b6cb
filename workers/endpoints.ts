import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Server } from 'node:net';
import { unlessAborted } from '../adapters/abort.js';
import { monotonicNow } from '../adapters/clock.js';
import { messageOf, UserError } from '../core/errors.js';
import { SECOND } from '../core/time.js';
import type { WorkerContext } from './feature.js';
import type { ListenAddress } from './flag-values.js';

/** Resolves to the body of a 200. A rejection's message is the body of a 503. */
type Route = () => string | Promise<string>;

interface Routes {
  routes: Record<string, Route>;
  contentType?: string;
}

export interface Endpoint {
  port: number;
  close(): void;
}

export interface Checks {
  /** Each rejects with the reason. */
  ready(): Promise<void>;
  cloud(): Promise<void>;
}

const CLOUD_TIMEOUT = 5 * SECOND;
/** Probes must not use up the cloud's rate limit. */
const CLOUD_ANSWER_TTL = 5 * SECOND;

/** Serves the metrics and the probes. Resolves to the way to close both. */
export async function openEndpoints(context: WorkerContext, checks: Checks): Promise<() => void> {
  const { options, log, metrics } = context;
  const { contentType } = metrics.registry;
  const scrape = { routes: { '/metrics': () => metrics.scrape() }, contentType };
  const scrapes = await serve(scrape, options.metricsAddr, '--metrics-addr');
  const probes = await serve(healthRoutes(checks), options.healthAddr, '--health-addr');
  log.info({ metricsPort: scrapes?.port, healthPort: probes?.port }, 'Listening');
  return () => [scrapes, probes].forEach((endpoint) => endpoint?.close());
}

export function healthRoutes(checks: Checks): Routes {
  let last: { answer: Promise<void>; until: number } | undefined;
  function cloud(): Promise<void> {
    if (!last || last.until < monotonicNow()) {
      const answer = unlessAborted(checks.cloud(), AbortSignal.timeout(CLOUD_TIMEOUT));
      last = { answer, until: monotonicNow() + CLOUD_ANSWER_TTL };
    }
    return last.answer;
  }
  return {
    routes: {
      // Liveness never fails: a restart fixes no outage, and a fatal error ends the process anyway.
      '/healthz': () => 'ok\n',
      '/ping': () => 'pong\n',
      '/readyz': () => checks.ready().then(() => 'ok\n'),
      '/vpsie': () => cloud().then(() => 'ok\n'),
    },
  };
}

export async function serve(
  table: Routes,
  address: ListenAddress,
  flag: string,
): Promise<Endpoint | undefined> {
  if (address === 'off') return undefined;
  const server = createServer((request, response) => void answer(table, request, response));
  return {
    port: await listen(server, address, flag),
    close: () => server.close().closeAllConnections(),
  };
}

/** Resolves to the port. `flag` is the one that chose the address. */
export async function listen(
  server: Server,
  address: Exclude<ListenAddress, 'off'>,
  flag: string,
): Promise<number> {
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const problem = inUse ? `Port ${address.port} is in use` : `Cannot ${messageOf(error)}`;
    throw new UserError(`${problem}: pass another ${flag}, or :0 for any free port.`);
  }
  return (server.address() as AddressInfo).port;
}

async function answer(table: Routes, request: IncomingMessage, out: ServerResponse): Promise<void> {
  const send = (status: number, body: string, type = 'text/plain; charset=utf-8'): void =>
    void out.writeHead(status, { 'content-type': type }).end(body);
  const path = request.url?.split('?')[0];
  const route = Object.entries(table.routes).find(([name]) => name === path)?.[1];
  if (!route) return send(404, `Not found. Try ${Object.keys(table.routes).join(', ')}\n`);
  if (request.method !== 'GET' && request.method !== 'HEAD') return send(405, 'Use GET\n');
  try {
    send(200, await route(), table.contentType);
  } catch (error) {
    send(503, `${messageOf(error)}\n`);
  }
}
