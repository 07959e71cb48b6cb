import { exponentialBuckets } from 'prom-client';
import { counter, gauge, histogram } from './instruments.js';

const POOL = ['pool', 'namespace'] as const;

export const GOOGLE_METRICS = {
  googleApiRequestsTotal: counter('Requests to Google, by API, HTTP method and status.', [
    'api',
    'method',
    'status',
  ]),
  googleApiRequestDurationSeconds: histogram(
    'How long requests to Google took.',
    ['api', 'method'],
    exponentialBuckets(0.01, 2, 12),
  ),
  googleApiErrorsTotal: counter(
    'Requests to Google that failed, by reason, such as Busy, OverQuota or Denied.',
    ['api', 'reason'],
  ),
  gkeNodePoolNodes: gauge("The size of a GcpGkeNodePool's pool.", POOL),
  gkeNodePoolSynced: gauge('1 while a pool is as its GcpGkeNodePool declares.', POOL),
};
