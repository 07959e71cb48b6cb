import { groupBy, sortBy, sumOf } from '../collections.js';
import { isRunning } from '../drain/drained-pods.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import type { Node } from '../scheduling/node.js';
import { isExpendable, isMovable, type Pod } from '../scheduling/pod.js';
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

export function candidatesOf({ world, simulation }: ClusterForecast): Candidate[] {
  const { cluster, fleet } = world;
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const serving = fleet.machines.filter(({ state }) => state === 'serving');
  const byGroup = groupBy(serving, ({ group }) => group);
  const candidates = fleet.groups.flatMap((group) => {
    const settings = removalSettings(group.spec);
    const driftOf = driftIn(group);
    return (byGroup.get(group.key) ?? []).map((machine): Candidate => {
      const node = nodeOf(machine, nodes);
      const simNode = node && simulation.node(node.name);
      const bound = [...(simNode?.pods ?? [])].filter(({ nodeName }) => nodeName === node?.name);
      const running = bound.filter(isRunning);
      const pods = running.filter(isMovable);
      const load = loadOf(simNode, running);
      const drift = driftOf(machine);
      return { machine, group, settings, node, simNode, pods, running, load, drift };
    });
  });
  return sortBy(candidates, [({ machine }) => machine.key]);
}

/** A node with GPUs or other devices is mostly paid for those, so their use stands in for CPU and memory. */
function loadOf(simNode: SimulatedNode | undefined, running: Pod[]): Candidate['load'] {
  const allocatable = simNode?.node.allocatable ?? {};
  const pods = running.filter((pod) => !isExpendable(pod));
  const share = (resource: string): number =>
    sumOf(pods, ({ shape }) => shape.requests[resource] ?? 0) / (allocatable[resource] || 1);
  const gpu = Object.keys(allocatable).find(
    (name) => isExtended(name) && name.endsWith('/gpu') && allocatable[name],
  );
  const ofDevices = simNode?.devices.busiestShare(simNode.node, pods);
  if (ofDevices !== undefined) {
    const busiest = Math.max(ofDevices, gpu ? share(gpu) : 0);
    return { cpu: busiest, memory: busiest };
  }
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

/** When it may first be consolidated. */
export function oldEnoughAt({ machine, settings }: Candidate): number {
  return (machine.readyAt ?? machine.createdAt) + settings.minNodeAgeMs;
}
