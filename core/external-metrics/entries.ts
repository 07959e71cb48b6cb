// What the store holds of each metric: when it is due, and whether it may still be served.
import { z } from 'zod';
import { digest } from '../digest.js';
import { formatDuration } from '../time.js';
import type { Answer, Failure, Point, Query } from './query.js';
import { describeRequest, type MetricRequest } from './request.js';
import { faultOf } from './values.js';

const entryBase = z.object({
  /** The metric's name, only for people who read the ConfigMap. */
  metric: z.string(),
  /** A hash of the query, since its text may hold the value of a variable. */
  query: z.string(),
  checkedAt: z.number(),
  /** The query was refused or timed out, so it is sent apart from the others until it has a value. */
  suspect: z.boolean().optional(),
});

export const storedEntry = z.union([
  entryBase.extend({ error: z.string() }),
  entryBase.extend({ value: z.number(), at: z.number(), expiresAt: z.number() }),
]);

export type Entry = z.output<typeof storedEntry>;

/** A wanted metric whose query is valid, and what is known of it under that query. */
export interface Tracked {
  key: string;
  request: MetricRequest;
  query: Query;
  entry?: Entry;
}

export interface Schedule {
  refreshPeriod: number;
  /** How long past its maximum age a value that was fresh when it was fetched is served. */
  validityPeriod: number;
  gcPeriod: number;
}

const LONGEST_TEXT = 300;

/** An entry that was made under another query says nothing of this one. */
export function entryFor(query: Query, entry: Entry | undefined): Entry | undefined {
  return entry?.query === fingerprintOf(query) ? entry : undefined;
}

/** The time at which the oldest entry is a whole period old. */
export function nextRefreshAt(metrics: Tracked[], { refreshPeriod }: Schedule): number {
  const earliest = (time: number, { entry }: Tracked): number =>
    Math.min(time, entry?.checkedAt ?? Infinity);
  return metrics.reduce(earliest, Infinity) + refreshPeriod;
}

/** When the period is over all are due together, which keeps batches full. New ones never wait. */
export function dueAt(now: number, metrics: Tracked[], schedule: Schedule): Tracked[] {
  // The age of an entry is unknown if the clock has stepped back since it was made.
  const isAhead = metrics.some(({ entry }) => entry && entry.checkedAt > now);
  const isOver = isAhead || now >= nextRefreshAt(metrics, schedule);
  return isOver ? metrics : metrics.filter(({ entry }) => !entry);
}

/** `now` is when the refresh began. */
export function toEntry(metric: Tracked, answer: Answer, now: number, schedule: Schedule): Entry {
  const { request, query, entry: previous } = metric;
  const common = {
    metric: `${request.namespace}/${describeRequest(request)}`.slice(0, LONGEST_TEXT),
    query: fingerprintOf(query),
    checkedAt: now,
  };
  const judged = 'error' in answer ? answer : judge(answer, query, now, schedule);
  if (!('error' in judged)) return { ...common, ...judged };

  const { error, noData, refused } = judged;
  const text = noData && query.ifNoData ? `${error}. ${query.ifNoData}` : error;
  const suspect = refused || previous?.suspect;
  return { ...common, error: text.slice(0, LONGEST_TEXT), ...(suspect && { suspect }) };
}

function judge(
  point: Point,
  { maxAge }: Query,
  now: number,
  { refreshPeriod, validityPeriod }: Schedule,
): (Point & { expiresAt: number }) | Failure {
  const { value } = point;
  const fault = faultOf(value);
  if (fault) return { error: fault };
  // A source whose clock is ahead must not make a value live longer.
  const at = Math.min(point.at, now);
  if (now - at > maxAge) return { error: `Stale: the data is over ${formatDuration(maxAge)} old` };
  return { value, at, expiresAt: at + maxAge + Math.max(validityPeriod, refreshPeriod) };
}

/**
 * What to serve, or undefined before the first refresh. An entry expires by itself, so that a
 * refresh that has stopped cannot leave an old value up.
 */
export function readingOf(
  query: Query | Failure,
  stored: Entry | undefined,
  now: number,
): Answer | undefined {
  if ('error' in query) return query;
  const entry = entryFor(query, stored);
  if (!entry) return undefined;
  if ('error' in entry) return { error: entry.error };
  // Replicas' clocks differ a little, so only a value from far in the future counts as stale.
  if (Math.abs(now - entry.at) > entry.expiresAt - entry.at) {
    return { error: 'Stale: the value has not been refreshed in time' };
  }
  const fault = faultOf(entry.value, query.largest);
  return fault ? { error: fault } : { value: entry.value, at: entry.at };
}

function fingerprintOf({ source, text, window, maxAge }: Query): string {
  return digest(JSON.stringify([source, text, window, maxAge]));
}
