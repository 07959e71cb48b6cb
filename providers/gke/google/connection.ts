import type { z } from 'zod';
import { GoogleError, reasonOfRefusal, type GoogleReason } from '../core/failures.js';
import { SECOND } from '../../../core/time.js';
import {
  NoReply,
  reportOf,
  type HttpClient,
  type Reply,
  type RequestReport,
} from '../../../adapters/http/client.js';
import { parseJson, quoteServer, retryAfterOf } from '../../../adapters/http/replies.js';
import { refusal } from './replies.js';
import type { Tokens } from './tokens.js';

export interface GoogleRequestReport extends RequestReport {
  api: string;
  method: string;
  failure?: GoogleError;
}

export interface ConnectionOptions {
  /** For metrics. */
  api: string;
  /** With no trailing slash. */
  root: string;
  tokens: Tokens;
  http: HttpClient;
  onRequest?: (report: GoogleRequestReport) => void;
  timeoutMs?: number;
}

export interface Call<T> {
  /** Follows "could not ...". */
  action: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Made with `path`. */
  path: string;
  query?: Record<string, string | undefined>;
  body?: object;
  reply: z.ZodType<T>;
  signal?: AbortSignal;
}

const TIMEOUT = 30 * SECOND;
const MAX_MESSAGE_LENGTH = 1000;

/** A template in which each value is exactly one segment of the path, whatever it holds. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  const bad = values.find((value) => /^\.{0,2}$/.test(value));
  if (bad !== undefined) throw new GoogleError('Invalid', `"${bad}" is not a name at Google.`);
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** One of Google's APIs. It repeats a call only after a 401, which proves it had no effect. */
export class Connection {
  constructor(private readonly options: ConnectionOptions) {}

  get<T>(action: string, path: string, reply: z.ZodType<T>): Promise<T> {
    return this.call({ action, method: 'GET', path, reply });
  }

  async call<T>(call: Call<T>, mayRepeat = true): Promise<T> {
    const { api, tokens, onRequest } = this.options;
    const token = await tokens.get();
    const started = performance.now();
    const answer = await this.send(call, token);
    const result = this.read(call, answer, token);
    const failure = result instanceof GoogleError ? result : undefined;
    onRequest?.({ ...reportOf(answer, started), api, method: call.method, failure });
    if (!(result instanceof GoogleError)) return result;
    if (answer instanceof NoReply || answer.status !== 401 || !mayRepeat) throw result;
    tokens.forget();
    return this.call(call, false);
  }

  private send(call: Call<unknown>, token: string): Promise<Reply | NoReply> {
    const { root, http, timeoutMs: timeout = TIMEOUT } = this.options;
    const url = new URL(`${root}/${call.path}`);
    for (const [key, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, value);
    }
    const headers = { authorization: `Bearer ${token}` };
    const { method, body, signal } = call;
    return http.send({ method, url, headers, body, timeout, signal });
  }

  private read<T>(call: Call<T>, answer: Reply | NoReply, token: string): T | GoogleError {
    const { host } = new URL(this.options.root);
    const wait = answer instanceof NoReply ? undefined : retryAfterOf(answer.headers);
    const fail = (reason: GoogleReason, cause: string): GoogleError =>
      new GoogleError(reason, `Could not ${call.action}: ${cause}.`, wait && wait / SECOND);
    if (answer instanceof NoReply) {
      return fail('Unavailable', `no reply from ${host} (${answer.message})`);
    }

    const { status } = answer;
    const body = parseJson(answer.body);
    if (status < 300) {
      const reply = call.reply.safeParse(body);
      if (reply.success) return reply.data;
      const field = reply.error.issues[0]?.path.join('.') || 'body';
      return fail('Unavailable', `${host} sent a reply whose ${field} cannot be read`);
    }
    const error = refusal.safeParse(body).data?.error;
    // A gateway's 404 must not pass for proof that a pool is gone.
    if (!error) return fail('Unavailable', `${host} answered HTTP ${status}, giving no reason`);
    const reasons = [...error.errors, ...error.details].map(({ reason }) => reason);
    const { message } = error;
    const said = quoteServer(message, [token], MAX_MESSAGE_LENGTH);
    return fail(
      reasonOfRefusal({ httpStatus: status, message, codes: [error.status, ...reasons] }),
      `Google said "${said}" (${status})`,
    );
  }
}
