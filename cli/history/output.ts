import { nameFromKey } from '../../core/api/names.js';
import { groupBy, sumOf } from '../../core/collections.js';
import { offeringKey, toCents } from '../../core/fleet/offering.js';
import type { HistoryEvent, Span } from '../../core/history/events.js';
import type { Gap } from '../../core/history/gaps.js';
import type { Selected, Subject } from '../../core/history/selection.js';
import { counted } from '../../core/text.js';
import { toTimestamp } from '../../core/time.js';
import { money, type Palette } from '../print.js';
import { describeSubject } from '../subject.js';
import { table } from '../table.js';

export interface Report extends Selected {
  subject?: Subject;
  span: Span;
  gaps: Gap[];
}

export const PALETTE: Palette = {
  Bought: 'green',
  Removing: 'yellow',
  Kept: 'yellow',
  Failed: 'red',
  NotDelivered: 'red',
};

/** What each type of event does to the bill. */
const SIGNS: Partial<Record<HistoryEvent['type'], number>> = { Bought: 1, Removed: -1 };

/** docs/commands.md describes it. */
export function toJson({ span, events, gaps }: Report): string {
  const json = {
    since: toTimestamp(span.since),
    until: toTimestamp(span.until),
    monthlyCostChange: costChange(events),
    events: events.map((event) => ({
      ...event,
      at: toTimestamp(event.at),
      node: event.node ?? null,
      zone: event.zone ?? null,
      monthlyPrice: event.monthlyPrice ?? null,
      code: event.code ?? null,
    })),
    gaps: gaps.map((gap) => ({
      ...gap,
      from: toTimestamp(gap.from),
      until: toTimestamp(gap.until),
    })),
  };
  return JSON.stringify(json, null, 2);
}

export function toText({ subject, span, events, gaps }: Report): string {
  const about = subject ? ` of ${describeSubject(subject)}` : '';
  const when = `${span.since > 0 ? `from ${clock(span.since)} ` : ''}until ${clock(span.until)}`;
  const sections =
    events.length === 0
      ? [`No purchase or removal${about} is on record ${when}.`]
      : [table(`The history${about} ${when}:`, rowsOf(events)), evictions(events), summary(events)];
  return [...sections, gaps.map(describeGap).join('\n')].filter(Boolean).join('\n\n');
}

function rowsOf(events: HistoryEvent[]): Record<string, string | number>[] {
  return runsOfFailures(events).map(([event, ...more]) => {
    const { at, type, nodeGroup, offering, zone, monthlyPrice, code, reason } = event!;
    const sign = SIGNS[type];
    const price = monthlyPrice === undefined ? '?' : money(monthlyPrice);
    const asked = event!.requestedBy && type !== 'Kept' ? `. Asked by ${event!.requestedBy}` : '';
    const again =
      more.length > 0
        ? `. ${more.length} more failed in the same way, the last at ${clock(more.at(-1)!.at)}`
        : '';
    return {
      TIME: clock(at),
      EVENT: type,
      GROUP: nodeGroup,
      NODE: nameOf(event!),
      SIZE: offeringKey({ id: offering, zone }),
      MONTHLY: sign ? `${sign > 0 ? '+' : '-'}${price}` : '-',
      PODS: event!.evictedCount || '-',
      WHY: `${code ? `${code}: ` : ''}${reason}${asked}${again}`,
    };
  });
}

/** A stock-out fails many purchases in a row, which would bury the rest. */
function runsOfFailures(events: HistoryEvent[]): HistoryEvent[][] {
  let run = 0;
  const keyOf = (event: HistoryEvent): string =>
    event.type === 'NotDelivered' ? `${run} ${event.nodeGroup} ${event.code}` : String(++run);
  return [...groupBy(events, keyOf).values()];
}

function evictions(events: HistoryEvent[]): string {
  const rows = events
    .filter(({ evictedCount }) => evictedCount > 0)
    .map((event) => {
      const more = event.evictedCount - event.evicted.length;
      const pods = `${event.evicted.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
      return { TIME: clock(event.at), NODE: nameOf(event), EVICTED: pods };
    });
  return table('Pods that were moved:', rows);
}

function summary(events: HistoryEvent[]): string {
  const count = (wanted: HistoryEvent['type']): number =>
    events.filter(({ type }) => type === wanted).length;
  const evicted = sumOf(events, ({ evictedCount }) => evictedCount);
  const change = costChange(events);
  const failed = count('NotDelivered');
  return [
    `Bought ${counted(count('Bought'), 'machine')}, removed ${count('Removed')}, and evicted ${counted(evicted, 'pod')}.`,
    change !== 0 && `That ${change > 0 ? 'adds' : 'saves'} ${money(Math.abs(change))} a month.`,
    failed > 0 && `${counted(failed, 'purchase')} brought no machine.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function describeGap({ code, from, until, reason }: Gap): string {
  if (code === 'Beginning') return `The history begins at ${clock(until)}. ${reason}`;
  const when = `${from > 0 ? `from ${clock(from)} ` : ''}until ${clock(until)}`;
  return `There is a gap ${when}. ${reason}`;
}

function costChange(events: HistoryEvent[]): number {
  return toCents(sumOf(events, ({ type, monthlyPrice = 0 }) => (SIGNS[type] ?? 0) * monthlyPrice));
}

function nameOf({ node, machine }: HistoryEvent): string {
  return node ?? nameFromKey(machine).name;
}

function clock(time: number): string {
  return toTimestamp(time).replace(/\.\d+Z$/, 'Z');
}
