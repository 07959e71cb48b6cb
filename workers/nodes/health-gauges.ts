import { metricLabels } from '../../activities/nodes/dependencies.js';
import type { WorldSources } from '../../activities/nodes/world.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { groupBy, sumOf } from '../../core/collections.js';
import { isManaged } from '../../core/fleet/group.js';
import { groupKeyOf, phaseOf } from '../../core/fleet/machine.js';
import { statusSummaryOf } from '../../core/lifecycle/status-summary.js';
import { phaseBegan } from '../../core/lifecycle/view.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { PHASES } from '../../core/api/phases.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { isFinished, needsNode } from '../../core/scheduling/pod.js';
import { SECOND } from '../../core/time.js';

export function exportHealthGauges(metrics: Metrics, { cache, stopSwitch }: WorldSources): void {
  metrics.onScrape(() => {
    metrics.stopSwitch.set(Number(stopSwitch.lastSeenSet));
    setPodWaits(metrics, cache);
    setUtilization(metrics, cache);

    metrics.nodegroupCondition.reset();
    metrics.vpsienodeStanding.reset();
    metrics.vpsienodePhaseOldestSeconds.reset();
    const members = groupBy(cache.records.all(), groupKeyOf);
    for (const group of cache.groups.all().filter(({ metadata }) => isManaged(metadata))) {
      setGroupHealth(metrics, group, members.get(keyOf(group.metadata)) ?? []);
    }
  });
}

function secondsSinceFirst(times: number[]): number {
  const now = Date.now();
  return (now - times.reduce((first, time) => Math.min(first, time), now)) / SECOND;
}

function setGroupHealth(metrics: Metrics, group: NodeGroup, records: VpsieNode[]): void {
  const labels = metricLabels(keyOf(group.metadata));
  for (const { type: condition, status } of group.status?.conditions ?? []) {
    metrics.nodegroupCondition.set({ ...labels, condition }, Number(status === 'True'));
  }
  for (const record of records) {
    metrics.vpsienodeStanding.inc({ ...labels, code: statusSummaryOf(record).code });
  }
  for (const phase of PHASES) {
    const starts = records.filter((record) => phaseOf(record) === phase).map(phaseBegan);
    metrics.vpsienodePhaseOldestSeconds.set({ ...labels, phase }, secondsSinceFirst(starts));
  }
  // increase() would miss the first saving of a counter that did not exist before it.
  metrics.costSavingsRealizedMonthlyTotal.inc(labels, 0);
}

function setPodWaits({ pendingPodsOldestSeconds: gauge }: Metrics, cache: ClusterCache): void {
  gauge.reset();
  const pending = groupBy(cache.cluster.pods.all().filter(needsNode), (pod) => pod.namespace);
  for (const [namespace, pods] of pending) {
    const starts = pods.map(({ unschedulableAt, createdAt }) => unschedulableAt ?? createdAt);
    gauge.set({ namespace }, secondsSinceFirst(starts));
  }
}

function setUtilization(metrics: Metrics, { cluster, records }: ClusterCache): void {
  const running = cluster.pods.all().filter((pod) => !isFinished(pod));
  const podsOn = groupBy(running, ({ nodeName }) => nodeName);
  const gauges = {
    cpu: metrics.nodeUtilizationCpuPercent,
    memory: metrics.nodeUtilizationMemoryPercent,
  };
  for (const [resource, gauge] of Object.entries(gauges)) {
    gauge.reset();
    for (const record of records.all()) {
      const node = record.status?.nodeName ?? '';
      const allocatable = cluster.nodes.get(node)?.allocatable[resource];
      if (!allocatable) continue;
      const requested = sumOf(podsOn.get(node) ?? [], ({ shape }) => shape.requests[resource] ?? 0);
      gauge.set({ node, ...metricLabels(groupKeyOf(record)) }, (100 * requested) / allocatable);
    }
  }
}
