import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { toPod } from '../../core/scheduling/pod.js';
import { exportGauges } from '../../workers/nodes/gauges.js';
import { rawPod } from '../support/builders.js';

test("a namespace's pending pods go to zero, and the series goes with the namespace", async () => {
  const pods = [toPod(rawPod('web', { namespace: 'preview' }))];
  const namespaces = new Map([['preview', {}]]);
  const none = { all: () => [] };
  const cache = { groups: none, records: none, cluster: { pods: { all: () => pods }, namespaces } };
  const metrics = createMetrics();
  exportGauges(metrics, { cache, stopSwitch: { lastSeenSet: false } });

  const series = 'pending_pods_current{namespace="preview"}';
  expect(await metrics.scrape()).toContain(`${series} 1`);
  pods.pop();
  expect(await metrics.scrape()).toContain(`${series} 0`);
  namespaces.clear();
  expect(await metrics.scrape()).not.toContain(series);
});
