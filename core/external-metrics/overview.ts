import type { Want } from './demand.js';
import { readingOf, type Entry } from './entries.js';
import type { Answer } from './query.js';
import { describeRequest } from './request.js';

export interface MetricState extends Want {
  key: string;
  /** Undefined until its first refresh. */
  reading?: Answer;
}

/** Every wanted metric at one moment. */
export type Overview = MetricState[];

const MAX_LISTED = 10;
const LONGEST_LINE = 400;

export function overviewOf(
  wants: ReadonlyMap<string, Want>,
  entryAt: (key: string) => Entry | undefined,
  now: number,
): Overview {
  return [...wants].map(([key, want]) => ({
    ...want,
    key,
    reading: readingOf(want.query, entryAt(key), now),
  }));
}

export function errorOf(reading: Answer | undefined): string | undefined {
  return reading && 'error' in reading ? reading.error : undefined;
}

/** A headline, then a line for each metric that fails. It does not change when values do. */
export function summarize(overview: Overview): string {
  if (overview.length === 0) return 'No autoscaler asks for an external metric';
  const failures = overview.flatMap(({ request, reading }) => {
    const error = errorOf(reading);
    return error ? `${request.namespace}/${describeRequest(request)}: ${error}` : [];
  });
  const unlisted = failures.length - MAX_LISTED;
  return [
    `Serving ${overview.length - failures.length} of ${overview.length} external metrics`,
    ...failures
      .sort()
      .slice(0, MAX_LISTED)
      .map((line) => line.slice(0, LONGEST_LINE)),
    ...(unlisted > 0 ? [`and ${unlisted} more that fail`] : []),
  ].join('\n');
}
