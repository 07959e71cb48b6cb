// Whether the room that a plan has found for a request can be promised yet, and which nodes to hold for it.
import { pick, uniqBy } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { ForecastNode } from '../forecast/placement.js';
import { isSpoiledByOpenRoom } from '../scale-up/launches.js';
import { couldHost } from '../scheduling/quick-check.js';
import { counted } from '../text.js';
import type { Booking } from './bookings.js';
import { isFor } from './machines.js';
import { onItsWay, provisioned } from './outcomes.js';
import type { RequestOutcome } from './status.js';

/** A request holds no more nodes than this only to keep its own pods off them. */
const MOST_NODES_KEPT_CLEAR = 20;

/** For a booking whose placeholders all have room in the simulation. */
export function progressOf(forecast: ClusterForecast, booking: Booking): RequestOutcome {
  const { simulation, nodes, world } = forecast;
  const { request, placeholders } = booking;
  const simNodes = new Set(placeholders.map((pod) => simulation.nodeOf(pod)));
  const usable = nodes.filter(
    (node) => simNodes.has(node.simNode) && isUsable(node) && !isRetiring(node, world.fleet),
  );
  if (usable.length < simNodes.size) {
    const need = `Its pods need ${counted(simNodes.size, 'node')}.`;
    return onItsWay(request, `${need} Usable so far: ${usable.length}.`);
  }
  const bought = usable.filter(({ machine }) => isFor(request, machine)).length;
  const hold = nodesToHold(forecast, booking, usable);
  return provisioned(request, {
    bought,
    hold: hold.map(({ simNode }) => pick(simNode.node, ['name', 'uid'])),
  });
}

/** A held node counts, since the request's pods will be let onto it. */
export function isUsable({ machine, upcoming }: ForecastNode): boolean {
  return machine ? machine.state === 'serving' : !upcoming;
}

export function isRetiring({ machine }: ForecastNode, { retiring = [] }: Fleet): boolean {
  return machine !== undefined && retiring.includes(machine.key);
}

/** Someone else's node is never held, and one of ours that other pods share only if it must be. */
function nodesToHold(
  { simulation, nodes }: ClusterForecast,
  { request, placeholders, mustRunTogether }: Booking,
  used: ForecastNode[],
): ForecastNode[] {
  const classes = uniqBy(
    placeholders.map((pod) => simulation.podClasses.of(pod)),
    ({ id }) => id,
  );
  // The scheduler cannot spoil a plan for one node, or for identical pods with no rule between them.
  const mayBeMisplaced =
    used.length > 1 &&
    (classes.length > 1 ||
      classes.some(({ shape }) => shape.spread.length > 0 || isSpoiledByOpenRoom(shape)));
  const held = used.filter(
    ({ machine, upcoming }) => machine && (mayBeMisplaced || upcoming || isFor(request, machine)),
  );
  if (!mustRunTogether) return held;
  // The first pod would take any open room, and the others would have to follow it there.
  const tempting = nodes.filter(
    (node) =>
      node.machine?.state === 'serving' &&
      !node.simNode.excluded &&
      !used.includes(node) &&
      classes.some((podClass) => couldHost(podClass, node.simNode)),
  );
  return tempting.length <= MOST_NODES_KEPT_CLEAR ? [...held, ...tempting] : held;
}
