// Finds each request room for all of its pods, or takes none. Pending pods have been served before.
import type { Demand } from '../demand/demand.js';
import { readDemands } from '../demand/sources.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import { capsAfter, type Cap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Purchase } from '../forecast/option.js';
import type { PlannedPurchase } from '../scale-up/launches.js';
import { mayBuyTogether, mostAtOnce } from '../scale-up/pace.js';
import { counted } from '../text.js';
import { MINUTE, SECOND } from '../time.js';
import { Booking } from './bookings.js';
import { findRoom, type Obstacle, type Room } from './find-room.js';
import { attemptOf, isFor } from './machines.js';
import * as outcomes from './outcomes.js';
import type { PodSet } from './pod-sets.js';
import { progressOf } from './progress.js';
import { quotaProblem, quotasAfter, type QuotaLimit } from './quota.js';
import { openRequests, type Request } from './request.js';
import type { RequestOutcome } from './status.js';
import { dueForPlanning } from './turns.js';

interface RequestsPlan {
  /** The machines to buy now. */
  purchases: PlannedPurchase[];
  /** Those, and the machines that only wait for a cooldown or for others to arrive. */
  reserved: Purchase[];
  outcomes: RequestOutcome[];
  /** Some request lacks room. */
  isUnmet: boolean;
  /** The room that this plan has found for requests that held none before. */
  demands: Demand[];
  /** The names of the Nodes that requests count on, less those that a hold keeps from removal. */
  openNodes: string[];
  /** When a request may fare differently, though nothing in the cluster changes. */
  recheckTimes: number[];
}

/** No watch says when a cooldown ends, or when it is the turn of a request that was left out. */
const NEXT_LOOK = 15 * SECOND;
/** How long a request keeps its other machines while one that has failed still counts against a cap. */
const CLEAN_UP_TIME = 5 * MINUTE;

/** @param earlier The purchases that the same plan has made for pending pods and minimums. */
export function planRequests(forecast: ClusterForecast, earlier: Purchase[]): RequestsPlan {
  const { fleet } = forecast.world;
  const open = openRequests(fleet);
  const recheckTimes = open.flatMap(({ deadline, retries }) => [deadline, retries.at]);
  const pause = fleet.provisioning?.pause;
  if (pause) {
    const waiting = open.filter(({ phase }) => phase === 'Waiting');
    const paused = waiting.map((request) => outcomes.notChecked(request, pause));
    const nothing = { purchases: [], reserved: [], demands: [], openNodes: [], isUnmet: false };
    return { ...nothing, outcomes: paused, recheckTimes };
  }
  const plan = new RequestPlanner(forecast, earlier).plan(open);
  return { ...plan, recheckTimes: [...recheckTimes, ...plan.recheckTimes] };
}

class RequestPlanner {
  private readonly purchases: PlannedPurchase[] = [];
  private readonly reserved: Purchase[] = [];
  private quotas: QuotaLimit[];
  private isUnmet = false;
  private awaitsCaps = false;

  constructor(
    private readonly forecast: ClusterForecast,
    private readonly earlier: Purchase[],
  ) {
    this.quotas = forecast.world.fleet.provisioning?.quotas ?? [];
  }

  /** Requests that hold room already go first, and then the others from the oldest on. */
  plan(open: Request[]): RequestsPlan {
    const { bookings, simulation, consumers, world } = this.forecast;
    const started = new Set(bookings.map(({ request }) => request));
    const waiting = open.filter((request) => !started.has(request) && !request.problem);
    const due = dueForPlanning(waiting, world.now);
    const fresh = due.map((request) => new Booking(request, simulation, consumers));
    const found = [
      ...bookings.filter(({ request }) => !request.problem).map((each) => this.planFor(each)),
      ...fresh.map((each) => this.planFor(each)),
      ...open.flatMap((each) => (each.problem ? outcomes.unreadable(each, each.problem) : [])),
    ];
    const { purchases, reserved, isUnmet } = this;
    const isPutOff =
      due.length < waiting.length || purchases.length < reserved.length || this.awaitsCaps;
    const input = { fleet: world.fleet, pending: [], displaced: [], podsIn: () => [] };
    return {
      purchases,
      reserved,
      isUnmet,
      outcomes: found.filter((each) => each !== undefined),
      openNodes: this.openNodesOf([...bookings, ...fresh]),
      demands: readDemands('booked', { ...input, bookings: fresh }),
      recheckTimes: isPutOff ? [world.now + NEXT_LOOK] : [],
    };
  }

  private planFor(booking: Booking): RequestOutcome | undefined {
    const { simulation, consumers } = this.forecast;
    const { request, awaited } = booking;
    const isBooked = request.phase === 'Booked';
    if (isBooked && consumers.bound(request).length >= request.podCount) {
      return outcomes.consumed(request);
    }
    // A quota counts a pod from its creation, so only those that are still to come are added.
    const toCome = request.podSets.map(({ pod }, at): PodSet => ({ pod, count: awaited[at]! }));
    const mark = simulation.checkpoint();
    const overQuota = quotaProblem(this.quotas, toCome);
    const room: Room = overQuota
      ? { obstacle: overQuota }
      : findRoom(this.forecast, booking, { earlier: this.earlier, caps: this.caps() });
    if (room.obstacle === undefined || isBooked) this.quotas = quotasAfter(this.quotas, toCome);
    if (room.obstacle !== undefined) {
      simulation.rollback(mark);
      this.isUnmet = true;
      return isBooked ? undefined : this.refuse(request, room);
    }
    const isBought = this.order(booking, room.purchases);
    if (isBooked) return undefined;
    if (isBought) return progressOf(this.forecast, booking);
    const machines = counted(room.purchases.length, 'machine');
    const message = `It waits until the pace of scale-ups allows ${machines} at once.`;
    return outcomes.onItsWay(request, message);
  }

  /** False if the machines must wait. Younger requests then wait too, or they would always get in first. */
  private order({ request, placeholders }: Booking, purchases: PlannedPurchase[]): boolean {
    if (purchases.length === 0) return true;
    const isFirstInLine = this.reserved.length === this.purchases.length;
    const before = this.earlier.length + this.purchases.length;
    this.reserved.push(...purchases);
    if (!isFirstInLine || !mayBuyTogether(purchases, before, this.forecast.world)) return false;
    const own = new Set(placeholders);
    for (const purchase of purchases) {
      const count = [...purchase.simNode.pods].filter((pod) => own.has(pod)).length;
      const reason = `bought for ${counted(count, 'pod')} of ProvisioningRequest ${request.key}`;
      this.purchases.push({ ...purchase, reason, attempt: attemptOf(request) });
    }
    return true;
  }

  private refuse(request: Request, { obstacle, isCapped }: Obstacle): RequestOutcome {
    const { fleet, now } = this.forecast.world;
    const own = fleet.machines.filter((machine) => isFor(request, machine));
    if (isCapped && own.some((machine) => isBeingCleanedUp(machine, now))) {
      this.awaitsCaps = true;
      const message =
        'It waits until a purchase that has failed no longer counts against the caps.';
      return outcomes.onItsWay(request, message);
    }
    if (own.some(countsTowardSize)) return outcomes.givenBack(request, obstacle, now);
    if (request.retries.at > now) return outcomes.awaitingRetry(request);
    return outcomes.notFound(request, obstacle);
  }

  private openNodesOf(bookings: Booking[]): string[] {
    const { simulation, nodes } = this.forecast;
    const pods = bookings.flatMap(({ placeholders }) => placeholders);
    const simNodes = new Set(pods.map((pod) => simulation.nodeOf(pod)));
    return nodes
      .filter(({ simNode, machine, upcoming }) => machine && !upcoming && simNodes.has(simNode))
      .map(({ simNode }) => simNode.name);
  }

  /** A request's machines are bought together, so the most that may be on their way is a cap too. */
  private caps(): Cap[] {
    const left = mostAtOnce(this.forecast.world);
    const reason = `would pass the limit of ${counted(left, 'machine')} on their way at once`;
    const caps = capsAfter(this.forecast.caps, [...this.earlier, ...this.reserved]);
    return [...caps, { measure: 'nodes', left, reason }];
  }
}

/** It will take no pods, and is about to stop counting against the caps. */
function isBeingCleanedUp({ state, failure, createdAt }: Machine, now: number): boolean {
  const isLost = state === 'unresolved' || (state === 'leaving' && failure !== undefined);
  return isLost && now < (failure?.at ?? createdAt) + CLEAN_UP_TIME;
}
