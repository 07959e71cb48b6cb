import pLimit from 'p-limit';
import { z } from 'zod';
import { messageOf } from '../../core/errors.js';
import type { Answer, Failure } from '../../core/external-metrics/query.js';
import { SECOND } from '../../core/time.js';
import { exchange, GATEWAY_TIMEOUT, parseJson, quoteServer } from '../external-metrics/http.js';
import type { HttpOptions, Reply } from '../external-metrics/http.js';
import { OUT_OF_TIME, type MetricSource, type Question } from '../external-metrics/source.js';
import { loadCredentials, type Credentials, type PrometheusSettings } from './credentials.js';

const MAX_REPLY_BYTES = 2 ** 20;
const QUERY_AT_FAULT = [400, 422];
const INFINITIES: Record<string, number> = { '+Inf': Infinity, '-Inf': -Infinity };

const sample = z.tuple([z.number(), z.string().min(1)]);
const success = z.object({
  status: z.literal('success'),
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.literal('scalar'), result: sample }),
    z.object({
      resultType: z.literal('vector'),
      result: z.array(z.object({ value: sample.optional() })),
    }),
    z.object({ resultType: z.enum(['matrix', 'string']) }),
  ]),
});
const failure = z.object({ error: z.string(), errorType: z.string().optional() });

/** Instant queries, one to a request, to Prometheus or anything that speaks its API. */
export class PrometheusSource implements MetricSource {
  readonly name = 'Prometheus';

  constructor(
    private readonly settings: PrometheusSettings,
    private readonly options: HttpOptions & { maxParallelQueries: number },
  ) {}

  async fetch(questions: Question[], signal: AbortSignal): Promise<Answer[]> {
    let credentials: Credentials;
    try {
      // For each refresh, since tokens and certificates are rotated under us.
      credentials = loadCredentials(this.settings);
    } catch (error) {
      return questions.map(() => unavailable(messageOf(error)));
    }
    const { headers, tls, secrets } = credentials;
    const url = new URL(`${this.settings.url}/api/v1/query`);
    let unreachable: Failure | undefined;
    let answered = false;

    return pLimit(this.options.maxParallelQueries).map(questions, async ({ text }) => {
      if (unreachable || signal.aborted) return unreachable ?? OUT_OF_TIME;
      const form = new URLSearchParams({ query: text });
      const call = { url, headers, form, tls, maxBytes: MAX_REPLY_BYTES, signal };
      const reply = await exchange(call, this.options);
      if ('status' in reply) {
        answered = true;
        return readReply(reply, secrets);
      }
      if (reply.timedOut) return { ...unavailable(reply.cause), slow: true };
      // Once others have been answered, a dropped connection may be this query's own doing.
      if (!answered) unreachable = unavailable(reply.cause);
      return unavailable(reply.cause);
    });
  }
}

function readReply({ status, body }: Reply, secrets: string[]): Answer {
  const json = parseJson(body ?? '');
  if (status !== 200) return toFailure(status, json, secrets);
  if (body === undefined) return { error: "Prometheus' reply is too large", refused: true };
  const data = success.safeParse(json).data?.data;
  if (!data) return unavailable("the reply is not Prometheus'");
  if (data.resultType === 'scalar') return toAnswer(data.result);
  if (data.resultType !== 'vector') {
    return { error: `The query gives a ${data.resultType}, and must give a number` };
  }
  const [only, ...others] = data.result;
  if (!only) return { error: 'Prometheus has no recent data for the query' };
  if (others.length > 0) return { error: 'The query gives several series, and must give one' };
  if (!only.value) return { error: 'The query gives a histogram, and must give a number' };
  return toAnswer(only.value);
}

function toFailure(status: number, json: unknown, secrets: string[]): Failure {
  const { data } = failure.safeParse(json);
  const said = data ? quoteServer(data.error, secrets) : `HTTP ${status}`;
  if (data?.errorType === 'timeout' || status === GATEWAY_TIMEOUT) {
    return { ...unavailable(said), slow: true };
  }
  // A bare 400 comes from a proxy, or from a TLS port asked in plain HTTP, whatever the query.
  if (!data || !QUERY_AT_FAULT.includes(status)) return unavailable(said);
  return { error: `Prometheus refused the query: ${said}`, refused: true };
}

function toAnswer([seconds, text]: z.infer<typeof sample>): Answer {
  return { at: Math.round(seconds * SECOND), value: INFINITIES[text] ?? Number(text) };
}

function unavailable(cause: string): Failure {
  return { error: `Prometheus could not be queried: ${cause}` };
}
