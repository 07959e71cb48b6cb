// Places all of one request's pods in the simulation, on new machines where it must.
import { sortBy } from '../collections.js';
import { choiceKey } from '../forecast/backoff.js';
import { blockingCap, capsAfter, type Cap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option, type Purchase } from '../forecast/option.js';
import { unplaced } from '../forecast/placement.js';
import { buyCheapest, type BuyRequest } from '../scale-up/buy.js';
import { whyIneligible } from '../scale-up/eligibility.js';
import { explain } from '../scale-up/explain.js';
import type { PlannedPurchase } from '../scale-up/launches.js';
import { buyWithFewNewPools } from '../scale-up/existing-pools.js';
import { buyPreferring } from '../scale-up/preferences.js';
import { counted } from '../text.js';
import type { Booking } from './bookings.js';
import { isFor } from './machines.js';
import { isRetiring, isUsable } from './progress.js';
import type { Request } from './request.js';

export interface Obstacle {
  /** A sentence that says why not all of the pods can have room. */
  obstacle: string;
  /** A cap rules out something that is on sale. */
  isCapped?: boolean;
}

/** After an obstacle, the caller must roll the simulation back. */
export type Room = { purchases: PlannedPurchase[]; obstacle?: undefined } | Obstacle;

/** @param earlier Machines that the same plan buys for others, whose spare room may be used. */
export function findRoom(
  forecast: ClusterForecast,
  booking: Booking,
  { earlier, caps }: { earlier: Purchase[]; caps: Cap[] },
): Room {
  const { simulation, nodes, world } = forecast;
  const { request } = booking;
  const staying = nodes.filter((node) => !isRetiring(node, world.fleet));
  const left = booking.placeOn([...sortBy(staying, [(node) => !isUsable(node)]), ...earlier]);
  if (left.length === 0) return { purchases: [] };
  if (!request.mayBuy || request.retries.at > world.now) {
    const share = left.length === request.podCount ? 'any' : 'some';
    const lack = `There is no room for ${share} of its ${counted(request.podCount, 'pod')}`;
    return { obstacle: request.mayBuy ? `${lack}.` : `${lack}, and its class buys no machines.` };
  }
  const mark = simulation.checkpoint();
  const room = buyRest(forecast, booking, caps);
  if (room.obstacle === undefined || !booking.mustRunTogether) return room;

  // The first pod may have tied the others to a node or a zone that cannot take them all.
  simulation.rollback(mark);
  const shared = new Set(
    nodes.filter(({ machine }) => !isFor(request, machine)).map(({ simNode }) => simNode),
  );
  for (const { simNode } of earlier) shared.add(simNode);
  const tied = booking.placeholders.filter((pod) => shared.has(simulation.nodeOf(pod)!));
  for (const pod of tied) simulation.unplace(pod);
  return tied.length > 0 ? buyRest(forecast, booking, caps) : room;
}

function buyRest(forecast: ClusterForecast, booking: Booking, caps: Cap[]): Room {
  const { simulation, purchaseOptions, world } = forecast;
  const { request } = booking;
  const pods = unplaced(simulation, booking.placeholders);
  const refusal = pods.map((pod) => whyIneligible(forecast, pod)).find(Boolean);
  if (refusal) return { obstacle: `No machine is bought for one of its pods: ${refusal.reason}.` };

  const useless = uselessSizes(forecast, request);
  const allows = (option: Option): boolean =>
    growsOnDemand(option) && !useless.has(sizeKey(option.group.key, option.offering.id));
  const buy = (order: BuyRequest): Purchase[] =>
    buyWithFewNewPools(forecast, order, (each) => buyCheapest(forecast, each).purchases);
  const purchases = buyPreferring(forecast, { pods, caps, allows }, buy);
  const [left] = booking.placeOn(purchases);
  if (!left) return { purchases };
  if (useless.size > 0) {
    return { obstacle: 'Its pods do not fit a machine that was bought, and no other size helps.' };
  }
  const after = { ...forecast, caps: capsAfter(caps, purchases) };
  const { reason } = explain(after, left, world.fleet.groups);
  return {
    obstacle: `Not all of its ${counted(request.podCount, 'pod')} can get a machine: ${reason}.`,
    isCapped: purchaseOptions.onSale(allows).some((option) => blockingCap(after.caps, option)),
  };
}

/** The sizes that were bought for the request and turned out to take none of its pods, as with an unforeseen taint. */
function uselessSizes({ nodes }: ClusterForecast, request: Request): Set<string> {
  const sizes = nodes.flatMap(({ machine, simNode }) => {
    if (!machine?.nodeName || !isFor(request, machine)) return [];
    if (simNode.excluded || simNode.node.unschedulable) return [];
    const isEmpty = [...simNode.pods].every(({ daemon, mirror }) => daemon || mirror);
    return isEmpty ? sizeKey(machine.group, machine.offering) : [];
  });
  return new Set(sizes);
}

function sizeKey(group: string, id: string): string {
  return choiceKey(group, { id });
}
