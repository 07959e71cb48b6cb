import { setMaxListeners } from 'node:events';
import { OUT_OF_TIME, type MetricSource } from '../../adapters/external-metrics/source.js';
import { groupBy } from '../../core/collections.js';
import { isResting, toEntry } from '../../core/external-metrics/entries.js';
import type { Entry, Schedule, Tracked } from '../../core/external-metrics/entries.js';
import { idOf, type Answer } from '../../core/external-metrics/query.js';
import { SECOND } from '../../core/time.js';

/** Long enough for an endpoint to time out and the next to answer. */
const SHORTEST_DEADLINE = 30 * SECOND;

/** Asks one source for the metrics, each distinct query once, and returns their new entries. */
export async function refreshFrom(
  source: MetricSource,
  metrics: Tracked[],
  schedule: Schedule,
  until: AbortSignal,
): Promise<Map<string, Entry>> {
  const now = Date.now();
  const entries = new Map<string, Entry>();
  const awake: Tracked[] = [];
  for (const metric of metrics) {
    const { key, entry } = metric;
    if (entry && isResting(metric, now)) entries.set(key, { ...entry, checkedAt: now });
    else awake.push(metric);
  }

  // Suspects go last, so that they cannot use up the rate limit or the time of the others.
  const groups = [...groupBy(awake, ({ query }) => idOf(query)).values()].sort(
    (a, b) => Number(isSuspect(a)) - Number(isSuspect(b)),
  );
  const questions = groups.map((group) => {
    const { text = '', window = 0 } = group[0]?.query ?? {};
    return { text, window, suspect: isSuspect(group) };
  });
  const deadline = new AbortController();
  const patience = Math.max(schedule.refreshPeriod, SHORTEST_DEADLINE);
  const timer = setTimeout(() => deadline.abort(), patience);
  const signal = AbortSignal.any([until, deadline.signal]);
  setMaxListeners(Infinity, signal);
  const answers = await source.fetch(questions, signal).finally(() => clearTimeout(timer));

  const sourceIsUp = answers.some((answer) => 'value' in answer);
  for (const [index, group] of groups.entries()) {
    const given = answers[index] ?? OUT_OF_TIME;
    const answer = sourceIsUp ? blameIfSlow(given) : given;
    for (const metric of group) entries.set(metric.key, toEntry(metric, answer, now, schedule));
  }
  return entries;
}

function isSuspect(group: Tracked[]): boolean {
  return group.some(({ entry }) => entry?.refusals);
}

function blameIfSlow(answer: Answer): Answer {
  return 'error' in answer && answer.slow ? { ...answer, refused: true } : answer;
}
