// Decides which nodes, present or on their way, count as room for pods.
import { TaintKey } from '../api/names.js';
import { withExpectedTaints } from '../fleet/expected-taints.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import { isHeld, isUsable, membershipLabels, type Node } from '../scheduling/node.js';
import { MINUTE } from '../time.js';
import { started, type Predictor } from './prediction.js';
import { driversDueBy } from './topology-labels.js';

export interface ExpectedNode {
  /** The node as it will be once it has started and its hold is released. */
  node: Node;
  machine?: Machine;
  state: 'ready' | 'upcoming' | 'broken' | 'leaving';
  /** The predicted attach limits, while no CSINode states the real ones. */
  attachLimits?: Record<string, number>;
  /** When we stop waiting for someone else's node to start, or for a CSI driver on ours. */
  deadline?: number;
}

/** How long someone else's new node may take to become usable. Ours have their own deadlines. */
const FOREIGN_START = 5 * MINUTE;
const REMOVAL_TAINTS = [TaintKey.draining, 'ToBeDeletedByClusterAutoscaler'];

/** The machine's Node. A later Node with the same name but another uid does not count. */
export function nodeOf(machine: Machine, nodes: Map<string, Node>): Node | undefined {
  const node = nodes.get(machine.nodeName ?? '');
  return !machine.nodeUid || node?.uid === machine.nodeUid ? node : undefined;
}

/** A size that has left the catalogue is rebuilt from the machine's record. */
export function offeringOf(machine: Machine, group: Group): Offering {
  const { offering: id, zone, cpu, memoryMB, monthlyPrice } = machine;
  const sizes = group.catalogue.filter((offering) => answersTo(offering, id));
  const listed = sizes.find((offering) => offering.zone === zone) ?? sizes[0];
  const allocatable = { cpu: String(cpu), memory: `${memoryMB}Mi` };
  const { machineType, spot } = machine.grant ?? {};
  return { id, machineType, spot, cpu, memoryMB, monthlyPrice, allocatable, ...listed, zone };
}

export function expectedNodesOf(
  { nodes, fleet, now }: { nodes: Node[]; fleet: Fleet; now: number },
  predictor: Predictor,
): ExpectedNode[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const groups = new Map(fleet.groups.map((group) => [group.key, group]));
  const expectedNodes: ExpectedNode[] = [];
  for (const machine of fleet.machines) {
    if (machine.state === 'gone') continue;
    const group = groups.get(machine.group);
    const present = nodeOf(machine, byName);
    const node = present && withExpectedTaints(present, machine, group);
    if (node) byName.delete(node.name);
    const arriving =
      machine.state === 'arriving' && group && arrivingNode(machine, group, node, predictor);
    if (arriving) expectedNodes.push(arriving);
    else if (node)
      expectedNodes.push(withDrivers(joinedNode(machine, node), group, { predictor, now }));
  }
  return [...expectedNodes, ...[...byName.values()].map((node) => foreignNode(node, now))];
}

function arrivingNode(
  machine: Machine,
  group: Group,
  node: Node | undefined,
  predictor: Predictor,
): ExpectedNode | undefined {
  const choice = { group, offering: offeringOf(machine, group) };
  try {
    return {
      node: node ? predictor.finished(node, choice) : predictor.node(choice, machine.key),
      machine,
      state: 'upcoming',
      attachLimits: predictor.attachLimits(choice),
    };
  } catch {
    // The group's offering cannot be read. Listing the purchase options reports that.
    return undefined;
  }
}

function joinedNode(machine: Machine, real: Node): ExpectedNode {
  const labels = { ...real.labels, ...membershipLabels(machine.group) };
  const node = { ...real, labels };
  if (machine.state === 'leaving' || machine.state === 'unresolved') {
    return { node, machine, state: 'leaving' };
  }
  if (!isHealthy(node)) return { node, machine, state: 'broken' };
  // The not-ready taint outlasts the condition by a moment.
  return { node: started(node), machine, state: isHeld(node) ? 'upcoming' : 'ready' };
}

/** Gives a new node the labels that its CSI drivers will add once they have started. */
function withDrivers(
  expected: ExpectedNode,
  group: Group | undefined,
  { predictor, now }: { predictor: Predictor; now: number },
): ExpectedNode {
  const { node, machine, state } = expected;
  if (!machine || !group || state === 'leaving' || state === 'broken') return expected;
  if (driversDueBy(machine, node, now) <= now) return expected;
  const choice = { group, offering: offeringOf(machine, group) };
  const awaited = predictor.awaitingDrivers(machine, node, choice, now);
  if (!awaited) return expected;
  return {
    ...expected,
    node: awaited.node,
    // While the node cannot mount volumes, no pod may be evicted in the hope of moving there.
    state: awaited.blocksVolumes ? 'upcoming' : state,
    attachLimits: predictor.attachLimits(choice),
    deadline: awaited.deadline,
  };
}

function foreignNode(node: Node, now: number): ExpectedNode {
  const deadline = node.createdAt + FOREIGN_START;
  const lost = node.taints.some(({ key }) => key === 'node.kubernetes.io/unreachable');
  if (!isUsable(node) && !lost && now < deadline && node.terminatingAt === undefined) {
    return { node: started(node), state: 'upcoming', deadline };
  }
  if (!isHealthy(node)) return { node, state: 'broken' };
  const taints = node.taints.filter(({ key }) => key !== TaintKey.hold);
  return { node: { ...node, taints }, state: 'ready' };
}

function isHealthy({ ready, terminatingAt, taints }: Node): boolean {
  const isBeingRemoved = taints.some(({ key }) => REMOVAL_TAINTS.includes(key));
  return ready && terminatingAt === undefined && !isBeingRemoved;
}
