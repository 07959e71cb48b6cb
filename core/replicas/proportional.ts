// How many replicas a cluster of a given size calls for.
import { sumOf } from '../collections.js';
import type { Ladder, Linear } from '../api/proportion-fields.js';
import type { StateMonitorSpec } from '../api/state-monitor.js';
import { toNode, type Node } from '../scheduling/node.js';
import type { Labels, RawNode } from '../scheduling/objects.js';
import { matchesSelector } from '../scheduling/selectors.js';
import { isHoldTaint, isStartupTaint } from '../scheduling/taints.js';
import { SECOND } from '../time.js';

const DEFAULT_NODES_PER_MONITOR = 15;
const NOT_READY = 'node.kubernetes.io/not-ready';

type Proportion = Pick<StateMonitorSpec, 'nodesPerMonitor' | 'linear' | 'ladder' | 'nodeSelector'>;

/** A Node, cut down to what counting reads. */
export interface CountedNode {
  uid: string;
  labels: Labels;
  /** It has been able to take pods, now or earlier. Undefined if the Node does not show which. */
  hasStarted: boolean | undefined;
  schedulable: boolean;
  millicores: number;
}

interface NodeCounts {
  nodes: number;
  cores: number;
}

/** `before` is the node as it was last seen, if it has been. */
export function toCountedNode(raw: RawNode, before?: CountedNode): CountedNode {
  const node = toNode(raw);
  const { uid, labels, ready, unschedulable, allocatable } = node;
  const hadStarted = before?.uid === uid ? before.hasStarted : wasReadyEarlier(raw, node);
  return {
    uid,
    labels,
    hasStarted: takesPods(node) || hadStarted,
    schedulable: ready && !unschedulable,
    millicores: allocatable.cpu ?? 0,
  };
}

/** The not-ready taint is left out, since it follows the condition at once. */
function takesPods({ ready, taints }: Node): boolean {
  const starting = taints.filter((taint) => isStartupTaint(taint) || isHoldTaint(taint));
  return ready && starting.every(({ key }) => key === NOT_READY);
}

/**
 * A node registers as NotReady, so one that became so later has been Ready in between. One whose
 * kubelet has gone silent shows Unknown, whatever it showed before.
 */
function wasReadyEarlier({ status }: RawNode, node: Node): boolean | undefined {
  const { ready, readySince = 0, createdAt } = node;
  const condition = status?.conditions?.find(({ type }) => type === 'Ready');
  if (condition?.status === 'Unknown') return undefined;
  return !ready && readySince > createdAt + SECOND;
}

/**
 * A node counts once it has started, or its replica would land on another node and stay there. By
 * default it still counts when it is cordoned or NotReady later, since it needs to be monitored.
 * Nodes whose start is unknown can keep the count at `countBefore`, but never raise it.
 */
export function countNodes(rule: Proportion, nodes: CountedNode[], countBefore = 0): NodeCounts {
  const { includeUnschedulableNodes = true } = rule.linear ?? rule.ladder ?? {};
  const matching = nodes.filter(
    ({ labels, schedulable }) =>
      (schedulable || includeUnschedulableNodes) &&
      matchesSelector(rule.nodeSelector ?? {}, labels),
  );
  const started = matching.filter(({ hasStarted }) => hasStarted);
  const unknown = matching.filter(({ hasStarted }) => hasStarted === undefined);
  const counted = [...started, ...unknown.slice(0, Math.max(0, countBefore - started.length))];
  const cores = Math.ceil(sumOf(counted, ({ millicores }) => millicores) / 1000);
  return { nodes: counted.length, cores };
}

export function replicasFor(rule: Proportion, counts: NodeCounts): number {
  const { linear, ladder, nodesPerMonitor = DEFAULT_NODES_PER_MONITOR } = rule;
  if (linear) return Math.min(linearReplicas(linear, counts), maxReplicasOf(rule));
  if (ladder) return Math.min(ladderReplicas(ladder, counts), maxReplicasOf(rule));
  return Math.ceil(counts.nodes / nodesPerMonitor);
}

export function maxReplicasOf({ linear, ladder }: Proportion): number {
  return (linear ?? ladder)?.max || Infinity;
}

/** Undefined when the rule has no ratio to nodes. */
export function nodesPerReplica(rule: Proportion): number | undefined {
  const { linear, ladder, nodesPerMonitor = DEFAULT_NODES_PER_MONITOR } = rule;
  return (linear ?? ladder) ? linear?.nodesPerReplica || undefined : nodesPerMonitor;
}

function linearReplicas(rule: Linear, { nodes, cores }: NodeCounts): number {
  return Math.max(
    rule.min || 1,
    Math.ceil(nodes / (rule.nodesPerReplica || Infinity)),
    Math.ceil(cores / (rule.coresPerReplica || Infinity)),
    rule.preventSinglePointFailure && nodes > 1 ? 2 : 0,
  );
}

function ladderReplicas(rule: Ladder, { nodes, cores }: NodeCounts): number {
  const { min = 0, nodesToReplicas = [], coresToReplicas = [] } = rule;
  return Math.max(min, stepAt(nodes, nodesToReplicas), stepAt(cores, coresToReplicas));
}

/** Below the lowest threshold, the lowest step applies. */
function stepAt(count: number, steps: number[][]): number {
  const sorted = steps.toSorted(([first = 0], [second = 0]) => first - second);
  const [, replicas = 0] = sorted.findLast(([from = 0]) => from <= count) ?? sorted[0] ?? [];
  return replicas;
}
