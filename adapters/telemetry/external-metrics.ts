import { exponentialBuckets } from 'prom-client';
import { counter, gauge, histogram } from './instruments.js';

export const EXTERNAL_METRICS = {
  externalMetrics: gauge(
    'External metrics that autoscalers ask for, by state: valid, failing or pending.',
    ['state'],
  ),
  externalMetricValue: gauge('The value being served. Absent while the metric fails.', [
    'namespace',
    'metric',
  ]),
  externalMetricRefreshDurationSeconds: histogram(
    'How long one refresh of a source took.',
    ['source'],
    exponentialBuckets(0.01, 2.5, 10),
  ),
  metricSourceRequestsTotal: counter(
    'Requests to Datadog and Prometheus, by HTTP status, or error when no reply came.',
    ['source', 'endpoint', 'status'],
  ),
  metricSourceRequestDurationSeconds: histogram(
    'How long Datadog and Prometheus took to reply.',
    ['source'],
    exponentialBuckets(0.01, 2.5, 9),
  ),
  datadogRateLimitRemaining: gauge("Requests left of Datadog's rate limit, as of its last reply.", [
    'endpoint',
  ]),
};
