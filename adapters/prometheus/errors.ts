/** Prometheus could not be reached, or did not answer a query. The message holds no secret. */
export class PrometheusError extends Error {
  override name = 'PrometheusError';
}
