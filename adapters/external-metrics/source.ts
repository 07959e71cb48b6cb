import type { Answer, Query, SourceName } from '../../core/external-metrics/query.js';

export interface Question extends Pick<Query, 'text' | 'window'> {
  /** It was refused or timed out the last time, so it should not travel with sound queries. */
  suspect?: boolean;
}

/** Where values come from. */
export interface MetricSource {
  readonly name: SourceName;
  /** One answer for each question, in their order. What goes wrong is an answer too. */
  fetch(questions: Question[], signal: AbortSignal): Promise<Answer[]>;
}

export interface RequestReport {
  /** The server's origin. */
  endpoint: string;
  /** The HTTP status, or `error` when there was no reply. */
  status: string;
  seconds: number;
}

export const OUT_OF_TIME = { error: 'The refresh ran out of time before this query was answered' };
