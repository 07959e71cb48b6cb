import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../core/collections.js';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { HttpSimulator, logRequest, type Reply } from '../http.js';
import { parseQueries, type ParsedQuery, type Tags } from './language.js';

interface Series {
  tags: Tags;
  /** Null is a gap. */
  value: number | null;
}

export interface LoggedQuery {
  at: number;
  query: string;
  /** From `from` to `to`. */
  seconds: number;
  status: number;
}

const METRICS_PATH = '/sandbox/metrics';
const LONGEST_URL = 8000;
const MOST_POINTS = 300;

/**
 * Datadog's query API on loopback. A metric has one value, over its whole past, so that a change
 * shows at once. A POST to `metricsUrl`, with `?name=N&value=V` and any tags, sets it.
 */
export class DatadogSimulator extends HttpSimulator {
  readonly apiKey = randomBytes(16).toString('hex');
  readonly appKey = randomBytes(20).toString('hex');
  readonly requests: LoggedQuery[] = [];
  /** The HTTP status with which every query fails. */
  outage: number | undefined;
  latencyMs = 0;
  private quota: { limit: number; periodMs: number; used: number; endsAt: number } | undefined;
  private readonly metrics = new Map<string, Series[]>();
  private readonly lastPoints = new Map<string, number>();

  static start(): Promise<DatadogSimulator> {
    return new DatadogSimulator().listen();
  }

  get url(): string {
    return this.origin;
  }

  get metricsUrl(): string {
    return this.url + METRICS_PATH;
  }

  /** A frozen metric starts reporting again. */
  set(metric: string, value: number | null, tags: Tags = {}): void {
    const idOf = (of: Tags): string => JSON.stringify(Object.entries(of).sort());
    const others = this.metrics.get(metric)?.filter((each) => idOf(each.tags) !== idOf(tags));
    this.metrics.set(metric, [...(others ?? []), { tags, value }]);
    this.lastPoints.delete(metric);
  }

  /** Makes the metric look as if it stopped reporting this long ago. */
  freeze(metric: string, ageMs: number): void {
    this.lastPoints.set(metric, Date.now() - ageMs);
  }

  limitRate(limit: number, periodMs: number): void {
    this.quota = { limit, periodMs, used: 0, endsAt: 0 };
  }

  reset(): void {
    this.metrics.clear();
    this.requests.length = 0;
    this.outage = this.quota = undefined;
    this.latencyMs = 0;
  }

  protected replyToError(error: unknown): Reply {
    return refusal(500, messageOf(error));
  }

  protected async serve(request: IncomingMessage): Promise<Reply> {
    const target = request.url ?? '/';
    if (!URL.canParse(target, this.url)) return refusal(404, 'Not found');
    const { pathname, searchParams } = new URL(target, this.url);
    const route = `${request.method} ${pathname}`;
    if (route === `POST ${METRICS_PATH}`) return this.setByHand(Object.fromEntries(searchParams));
    if (route !== 'GET /api/v1/query') return refusal(404, 'Not found');

    const query = searchParams.get('query') ?? '';
    const [from = 0, to = 0] = ['from', 'to'].map((name) => Number(searchParams.get(name)));
    const reply = this.reject(request) ?? this.withRateLimit(() => this.answer(query, from, to));
    logRequest(this.requests, { at: Date.now(), query, seconds: to - from, status: reply.status });
    if (this.latencyMs > 0) await sleep(this.latencyMs, null, { ref: false });
    return reply;
  }

  private setByHand({ name, value, ...tags }: Tags): Reply {
    if (!name || !value || !Number.isFinite(Number(value))) {
      return refusal(400, 'Give a name, and a number as the value');
    }
    this.set(name, Number(value), tags);
    return { status: 200, body: { name, value: Number(value), tags } };
  }

  private reject({ url = '', headers }: IncomingMessage): Reply | undefined {
    if (this.outage) return refusal(this.outage, 'Service unavailable');
    if (url.length > LONGEST_URL) return refusal(414, 'URI too long');
    const known =
      headers['dd-api-key'] === this.apiKey && headers['dd-application-key'] === this.appKey;
    return known ? undefined : refusal(403, 'Forbidden');
  }

  private withRateLimit(answer: () => Reply): Reply {
    const { quota } = this;
    if (!quota) return answer();
    const now = Date.now();
    if (now >= quota.endsAt) Object.assign(quota, { used: 0, endsAt: now + quota.periodMs });
    const reply = ++quota.used > quota.limit ? refusal(429, 'Too many requests') : answer();
    const headers = {
      'x-ratelimit-limit': quota.limit,
      'x-ratelimit-remaining': Math.max(quota.limit - quota.used, 0),
      'x-ratelimit-period': Math.ceil(quota.periodMs / SECOND),
      'x-ratelimit-reset': Math.ceil((quota.endsAt - now) / SECOND),
    };
    return { ...reply, headers };
  }

  /** As at Datadog, one bad query fails the whole batch, with HTTP 200. */
  private answer(batch: string, fromSeconds: number, toSeconds: number): Reply {
    const from = fromSeconds * SECOND;
    const to = toSeconds * SECOND;
    if (!(from > 0 && from < to)) return refusal(400, 'Give from and to, in epoch seconds');
    try {
      const series = parseQueries(batch).flatMap((query, index) =>
        this.evaluate(query, from, to).map((each) => ({ ...each, query_index: index })),
      );
      return { status: 200, body: { status: 'ok', from_date: from, to_date: to, series } };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const body = { status: 'error', error: `Error parsing query: \n${error.message}` };
      return { status: 200, body };
    }
  }

  private evaluate(query: ParsedQuery, from: number, to: number): object[] {
    const { metric, scope, rollupSeconds: interval } = query;
    const step = interval * SECOND;
    const end = Math.min(to, this.lastPoints.get(metric) ?? to);
    const times = Array.from({ length: MOST_POINTS }, (_, back) => end - (end % step) - back * step)
      .filter((time) => time >= from)
      .reverse();
    if (times.length === 0) return [];

    const matching = (this.metrics.get(metric) ?? []).filter(({ tags }) => query.matches(tags));
    const groups = groupBy(matching, ({ tags }) => query.groupBy && tags[query.groupBy]);
    return [...groups.values()].map((group) => {
      const values = group.flatMap(({ value }) => value ?? []);
      const whole = values.length > 0 ? query.aggregate(values) : null;
      // The rollup that is still open has seen only some of its samples.
      const valueAt = (time: number): number | null =>
        whole && time + step > to ? whole / 2 : whole;
      return { metric, scope, interval, pointlist: times.map((time) => [time, valueAt(time)]) };
    });
  }
}

function refusal(status: number, message: string): Reply {
  return { status, body: { errors: [message] } };
}
