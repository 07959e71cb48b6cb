// Decides which nodes, present or on their way, count as room for pods.
import { TaintKey } from '../api/names.js';
import { copyOf } from '../collections.js';
import { withExpectedTaints } from '../fleet/expected-taints.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { isHeld, isMemberOf, isUsable, membershipLabels, type Node } from '../scheduling/node.js';
import { isHoldTaint, isStartupTaint } from '../scheduling/taints.js';
import { MINUTE } from '../time.js';
import { choiceOf } from './option.js';
import { started, type Predictor } from './prediction.js';

export interface ExpectedNode {
  /** The node as it will be once it has started and its hold is released. */
  node: Node;
  machine?: Machine;
  state: 'ready' | 'upcoming' | 'broken' | 'leaving';
  /** The predicted attach limits, while no CSINode states the real ones. */
  attachLimits?: Record<string, number>;
  /** When we stop waiting for someone else's node to start, or for a driver or a taint on ours. */
  deadline?: number;
}

/** How long someone else's new node may take to become usable. Ours have their own deadlines. */
const FOREIGN_START = 5 * MINUTE;
/** How long a start-up taint may outlast the node's becoming Ready. */
const TAINT_REMOVAL = MINUTE;
const REMOVAL_TAINTS = [TaintKey.draining, 'ToBeDeletedByClusterAutoscaler'];

/** The machine's Node. A later Node with the same name but another uid does not count. */
export function nodeOf(machine: Machine, nodes: Map<string, Node>): Node | undefined {
  const node = nodes.get(machine.nodeName ?? '');
  return !machine.nodeUid || node?.uid === machine.nodeUid ? node : undefined;
}

export function expectedNodesOf(
  { nodes, fleet, now }: { nodes: Node[]; fleet: Fleet; now: number },
  predictor: Predictor,
): ExpectedNode[] {
  const arriving = (machine: Machine, group: Group, node?: Node): ExpectedNode | undefined => {
    const choice = choiceOf(machine, group);
    try {
      // Until the machine is Ready, it is the machine's own deadline that ends the wait.
      const equipped = node && predictor.awaitingDevices(choice, node, node.createdAt);
      return {
        deadline: equipped?.deadline,
        node: node
          ? predictor.finished(equipped?.node ?? node, choice)
          : predictor.node(choice, machine.key),
        machine,
        state: 'upcoming',
        attachLimits: predictor.attachLimits(choice),
      };
    } catch {
      // The group's offering cannot be read. Listing the purchase options reports that.
      return undefined;
    }
  };
  const joined = (machine: Machine, group: Group | undefined, real: Node): ExpectedNode => {
    const node = asMemberOf(machine.group, real);
    if (machine.state === 'leaving' || machine.state === 'unresolved') {
      return { node, machine, state: 'leaving' };
    }
    if (!isHealthy(node)) return { node, machine, state: 'broken' };
    const equipped = group && predictor.awaitingDevices(choiceOf(machine, group), node, now);
    const drivers = group && predictor.awaitingDrivers(machine, group, equipped?.node ?? node, now);
    const awaited = drivers ?? equipped;
    // While the node lacks devices or cannot mount volumes, no pod may be evicted in the hope of moving there.
    const state = isHeld(node) || equipped || drivers?.blocksVolumes ? 'upcoming' : 'ready';
    const labelled = awaited?.node ?? node;
    const settledAt = Math.max(node.readySince ?? 0, machine.readyAt ?? 0) + TAINT_REMOVAL;
    // A start-up taint that comes back later, as when a CNI's agent fails, is like any other taint.
    if (now >= settledAt) return { machine, state, ...awaited, node: withoutHold(labelled) };
    const deadline = node.taints.some((taint) => isStartupTaint(taint)) ? settledAt : undefined;
    return { machine, state, deadline, ...awaited, node: started(labelled) };
  };

  const byName = new Map(nodes.map((node) => [node.name, node]));
  const groups = new Map(fleet.groups.map((group) => [group.key, group]));
  const expectedNodes: ExpectedNode[] = [];
  for (const machine of fleet.machines) {
    if (machine.state === 'gone') continue;
    const group = groups.get(machine.group);
    const present = nodeOf(machine, byName);
    const node = present && withExpectedTaints(present, machine, group);
    if (node) byName.delete(node.name);
    const predicted = machine.state === 'arriving' && group && arriving(machine, group, node);
    if (predicted) expectedNodes.push(predicted);
    else if (node) expectedNodes.push(joined(machine, group, node));
  }
  return [...expectedNodes, ...[...byName.values()].map((node) => foreignNode(node, now))];
}

function asMemberOf(group: string, node: Node): Node {
  if (isMemberOf(group, node)) return node;
  return copyOf(node, { labels: { ...node.labels, ...membershipLabels(group) } });
}

function foreignNode(node: Node, now: number): ExpectedNode {
  const deadline = node.createdAt + FOREIGN_START;
  const lost = node.taints.some(({ key }) => key === 'node.kubernetes.io/unreachable');
  if (!isUsable(node) && !lost && now < deadline && node.terminatingAt === undefined) {
    return { node: started(node), state: 'upcoming', deadline };
  }
  if (!isHealthy(node)) return { node, state: 'broken' };
  return { node: withoutHold(node), state: 'ready' };
}

function withoutHold(node: Node): Node {
  if (!isHeld(node)) return node;
  return copyOf(node, { taints: node.taints.filter((taint) => !isHoldTaint(taint)) });
}

export function isHealthy({ ready, terminatingAt, taints }: Node): boolean {
  const isBeingRemoved = taints.some(({ key }) => REMOVAL_TAINTS.includes(key));
  return ready && terminatingAt === undefined && !isBeingRemoved;
}
