// The one HTTP client. It sends each request once, since a repeated purchase would buy twice, and
// follows no redirect, which would hand the credentials to whoever it names.
import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { unlessAborted } from '../abort.js';
import type { RouteOptions, Routes } from './routes.js';

export type { TlsOptions } from './routes.js';

export interface HttpRequest {
  method: string;
  url: URL;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a form. */
  body?: object;
  /** Covers the whole exchange, to the last byte of the reply. */
  timeout: number;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined when it is over the limit. */
  body: string | undefined;
}

/** What the metrics of every client record of a request. */
export interface RequestReport {
  /** The HTTP status, or `error` when there was no reply. */
  status: string;
  seconds: number;
}

/** A request that got no whole reply. Only one that is `unsent` surely had no effect. */
export class NoReply extends Error {
  override name = 'NoReply';

  constructor(
    readonly kind: 'unsent' | 'timedOut' | 'cancelled' | 'lost',
    message: string,
  ) {
    super(message);
  }
}

export class HttpClient {
  private routes?: Routes;

  constructor(private readonly options: RouteOptions = {}) {}

  /** Reads the whole reply, up to `maxBytes`. It never throws. */
  async send(request: HttpRequest, maxBytes = Infinity): Promise<Reply | NoReply> {
    try {
      const { statusCode: status, headers, body } = await this.open(request);
      return { status, headers, body: await readUpTo(maxBytes, body) };
    } catch (error) {
      return toNoReply(error);
    }
  }

  /** Resolves once the headers have come, and rejects with a NoReply. The caller reads the body. */
  async open(request: HttpRequest): Promise<Dispatcher.ResponseData> {
    const { method, url } = request;
    const routes = this.routes ?? (await this.loadRoutes());
    const { signal, release } = deadlineOf(request);
    try {
      const options = { method, origin: url.origin, path: url.pathname + url.search, signal };
      // Without `reset: false`, undici closes the connection after a DELETE that has a body.
      const sending = routes.to(url).request({ ...options, ...contentOf(request), reset: false });
      // A request that still waits for a connection does not notice the signal by itself.
      const response = await unlessAborted(sending, signal);
      response.body.once('close', release);
      return response;
    } catch (error) {
      release();
      const failure = toNoReply(error);
      if (failure.kind !== 'unsent' || !routes.isProxied(url)) throw failure;
      throw new NoReply('unsent', `through the proxy: ${failure.message}`);
    }
  }

  /** Closes the connections once the requests on them have ended. */
  close(): void {
    for (const agent of this.routes?.agents ?? []) void agent.close().catch(() => undefined);
  }

  /** Closes the connections at once. */
  destroy(): void {
    for (const agent of this.routes?.agents ?? []) void agent.destroy();
  }

  /** undici takes 0.1 s to load, so it is loaded only when the first request is sent. */
  private async loadRoutes(): Promise<Routes> {
    const { Routes } = await import('./routes.js');
    return (this.routes ??= new Routes(this.options));
  }
}

export function reportOf(outcome: Reply | NoReply, startedAt: number): RequestReport {
  const status = outcome instanceof NoReply ? 'error' : String(outcome.status);
  return { status, seconds: (performance.now() - startedAt) / SECOND };
}

function contentOf({ headers, body }: HttpRequest): Partial<Dispatcher.RequestOptions> {
  const usual = { accept: 'application/json', 'user-agent': 'vpsie-autoscaler' };
  if (!body) return { headers: { ...usual, ...headers } };
  const isForm = body instanceof URLSearchParams;
  const type = isForm ? 'application/x-www-form-urlencoded' : 'application/json';
  return {
    headers: { ...usual, 'content-type': type, ...headers },
    body: isForm ? body.toString() : JSON.stringify(body),
  };
}

/** This avoids `AbortSignal.any`, which on Node 20 leaks memory on a long-lived signal. */
function deadlineOf({ timeout, signal }: HttpRequest): {
  signal: AbortSignal;
  release: () => void;
} {
  const controller = new AbortController();
  const cancel = (): void => controller.abort(new NoReply('cancelled', 'cancelled'));
  const expire = (): void =>
    controller.abort(new NoReply('timedOut', `timed out after ${timeout / SECOND}s`));
  const timer = setTimeout(expire, timeout).unref();
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  return {
    signal: controller.signal,
    release() {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    },
  };
}

async function readUpTo(
  maxBytes: number,
  body: AsyncIterable<Buffer>,
): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function toNoReply(error: unknown): NoReply {
  if (error instanceof NoReply) return error;
  // A host with several addresses fails with one error for each.
  const { errors: causes = [error] } = error as { errors?: unknown[] };
  const isUnsent = (causes as NodeJS.ErrnoException[]).every(precedesSending);
  return new NoReply(isUnsent ? 'unsent' : 'lost', messageOf(causes[0]));
}

/** The name could not be resolved, or no connection, proxy tunnel or trust could be set up. */
function precedesSending({ syscall, code = '', message }: NodeJS.ErrnoException): boolean {
  return (
    syscall === 'connect' ||
    syscall === 'getaddrinfo' ||
    /^UND_ERR_(CONNECT_TIMEOUT|PRX_)|CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/.test(code) ||
    /^Proxy (response|Authentication)/.test(message)
  );
}
