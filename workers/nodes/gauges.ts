import { metricLabels } from '../../activities/nodes/dependencies.js';
import type { WorldSources } from '../../activities/nodes/world.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { groupBy, sumOf } from '../../core/collections.js';
import { lastCount } from '../../core/demand/forecast/history.js';
import { isManaged } from '../../core/fleet/group.js';
import { countsAgainstCaps, groupKeyOf, phaseOf, toMachine } from '../../core/fleet/machine.js';
import { atCurrentPrices } from '../../core/groups/current-prices.js';
import { withSchedules } from '../../core/groups/schedules.js';
import { tally } from '../../core/groups/status.js';
import { statusSummaryOf } from '../../core/lifecycle/status-summary.js';
import { phaseBegan } from '../../core/lifecycle/view.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { PHASES } from '../../core/api/phases.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { allocateCost, type BilledNode } from '../../core/savings/allocation.js';
import { holdsResources, needsNode, type Pod } from '../../core/scheduling/pod.js';
import { HOURS_A_MONTH, SECOND } from '../../core/time.js';

type PodsByNode = Map<string | undefined, Pod[]>;

/** Gauges are read off the caches at each scrape, so none outlives its group. */
export function exportGauges(metrics: Metrics, { cache, stopSwitch }: WorldSources): void {
  const namespaces = new Set<string>();
  const gauges = [
    metrics.nodegroupDesiredNodes,
    metrics.nodegroupCurrentNodes,
    metrics.nodegroupReadyNodes,
    metrics.nodegroupMinNodes,
    metrics.nodegroupMaxNodes,
    metrics.nodegroupCostHourly,
    metrics.namespaceCostHourly,
    metrics.nodegroupPods,
    metrics.nodegroupForecastPods,
    metrics.nodegroupCondition,
    metrics.vpsienodePhase,
    metrics.vpsienodePhaseOldestSeconds,
    metrics.vpsienodeStanding,
    metrics.costSavingsEstimatedMonthly,
    metrics.pendingPodsCurrent,
    metrics.pendingPodsOldestSeconds,
  ];
  metrics.onScrape(() => {
    const members = groupBy(atCurrentPrices(cache.records.all(), cache.groups.all()), groupKeyOf);
    for (const gauge of gauges) gauge.reset();
    metrics.stopSwitch.set(Number(stopSwitch.lastSeenSet));
    const podsOn = groupBy(cache.cluster.pods.all().filter(holdsResources), (pod) => pod.nodeName);
    const groups = cache.groups.all().filter(({ metadata }) => isManaged(metadata));
    const recordsOf = ({ metadata }: NodeGroup): VpsieNode[] => members.get(keyOf(metadata)) ?? [];
    for (const group of groups) setGroupGauges(metrics, group, recordsOf(group));
    setUtilization(metrics, cache, podsOn);
    setCosts(metrics, billedNodes(groups.flatMap(recordsOf), cache, podsOn));

    const pending = groupBy(cache.cluster.pods.all().filter(needsNode), (pod) => pod.namespace);
    // A namespace that has had pending pods shows zero, for as long as it exists.
    for (const namespace of namespaces) {
      if (!cache.cluster.namespaces.get(namespace)) namespaces.delete(namespace);
    }
    for (const [namespace, pods] of pending) {
      namespaces.add(namespace);
      const starts = pods.map(({ unschedulableAt, createdAt }) => unschedulableAt ?? createdAt);
      metrics.pendingPodsOldestSeconds.set({ namespace }, secondsSinceFirst(starts));
    }
    for (const namespace of new Set(['default', ...namespaces])) {
      metrics.pendingPodsCurrent.set({ namespace }, pending.get(namespace)?.length ?? 0);
    }
  });
}

function setGroupGauges(metrics: Metrics, group: NodeGroup, records: VpsieNode[]): void {
  const labels = metricLabels(keyOf(group.metadata));
  const { spec } = withSchedules({ spec: group.spec, status: group.status ?? {} }, Date.now());
  const { desiredNodes, currentNodes, readyNodes, monthlyCost } = tally(spec, records);
  metrics.nodegroupDesiredNodes.set(labels, desiredNodes);
  metrics.nodegroupCurrentNodes.set(labels, currentNodes);
  metrics.nodegroupReadyNodes.set(labels, readyNodes);
  metrics.nodegroupMinNodes.set(labels, spec.minNodes);
  metrics.nodegroupMaxNodes.set(labels, spec.maxNodes);
  metrics.nodegroupCostHourly.set(labels, monthlyCost / HOURS_A_MONTH);
  const { history, room } = group.status?.forecast ?? {};
  const pods = history ? lastCount(history) : 0;
  metrics.nodegroupPods.set(labels, pods);
  metrics.nodegroupForecastPods.set(labels, pods + (room?.pods ?? 0));
  for (const { type: condition, status } of group.status?.conditions ?? []) {
    metrics.nodegroupCondition.set({ ...labels, condition }, Number(status === 'True'));
  }
  for (const record of records) {
    metrics.vpsienodeStanding.inc({ ...labels, code: statusSummaryOf(record).code });
  }
  for (const phase of PHASES) {
    const starts = records.filter((record) => phaseOf(record) === phase).map(phaseBegan);
    metrics.vpsienodePhase.set({ ...labels, phase }, starts.length);
    metrics.vpsienodePhaseOldestSeconds.set({ ...labels, phase }, secondsSinceFirst(starts));
  }
  const savings = {
    proposed: group.status?.proposal?.monthlySaving ?? 0,
    under_way: sumOf(records, ({ status }) => Math.max(status?.retirement?.monthlySaving ?? 0, 0)),
  };
  for (const [source, saving] of Object.entries(savings)) {
    metrics.costSavingsEstimatedMonthly.set({ ...labels, source }, saving);
  }
}

/** A machine that has no Node yet is billed all the same, and is wholly idle. */
function billedNodes(records: VpsieNode[], cache: ClusterCache, podsOn: PodsByNode): BilledNode[] {
  const billed = records.map(toMachine).filter(countsAgainstCaps);
  return billed.map(({ monthlyPrice, nodeName = '' }) => ({
    price: monthlyPrice / HOURS_A_MONTH,
    allocatable: cache.cluster.nodes.get(nodeName)?.allocatable ?? {},
    pods: podsOn.get(nodeName) ?? [],
  }));
}

function setCosts(metrics: Metrics, nodes: BilledNode[]): void {
  const { costs, idle } = allocateCost(nodes, ({ namespace }) => namespace);
  for (const [namespace, cost] of costs) metrics.namespaceCostHourly.set({ namespace }, cost);
  metrics.idleCostHourly.set(idle);
}

function setUtilization(
  metrics: Metrics,
  { cluster, records }: ClusterCache,
  podsOn: PodsByNode,
): void {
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

function secondsSinceFirst(times: number[]): number {
  const now = Date.now();
  return (now - times.reduce((first, time) => Math.min(first, time), now)) / SECOND;
}
