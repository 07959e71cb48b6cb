import { HOUR, MINUTE, SECOND } from '../../core/time.js';
import { monotonicNow } from '../clock.js';
import { exchange, isTimeout, type SourceOptions } from '../external-metrics/exchange.js';
import { HttpClient, NoReply, type Reply } from '../http/client.js';
import { quoteServer, retryAfterOf } from '../http/replies.js';
import { readReply, type Outcome } from './replies.js';

/** It holds keys, so it must never be logged. */
export interface Account {
  url: string;
  apiKey: string;
  appKey: string;
}

/** The queries of one request. */
export interface Batch {
  texts: string[];
  /** How far back to look, in milliseconds. */
  window: number;
  /** Each of its queries was refused or timed out the last time. */
  suspect?: boolean;
  /** It was split off a batch that failed. */
  isPart?: boolean;
}

export interface DatadogApi {
  query(batch: Batch, signal: AbortSignal): Promise<Outcome>;
}

export interface EndpointOptions extends SourceOptions {
  onRateLimit?: (endpoint: string, remaining: number) => void;
}

const MAX_REPLY_BYTES = 8 * 2 ** 20;
/** After a 429 that names no time, the rest of the refresh is held back, and the next one is not. */
const DEFAULT_RESET = SECOND;
/** This query is valid in every organisation, with or without data. */
const VALID_QUERY: Batch = { texts: ['avg:system.cpu.user{*}'], window: MINUTE };
const RATE_LIMITED: Outcome = { kind: 'failed', message: 'the rate limit is used up' };

/** One Datadog organisation. Once its rate limit is used up, nothing is sent until it resets. */
export class DatadogEndpoint implements DatadogApi {
  private readonly http: HttpClient;
  private quota = { remaining: Infinity, resetsAt: 0 };
  private limit = 0;
  /** The batches of healthy queries since the rate limit was last reset. */
  private healthy = { requests: 0, since: monotonicNow() };

  constructor(
    private readonly account: Account,
    private readonly options: EndpointOptions = {},
  ) {
    this.http = new HttpClient({ proxies: options.proxies });
  }

  async query(batch: Batch, signal: AbortSignal): Promise<Outcome> {
    const { suspect, isPart } = batch;
    if (suspect && isPart && this.remaining() < this.reserve()) return { kind: 'skipped' };
    if (!suspect && !isPart) this.healthy.requests++;
    const outcome = await this.send(batch, signal);
    if (outcome.kind !== 'refused' || suspect || isPart) return outcome;
    // Datadog reports some of its own failures as it reports a bad query, and splitting is no help.
    const check = await this.send(VALID_QUERY, signal);
    return check.kind === 'refused' ? { kind: 'failed', message: check.message } : outcome;
  }

  private async send({ texts, window }: Batch, signal: AbortSignal): Promise<Outcome> {
    if (this.remaining() <= 0) return RATE_LIMITED;
    this.quota.remaining--;

    const { apiKey, appKey } = this.account;
    const headers = { 'dd-api-key': apiKey, 'dd-application-key': appKey };
    const url = this.urlOf(texts, window);
    const request = { method: 'GET', url, headers, maxBytes: MAX_REPLY_BYTES, signal };
    const reply = await exchange(this.http, request, this.options);
    if (reply instanceof NoReply) {
      return { kind: 'failed', message: reply.message, timedOut: isTimeout(reply) };
    }
    this.noteQuota(reply);
    if (reply.status === 429) return RATE_LIMITED;

    const outcome = readReply(reply, texts.length);
    if (outcome.kind === 'answered') return outcome;
    return { ...outcome, message: quoteServer(outcome.message, [apiKey, appKey]) };
  }

  /**
   * The requests that are kept for healthy queries, so that retries of bad ones cannot use them up:
   * twice what the healthy ones will need until the reset, between a tenth and half of the limit.
   */
  private reserve(): number {
    const now = monotonicNow();
    const rate = this.healthy.requests / Math.max(now - this.healthy.since, MINUTE);
    const needed = rate * (this.quota.resetsAt - now);
    return Math.min(Math.max(2 * needed, this.limit / 10), this.limit / 2);
  }

  private remaining(): number {
    return monotonicNow() < this.quota.resetsAt ? this.quota.remaining : Infinity;
  }

  private urlOf(texts: string[], window: number): URL {
    const url = new URL(`${this.account.url}/api/v1/query`);
    const to = Math.floor(Date.now() / SECOND);
    url.searchParams.set('from', String(to - Math.ceil(window / SECOND)));
    url.searchParams.set('to', String(to));
    url.searchParams.set('query', texts.join(','));
    return url;
  }

  private noteQuota({ status, headers }: Reply): void {
    const retryAfter = status >= 400 ? retryAfterOf(headers) : undefined;
    const mustWait = status === 429 || retryAfter !== undefined;
    const remaining = mustWait ? 0 : countIn(headers['x-ratelimit-remaining']);
    if (remaining === undefined) return;
    this.limit = countIn(headers['x-ratelimit-limit']) ?? this.limit;
    const seconds = countIn(headers['x-ratelimit-reset']);
    const reset = Math.min(retryAfter ?? (seconds ? seconds * SECOND : DEFAULT_RESET), HOUR);
    // Replies arrive out of order and do not count requests in flight, so the lower figure is kept.
    const known = monotonicNow() < this.quota.resetsAt ? this.quota : undefined;
    if (!known) this.healthy = { requests: 1, since: monotonicNow() };
    this.quota = {
      remaining: Math.min(remaining, known?.remaining ?? Infinity),
      resetsAt: known && remaining > 0 ? known.resetsAt : monotonicNow() + reset,
    };
    this.options.onRateLimit?.(new URL(this.account.url).origin, remaining);
  }
}

function countIn(header: string | string[] | undefined): number | undefined {
  return typeof header === 'string' && /^\d+$/.test(header) ? Number(header) : undefined;
}
