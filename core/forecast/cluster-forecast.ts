import { compareText, groupBy } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Machine } from '../fleet/machine.js';
import type { Cluster } from '../scheduling/cluster.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { holdsResources, isExpendable, isMovable, needsNode, type Pod } from '../scheduling/pod.js';
import { Simulation } from '../scheduling/simulation.js';
import { expectedNodesOf, type ExpectedNode } from './expected-nodes.js';
import { capsOf, type Cap } from './caps.js';
import { headroomPods } from '../demand/headroom.js';
import { Market } from './market.js';
import { followGrants, placeAll, unplaced, type Granted } from './placement.js';
import { quickCheck, NODE_FILTERS } from '../scheduling/quick-check.js';

export interface World {
  cluster: Cluster;
  fleet: Fleet;
  now: number;
}

/** A host in the simulation, with the machine behind it unless it is someone else's. */
export interface ForecastNode extends Granted {
  machine?: Machine;
  deadline?: number;
}

/** The cluster as it will be once what is on its way has come and what is leaving has gone. */
export interface ClusterForecast {
  world: World;
  /** A machine with no Node yet is a host named by its key. Broken nodes are closed hosts. */
  simulation: Simulation;
  market: Market;
  caps: Cap[];
  rooms: ForecastNode[];
  /** The pods that need a node. Those with room are placed in the simulation. */
  pending: Pod[];
  /** The pods of leaving machines, likewise. */
  displaced: Pod[];
}

/** The fleet with its pending pods and the pods of leaving machines in place. */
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
    return { host, machine, deadline, grant: machine?.grant, unopened: state === 'unopened' };
  };
  const pending = cluster.pods.filter(needsNode).sort(byAge);
  const displaced = within('leaving').flatMap(podsOn).filter(isWorthMoving).sort(byAge);
  const homeless = [...displaced, ...pending.filter((pod) => !isExpendable(pod))];

  // What is open now fills first, as it will in the cluster. It also makes this plan retrace the
  // one that bought the rest, so that each of those machines finds its pods still waiting.
  const open = within('open', 'broken').map(add);
  const nominees = cluster.pods.filter((pod) => pod.nominatedNodeName && !pod.nodeName);
  const unopenedNames = new Set(within('unopened').map(({ node }) => node.name));
  const isPromised = (pod: Pod): boolean => unopenedNames.has(pod.nominatedNodeName ?? '');
  honourNominations(simulation, nominees);
  settle(
    simulation,
    homeless.filter((pod) => !isPromised(pod)),
    open,
  );
  const unopened = within('unopened').map(add);
  honourNominations(simulation, nominees);
  const rooms = [...open, ...unopened];
  if (unopened.length > 0) settle(simulation, homeless, rooms);

  const foreign = berths.filter(({ machine }) => !machine).map(({ node }) => node);
  const caps = capsOf(fleet, foreign);
  return { world, simulation, market, caps, rooms, pending, displaced };
}

/** Places each group's headroom where it fits, and returns all of it, placed or not. */
export function keepHeadroom(
  { world, simulation, rooms }: ClusterForecast,
  planned: { group: { key: string }; host: SimulatedNode }[],
): Pod[] {
  return world.fleet.groups
    .filter(({ spec }) => spec.headroom)
    .flatMap((group) => {
      const own: Granted[] = [
        ...rooms.filter(({ machine }) => machine?.group === group.key),
        ...planned
          .filter((each) => each.group.key === group.key)
          .map(({ host }) => ({ host, unopened: true })),
      ];
      const pods = headroomPods(
        group,
        own.map(({ host }) => host),
      );
      settle(simulation, pods, own);
      return pods;
    });
}

function settle(simulation: Simulation, pods: Pod[], rooms: Granted[]): void {
  const rest = followGrants(simulation, unplaced(simulation, pods), rooms);
  placeAll(
    simulation,
    rest,
    rooms.map(({ host }) => host),
  );
}

/** A nominee may not fit yet: the pods that it preempts are still leaving. */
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
