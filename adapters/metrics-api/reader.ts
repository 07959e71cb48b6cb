import type { LabelSelector } from '../../core/scheduling/objects.js';

export interface MetricRequest {
  namespace: string;
  name: string;
  selector?: LabelSelector;
}

export interface MetricReading {
  value: number;
  /** In milliseconds. */
  timestamp: number;
  labels?: Record<string, string>;
}

/** One reading a request, because an HPA adds up the items that it is given. */
export type MetricReader = (request: MetricRequest) => MetricReading | Promise<MetricReading>;

/** A refusal whose message is for the caller. Any other error's message stays in our log. */
export class MetricError extends Error {
  override name = 'MetricError';

  constructor(
    readonly code: 400 | 401 | 403 | 404 | 405 | 406 | 503,
    message: string,
  ) {
    super(message);
  }
}
