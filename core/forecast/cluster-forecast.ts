import { compareText, copyOf, groupBy, sortBy } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import { readDemands } from '../demand/sources.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { Booking, placeBookings, requestsWithRoom } from '../provisioning-requests/bookings.js';
import { Consumers } from '../provisioning-requests/consumers.js';
import type { Cluster } from '../scheduling/cluster.js';
import {
  holdsResources,
  isMovable,
  isWorthMoving,
  needsNode,
  type Pod,
} from '../scheduling/pod.js';
import { quickCheck, NODE_FILTERS } from '../scheduling/quick-check.js';
import { Simulation } from '../scheduling/simulation.js';
import { holdValueOf } from '../scheduling/taints.js';
import { capsOf, type Cap } from './caps.js';
import { expectedNodesOf, type ExpectedNode } from './expected-nodes.js';
import { currentUnhelpful, PurchaseOptions } from './purchase-options.js';
import type { Purchase } from './option.js';
import {
  placeAll,
  placeGranted,
  placeGrantedFirst,
  unplaced,
  type ForecastNode,
} from './placement.js';
import { placeReserved, reservedMachines } from './reserved-room.js';
import { driversDueBy } from './topology-labels.js';

/** Everything that a plan is made from. */
export interface World {
  cluster: Cluster;
  fleet: Fleet;
  now: number;
}

/** The cluster as it will be once arriving machines have joined and leaving ones are gone. */
export interface ClusterForecast {
  world: World;
  /** A machine with no Node yet appears under its key. Broken nodes take no pods. */
  simulation: Simulation;
  purchaseOptions: PurchaseOptions;
  caps: Cap[];
  nodes: ForecastNode[];
  /** The unschedulable pods, oldest first. */
  pending: Pod[];
  /** The pods that must move off leaving machines, or are stopping there and will be made again, oldest first. */
  displaced: Pod[];
  /** The required and the booked demand. Those of its pods that have room are placed in the simulation. */
  demands: Demand[];
  /** The ProvisioningRequests that hold room. */
  bookings: Booking[];
  consumers: Consumers;
}

/**
 * Builds the forecast, and places the pods of the required demand wherever there is room.
 *
 * @param upcomingFirst Upcoming nodes get the pods that they were bought for, even those that a
 *   ready node has room for.
 */
export function simulateWorkloads(world: World, { upcomingFirst = false } = {}): ClusterForecast {
  const { cluster, fleet, now } = world;
  const simulation = new Simulation(cluster);
  const purchaseOptions = new PurchaseOptions(simulation, world);
  const { predictor } = purchaseOptions;
  const unsorted = expectedNodesOf({ nodes: cluster.nodes, fleet, now }, predictor);
  const expectedNodes = sortBy(unsorted, [({ node }) => node.name]);
  const bound = groupBy(cluster.pods.filter(holdsResources), ({ nodeName }) => nodeName);
  const inState = (...states: ExpectedNode['state'][]): ExpectedNode[] =>
    expectedNodes.filter(({ state }) => states.includes(state));
  const podsOn = ({ node }: ExpectedNode): Pod[] => bound.get(node.name) ?? [];
  const reserved = reservedMachines(fleet.machines);
  const add = (expected: ExpectedNode): ForecastNode => {
    const { node, machine, state, deadline } = expected;
    const attachLimits = predictor.hasDriver(node) ? undefined : expected.attachLimits;
    const simNode = simulation.addNode(node, attachLimits);
    for (const pod of podsOn(expected)) simulation.place(pod, simNode);
    if (state === 'broken') simulation.exclude(simNode);
    simNode.isNew = state === 'upcoming' || (!!machine && now < driversDueBy(machine, node, now));
    simNode.unhelpfulClasses = machine && unhelpfulClassesOn(machine, world);
    purchaseOptions.expectDaemons(simNode);
    const upcoming = state === 'upcoming';
    const isReserved = upcoming && reserved.has(machine?.key ?? '');
    return { simNode, machine, deadline, upcoming, isReserved };
  };
  const pending = cluster.pods.filter(needsNode).sort(byAge);
  const displaced = inState('leaving')
    .flatMap((leaving) => podsOn(leaving).map((pod) => successorOf(pod, leaving.machine) ?? pod))
    .filter(isWorthMoving)
    .sort(byAge);
  const consumers = new Consumers(cluster.pods, fleet.provisioning);
  const consuming = consumers.withoutPurchase(pending);
  const input = { fleet, pending, displaced, consumers: new Set(consuming), podsIn: () => [] };
  const required = readDemands('required', input);
  const wanted = required.flatMap(({ pods }) => pods);
  const requests = requestsWithRoom(fleet);

  // Ready nodes fill first, as they will in the cluster. This also repeats the steps of the plan
  // that bought the upcoming nodes, so each of those finds the pods that it was bought for.
  const ready = inState('ready', 'broken').map(add);
  const nominees = cluster.pods.filter((pod) => pod.nominatedNodeName && !pod.nodeName);
  const upcomingNames = new Set(inState('upcoming').map(({ node }) => node.name));
  const admitted = admittedToHeldNodes(cluster);
  const isForUpcoming = (pod: Pod): boolean =>
    upcomingNames.has(pod.nominatedNodeName ?? admitted.get(pod) ?? '');
  const forReady = wanted.filter((pod) => !isForUpcoming(pod));
  honourNominations(simulation, nominees);
  if (!upcomingFirst && requests.length === 0) placeGrantedFirst(simulation, forReady, ready);
  const upcoming = inState('upcoming').map(add);
  honourNominations(simulation, nominees);
  honourAdmissions(simulation, admitted);
  for (const node of upcoming) if (node.isReserved) placeReserved(simulation, wanted, node);
  const nodes = [...ready, ...upcoming];
  // Booked room is not counted for other pods, so those wait until every booking has its place.
  const bookings = requests.map((request) => new Booking(request, simulation, consumers));
  placeBookings(bookings, nodes);
  if (!upcomingFirst && requests.length > 0) placeGrantedFirst(simulation, forReady, ready);
  if (upcomingFirst) placeGranted(simulation, wanted, upcoming);
  if (upcomingFirst || upcoming.length > 0) placeGrantedFirst(simulation, wanted, nodes);
  seatConsumers({ simulation, nodes, bookings, consumers }, consuming);

  const demands = [...required, ...readDemands('booked', { ...input, bookings })];
  const foreign = expectedNodes.filter(({ machine }) => !machine).map(({ node }) => node);
  const caps = capsOf(fleet, foreign);
  const forPods = { pending, displaced, demands, bookings, consumers };
  return { world, simulation, purchaseOptions, caps, nodes, ...forPods };
}

/** Consumers take their bookings' places. Those that have no place there get any room that is left. */
function seatConsumers(
  forecast: Pick<ClusterForecast, 'simulation' | 'nodes' | 'bookings' | 'consumers'>,
  pending: Pod[],
): void {
  const { simulation, nodes, bookings, consumers } = forecast;
  for (const booking of bookings) {
    booking.placeOn(nodes);
    booking.seatConsumers();
  }
  const others = unplaced(simulation, pending).filter((pod) => !consumers.isEarly(pod));
  const simNodes = others.length > 0 ? nodes.map(({ simNode }) => simNode) : [];
  placeAll(simulation, others, simNodes);
}

/** Reads the spare demand, and places its pods where they fit on present and planned nodes. */
export function placeSpareDemand(forecast: ClusterForecast, planned: Purchase[]): Demand[] {
  const { world, simulation, nodes, pending, displaced } = forecast;
  const nodesOf = (group: Group | undefined): ForecastNode[] => [
    ...nodes.filter(({ machine }) => !group || machine?.group === group.key),
    ...planned
      .filter((purchase) => !group || purchase.group.key === group.key)
      .map(({ simNode }) => ({ simNode, upcoming: true })),
  ];
  const podsIn = (group: Group): Pod[] =>
    nodesOf(group).flatMap(({ simNode }) => [...simNode.pods]);
  const demands = readDemands('spare', { fleet: world.fleet, pending, displaced, podsIn });
  for (const { pods, group } of demands) placeGrantedFirst(simulation, pods, nodesOf(group));
  return demands;
}

/** A nominated pod gets its node before it fits, if pods there can be preempted. */
function honourNominations(simulation: Simulation, nominees: Pod[]): void {
  for (const pod of unplaced(simulation, nominees).filter(isMovable)) {
    const simNode = simulation.node(pod.nominatedNodeName ?? '');
    if (!simNode || simNode.excluded) continue;
    if (quickCheck(simulation.podClasses.of(pod), simNode, NODE_FILTERS)) continue;
    const isPreemptible = (other: Pod): boolean =>
      other.terminatingAt !== undefined || other.priority < pod.priority;
    if (simulation.fitsIgnoringOrder(pod, simNode) || [...simNode.pods].some(isPreemptible)) {
      simulation.place(pod, simNode);
    }
  }
}

/** The name of the held node whose hold each pod was last given a toleration of. */
function admittedToHeldNodes({ nodes, pods }: Cluster): Map<Pod, string> {
  const names = new Map(nodes.map((node) => [holdValueOf(node), node.name]));
  const admitted = new Map<Pod, string>();
  for (const pod of pods) {
    const value = pod.toleratedHolds?.findLast((each) => names.has(each));
    if (value && !pod.nodeName && isMovable(pod)) admitted.set(pod, names.get(value)!);
  }
  return admitted;
}

/** A toleration cannot be taken back, so a pod stays with its held node for as long as it fits. */
function honourAdmissions(simulation: Simulation, admitted: Map<Pod, string>): void {
  for (const [pod, name] of admitted) {
    const simNode = simulation.node(name);
    if (!simNode || simulation.nodeOf(pod)) continue;
    if (simulation.fitsIgnoringOrder(pod, simNode)) simulation.place(pod, simNode);
  }
}

function unhelpfulClassesOn(machine: Machine, { fleet, now }: World): Set<string> | undefined {
  const group = fleet.groups.find(({ key }) => key === machine.group);
  const own = currentUnhelpful(group, now).filter(({ offering }) => offering === machine.offering);
  return own.length > 0 ? new Set(own.map(({ shape }) => shape)) : undefined;
}

/** A StatefulSet replaces an evicted pod only once it has stopped, so its room must be kept until then. */
function successorOf(pod: Pod, machine: Machine | undefined): Pod | undefined {
  if (pod.terminatingAt === undefined || pod.owner?.kind !== 'StatefulSet') return undefined;
  const wasEvicted = machine?.evictedPods?.includes(pod.key);
  return wasEvicted ? copyOf(pod, { terminatingAt: undefined }) : undefined;
}

function byAge(first: Pod, second: Pod): number {
  return first.createdAt - second.createdAt || compareText(first.key, second.key);
}
