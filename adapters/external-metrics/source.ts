import type { Answer, Query, SourceName } from '../../core/external-metrics/query.js';

export type Question = Pick<Query, 'text' | 'window'>;

export interface FetchOptions {
  signal: AbortSignal;
  /** Each of these queries was refused or timed out the last time. */
  suspect?: boolean;
}

/** Where values come from. */
export interface MetricSource {
  readonly name: SourceName;
  /**
   * Gives one answer for each question, in order, and a failure is an answer too. A suspect query
   * gets none if the source's rate limit has no room for it.
   */
  fetch(questions: Question[], options: FetchOptions): Promise<(Answer | undefined)[]>;
}

export const OUT_OF_TIME = { error: 'The refresh ran out of time before this query was answered' };
