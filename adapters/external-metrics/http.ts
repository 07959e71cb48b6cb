// One HTTP exchange with a metrics backend. Not fetch, which takes no CA or client certificate.
import { request as plainRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as tlsRequest, type RequestOptions } from 'node:https';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { pause } from '../abort.js';
import type { RequestReport } from './source.js';

export type TlsOptions = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'servername'>;

export interface HttpCall {
  url: URL;
  headers: Record<string, string>;
  /** Makes the call a POST. */
  form?: URLSearchParams;
  tls?: TlsOptions;
  maxBytes: number;
  signal: AbortSignal;
}

export interface HttpOptions {
  timeout?: number;
  /** For how long a failed connection or a 5xx is tried again. */
  retryFor?: number;
  onRequest?: (report: RequestReport) => void;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined when it is over the limit. */
  body: string | undefined;
}

export interface NoReply {
  cause: string;
  timedOut: boolean;
}

export const GATEWAY_TIMEOUT = 504;
const LONGEST_QUOTE = 200;

/** Follows no redirect, which would hand the credentials to whoever it names. Never throws. */
export async function exchange(call: HttpCall, options: HttpOptions): Promise<Reply | NoReply> {
  const { timeout = 10 * SECOND, retryFor = 3 * SECOND, onRequest } = options;
  const lastStart = performance.now() + retryFor;
  for (let wait = SECOND / 4; ; wait *= 2) {
    const started = performance.now();
    const outcome = await attempt(call, timeout);
    const status = 'status' in outcome ? outcome.status : undefined;
    const seconds = (performance.now() - started) / SECOND;
    onRequest?.({ endpoint: call.url.origin, status: String(status ?? 'error'), seconds });
    if ((status && status < 500) || performance.now() + wait > lastStart) return outcome;
    await pause(wait, call.signal);
    if (call.signal.aborted) return outcome;
  }
}

async function attempt(call: HttpCall, timeout: number): Promise<Reply | NoReply> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timeout);
  call.signal.addEventListener('abort', abort);
  try {
    const response = await send(call, controller.signal);
    const { statusCode: status = 0, headers } = response;
    return { status, headers, body: await readUpTo(call.maxBytes, response) };
  } catch (error) {
    const timedOut = controller.signal.aborted;
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    return { cause: timedOut ? 'timed out' : cause, timedOut };
  } finally {
    clearTimeout(timer);
    call.signal.removeEventListener('abort', abort);
  }
}

function send(
  { url, headers, form, tls }: HttpCall,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? tlsRequest : plainRequest;
  const type = form && { 'content-type': 'application/x-www-form-urlencoded' };
  const options = {
    ...tls,
    signal,
    method: form ? 'POST' : 'GET',
    headers: { accept: 'application/json', ...type, ...headers },
  };
  return new Promise((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(form?.toString());
  });
}

async function readUpTo(maxBytes: number, response: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A server's words, fit for an Event or a status: one short line, free of our secrets. */
export function quoteServer(text: string, secrets: string[]): string {
  return secrets
    .reduce((result, secret) => result.replaceAll(secret, '[redacted]'), text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, LONGEST_QUOTE)
    .trim();
}
