import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { toNode, toPod } from '../../core/scheduling/cluster.js';
import { exportGauges } from '../../workers/nodes/gauges.js';
import { rawNode, rawPod } from '../support/builders.js';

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

test("the namespaces' costs and the idle cost add up to the price of the billed machines", async () => {
  const record = (name, status, nodeGroupName = 'web') => ({
    metadata: { namespace: 'kube-system', name, creationTimestamp: '2026-01-01T00:00:00Z' },
    spec: { nodeGroupName, instanceType: 'medium', grant: { monthlyPrice: 730 } },
    status,
  });
  const records = [
    record('serving', { phase: 'Ready', nodeName: 'a' }),
    record('booting', { phase: 'Provisioning' }),
    record('never-bought', { phase: 'Failed' }),
  ];
  const half = { nodeName: 'a', cpu: '2', memory: '4Gi' };
  const pods = [
    rawPod('web', { namespace: 'shop', ...half }),
    rawPod('done', { namespace: 'batch', ...half, status: { phase: 'Succeeded' } }),
    rawPod('elsewhere', { namespace: 'other', ...half, nodeName: 'foreign' }),
  ].map((pod) => toPod(pod));
  const group = {
    metadata: { namespace: 'kube-system', name: 'web' },
    spec: { minNodes: 0, maxNodes: 5 },
  };
  const nodes = new Map(['a', 'foreign'].map((name) => [name, toNode(rawNode(name))]));
  const cache = {
    groups: { all: () => [group] },
    records: { all: () => records },
    cluster: { pods: { all: () => pods }, nodes, namespaces: new Map() },
  };
  const metrics = createMetrics();
  exportGauges(metrics, { cache, stopSwitch: { lastSeenSet: false } });
  const costs = async () =>
    [...(await metrics.scrape()).matchAll(/^vpsie_autoscaler_(\w+)_cost_hourly(\S*) (.+)/gm)].map(
      ([, name, labels, value]) => `${name}${labels} ${Number(value).toFixed(2)}`,
    );

  expect(await costs()).toEqual([
    'nodegroup{nodegroup="web",namespace="kube-system"} 2.00',
    'namespace{namespace="shop"} 0.50',
    'idle 1.50',
  ]);
  pods.shift();
  expect((await costs()).slice(1)).toEqual(['idle 2.00']);
});
