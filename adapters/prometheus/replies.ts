// What Prometheus says, or Thanos, Mimir or VictoriaMetrics in its place.
import { z } from 'zod';
import type { Answer, Failure } from '../../core/external-metrics/query.js';
import { SECOND } from '../../core/time.js';
import { GATEWAY_TIMEOUT } from '../external-metrics/exchange.js';
import type { Reply } from '../http/client.js';
import { parseJson, quoteServer } from '../http/replies.js';

const QUERY_AT_FAULT = [400, 422];
const INFINITIES: Record<string, number> = { '+Inf': Infinity, '-Inf': -Infinity };
/** Advice on a query's style. Prometheus 3 lists it under `infos`, and 2 among the warnings. */
const ADVICE = /^PromQL info:/;

const sample = z.tuple([z.number(), z.string().trim().min(1)]);
const instantData = z.discriminatedUnion('resultType', [
  z.object({ resultType: z.literal('scalar'), result: sample }),
  z.object({
    resultType: z.literal('vector'),
    result: z.array(z.object({ value: sample.optional() })).nullable(),
  }),
  z.object({ resultType: z.enum(['matrix', 'string']) }),
]);
const series = z.object({ metric: z.record(z.string(), z.string()), values: z.array(sample) });
const rangeData = z.object({ resultType: z.literal('matrix'), result: z.array(series).nullable() });
const success = z.object({
  status: z.literal('success'),
  warnings: z.array(z.string()).nullish(),
  /** VictoriaMetrics says this in place of a warning. */
  isPartial: z.boolean().optional(),
  data: z.unknown(),
});
const failure = z.object({ error: z.string(), errorType: z.string().optional() });

export type Series = z.infer<typeof series>;

export function readReply(reply: Reply, secrets: string[]): Answer {
  const data = dataOf(reply, instantData, secrets);
  return 'error' in data ? data : toAnswer(data);
}

export function readRangeReply(reply: Reply, secrets: string[]): Series[] | Failure {
  const data = dataOf(reply, rangeData, secrets);
  return 'error' in data ? data : (data.result ?? []);
}

export function unavailable(cause: string): Failure {
  return { error: `Prometheus could not be queried: ${cause}` };
}

function dataOf<T>({ status, body }: Reply, schema: z.ZodType<T>, secrets: string[]): T | Failure {
  const json = parseJson(body);
  if (status !== 200) return toFailure(status, json, secrets);
  if (body === undefined) return { error: "Prometheus' reply is too large", refused: true };
  const { data: reply } = success.safeParse(json);
  const { data } = schema.safeParse(reply?.data);
  if (!reply || !data) return unavailable("the reply is not Prometheus'");
  const warning = reply.warnings?.find((each) => !ADVICE.test(each));
  if (warning === undefined && !reply.isPartial) return data;
  const cause = quoteServer(warning ?? 'isPartial is true', secrets);
  return { error: `Prometheus warns that its answer may be incomplete: ${cause}` };
}

function toAnswer(data: z.infer<typeof instantData>): Answer {
  if (data.resultType === 'scalar') return toPoint(data.result);
  if (data.resultType !== 'vector') {
    return { error: `The query gives a ${data.resultType}, and must give a number` };
  }
  const [only, ...others] = data.result ?? [];
  if (!only) return { error: 'Prometheus has no recent data for the query', noData: true };
  if (others.length > 0) return { error: 'The query gives several series, and must give one' };
  if (!only.value) return { error: 'The query gives a histogram, and must give a number' };
  return toPoint(only.value);
}

function toPoint([seconds, text]: z.infer<typeof sample>): Answer {
  return { at: Math.round(seconds * SECOND), value: INFINITIES[text] ?? Number(text) };
}

function toFailure(status: number, json: unknown, secrets: string[]): Failure {
  const { data } = failure.safeParse(json);
  const hint = status === 401 || status === 403 ? ': check the credentials and the headers' : '';
  const said = data ? quoteServer(data.error, secrets) : `HTTP ${status}${hint}`;
  if (data?.errorType === 'timeout' || status === GATEWAY_TIMEOUT) {
    return { ...unavailable(said), slow: true };
  }
  // A bare 400 comes from a proxy, or from a TLS port asked in plain HTTP, whatever the query.
  if (!data || !QUERY_AT_FAULT.includes(status)) return unavailable(said);
  return { error: `Prometheus refused the query: ${said}`, refused: true };
}
