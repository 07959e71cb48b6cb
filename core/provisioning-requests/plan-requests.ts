// Finds each request room for all of its pods, or takes none. Pending pods have been served before.
import { pick, sortBy } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import { readDemands } from '../demand/sources.js';
import { countsTowardSize } from '../fleet/machine.js';
import { choiceKey } from '../forecast/backoff.js';
import { capsAfter, type Cap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option, type Purchase } from '../forecast/option.js';
import type { ForecastNode } from '../forecast/placement.js';
import { buyCheapest } from '../scale-up/buy.js';
import { whyIneligible } from '../scale-up/eligibility.js';
import { explain } from '../scale-up/explain.js';
import { isSpoiledByOpenRoom, type PlannedPurchase } from '../scale-up/launches.js';
import { mayBuyTogether, mostAtOnce } from '../scale-up/pace.js';
import { buyPreferring } from '../scale-up/preferences.js';
import type { Pod } from '../scheduling/pod.js';
import { SECOND } from '../time.js';
import { Booking } from './bookings.js';
import { attemptOf, isFor } from './machines.js';
import * as outcomes from './outcomes.js';
import { counted } from './outcomes.js';
import type { PodSet } from './pod-sets.js';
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
  /** When a request may fare differently, though nothing in the cluster changes. */
  recheckTimes: number[];
}

/** No watch says when a cooldown ends, or when it is the turn of a request that was left out. */
const NEXT_LOOK = 15 * SECOND;

/** The machines for the rest of a request's pods, or a sentence that says why there are none. */
type Rest = { purchases: PlannedPurchase[]; obstacle?: undefined } | { obstacle: string };

/** @param earlier The purchases that the same plan has made for pending pods and minimums. */
export function planRequests(forecast: ClusterForecast, earlier: Purchase[]): RequestsPlan {
  const { fleet } = forecast.world;
  const open = openRequests(fleet);
  const recheckTimes = open.flatMap(({ deadline, retries }) => [deadline, retries.at]);
  const pause = fleet.provisioning?.pause;
  if (pause) {
    const waiting = open.filter(({ phase }) => phase === 'Waiting');
    const paused = waiting.map((request) => outcomes.notChecked(request, pause));
    const nothing = { purchases: [], reserved: [], demands: [], isUnmet: false };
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
    const isPutOff = due.length < waiting.length || purchases.length < reserved.length;
    const input = { fleet: world.fleet, pending: [], displaced: [], podsIn: () => [] };
    return {
      purchases,
      reserved,
      isUnmet,
      outcomes: found.filter((each) => each !== undefined),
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
    const rest = overQuota ? { obstacle: overQuota } : this.findRest(booking);
    if (rest.obstacle === undefined || isBooked) this.quotas = quotasAfter(this.quotas, toCome);
    if (rest.obstacle !== undefined) {
      simulation.rollback(mark);
      this.isUnmet = true;
      return isBooked ? undefined : this.refuse(request, rest.obstacle);
    }
    const isBought = this.order(booking, rest.purchases);
    if (isBooked) return undefined;
    if (isBought) return this.progressOf(booking);
    const message = `It waits until the pace of scale-ups allows ${counted(rest.purchases.length, 'machine')} at once.`;
    return outcomes.onItsWay(request, message);
  }

  /** Places all of the request's pods in the simulation, on new machines where it must. */
  private findRest(booking: Booking): Rest {
    const { forecast } = this;
    const { request } = booking;
    const usableFirst = sortBy(forecast.nodes, [(node) => !isUsable(node)]);
    const staying = usableFirst.filter(({ machine }) => !this.isRetiring(machine?.key));
    const pods = booking.placeOn([...staying, ...this.earlier]);
    if (pods.length === 0) return { purchases: [] };
    const lack = (some: Pod[]): string =>
      `There is no room for ${some.length === request.podCount ? 'any' : 'some'} of its ${counted(request.podCount, 'pod')}`;
    if (!request.mayBuy) return { obstacle: `${lack(pods)}, and its class buys no machines.` };
    if (request.retries.at > forecast.world.now) return { obstacle: `${lack(pods)}.` };
    const refusal = pods.map((pod) => whyIneligible(forecast, pod)).find(Boolean);
    if (refusal)
      return { obstacle: `No machine is bought for one of its pods: ${refusal.reason}.` };

    const caps = this.caps();
    const useless = this.uselessSizes(request);
    const allows = (option: Option): boolean =>
      growsOnDemand(option) &&
      !useless.has(choiceKey(option.group.key, { id: option.offering.id }));
    const order = { pods, caps, allows };
    const purchases = buyPreferring(
      forecast,
      order,
      (each) => buyCheapest(forecast, each).purchases,
    );
    const [left] = booking.placeOn(purchases);
    if (!left) return { purchases };
    if (useless.size > 0) {
      return {
        obstacle:
          'Its pods do not fit the machines that were bought, and no other size has room for them.',
      };
    }
    const after = { ...forecast, caps: capsAfter(caps, purchases) };
    const { reason } = explain(after, left, forecast.world.fleet.groups);
    return {
      obstacle: `Not all of its ${counted(request.podCount, 'pod')} can get a machine: ${reason}.`,
    };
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

  private progressOf({ request, placeholders }: Booking): RequestOutcome {
    const { simulation, nodes } = this.forecast;
    const simNodes = new Set(placeholders.map((pod) => simulation.nodeOf(pod)));
    const usable = nodes.filter(
      (node) => simNodes.has(node.simNode) && isUsable(node) && !this.isRetiring(node.machine?.key),
    );
    if (usable.length < simNodes.size) {
      const message = `Its pods need ${counted(simNodes.size, 'node')}. Usable so far: ${usable.length}.`;
      return outcomes.onItsWay(request, message);
    }
    const isOwn = ({ machine }: ForecastNode): boolean => isFor(request, machine);
    const matters = usable.length > 1 && this.mayBeMisplaced(placeholders);
    // Someone else's node is never held, and one of ours that other pods share only if it must be.
    const hold = usable
      .filter((each) => each.machine && (matters || isOwn(each) || each.upcoming))
      .map(({ simNode }) => pick(simNode.node, ['name', 'uid']));
    return outcomes.provisioned(request, { bought: usable.filter(isOwn).length, hold });
  }

  /** The scheduler cannot spoil a plan for identical pods with no rule between them. */
  private mayBeMisplaced(pods: Pod[]): boolean {
    const classes = [...new Set(pods.map((pod) => this.forecast.simulation.podClasses.of(pod)))];
    return (
      classes.length > 1 ||
      classes.some(({ shape }) => shape.spread.length > 0 || isSpoiledByOpenRoom(shape))
    );
  }

  private refuse(request: Request, obstacle: string): RequestOutcome {
    const { fleet, now } = this.forecast.world;
    const hasMachines = fleet.machines.some(
      (machine) => countsTowardSize(machine) && isFor(request, machine),
    );
    if (hasMachines) return outcomes.givenBack(request, obstacle, now);
    if (request.retries.at > now) return outcomes.awaitingRetry(request);
    return outcomes.notFound(request, obstacle);
  }

  /** The sizes that were bought for the request and turned out to take none of its pods, as with an unforeseen taint. */
  private uselessSizes(request: Request): Set<string> {
    const useless = this.forecast.nodes.filter(
      ({ machine, simNode }) =>
        machine?.nodeName &&
        isFor(request, machine) &&
        !simNode.excluded &&
        !simNode.node.unschedulable &&
        [...simNode.pods].every(({ daemon, mirror }) => daemon || mirror),
    );
    return new Set(
      useless.map(({ machine }) => choiceKey(machine!.group, { id: machine!.offering })),
    );
  }

  private isRetiring(machineKey = ''): boolean {
    return this.forecast.world.fleet.retiring?.includes(machineKey) ?? false;
  }

  /** A request's machines are bought together, so the most that may be on their way is a cap too. */
  private caps(): Cap[] {
    const left = mostAtOnce(this.forecast.world);
    const reason = `would pass the limit of ${counted(left, 'machine')} on their way at once`;
    const caps = capsAfter(this.forecast.caps, [...this.earlier, ...this.reserved]);
    return [...caps, { measure: 'nodes', left, reason }];
  }
}

/** A held node counts, since the request's pods will be let onto it. */
function isUsable({ machine, upcoming }: ForecastNode): boolean {
  return machine ? machine.state === 'serving' : !upcoming;
}
