// A pool's nodes are drained by the same rules as the machines of a NodeGroup that is deleted.
import type { Machine } from '../fleet/machine.js';
import { close, type MarkedNode } from '../lifecycle/node-marks.js';
import { nextDrainStep, type DrainStep } from '../planning/removals/drain-step.js';
import { Annotation, TaintKey } from '../resources/names.js';
import { toCluster, type Cluster, type Node } from '../scheduling/cluster.js';
import type { Pod } from '../scheduling/pod.js';
import { toTimestamp } from '../time.js';

/** `around` is the whole cluster, which only an essential pod's need for room calls for. */
export function nextPoolDrainStep(
  node: Node,
  pods: Pod[],
  { now, force, around = toCluster([]) }: { now: number; force: boolean; around?: Cluster },
): DrainStep {
  const requestedAt = node.annotations[Annotation.drainStartTime] ?? toTimestamp(now);
  const machine: Machine = {
    ...{ key: node.name, nodeName: node.name, group: '', offering: '', state: 'leaving' },
    ...{ monthlyPrice: 0, cpu: 0, memoryMB: 0, createdAt: node.createdAt },
    retirement: { code: 'Deleted', reason: 'its pool goes', requestedBy: '', requestedAt },
  };
  const cluster = {
    ...around,
    nodes: [node, ...around.nodes.filter(({ name }) => name !== node.name)],
    pods: [...pods, ...around.pods.filter(({ nodeName }) => nodeName !== node.name)],
  };
  const fleet = { groups: [], machines: [machine], limits: {} };
  return nextDrainStep({ cluster, fleet, machine, now, force });
}

/** A node that its NodeGroup is draining already stays that group's to open again. */
export function closeForPool(node: MarkedNode, owner: string, now: number): MarkedNode {
  if (node.spec.taints?.some(({ key }) => key === TaintKey.draining)) return node;
  const closed = close(node, now);
  closed.metadata.annotations = { ...closed.metadata.annotations, [Annotation.poolDrain]: owner };
  return closed;
}
