import type { z } from 'zod';
import { messageOf } from '../../core/errors.js';
import { GoogleError, reasonOfRefusal, type GoogleReason } from '../../core/gke/failures.js';
import { SECOND } from '../../core/time.js';
import { parseJson, refusal } from './replies.js';
import type { Tokens } from './tokens.js';

export interface RequestReport {
  api: string;
  method: string;
  /** The HTTP status, or `error` when there was no reply. */
  status: string;
  seconds: number;
  failure?: GoogleError;
}

export interface ConnectionOptions {
  /** For metrics. */
  api: string;
  /** With no trailing slash. */
  root: string;
  tokens: Tokens;
  onRequest?: (report: RequestReport) => void;
  timeoutMs?: number;
}

export interface Call<Reply> {
  /** Follows "could not ...". */
  action: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Made with `path`. */
  path: string;
  query?: Record<string, string | undefined>;
  body?: object;
  reply: z.ZodType<Reply>;
}

/** `status` is 0 when no reply came, and `text` then says why. */
interface Answer {
  status: number;
  text: string;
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

  async call<Reply>(call: Call<Reply>, mayRepeat = true): Promise<Reply> {
    const { api, tokens, onRequest } = this.options;
    const token = await tokens.get();
    const started = performance.now();
    const answer = await this.send(call, token);
    const result = this.read(call, { ...answer, text: answer.text.replaceAll(token, '[token]') });
    onRequest?.({
      api,
      method: call.method,
      status: String(answer.status || 'error'),
      seconds: (performance.now() - started) / SECOND,
      failure: result instanceof GoogleError ? result : undefined,
    });
    if (!(result instanceof GoogleError)) return result;
    if (answer.status !== 401 || !mayRepeat) throw result;
    tokens.forget();
    return this.call(call, false);
  }

  private async send(call: Call<unknown>, token: string): Promise<Answer> {
    const url = new URL(`${this.options.root}/${call.path}`);
    for (const [key, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, value);
    }
    try {
      const response = await fetch(url, {
        method: call.method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify(call.body),
        // Following one would hand the token to whoever it names.
        redirect: 'manual',
        signal: AbortSignal.timeout(this.options.timeoutMs ?? TIMEOUT),
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      return { status: 0, text: messageOf((error as Error).cause ?? error) };
    }
  }

  private read<Reply>(call: Call<Reply>, { status, text }: Answer): Reply | GoogleError {
    const { host } = new URL(this.options.root);
    const fail = (reason: GoogleReason, cause: string): GoogleError =>
      new GoogleError(reason, `Could not ${call.action}: ${cause}.`);
    if (status === 0) return fail('Unavailable', `no reply from ${host} (${text})`);

    const body = parseJson(text);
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
    const said = message.replace(/[\s\p{Cc}]+/gu, ' ').slice(0, MAX_MESSAGE_LENGTH);
    return fail(
      reasonOfRefusal({ httpStatus: status, message, codes: [error.status, ...reasons] }),
      `Google said "${said}" (${status})`,
    );
  }
}
