// The whole decision of the refresh loop: what to query now, what to drop, and when to look again.
import type { Want } from './demand.js';
import { dueAt, entryFor, nextRefreshAt } from './entries.js';
import type { Entry, Schedule, Tracked } from './entries.js';
import type { SourceName } from './query.js';

/** Metrics that are refreshed together. Suspect queries are apart, so they delay no healthy one. */
export interface RefreshGroup {
  source: SourceName;
  suspect: boolean;
}

interface RefreshState<Group> {
  wants: ReadonlyMap<string, Want>;
  entries: ReadonlyMap<string, Entry>;
  /** The groups that have no refresh under way. */
  idle: Group[];
}

interface RefreshPlan<Group> {
  refresh: { group: Group; metrics: Tracked[] }[];
  /** The keys of entries that nobody has asked for during a whole collection period. */
  drop: string[];
  recheckAt: number;
}

export function planRefresh<Group extends RefreshGroup>(
  state: RefreshState<Group>,
  schedule: Schedule,
  now: number,
): RefreshPlan<Group> {
  const plan: RefreshPlan<Group> = { refresh: [], drop: [], recheckAt: Infinity };
  for (const group of state.idle) {
    const tracked = metricsOf(group, state);
    const metrics = dueAt(now, tracked, schedule);
    if (metrics.length > 0) plan.refresh.push({ group, metrics });
    else plan.recheckAt = Math.min(plan.recheckAt, nextRefreshAt(tracked, schedule));
  }
  for (const [key, { checkedAt }] of state.entries) {
    if (state.wants.has(key)) continue;
    const dropAt = checkedAt + schedule.gcPeriod;
    if (now >= dropAt) plan.drop.push(key);
    else plan.recheckAt = Math.min(plan.recheckAt, dropAt);
  }
  return plan;
}

function metricsOf(group: RefreshGroup, { wants, entries }: RefreshState<unknown>): Tracked[] {
  return [...wants].flatMap(([key, { request, query }]) => {
    if ('error' in query || query.source !== group.source) return [];
    const entry = entryFor(query, entries.get(key));
    return (entry?.suspect ?? false) === group.suspect ? { key, request, query, entry } : [];
  });
}
