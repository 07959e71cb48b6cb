import { compareText, groupBy } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Machine } from '../fleet/machine.js';
import type { Cluster } from '../scheduling/cluster.js';
import { holdsResources, isExpendable, isMovable, needsNode, type Pod } from '../scheduling/pod.js';
import { Simulation } from '../scheduling/simulation.js';
import { expectedNodesOf, type ExpectedNode } from './expected-nodes.js';
import { capsOf, type Cap } from './caps.js';
import { Market } from './market.js';
import { followGrants, placeAll, unplaced, type Granted } from './placement.js';
import { quickCheck, NODE_FILTERS } from '../scheduling/quick-check.js';
import type { Demand } from '../demand/demand.js';
import { readDemands } from '../demand/sources.js';
import type { Purchase } from './option.js';
import type { Group } from '../fleet/group.js';

/** Everything that a plan is made from. */
export interface World {
  cluster: Cluster;
  fleet: Fleet;
  now: number;
}

/** A node in the simulation. It has no `machine` if no NodeGroup owns it. */
export interface ForecastNode extends Granted {
  machine?: Machine;
  deadline?: number;
}

/** The cluster as it will be once arriving machines have joined and leaving ones are gone. */
export interface ClusterForecast {
  world: World;
  /** A machine with no Node yet appears under its key. Broken nodes take no pods. */
  simulation: Simulation;
  market: Market;
  caps: Cap[];
  rooms: ForecastNode[];
  /** The unschedulable pods, oldest first. */
  pending: Pod[];
  /** The pods that must move off leaving machines, oldest first. */
  displaced: Pod[];
  /** The required demand. Those of its pods that have room are placed in the simulation. */
  demands: Demand[];
}

/** Builds the forecast, and places the pods of the required demand wherever there is room. */
export function simulateWorkloads(world: World): ClusterForecast {
  const { cluster, fleet, now } = world;
  const simulation = new Simulation(cluster);
  const market = new Market(simulation, world);
  const berths = expectedNodesOf({ nodes: cluster.nodes, fleet, now }, market.predictor).sort(
    (first, second) => compareText(first.node.name, second.node.name),
  );
  const bound = groupBy(cluster.pods.filter(holdsResources), ({ nodeName }) => nodeName);
  const within = (...states: ExpectedNode['state'][]): ExpectedNode[] =>
    berths.filter(({ state }) => states.includes(state));
  const podsOn = ({ node }: ExpectedNode): Pod[] => bound.get(node.name) ?? [];
  const add = (berth: ExpectedNode): ForecastNode => {
    const { node, machine, state, deadline } = berth;
    const host = simulation.addNode(
      node,
      market.predictor.hasDriver(node) ? undefined : berth.attachLimits,
    );
    for (const pod of podsOn(berth)) simulation.place(pod, host);
    if (state === 'broken') simulation.close(host);
    host.refuses = refusedBy(machine, world);
    market.expectDaemons(host);
    return { host, machine, deadline, grant: machine?.grant, unopened: state === 'upcoming' };
  };
  const pending = cluster.pods.filter(needsNode).sort(byAge);
  const displaced = within('leaving').flatMap(podsOn).filter(isWorthMoving).sort(byAge);
  const demands = readDemands('required', { fleet, pending, displaced, podsIn: () => [] });
  const wanted = demands.flatMap(({ pods }) => pods);

  // Ready nodes fill first, as they will in the cluster. This also repeats the steps of the plan
  // that bought the upcoming nodes, so each of those finds the pods that it was bought for.
  const open = within('ready', 'broken').map(add);
  const nominees = cluster.pods.filter((pod) => pod.nominatedNodeName && !pod.nodeName);
  const unopenedNames = new Set(within('upcoming').map(({ node }) => node.name));
  const isPromised = (pod: Pod): boolean => unopenedNames.has(pod.nominatedNodeName ?? '');
  honourNominations(simulation, nominees);
  settle(
    simulation,
    wanted.filter((pod) => !isPromised(pod)),
    open,
  );
  const unopened = within('upcoming').map(add);
  honourNominations(simulation, nominees);
  const rooms = [...open, ...unopened];
  if (unopened.length > 0) settle(simulation, wanted, rooms);

  const foreign = berths.filter(({ machine }) => !machine).map(({ node }) => node);
  const caps = capsOf(fleet, foreign);
  return { world, simulation, market, caps, rooms, pending, displaced, demands };
}

/** Reads the spare demand, and places its pods where they fit on present and planned nodes. */
export function placeSpareDemand(outlook: ClusterForecast, planned: Purchase[]): Demand[] {
  const { world, simulation, rooms, pending, displaced } = outlook;
  const nodesOf = (group: Group | undefined): Granted[] => [
    ...rooms.filter(({ machine }) => !group || machine?.group === group.key),
    ...planned
      .filter((purchase) => !group || purchase.group.key === group.key)
      .map(({ host }) => ({ host, unopened: true })),
  ];
  const podsIn = (group: Group): Pod[] => nodesOf(group).flatMap(({ host }) => [...host.pods]);
  const demands = readDemands('spare', { fleet: world.fleet, pending, displaced, podsIn });
  for (const { pods, group } of demands) settle(simulation, pods, nodesOf(group));
  return demands;
}

function settle(simulation: Simulation, pods: Pod[], rooms: Granted[]): void {
  const rest = followGrants(simulation, unplaced(simulation, pods), rooms);
  placeAll(
    simulation,
    rest,
    rooms.map(({ host }) => host),
  );
}

/**
 * A nominated pod gets its node even if it does not fit yet, as long as pods there can be
 * preempted.
 */
function honourNominations(simulation: Simulation, nominees: Pod[]): void {
  for (const pod of unplaced(simulation, nominees).filter(isMovable)) {
    const host = simulation.host(pod.nominatedNodeName ?? '');
    if (!host || host.closed || quickCheck(simulation.kinds.of(pod), host, NODE_FILTERS)) continue;
    const isVictim = (other: Pod): boolean =>
      other.terminatingAt !== undefined || other.priority < pod.priority;
    if (simulation.fitsIgnoringOrder(pod, host) || [...host.pods].some(isVictim)) {
      simulation.place(pod, host);
    }
  }
}

function refusedBy(machine: Machine | undefined, { fleet, now }: World): Set<string> | undefined {
  const entries = fleet.groups.find(({ key }) => key === machine?.group)?.status.unhelpful;
  if (!entries?.length) return undefined;
  const current = entries.filter(
    ({ offering, until }) => offering === machine?.offering && Date.parse(until) > now,
  );
  return new Set(current.map(({ shape }) => shape));
}

function isWorthMoving(pod: Pod): boolean {
  return isMovable(pod) && !isExpendable(pod);
}

function byAge(first: Pod, second: Pod): number {
  return first.createdAt - second.createdAt || compareText(first.key, second.key);
}
