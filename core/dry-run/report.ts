// Reads a dry run's log back.
import { groupBy, sortBy, sumOf, uniqBy } from '../collections.js';
import { withAges, type PricesUsed } from '../fleet/price-sources.js';
import { entry, isNews, type Entry } from './entry.js';

export interface DryRunReport {
  from: number;
  to: number;
  /** Less than the time between the two if the worker was down. */
  watchedMs: number;
  /** Money over that time. */
  cost: { actual: number; planned: number };
  /** The nodes that neither cost includes. */
  unpriced: string[];
  /** The prices of the last entry, with their ages at that time. */
  prices: PricesUsed[];
  changes: Entry[];
}

const ENTRY_KEY = /"comparison"\s*:/;
const STRING_OR_BRACE = /"(?:[^"\\\n]|\\.)*"|[{}]/g;

/**
 * Entries are found by their key, since a line may have a prefix, and `jq` and Cloud Logging's
 * exports spread an entry over many lines. One that is cut off or damaged is undefined.
 */
export function entriesIn(log: string): (Entry | undefined)[] {
  return log
    .split(ENTRY_KEY)
    .slice(1)
    .map((text) => {
      try {
        return entry.parse(JSON.parse(leadingObject(text)));
      } catch {
        return undefined;
      }
    });
}

function leadingObject(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return '';
}

/** Undefined with no entry. Replicas watch side by side, so only one counts at any time. */
export function reportOn(entries: Entry[]): DryRunReport | undefined {
  const inOrder = sortBy(
    uniqBy(entries, (one) => JSON.stringify(one)),
    ['startedAt', 'at'],
  );
  const runs: { lines: Entry[]; first: Entry | undefined; last: Entry }[] = [];
  for (const all of groupBy(inOrder, ({ startedAt }) => startedAt).values()) {
    const coveredUntil = runs.at(-1)?.last.at ?? -Infinity;
    const lines = all.filter(({ at }) => at >= coveredUntil);
    const last = lines.at(-1);
    if (last)
      runs.push({ lines, last, first: last.startedAt < coveredUntil ? lines[0] : undefined });
  }
  const lines = runs.flatMap((run) => run.lines);
  if (!lines[0]) return undefined;
  const costOf = (side: 'actual' | 'planned'): number =>
    sumOf(runs, ({ first, last }) => last[side].cost - (first?.[side].cost ?? 0));
  return {
    from: lines[0].startedAt,
    to: lines.at(-1)!.at,
    watchedMs: sumOf(runs, ({ first, last }) => last.at - (first?.at ?? last.startedAt)),
    cost: { actual: costOf('actual'), planned: costOf('planned') },
    unpriced: [...new Set(lines.flatMap(({ unpriced }) => unpriced))].sort(),
    prices: withAges(lines.at(-1)!.prices ?? [], lines.at(-1)!.at),
    changes: lines.filter((line, at) => isNews(line, lines[at - 1])),
  };
}
