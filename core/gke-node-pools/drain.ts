// A pool's nodes are drained by the same rules as the machines of a NodeGroup that is deleted.
import type { Machine } from '../fleet/machine.js';
import { cordon, type MarkedNode } from '../lifecycle/node-marks.js';
import { nextDrainStep, type DrainStep } from '../drain/drain-step.js';
import { isRunning } from '../drain/drained-pods.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import type { Blocker } from '../scale-down/verdicts.js';
import { drainSettings, type DrainSettings } from '../scale-down/settings.js';
import { isRemovedBy } from '../drain/taint-step.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { Annotation, keyOf, Label, TaintKey } from '../api/names.js';
import { toCluster, type Cluster, type Node } from '../scheduling/cluster.js';
import type { Pod } from '../scheduling/pod.js';
import { toTimestamp } from '../time.js';
import type { Disruption } from './changes.js';

interface Round {
  now: number;
  /** The drain's time is up, and the spec allows force. */
  force: boolean;
  settings?: DrainSettings;
  /** The keys of the pods that the drain has evicted so far. */
  evictedPods?: string[];
  /** The whole cluster, which only an essential pod's need for room calls for. */
  around?: Cluster;
}

export function drainSettingsOf({ spec }: GkeNodePool): DrainSettings {
  return drainSettings({ disruption: { drain: spec.drain } });
}

/** A new taint spares the pods that tolerate it for ever. Any other change takes them all. */
export function mustLeave(pod: Pod, disruption: Disruption): boolean {
  if (disruption.kind !== 'taint') return true;
  return isRemovedBy(
    disruption.taints.map(({ key, value }) => ({ key, value, effect: 'NoExecute' })),
    pod,
  );
}

export function nextPoolDrainStep(
  node: Node,
  pods: Pod[],
  { around = toCluster([]), evictedPods, ...round }: Round,
): DrainStep {
  const requestedAt = node.annotations[Annotation.drainStartTime] ?? toTimestamp(round.now);
  const machine: Machine = {
    key: node.name,
    nodeName: node.name,
    group: '',
    offering: '',
    state: 'leaving',
    monthlyPrice: 0,
    cpu: 0,
    memoryMB: 0,
    createdAt: node.createdAt,
    evictedPods,
    retirement: { code: 'Deleted', reason: 'its pool changes', requestedBy: '', requestedAt },
  };
  const cluster = {
    ...around,
    nodes: [node, ...around.nodes.filter(({ name }) => name !== node.name)],
    pods: [...pods, ...around.pods.filter(({ nodeName }) => nodeName !== node.name)],
  };
  const fleet = { groups: [], machines: [machine], limits: {} };
  return nextDrainStep({ cluster, fleet, machine, ...round });
}

/** The pods that no eviction keeps off these nodes all stop together, which their budgets must allow. */
export function whyNotAllAtOnce(
  nodes: Node[],
  disruption: Disruption,
  { pods, disruptionBudgets }: Pick<Cluster, 'pods' | 'disruptionBudgets'>,
): Blocker | undefined {
  const alive = new Set(nodes.filter(({ ready }) => ready).map(({ name }) => name));
  const stopped = pods.filter(
    (pod) =>
      alive.has(pod.nodeName ?? '') && isRunning(pod) && !pod.mirror && mustLeave(pod, disruption),
  );
  return new PodBudgets(disruptionBudgets).lossOf(stopped);
}

export function isCordonedBy({ annotations }: Node, { metadata }: GkeNodePool): boolean {
  return annotations[Annotation.poolDrain] === keyOf(metadata);
}

/**
 * A node that its NodeGroup is draining already is left for that group to uncordon.
 *
 * @param staysInService The node outlives the drain, so load balancers keep it for the pods that stay.
 */
export function cordonForPool(
  node: MarkedNode,
  owner: string,
  now: number,
  staysInService = false,
): MarkedNode {
  if (node.spec.taints?.some(({ key }) => key === TaintKey.draining)) return node;
  const cordoned = cordon(node, now);
  const { metadata } = cordoned;
  metadata.annotations = { ...metadata.annotations, [Annotation.poolDrain]: owner };
  if (staysInService && node.metadata.labels?.[Label.excludeFromLoadBalancers] === undefined) {
    delete metadata.labels?.[Label.excludeFromLoadBalancers];
  }
  return cordoned;
}
