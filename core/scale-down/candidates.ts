import { compareText, groupBy, sumOf } from '../collections.js';
import { isRunning } from '../drain/drained-pods.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import type { Node } from '../scheduling/node.js';
import { isExpendable, isFinished, isMovable, type Pod } from '../scheduling/pod.js';
import { isExtended } from '../scheduling/quantity.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { driftIn } from './drift.js';
import { removalSettings, type RemovalSettings } from './settings.js';

/** A serving machine, with all that decides whether it goes. */
export interface Candidate {
  machine: Machine;
  group: Group;
  settings: RemovalSettings;
  /** Both are absent when its Node has vanished. */
  node?: Node;
  simNode?: SimulatedNode;
  /** The pods that a drain would have to move. */
  pods: Pod[];
  /** All of its running pods, including DaemonSet and static pods. */
  running: Pod[];
  /** The share of its CPU and memory that is requested, from 0 to 1. */
  load: { cpu: number; memory: number };
  /** Why it differs from what its group would buy now. */
  drift?: string;
}

export function candidatesOf({
  world: { cluster, fleet },
  simulation,
}: ClusterForecast): Candidate[] {
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const serving = fleet.machines.filter(({ state }) => state === 'serving');
  const byGroup = groupBy(serving, ({ group }) => group);
  const candidates = fleet.groups.flatMap((group) => {
    const settings = removalSettings(group.spec);
    const drift = driftIn(group);
    return (byGroup.get(group.key) ?? []).map((machine): Candidate => {
      const node = nodeOf(machine, nodes);
      const simNode = node && simulation.node(node.name);
      const bound = [...(simNode?.pods ?? [])].filter(({ nodeName }) => nodeName === node?.name);
      const running = bound.filter(isRunning);
      const pods = running.filter(isMovable);
      const load = loadOf(node, bound);
      return {
        machine,
        group,
        settings,
        node,
        simNode,
        pods,
        running,
        load,
        drift: drift(machine),
      };
    });
  });
  return candidates.sort((first, second) => compareText(first.machine.key, second.machine.key));
}

/** A GPU node is mostly paid for its GPUs, so their use stands in for both CPU and memory. */
function loadOf(node: Node | undefined, bound: Pod[]): Candidate['load'] {
  const allocatable = node?.allocatable ?? {};
  const pods = bound.filter(
    (pod) => pod.terminatingAt === undefined && !isFinished(pod) && !isExpendable(pod),
  );
  const share = (resource: string): number =>
    sumOf(pods, ({ shape }) => shape.requests[resource] ?? 0) / (allocatable[resource] || 1);
  const gpu = Object.keys(allocatable).find(
    (name) => isExtended(name) && name.endsWith('/gpu') && allocatable[name],
  );
  return { cpu: share(gpu ?? 'cpu'), memory: share(gpu ?? 'memory') };
}

export function isUnderused({ load, settings }: Candidate): boolean {
  return load.cpu * 100 < settings.cpuThreshold && load.memory * 100 < settings.memoryThreshold;
}

/** The larger of its CPU and memory shares, from 0 to 1. */
export function utilization({ load }: Candidate): number {
  return Math.max(load.cpu, load.memory);
}

export function priceOf(candidates: Candidate[]): number {
  return sumOf(candidates, ({ machine }) => machine.monthlyPrice);
}

/** Sorts by several scores in turn, lowest first; true counts as more than false. */
export function rankBy<T>(items: T[], scoresOf: (item: T) => (number | boolean)[]): T[] {
  return items
    .map((item) => ({ item, scores: scoresOf(item).map(Number) }))
    .sort((a, b) => a.scores.map((score, at) => score - b.scores[at]!).find(Boolean) ?? 0)
    .map(({ item }) => item);
}
