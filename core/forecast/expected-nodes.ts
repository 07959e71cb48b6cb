// Which nodes, present or on their way, are room for pods.
import { withExpectedTaints } from '../fleet/expected-taints.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import { TaintKey } from '../api/names.js';
import { isHeld, isUsable, membershipLabels, type Node } from '../scheduling/node.js';
import { MINUTE } from '../time.js';
import { started, type Predictor } from './prediction.js';
import { driversDueBy } from './topology-labels.js';

export interface ExpectedNode {
  /** The node as it will be once it has started and opened. */
  node: Node;
  machine?: Machine;
  state: 'open' | 'unopened' | 'broken' | 'leaving';
  /** Set while it has no CSINode to say. */
  attachLimits?: Record<string, number>;
  /** When a node that is not ours, or the CSI driver of one that is, stops counting as on its way. */
  deadline?: number;
}

/** How long someone else's new node may take to become usable. Ours have their own deadlines. */
const FOREIGN_START = 5 * MINUTE;
const REMOVAL_TAINTS = [TaintKey.draining, 'ToBeDeletedByClusterAutoscaler'];

/** A later Node of the same name is not the machine's. */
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
  const berths: ExpectedNode[] = [];
  for (const machine of fleet.machines) {
    if (machine.state === 'gone') continue;
    const group = groups.get(machine.group);
    const present = nodeOf(machine, byName);
    const node = present && withExpectedTaints(present, machine, group);
    if (node) byName.delete(node.name);
    const arriving =
      machine.state === 'arriving' && group && expected(machine, group, node, predictor);
    if (arriving) berths.push(arriving);
    else if (node) berths.push(withDrivers(joined(machine, node), group, { predictor, now }));
  }
  return [...berths, ...[...byName.values()].map((node) => foreign(node, now))];
}

function expected(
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
      state: 'unopened',
      attachLimits: predictor.attachLimits(choice),
    };
  } catch {
    // The market reports the unreadable offering, and sells nothing of its group.
    return undefined;
  }
}

function joined(machine: Machine, real: Node): ExpectedNode {
  const labels = { ...real.labels, ...membershipLabels(machine.group) };
  const node = { ...real, labels };
  if (machine.state === 'leaving' || machine.state === 'unresolved') {
    return { node, machine, state: 'leaving' };
  }
  if (!isSound(node)) return { node, machine, state: 'broken' };
  // The not-ready taint outlasts the condition by a moment.
  return { node: started(node), machine, state: isHeld(node) ? 'unopened' : 'open' };
}

/** A CSI driver reaches a new node only after our hold has lifted. Its pods wait for that. */
function withDrivers(
  berth: ExpectedNode,
  group: Group | undefined,
  { predictor, now }: { predictor: Predictor; now: number },
): ExpectedNode {
  const { node, machine, state } = berth;
  if (!machine || !group || state === 'leaving' || state === 'broken') return berth;
  if (driversDueBy(machine, node, now) <= now) return berth;
  const choice = { group, offering: offeringOf(machine, group) };
  const awaited = predictor.awaitingDrivers(machine, node, choice, now);
  if (!awaited) return berth;
  return {
    ...berth,
    node: awaited.node,
    // No pod is evicted for it before volumes can follow.
    state: awaited.blocksVolumes ? 'unopened' : state,
    attachLimits: predictor.attachLimits(choice),
    deadline: awaited.deadline,
  };
}

function foreign(node: Node, now: number): ExpectedNode {
  const deadline = node.createdAt + FOREIGN_START;
  const lost = node.taints.some(({ key }) => key === 'node.kubernetes.io/unreachable');
  if (!isUsable(node) && !lost && now < deadline && node.terminatingAt === undefined) {
    return { node: started(node), state: 'unopened', deadline };
  }
  if (!isSound(node)) return { node, state: 'broken' };
  const taints = node.taints.filter(({ key }) => key !== TaintKey.hold);
  return { node: { ...node, taints }, state: 'open' };
}

function isSound({ ready, terminatingAt, taints }: Node): boolean {
  const doomed = taints.some(({ key }) => REMOVAL_TAINTS.includes(key));
  return ready && terminatingAt === undefined && !doomed;
}
