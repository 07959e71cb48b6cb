import type { Point } from '../../core/external-metrics/query.js';
import type { MetricRequest } from '../../core/external-metrics/request.js';

/** Returns one value for each request, because an HPA adds up all the items in a reply. */
export type MetricReader = (request: MetricRequest) => Point | Promise<Point>;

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
