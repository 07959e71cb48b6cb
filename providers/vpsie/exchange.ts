import { z } from 'zod';
import { SECOND } from '../../core/time.js';
import { NoReply, type Reply } from '../../adapters/http/client.js';
import { parseJson, quoteServer, retryAfterOf } from '../../adapters/http/replies.js';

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
  retryAfterSeconds?: number;
}

export type Outcome = { ok: true; body: Record<string, unknown> } | Failure;

const ERROR_TYPES: Record<number, string> = {
  0: 'request_failed',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  429: 'rate_limited',
};
const jsonObject = z.record(z.string(), z.unknown());

/** Says what became of a request. */
export function outcomeOf(reply: Reply | NoReply, secrets: string[]): Outcome {
  const outcome = reply instanceof NoReply ? toFailure(reply) : readReply(reply);
  if (outcome.ok) return outcome;
  const wait = reply instanceof NoReply ? undefined : retryAfterOf(reply.headers);
  return {
    ...outcome,
    message: quoteServer(outcome.message, secrets).replace(/[. ]+$/, ''),
    retryAfterSeconds: wait && wait / SECOND,
  };
}

function readReply({ status, body: text }: Reply): Outcome {
  if (status === 204) return { ok: true, body: {} };
  const { data: body } = jsonObject.safeParse(parseJson(text));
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

function toFailure({ kind, message }: NoReply): Failure {
  return { ok: false, source: kind === 'unsent' ? 'unsent' : 'lost', status: 0, message };
}

/** The label of a failure in the metrics. */
export function errorTypeOf({ status }: Failure): string {
  return ERROR_TYPES[status] ?? (status >= 300 && status < 500 ? 'client_error' : 'server_error');
}
