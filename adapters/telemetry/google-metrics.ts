import { exponentialBuckets } from 'prom-client';
import { counter, gauge, histogram } from './instruments.js';

export const GOOGLE_METRICS = {
  googleApiRequestsTotal: counter(
    'google_api_requests_total',
    'Requests to Google, by API, HTTP method and status.',
    ['api', 'method', 'status'],
  ),
  googleApiRequestDurationSeconds: histogram(
    'google_api_request_duration_seconds',
    'How long requests to Google took.',
    ['api', 'method'],
    exponentialBuckets(0.01, 2, 12),
  ),
  googleApiErrorsTotal: counter(
    'google_api_errors_total',
    'Requests to Google that failed, by reason, such as Busy, OverQuota or Denied.',
    ['api', 'reason'],
  ),
  gkeNodePoolNodes: gauge('gke_node_pool_nodes', "The size of a GcpGkeNodePool's pool.", [
    'pool',
    'namespace',
  ]),
  gkeNodePoolSynced: gauge(
    'gke_node_pool_synced',
    '1 while a pool is as its GcpGkeNodePool declares.',
    ['pool', 'namespace'],
  ),
};
