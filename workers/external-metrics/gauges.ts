import type { Metrics } from '../../adapters/telemetry/metrics.js';
import type { Overview } from '../../core/external-metrics/overview.js';
import { describeRequest } from '../../core/external-metrics/request.js';

/** The gauges come from the watched store, so every replica exports what it serves. */
export function exportGauges(metrics: Metrics, overview: () => Overview): void {
  const { externalMetrics, externalMetricValue } = metrics;
  metrics.onScrape(() => {
    const counts = { valid: 0, failing: 0, pending: 0 };
    externalMetricValue.reset();
    for (const { request, reading } of overview()) {
      if (reading && 'value' in reading) {
        const labels = { namespace: request.namespace, metric: describeRequest(request) };
        externalMetricValue.set(labels, reading.value);
        counts.valid++;
      } else {
        counts[reading ? 'failing' : 'pending']++;
      }
    }
    for (const [state, count] of Object.entries(counts)) externalMetrics.set({ state }, count);
  });
}
