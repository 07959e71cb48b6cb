import { setMaxListeners } from 'node:events';
import { Scope, unlessAborted } from '../../adapters/abort.js';
import type { Clock } from '../../adapters/clock.js';
import { OUT_OF_TIME, type MetricSource } from '../../adapters/external-metrics/source.js';
import { uniqBy } from '../../core/collections.js';
import { toEntry } from '../../core/external-metrics/entries.js';
import type { Entry, Schedule, Tracked } from '../../core/external-metrics/entries.js';
import { idOf, type Answer } from '../../core/external-metrics/query.js';
import { SECOND } from '../../core/time.js';

interface FetchOptions {
  schedule: Schedule;
  clock: Clock;
  until: AbortSignal;
}

/** Long enough for an endpoint to time out and the next to answer. */
const SHORTEST_DEADLINE = 30 * SECOND;
/** A source that has not returned this long after its deadline is hanging. */
const GRACE = 5 * SECOND;

/** Asks one source for the metrics, each distinct query once, and returns their new entries. */
export async function fetchEntries(
  source: MetricSource,
  metrics: Tracked[],
  { schedule, clock, until }: FetchOptions,
): Promise<Map<string, Entry>> {
  const now = clock.now();
  const queries = metrics.map(({ query }) => query);
  const questions = uniqBy(queries, idOf);
  const suspect = metrics.every(({ entry }) => entry?.suspect);
  const timeout = Math.max(schedule.refreshPeriod, SHORTEST_DEADLINE);
  const requests = new Scope(until);
  const hung = new AbortController();
  const timers = [
    setTimeout(() => requests.abort(), timeout),
    setTimeout(() => hung.abort(), timeout + GRACE),
  ];
  const { signal } = requests;
  setMaxListeners(Infinity, signal);
  let answers: (Answer | undefined)[];
  try {
    answers = await unlessAborted(source.fetch(questions, { signal, suspect }), hung.signal);
  } catch (error) {
    if (!hung.signal.aborted) throw error;
    answers = questions.map(() => OUT_OF_TIME);
  } finally {
    timers.forEach(clearTimeout);
    requests.abort();
  }

  const sourceIsUp = answers.some((answer) => answer && 'value' in answer);
  const answersById = new Map(questions.map((query, index) => [idOf(query), answers[index]]));
  const entries = new Map<string, Entry>();
  for (const metric of metrics) {
    const { key, query, entry } = metric;
    const answer = answersById.get(idOf(query));
    // In an outage every query is slow, so slowness then counts only against a new query.
    const judged = answer && (sourceIsUp || !entry) ? suspectIfSlow(answer) : answer;
    if (judged) entries.set(key, toEntry(metric, judged, now, schedule));
    else if (entry) entries.set(key, { ...entry, checkedAt: now });
  }
  return entries;
}

function suspectIfSlow(answer: Answer): Answer {
  return 'error' in answer && answer.slow ? { ...answer, refused: true } : answer;
}
