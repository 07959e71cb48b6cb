// How many replicas a cluster of a given size calls for.
import { sumOf } from '../collections.js';
import type { Ladder, Linear } from '../resources/proportion-fields.js';
import type { StateMonitorSpec } from '../resources/state-monitor.js';
import { toNode } from '../scheduling/node.js';
import type { Labels, RawNode } from '../scheduling/objects.js';
import { matchesSelector } from '../scheduling/selectors.js';

const DEFAULT_NODES_PER_MONITOR = 15;

export type Proportion = Pick<
  StateMonitorSpec,
  'nodesPerMonitor' | 'linear' | 'ladder' | 'nodeSelector'
>;

/** A Node, cut down to what counting reads. */
export interface CountedNode {
  labels: Labels;
  schedulable: boolean;
  millicores: number;
}

export interface Census {
  nodes: number;
  cores: number;
}

export function toCountedNode(raw: RawNode): CountedNode {
  const { labels, ready, unschedulable, allocatable } = toNode(raw);
  return { labels, schedulable: ready && !unschedulable, millicores: allocatable.cpu ?? 0 };
}

/** By default a cordoned or NotReady node counts, since it still needs to be monitored. */
export function takeCensus(rule: Proportion, nodes: CountedNode[]): Census {
  const { includeUnschedulableNodes = true } = rule.linear ?? rule.ladder ?? {};
  const counted = nodes.filter(
    ({ labels, schedulable }) =>
      (schedulable || includeUnschedulableNodes) &&
      matchesSelector(rule.nodeSelector ?? {}, labels),
  );
  const cores = Math.ceil(sumOf(counted, ({ millicores }) => millicores) / 1000);
  return { nodes: counted.length, cores };
}

export function replicasFor(rule: Proportion, census: Census): number {
  const { linear, ladder, nodesPerMonitor = DEFAULT_NODES_PER_MONITOR } = rule;
  if (linear) return Math.min(alongLine(linear, census), ceilingOf(rule));
  if (ladder) return Math.min(upLadder(ladder, census), ceilingOf(rule));
  return Math.ceil(census.nodes / nodesPerMonitor);
}

export function ceilingOf({ linear, ladder }: Proportion): number {
  return (linear ?? ladder)?.max || Infinity;
}

/** Undefined when the rule has no ratio to nodes. */
export function nodesPerReplica(rule: Proportion): number | undefined {
  const { linear, ladder, nodesPerMonitor = DEFAULT_NODES_PER_MONITOR } = rule;
  return (linear ?? ladder) ? linear?.nodesPerReplica : nodesPerMonitor;
}

function alongLine(rule: Linear, { nodes, cores }: Census): number {
  return Math.max(
    rule.min || 1,
    Math.ceil(nodes / (rule.nodesPerReplica ?? Infinity)),
    Math.ceil(cores / (rule.coresPerReplica ?? Infinity)),
    rule.preventSinglePointFailure && nodes > 1 ? 2 : 0,
  );
}

function upLadder(rule: Ladder, { nodes, cores }: Census): number {
  const { min = 0, nodesToReplicas = [], coresToReplicas = [] } = rule;
  return Math.max(min, stepAt(nodes, nodesToReplicas), stepAt(cores, coresToReplicas));
}

/** Below the lowest threshold, the lowest step applies. */
function stepAt(count: number, steps: number[][]): number {
  const sorted = steps.toSorted(([first = 0], [second = 0]) => first - second);
  const [, replicas = 0] = sorted.findLast(([from = 0]) => from <= count) ?? sorted[0] ?? [];
  return replicas;
}
