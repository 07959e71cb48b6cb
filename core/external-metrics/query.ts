export type SourceName = 'Datadog' | 'Prometheus';

export interface Query {
  source: SourceName;
  text: string;
  /** How far back to look for points, in milliseconds. Prometheus has its own lookback. */
  window: number;
  /** An older point is stale. */
  maxAge: number;
  /** A larger value would overflow the HPA of this name, which asks for it. */
  largest?: { value: number; hpa: string };
  /** What to tell the user if nothing matches, where we have narrowed the query. */
  ifNoData?: string;
}

export interface Point {
  value: number;
  /** When the source measured it, in milliseconds. */
  at: number;
}

export interface Failure {
  error: string;
  /** Nothing matches the query. */
  noData?: boolean;
  /** The source rejected this query in particular. It is still retried, as the cause may pass. */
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
  /** The Prometheus label that holds the namespace of a series. */
  namespaceLabel: string;
  /** No autoscaler may ask for another namespace's series or query resources. */
  isolateNamespaces: boolean;
}

/** Queries with the same id get the same answer, so only one of them is sent. */
export function idOf({ source, window, text }: Query): string {
  return `${source} ${window} ${text}`;
}
