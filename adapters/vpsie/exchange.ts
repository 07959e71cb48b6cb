import { z } from 'zod';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';

export interface Request {
  method: 'GET' | 'POST' | 'DELETE';
  url: string;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a form. */
  body?: object;
  /** Struck from whatever the server says. */
  secrets: string[];
}

export interface Failure {
  ok: false;
  /** `api`: VPSie's own error. `garbled`: a gateway's page, say. `lost`: sent, with no reply. */
  source: 'api' | 'garbled' | 'lost' | 'unsent';
  /** The HTTP status, or the code of an error hidden in a 200. 0 with no reply. */
  status: number;
  /** One short line, free of secrets. */
  message: string;
}

export type Outcome = { ok: true; body: Record<string, unknown> } | Failure;

export interface RequestReport {
  method: string;
  /** The HTTP status, or `error` when there was no reply. */
  status: string;
  seconds: number;
  errorType?: string;
}

export interface ExchangeOptions {
  timeoutMs?: number;
  onRequest?: (report: RequestReport) => void;
}

const TIMEOUT = 30 * SECOND;
const MAX_MESSAGE_LENGTH = 200;
const ERROR_TYPES: Record<number, string> = {
  0: 'request_failed',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  429: 'rate_limited',
};
const jsonObject = z.record(z.string(), z.unknown());

/** Sends one request, once, and says what became of it. Never throws. */
export async function exchange(request: Request, options: ExchangeOptions): Promise<Outcome> {
  const started = performance.now();
  let status = 'error';
  let outcome: Outcome;
  try {
    const response = await send(request, options.timeoutMs ?? TIMEOUT);
    status = String(response.status);
    outcome = readReply(response.status, await response.text());
  } catch (error) {
    outcome = networkFailure(error);
  }
  const seconds = (performance.now() - started) / SECOND;
  const errorType = outcome.ok ? undefined : errorTypeOf(outcome);
  options.onRequest?.({ method: request.method, status, seconds, errorType });
  return outcome.ok ? outcome : { ...outcome, message: tidy(outcome.message, request.secrets) };
}

function send({ method, url, headers, body }: Request, timeoutMs: number): Promise<Response> {
  const isForm = body instanceof URLSearchParams;
  const contentType = isForm ? 'application/x-www-form-urlencoded' : 'application/json';
  return fetch(url, {
    method,
    headers: {
      accept: 'application/json',
      ...(body && { 'content-type': contentType }),
      ...headers,
    },
    body: isForm ? body : JSON.stringify(body),
    // Following one would hand the credentials to whoever it names.
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
  });
}

function readReply(status: number, text: string): Outcome {
  if (status === 204) return { ok: true, body: {} };
  const body = parseObject(text);
  if (!body) return { ok: false, source: 'garbled', status, message: 'a reply that is not JSON' };
  if (status < 300 && !body.error) return { ok: true, body };
  const said = [body.message, body.error].find((value) => typeof value === 'string');
  const code = Number(body.code);
  const hiddenStatus = code >= 400 && code < 600 ? code : 500;
  return {
    ok: false,
    source: body.error ? 'api' : 'garbled',
    status: status < 300 ? hiddenStatus : status,
    message: said ?? 'no reason given',
  };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return jsonObject.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function networkFailure(error: unknown): Failure {
  const cause = (error as Error).cause ?? error;
  // A host with several addresses fails with one error for each.
  const causes = (cause instanceof Object && 'errors' in cause ? cause.errors : [cause]) as Error[];
  return {
    ok: false,
    source: causes.every(precedesSending) ? 'unsent' : 'lost',
    status: 0,
    message: causes[0]?.name === 'TimeoutError' ? 'timed out' : messageOf(causes[0]),
  };
}

function precedesSending({ syscall, code }: NodeJS.ErrnoException): boolean {
  if (syscall === 'connect' || syscall === 'getaddrinfo') return true;
  return /^UND_ERR_CONNECT_TIMEOUT$|CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/.test(String(code));
}

function errorTypeOf({ status }: Failure): string {
  return ERROR_TYPES[status] ?? (status >= 300 && status < 500 ? 'client_error' : 'server_error');
}

function tidy(message: string, secrets: string[]): string {
  const spellings = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret),
    new URLSearchParams({ '': secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
  ]);
  return spellings
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), message)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, MAX_MESSAGE_LENGTH)
    .replace(/[. ]+$/, '');
}
