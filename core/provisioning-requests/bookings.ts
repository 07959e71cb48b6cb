// Keeps a request's room in the forecast, from the plan that finds it until its booking ends.
import { groupBy, sortBy, tally } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { countsTowardSize } from '../fleet/machine.js';
import { placeAll, unplaced, type ForecastNode } from '../forecast/placement.js';
import type { Pod } from '../scheduling/pod.js';
import type { Shape } from '../scheduling/shape.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { matcherOf, type Consumers } from './consumers.js';
import { isBookedFor } from './holds.js';
import { attemptOf, attemptOfMachine } from './machines.js';
import { placeholdersOf } from './pod-sets.js';
import { openRequests, type Request } from './request.js';

/** One pod set of a request, in one simulation. */
interface Places {
  shape: Shape;
  /** The id by which a grant counts these pods. */
  classId: string;
  /** One for each pod that no consumer stands for. */
  placeholders: Pod[];
  consumers: Pod[];
}

/** The room of one request. Each of its pods is a placeholder until a consumer takes its place. */
export class Booking {
  private readonly sets: Places[];
  private readonly match: ReturnType<typeof matcherOf<Places>>;

  constructor(
    readonly request: Request,
    private readonly simulation: Simulation,
    private readonly consumers: Consumers,
  ) {
    this.sets = request.podSets.map((set) => {
      const placeholders = placeholdersOf(set, set.count);
      const { id: classId } = simulation.podClasses.of(placeholders[0]!);
      return { shape: placeholders[0]!.shape, classId, placeholders, consumers: [] };
    });
    this.match = matcherOf(this.sets);
    // The forecast has placed the consumers that are nominated, or that tolerate a hold.
    const settled = consumers.unbound(request).filter((pod) => simulation.nodeOf(pod));
    for (const pod of [...consumers.bound(request), ...settled]) {
      const set = this.match(pod, ({ placeholders }) => placeholders.length > 0);
      set?.placeholders.pop();
      set?.consumers.push(pod);
    }
  }

  get placeholders(): Pod[] {
    return this.sets.flatMap(({ placeholders }) => placeholders);
  }

  /** Some of its pods have a required affinity to other pods. */
  get mustRunTogether(): boolean {
    return this.sets.some(({ shape }) => shape.affinity.length > 0);
  }

  /** By pod set, how many of its pods have yet to be created. */
  get awaited(): number[] {
    const left = new Map(this.sets.map((set) => [set, set.placeholders.length]));
    for (const pod of unplaced(this.simulation, this.consumers.unbound(this.request))) {
      const set = this.match(pod, (each) => left.get(each)! > 0);
      if (set) left.set(set, left.get(set)! - 1);
    }
    return [...left.values()];
  }

  /** Gives each machine that was bought for the request the pods that it was bought for. */
  placeGranted(own: ForecastNode[]): void {
    const { simulation } = this;
    for (const [classId, sets] of groupBy(this.sets, (set) => set.classId)) {
      const queue = sets.flatMap(({ placeholders }) => placeholders).reverse();
      const taken = new Map<SimulatedNode | undefined, number>();
      for (const pod of sets.flatMap(({ consumers }) => consumers)) {
        tally(taken, simulation.nodeOf(pod) ?? simulation.node(pod.nodeName ?? ''), 1);
      }
      for (const { simNode, machine } of own) {
        const granted = machine?.grant?.pods?.find(({ shape }) => shape === classId)?.count ?? 0;
        for (let left = granted - (taken.get(simNode) ?? 0); left > 0; left--) {
          const pod = queue.at(-1);
          if (!pod || !simulation.fitsIgnoringOrder(pod, simNode)) break;
          simulation.place(queue.pop()!, simNode);
        }
      }
    }
  }

  /** Places as many of the placeholders that have no room as fit. Returns the others. */
  placeOn(nodes: { simNode: SimulatedNode }[]): Pod[] {
    const { simulation, placeholders } = this;
    const simNodes = nodes.map(({ simNode }) => simNode);
    const pods = unplaced(simulation, placeholders);
    const [term] = this.sets.flatMap(({ shape }) => shape.affinity);
    // The first pod decides where the others must go, so it goes where they all fit, if they do anywhere.
    if (term && pods.length === placeholders.length) {
      const mark = simulation.checkpoint();
      for (const domain of groupBy(
        simNodes,
        ({ node }) => node.labels[term.topologyKey],
      ).values()) {
        if (placeAll(simulation, pods, domain).length === 0) return [];
        simulation.rollback(mark);
      }
    }
    return placeAll(simulation, pods, simNodes);
  }

  /** Puts each consumer that has no node where one of its placeholders is. */
  seatConsumers(): void {
    const { simulation, request } = this;
    if (request.phase !== 'Booked') return;
    const seats = new Map(this.sets.map((set) => [set, this.seatsOf(set)]));
    const replaced = new Set<Pod>();
    for (const pod of unplaced(simulation, this.consumers.unbound(request))) {
      const set = this.match(pod, (each) => seats.get(each)!.length > 0);
      const seat = set && this.takeSeat(pod, seats.get(set)!);
      if (!seat) continue;
      replaced.add(seat);
      set.consumers.push(pod);
    }
    for (const set of this.sets) {
      set.placeholders = set.placeholders.filter((pod) => !replaced.has(pod));
    }
  }

  /**
   * The placeholders that have room, the first to be taken last. Pods may come one at a time, so
   * those that spread must take the domains in turn.
   */
  private seatsOf({ shape, placeholders, consumers }: Places): Pod[] {
    const { simulation } = this;
    let seats = placeholders.filter((pod) => simulation.nodeOf(pod));
    for (const { topologyKey } of shape.spread) {
      const domainOf = (pod: Pod): string | undefined =>
        simulation.nodeOf(pod)?.node.labels[topologyKey];
      const taken = new Map<string | undefined, number>();
      for (const pod of consumers) tally(taken, domainOf(pod), 1);
      seats = sortBy(seats, [(pod) => tally(taken, domainOf(pod), 1)]);
    }
    return seats.reverse();
  }

  /** Returns the placeholder whose place the pod has taken, and takes it off the list. */
  private takeSeat(pod: Pod, seats: Pod[]): Pod | undefined {
    const { simulation } = this;
    const tried = new Set<SimulatedNode>();
    for (let at = seats.length - 1; at >= 0; at--) {
      const seat = seats[at]!;
      const simNode = simulation.nodeOf(seat)!;
      if (tried.has(simNode)) continue;
      tried.add(simNode);
      simulation.unplace(seat);
      const fits = simulation.fitsIgnoringOrder(pod, simNode);
      simulation.place(fits ? pod : seat, simNode);
      if (fits) return seats.splice(at, 1)[0];
    }
    return undefined;
  }
}

/** The requests that hold room: those that are booked, oldest booking first, then those under way. */
export function requestsWithRoom(fleet: Fleet): Request[] {
  const open = openRequests(fleet);
  if (open.length === 0) return [];
  const attempts = new Set(fleet.machines.filter(countsTowardSize).map(attemptOfMachine));
  const holding = open.filter(
    (one) => one.phase === 'Booked' || one.isUnderWay || attempts.has(attemptOf(one)),
  );
  return sortBy(holding, ({ phase, deadline, createdAt, key }) => [
    phase !== 'Booked',
    phase === 'Booked' ? deadline : createdAt,
    key,
  ]);
}

/**
 * Places the bookings ahead of all other pods: on their own machines, on the nodes that are held for
 * them, and then on open nodes. Machines that are on their way for other pods are left to those.
 */
export function placeBookings(bookings: Booking[], nodes: ForecastNode[]): void {
  if (bookings.length === 0) return;
  const byAttempt = groupBy(nodes, ({ machine }) => machine && attemptOfMachine(machine));
  const own = ({ request }: Booking): ForecastNode[] => byAttempt.get(attemptOf(request)) ?? [];
  const open = nodes.filter(({ upcoming }) => !upcoming);
  for (const booking of bookings) booking.placeGranted(own(booking));
  for (const booking of bookings) {
    const held = nodes.filter(({ simNode }) => isBookedFor(simNode.node, booking.request));
    booking.placeOn([...new Set([...own(booking), ...held, ...open])]);
  }
}
