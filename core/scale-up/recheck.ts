// A granted machine can wait a long time to be requested, and a cap may be lowered or used up
// meanwhile.
import { compareText } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { countsAgainstCaps, type Machine } from '../fleet/machine.js';
import { blockingCap, capsOf } from '../forecast/caps.js';
import { choiceOf } from '../forecast/option.js';
import type { Node } from '../scheduling/node.js';

/** Whether requesting this machine now would pass a cap. Older grants come before younger ones. */
export function wouldPassCap(machine: Machine, fleet: Fleet, nodes: Node[]): boolean {
  const group = fleet.groups.find(({ key }) => key === machine.group);
  if (!group) return false;
  const isOlder = (other: Machine): boolean =>
    (other.createdAt - machine.createdAt || compareText(other.key, machine.key)) < 0;
  const machines = fleet.machines.filter(
    (other) => other.key !== machine.key && (!other.unrequested || isOlder(other)),
  );
  // The replica pin and the spot share allow a replacement to overlap the machine that it replaces.
  const caps = capsOf({ ...fleet, machines }, foreignNodes(machines, nodes)).filter(
    ({ pin, measure }) => !pin && measure !== 'spot',
  );
  return blockingCap(caps, choiceOf(machine, group)) !== undefined;
}

/** The nodes that are not ours, less new ones that may belong to arriving machines. */
function foreignNodes(machines: Machine[], nodes: Node[]): Node[] {
  const billed = machines.filter(countsAgainstCaps);
  const ours = new Set(billed.map(({ nodeName }) => nodeName));
  const awaited = billed.filter(({ nodeName, unrequested }) => !nodeName && !unrequested);
  const since = Math.min(...awaited.map(({ createdAt }) => createdAt));
  const others = nodes.filter(({ name }) => !ours.has(name));
  return [
    ...others.filter(({ createdAt }) => createdAt < since),
    ...others.filter(({ createdAt }) => createdAt >= since).slice(awaited.length),
  ];
}
