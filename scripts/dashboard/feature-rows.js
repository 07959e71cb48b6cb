// A row for each optional feature. These rows start collapsed.
import { all, each, graph, hourly, perSecond, rate, seconds, spread } from './panels.js';

const latency = (title, name) =>
  graph(title, spread(all(`${name}_bucket`), '$__rate_interval'), seconds);
const requests = (title, labels, name) => {
  const legend = labels.map((label) => `{{${label}}}`).join(' ');
  return graph(title, { [legend]: rate(labels.join(', '), all(name)) }, perSecond);
};

const POOL = ['namespace', 'pool'];
const gke = [
  [
    requests('Requests to Google', ['api', 'status'], 'google_api_requests_total'),
    requests('Requests to Google that failed', ['api', 'reason'], 'google_api_errors_total'),
    latency("Google's latency", 'google_api_request_duration_seconds'),
  ],
  [
    graph('Nodes of declared pools', each(POOL, 'gke_node_pool_nodes')),
    graph('Pools that are as declared', each(POOL, 'gke_node_pool_synced'), {
      unit: 'bool_yes_no',
    }),
  ],
];

const stateMonitors = [
  [
    graph('Nodes counted', each(['monitor'], 'state_monitor_nodes')),
    graph('Replicas of StateMonitors', {
      ...each(['monitor'], 'state_monitor_desired_replicas', 'desired'),
      ...each(['monitor'], 'state_monitor_current_replicas', 'current'),
      ...each(['monitor'], 'state_monitor_ready_replicas', 'ready'),
    }),
    graph('Obstacles in the last hour', {
      '{{monitor}} {{reason}}': hourly('monitor, reason', all('state_monitor_errors_total')),
    }),
  ],
];

const externalMetrics = [
  [
    graph('External metrics by state', each(['state'], 'external_metrics')),
    graph('Values served', each(['namespace', 'metric'], 'external_metric_value')),
    latency("The metrics API's latency", 'metrics_api_request_duration_seconds'),
  ],
  [
    requests('Requests to the sources', ['source', 'status'], 'metric_source_requests_total'),
    latency("The sources' latency", 'metric_source_request_duration_seconds'),
    graph("Left of Datadog's rate limit", {
      '{{endpoint}}': `min by (endpoint) (${all('datadog_rate_limit_remaining')})`,
    }),
  ],
];

const WATERMARK = ['namespace', 'watermark'];
const watermarks = [
  [
    graph('Values and their watermarks', {
      ...each([...WATERMARK, 'metric'], 'watermark_value'),
      ...each([...WATERMARK, 'metric'], 'watermark_low', 'low'),
      ...each([...WATERMARK, 'metric'], 'watermark_high', 'high'),
    }),
    graph('Replicas of the targets', {
      ...each(WATERMARK, 'watermark_current_replicas', 'current'),
      ...each(WATERMARK, 'watermark_desired_replicas', 'desired'),
    }),
  ],
];

export const FEATURE_ROWS = [
  { title: 'GKE', lines: gke },
  { title: 'StateMonitors', lines: stateMonitors },
  { title: 'External metrics', lines: externalMetrics },
  { title: 'WatermarkPodAutoscalers', lines: watermarks },
].map((row) => ({ ...row, collapsed: true }));
