// One query to a source of metrics. A query changes nothing, so it may be sent again.
import { SECOND } from '../../core/time.js';
import { pause } from '../abort.js';
import { monotonicNow } from '../clock.js';
import { NoReply, reportOf } from '../http/client.js';
import type { HttpClient, HttpRequest, Reply, RequestReport } from '../http/client.js';
import type { Proxies } from '../http/proxies.js';
import { retryAfterOf } from '../http/replies.js';

interface QueryRequest extends Omit<HttpRequest, 'timeout'> {
  maxBytes: number;
  signal: AbortSignal;
}

export interface SourceOptions {
  proxies?: Proxies;
  timeout?: number;
  /** For how long a failed connection or a 5xx is tried again. */
  retryFor?: number;
  /** `endpoint` is the server's origin. */
  onRequest?: (report: RequestReport & { endpoint: string }) => void;
}

export const GATEWAY_TIMEOUT = 504;

export async function exchange(
  http: HttpClient,
  { maxBytes, ...request }: QueryRequest,
  { timeout = 10 * SECOND, retryFor = 3 * SECOND, onRequest }: SourceOptions,
): Promise<Reply | NoReply> {
  const lastStart = monotonicNow() + retryFor;
  for (let wait = SECOND / 4; ; wait *= 2) {
    const started = monotonicNow();
    const outcome = await http.send({ ...request, timeout }, maxBytes);
    onRequest?.({ ...reportOf(outcome, started), endpoint: request.url.origin });
    if (!isWorthRetrying(outcome) || monotonicNow() + wait > lastStart) return outcome;
    await pause(wait, request.signal);
    if (request.signal.aborted) return outcome;
  }
}

export function isTimeout({ kind }: NoReply): boolean {
  return kind === 'timedOut' || kind === 'cancelled';
}

function isWorthRetrying(outcome: Reply | NoReply): boolean {
  return outcome instanceof NoReply || (outcome.status >= 500 && !retryAfterOf(outcome.headers));
}
