import { z } from 'zod';
import { groupBy } from '../../core/collections.js';
import type { Answer } from '../../core/external-metrics/query.js';
import { GATEWAY_TIMEOUT } from '../external-metrics/exchange.js';
import type { Reply } from '../http/client.js';
import { parseJson } from '../http/replies.js';

/** What became of one batch. */
export type Outcome =
  | { kind: 'answered'; answers: Answer[] }
  /** Some query in it is at fault, and another endpoint would say the same. */
  | { kind: 'refused'; message: string }
  /** It was not sent, to spare the rate limit. */
  | { kind: 'skipped' }
  /** The endpoint is at fault, unless it timed out: one heavy query can cause that too. */
  | { kind: 'failed'; message: string; timedOut?: boolean };

const QUERY_AT_FAULT = [400, 413, 414, 422];
/** Datadog may send NaN or Infinity, which is not JSON and would make the whole reply unreadable. */
const NOT_JSON = /,\s*(NaN|-?Infinity)\s*\]/g;

const series = z.object({ query_index: z.unknown().optional(), pointlist: z.unknown().optional() });
const body = z.object({
  status: z.string().optional(),
  error: z.string().nullish(),
  errors: z.array(z.string()).optional().catch(undefined),
  series: z.array(series).nullish(),
});
const pointlist = z.array(z.tuple([z.number(), z.unknown()]));

export function readReply(
  { status, body: text }: Reply,
  queries: number,
): Exclude<Outcome, { kind: 'skipped' }> {
  if (text === undefined) {
    return { kind: status === 200 ? 'refused' : 'failed', message: 'the reply is too large' };
  }
  const { data } = body.safeParse(parseJson(text) ?? parseJson(text.replace(NOT_JSON, ',"$1"]')));
  const said = data?.error || data?.errors?.join('; ');
  // An error beside the series means that some of them may be missing or incomplete.
  if (QUERY_AT_FAULT.includes(status) || (status === 200 && (data?.status === 'error' || said))) {
    return { kind: 'refused', message: said || `HTTP ${status}` };
  }
  if (status !== 200) {
    const hint = status === 401 || status === 403 ? 'check the keys and the site' : said;
    const message = [`HTTP ${status}`, hint].filter(Boolean).join(': ');
    return { kind: 'failed', message, timedOut: status === 408 || status === GATEWAY_TIMEOUT };
  }
  if (data?.status !== 'ok') return { kind: 'failed', message: "the reply is not Datadog's" };

  const byQuery = groupBy(data.series ?? [], (each) => each.query_index);
  const indexes: unknown[] = Array.from({ length: queries }, (_, index) => index);
  if ([...byQuery.keys()].some((index) => !indexes.includes(index))) {
    return { kind: 'refused', message: 'the reply has a series that belongs to no query' };
  }
  return { kind: 'answered', answers: indexes.map((index) => toAnswer(byQuery.get(index) ?? [])) };
}

function toAnswer([only, ...others]: z.infer<typeof series>[]): Answer {
  if (!only) return { error: 'Datadog has no data for the query', noData: true };
  if (others.length > 0) return { error: 'The query gives several series, and must give one' };
  const { data: points } = pointlist.safeParse(only.pointlist ?? []);
  if (!points) return { error: "Datadog's points are unreadable" };
  const known = points.filter(([, value]) => value !== null);
  // The newest point may be of a rollup that is not complete.
  const point = known.at(-2) ?? known.at(-1);
  if (!point) return { error: 'Datadog has only nulls for the query' };
  const [at, value] = point;
  return { at, value: typeof value === 'number' ? value : NaN };
}
