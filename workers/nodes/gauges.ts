import { metricLabels } from '../../activities/nodes/dependencies.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { groupBy } from '../../core/collections.js';
import { isManaged } from '../../core/fleet/group.js';
import { groupKeyOf, phaseOf } from '../../core/fleet/machine.js';
import { tally } from '../../core/groups/status.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { PHASES } from '../../core/api/phases.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { needsNode } from '../../core/scheduling/pod.js';

const HOURS_A_MONTH = 730;

/** Gauges are read off the caches at each scrape, so none outlives its group. */
export function exportGauges(metrics: Metrics, cache: ClusterCache): void {
  const namespaces = new Set<string>();
  const gauges = [
    metrics.nodegroupDesiredNodes,
    metrics.nodegroupCurrentNodes,
    metrics.nodegroupReadyNodes,
    metrics.nodegroupMinNodes,
    metrics.nodegroupMaxNodes,
    metrics.nodegroupCostHourly,
    metrics.vpsienodePhase,
    metrics.costSavingsEstimatedMonthly,
    metrics.pendingPodsCurrent,
  ];
  metrics.onScrape(() => {
    const members = groupBy(cache.records.all(), groupKeyOf);
    for (const gauge of gauges) gauge.reset();
    for (const group of cache.groups.all().filter(({ metadata }) => isManaged(metadata))) {
      setGroupGauges(metrics, group, members.get(keyOf(group.metadata)) ?? []);
    }

    const pending = groupBy(cache.cluster.pods.all().filter(needsNode), (pod) => pod.namespace);
    // A namespace that has had pending pods shows zero, for as long as it exists.
    for (const namespace of namespaces) {
      if (!cache.cluster.namespaces.get(namespace)) namespaces.delete(namespace);
    }
    for (const namespace of pending.keys()) namespaces.add(namespace);
    for (const namespace of new Set(['default', ...namespaces])) {
      metrics.pendingPodsCurrent.set({ namespace }, pending.get(namespace)?.length ?? 0);
    }
  });
}

function setGroupGauges(metrics: Metrics, group: NodeGroup, records: VpsieNode[]): void {
  const labels = metricLabels(keyOf(group.metadata));
  const { desiredNodes, currentNodes, readyNodes, monthlyCost } = tally(group.spec, records);
  metrics.nodegroupDesiredNodes.set(labels, desiredNodes);
  metrics.nodegroupCurrentNodes.set(labels, currentNodes);
  metrics.nodegroupReadyNodes.set(labels, readyNodes);
  metrics.nodegroupMinNodes.set(labels, group.spec.minNodes);
  metrics.nodegroupMaxNodes.set(labels, group.spec.maxNodes);
  metrics.nodegroupCostHourly.set(labels, monthlyCost / HOURS_A_MONTH);
  const byPhase = groupBy(records, phaseOf);
  for (const phase of PHASES) {
    metrics.vpsienodePhase.set({ ...labels, phase }, byPhase.get(phase)?.length ?? 0);
  }
  const savings = {
    proposed: group.status?.proposal?.monthlySaving ?? 0,
    under_way: records.reduce(
      (sum, { status }) => sum + Math.max(status?.retirement?.monthlySaving ?? 0, 0),
      0,
    ),
  };
  for (const [source, saving] of Object.entries(savings)) {
    metrics.costSavingsEstimatedMonthly.set({ ...labels, source }, saving);
  }
}
