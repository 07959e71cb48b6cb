import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.js';
import type { Answer, Failure } from '../../core/external-metrics/query.js';
import { HOUR } from '../../core/time.js';
import { monotonicNow } from '../clock.js';
import { exchange, isTimeout, type SourceOptions } from '../external-metrics/exchange.js';
import { OUT_OF_TIME } from '../external-metrics/source.js';
import type { FetchOptions, MetricSource, Question } from '../external-metrics/source.js';
import { HttpClient, NoReply, type Reply } from '../http/client.js';
import { retryAfterOf } from '../http/replies.js';
import { loadCredentials, type Credentials, type PrometheusSettings } from './credentials.js';
import { readReply, unavailable } from './replies.js';

const MAX_REPLY_BYTES = 2 ** 20;
const ASKED_TO_WAIT = unavailable('it has asked us to wait');

/** Instant queries, one to a request, to Prometheus or anything that speaks its API. */
export class PrometheusSource implements MetricSource {
  readonly name = 'Prometheus';
  /** When the last Retry-After ends, by the monotonic clock. */
  private waitUntil = 0;

  constructor(
    private readonly settings: PrometheusSettings,
    private readonly options: SourceOptions & { maxParallelQueries: number },
  ) {}

  async fetch(questions: Question[], { signal }: FetchOptions): Promise<Answer[]> {
    let credentials: Credentials;
    try {
      // The files are read for each refresh, since tokens and certificates get rotated.
      credentials = loadCredentials(this.settings);
    } catch (error) {
      return questions.map(() => unavailable(messageOf(error)));
    }
    const { headers, tls, secrets } = credentials;
    const http = new HttpClient({ tls, proxies: this.options.proxies });
    const url = new URL(`${this.settings.url}/api/v1/query`);
    const request = { method: 'POST', url, headers, maxBytes: MAX_REPLY_BYTES, signal };
    let unreachable: Failure | undefined;
    let answered = false;

    const ask = async ({ text }: Question): Promise<Answer> => {
      if (monotonicNow() < this.waitUntil) return ASKED_TO_WAIT;
      if (unreachable || signal.aborted) return unreachable ?? OUT_OF_TIME;
      const body = new URLSearchParams({ query: text });
      const reply = await exchange(http, { ...request, body }, this.options);
      if (!(reply instanceof NoReply)) {
        answered = true;
        this.noteRetryAfter(reply);
        return readReply(reply, secrets);
      }
      const failure = unavailable(reply.message);
      if (isTimeout(reply)) return { ...failure, slow: true };
      // Once others have been answered, a dropped connection may be caused by this one query.
      if (!answered) unreachable = failure;
      return failure;
    };
    const answers = pLimit(this.options.maxParallelQueries).map(questions, ask);
    return answers.finally(() => http.destroy());
  }

  private noteRetryAfter({ status, headers }: Reply): void {
    const wait = status >= 400 && retryAfterOf(headers);
    if (wait) this.waitUntil = monotonicNow() + Math.min(wait, HOUR);
  }
}
