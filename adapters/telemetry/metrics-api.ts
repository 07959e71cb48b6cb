import { gauge, histogram } from './instruments.js';

export const METRICS_API_METRICS = {
  metricsApiRequestDurationSeconds: histogram(
    'metrics_api_request_duration_seconds',
    'How long the external metrics API took to answer, by HTTP status.',
    ['code'],
    [0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.25, 1, 5],
  ),
  metricsApiCertificateExpiryTimestampSeconds: gauge(
    'metrics_api_certificate_expiry_timestamp_seconds',
    "When the external metrics API's certificate expires.",
    ['source'],
  ),
};
