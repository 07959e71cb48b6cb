// kube-scheduler spreads pods, so a tightly packed plan comes true only if each node is held
// (tainted) and the pods that are planned for it are the only ones that tolerate its hold.
import { groupBy, minBy, sortBy, uniqBy } from '../collections.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import { placeSpareDemand, simulateWorkloads, type World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import { choiceOf } from '../forecast/option.js';
import { reservedMachines } from '../forecast/reserved-room.js';
import { holdDeadlineOf, isHeld, isUsable, type Node } from '../scheduling/node.js';
import { isMovable, type Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import { selectsNode, type SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { holdKeepsOff, holdValueOf } from '../scheduling/taints.js';
import { isUnschedulable } from '../scheduling/untried.js';
import { SECOND } from '../time.js';
import { headroomIn, isSpoiledByOpenRoom } from './launches.js';

export interface HoldRelease {
  /** Give each of these pods a toleration of the hold that has this value. */
  admit: { pod: Pod; value: string }[];
  /** The nodes to release now. Nominate all of their pods before removing any hold. */
  release: { node: string; nominate: Pod[] }[];
  recheckAt?: number;
}

interface HoldReleaseWorld extends World {
  /** The default is true. */
  mayPatchPods?: boolean;
  /** The uids of the pods that the API server would not give a toleration. */
  refusedPods?: Set<string>;
}

interface Member {
  machine: Machine;
  node?: Node;
  usable: boolean;
}

interface HeldNode {
  node: Node;
  usable: boolean;
  deadline: number;
  /** When it is released if its pods cannot be given tolerations. */
  withPlanAt: number;
  /** It keeps room for a drain, whose own timeout ends the hold. */
  isReserved?: boolean;
}

/** Where the forecast puts the pods that have no node. */
interface Placements {
  simulation: Simulation;
  /** By the name of the node that they are planned for, if it takes no other pods yet. */
  planned: Map<string, Pod[]>;
  /** Those that cannot be bound until a driver has started, which the hold may keep off. */
  awaitingDriver: Set<Pod>;
  /** One pod of each class among the others. */
  rivals: Pod[];
  /** The placeholders of the groups' headroom. */
  headroom: Pod[];
}

/** A node change makes the scheduler retry pods, which clears nominations, so we wait. */
const QUIET = 2 * SECOND;

export function planHoldRelease(world: HoldReleaseWorld): HoldRelease {
  const { now, mayPatchPods = true, refusedPods } = world;
  const held = sortBy(heldNodesOf(world), [({ node }) => node.name]);
  const placements = held.some(({ usable }) => usable) ? placementsOf(world, held) : undefined;
  const admit: HoldRelease['admit'] = [];
  const release: HoldRelease['release'] = [];
  const later: number[] = [];
  for (const { node, usable, deadline, withPlanAt, isReserved } of held) {
    const pods = (usable && placements?.planned.get(node.name)) || [];
    const value = holdValueOf(node);
    // An unusable node is also released at its deadline, because it may be waiting for a DaemonSet,
    // such as a device plugin, that does not tolerate the hold.
    let at = usable ? withPlanAt : deadline;
    if (usable && placements && value && mayPatchPods) {
      const lacking = pods.filter(({ toleratedHolds }) => !toleratedHolds?.includes(value));
      const allowed = lacking.filter(({ uid }) => !refusedPods?.has(uid));
      if (allowed.length === lacking.length) {
        at = isReserved ? Infinity : needsHold(node, placements) ? deadline : now;
      }
      if (at > now) admit.push(...allowed.map((pod) => ({ pod, value })));
    }
    if (at > now) later.push(at);
    else release.push({ node: node.name, nominate: pods.filter(isUnschedulable) });
  }
  return { admit, release, recheckAt: minBy(later.filter(Number.isFinite), (at) => at) };
}

/**
 * A usable node is held until its pods are bound. Its headroom, and the pods that the hold itself keeps
 * waiting, such as a DaemonSet's, keep it while a pod that is planned for another node could take their room.
 * So does free room that would draw a pod away from the node that it prefers.
 */
function needsHold({ name }: Node, placements: Placements): boolean {
  const { simulation, planned, awaitingDriver, rivals, headroom } = placements;
  const pods = planned.get(name) ?? [];
  if (pods.some((pod) => !awaitingDriver.has(pod))) return true;
  const simNode = simulation.node(name);
  if (!simNode) return false;
  const mayStray = (pod: Pod): boolean =>
    isSpoiledByOpenRoom(pod.shape) && couldHost(simulation.podClasses.of(pod), simNode);
  if (rivals.some(mayStray)) return true;
  const spare = headroom.filter((pod) => simNode.pods.has(pod));
  const keptOff = [...pods, ...awaitedDaemonsOn(simNode), ...spare];
  if (keptOff.length === 0) return false;
  const mark = simulation.checkpoint();
  for (const pod of keptOff) simulation.unplace(pod);
  const isAtRisk = rivals.some((pod) => couldHost(simulation.podClasses.of(pod), simNode));
  simulation.rollback(mark);
  return isAtRisk;
}

function placementsOf(world: World, held: HeldNode[]): Placements {
  // The scheduler may give a ready node's spare room to any pod, so no pod gives up its place for it.
  const forecast = simulateWorkloads(world, { upcomingFirst: true });
  const { simulation, nodes, purchaseOptions } = forecast;
  const unbound = world.cluster.pods.filter((pod) => !pod.nodeName && isMovable(pod));
  const byNode = groupBy(unbound, (pod) => simulation.nodeOf(pod));
  const usable = new Map(held.filter((each) => each.usable).map(({ node }) => [node.name, node]));
  const planned = new Map<string, Pod[]>();
  const awaitingDriver = new Set<Pod>();
  for (const { simNode, deadline } of nodes.filter(({ upcoming }) => upcoming)) {
    const pods = byNode.get(simNode) ?? [];
    planned.set(simNode.name, pods);
    const node = usable.get(simNode.name);
    if (!node) continue;
    // The forecast gives a node of ours a deadline only while it lacks a driver's labels.
    const lacksDriver =
      deadline !== undefined ||
      (!purchaseOptions.predictor.hasDriver(node) && awaitedDaemonsOn(simNode).length > 0);
    const needsDriver = (pod: Pod): boolean =>
      pod.claims.length > 0 || !selectsNode(pod.shape, node);
    if (lacksDriver) for (const pod of pods.filter(needsDriver)) awaitingDriver.add(pod);
    // A driver that tolerates the hold publishes its devices while the node is kept for their pods.
    if (simNode.node.expectedDevices && holdKeepsOff(awaitedDaemonsOn(simNode), node)) {
      for (const pod of pods) if (pod.shape.claimsDevices) awaitingDriver.add(pod);
    }
  }
  const others = [...planned.values()].flat().filter((pod) => !awaitingDriver.has(pod));
  const rivals = uniqBy(others, (pod) => simulation.podClasses.of(pod));
  const headroom = headroomIn(placeSpareDemand(forecast, []));
  return { simulation, planned, awaitingDriver, rivals, headroom };
}

function awaitedDaemonsOn({ pods }: SimulatedNode): Pod[] {
  return [...pods].filter(({ daemon, nodeName }) => daemon && !nodeName);
}

/** A held node whose machine is leaving is left out, so it is never released. */
function heldNodesOf({ cluster, fleet }: World): HeldNode[] {
  if (!cluster.nodes.some(isHeld)) return [];
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const members = fleet.machines
    .filter(({ state }) => state !== 'gone')
    .map((machine): Member => {
      const node = nodeOf(machine, nodes);
      if (!node) return { machine, usable: false };
      const group = fleet.groups.find(({ key }) => key === machine.group);
      const offering = group && choiceOf(machine, group).offering;
      // A hold gets its value just before the machine is Ready, so until then one may be coming.
      const awaitsValue = machine.state === 'arriving' && !holdValueOf(node);
      return { machine, node, usable: !awaitsValue && isUsable(node, group, offering) };
    });
  const owned = new Set(members.map(({ node }) => node));
  const orphans = cluster.nodes.filter((node) => isHeld(node) && !owned.has(node));
  // A node with no machine is released at once, unless it may yet be matched to one.
  const mayBeMatched = members.some(({ machine, node }) => machine.state === 'arriving' && !node);
  const plans = groupBy(
    members.filter(({ machine }) => countsTowardSize(machine)),
    ({ machine }) => machine.grant?.plan ?? machine.key,
  );
  const reserved = reservedMachines(fleet.machines);
  return [
    ...orphans.map((node) => {
      const deadline = mayBeMatched ? holdDeadlineOf(node) : 0;
      return { node, usable: false, deadline, withPlanAt: deadline };
    }),
    ...[...plans.values()].flatMap((plan) => heldNodesOfPlan(plan, reserved)),
  ];
}

function heldNodesOfPlan(members: Member[], reserved: Set<string>): HeldNode[] {
  const held = members.flatMap(({ machine, node, usable }) => {
    if (!node || !isHeld(node)) return [];
    return { node, usable, deadline: holdDeadlineOf(node), isReserved: reserved.has(machine.key) };
  });
  const changes = members.flatMap(({ node, machine }) => [
    node?.createdAt ?? 0,
    node?.readySince ?? 0,
    machine.readyAt ?? 0,
  ]);
  const deadlines = held.filter(({ usable }) => usable).map(({ deadline }) => deadline);
  const withPlanAt = members.every(({ usable }) => usable)
    ? Math.min(Math.max(...new Set(changes)) + QUIET, Math.max(...deadlines))
    : Math.min(...deadlines);
  return held.map((each) => ({ ...each, withPlanAt }));
}
