import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { findCondition } from '../../core/api/conditions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';

export function exportGauges(metrics: Metrics, all: () => GkeNodePool[]): void {
  const { gkeNodePoolNodes: nodes, gkeNodePoolSynced: synced } = metrics;
  metrics.onScrape(() => {
    nodes.reset();
    synced.reset();
    for (const { metadata, status } of all()) {
      const labels = { pool: metadata.name, namespace: metadata.namespace };
      nodes.set(labels, status?.currentNodeCount ?? 0);
      synced.set(labels, Number(findCondition(status?.conditions, 'Synced')?.status === 'True'));
    }
  });
}
