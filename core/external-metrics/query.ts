export type SourceName = 'Datadog' | 'Prometheus';

export interface Query {
  source: SourceName;
  text: string;
  /** How far back to look for points, in milliseconds. Prometheus has its own lookback. */
  window: number;
  /** An older point is stale. */
  maxAge: number;
}

/** Kubernetes reads a value as thousandths, in 64 bits, and wraps around beyond this. */
export const LARGEST_VALUE = 9.2e15;

export interface Point {
  value: number;
  /** When the source measured it, in milliseconds. */
  at: number;
}

export interface Failure {
  error: string;
  /** The source turned down this very query, so that asking again soon is pointless. */
  refused?: boolean;
  /** Its request timed out, for which either the query or the source may be to blame. */
  slow?: boolean;
}

export type Answer = Point | Failure;

/** All that decides which query a metric stands for. Times are in milliseconds. */
export interface QuerySettings {
  sources: SourceName[];
  aggregator: string;
  rollup: number;
  maxAge: number;
  bucketSize: number;
  maxTimeWindow: number;
  /** False leaves DatadogMetrics as the only way to query Datadog. */
  plainDatadogNames: boolean;
}

/** Queries with the same id get the same answer, so only one of them is sent. */
export function idOf({ source, window, text }: Query): string {
  return `${source} ${window} ${text}`;
}
