import { HOUR, parseDuration } from '../../core/time.js';
import { refuse } from '../../workers/flag-values.js';

const DAYS = /^(\d+(?:\.\d+)?)d(.*)$/;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Reads an age, or a date with an optional time. One with no zone is in the local time. */
export function moment(given: string, now: number): number {
  const text = given.trim();
  const [, days = '0', rest = text] = DAYS.exec(text) ?? [];
  const age = parseDuration(rest || (text && '0'));
  if (age !== undefined) return Math.max(now - Number(days) * 24 * HOUR - age, 0);

  const [, date = '', clock = '00:00', zone = ''] = TIME.exec(text) ?? [];
  const time = Date.parse(`${date}T${clock}${zone.toUpperCase()}`);
  // JavaScript would take 30 February for a day in March.
  if (Number.isFinite(time) && new Date(date).toISOString().startsWith(date)) return time;
  return refuse('an age such as 90m, 12h or 7d, or a time such as 2026-03-01T02:00');
}
