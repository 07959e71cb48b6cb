// What a decision must know beyond the resources. The `autoscaler` workflow carries it.
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { asMachine, type GrantedMachine } from '../groups/grants.js';
import { isWorthReporting, retryTime, unableToBuy, type RefusedWrite } from './blocked-groups.js';
import { withScaleTime } from './status-changes.js';

export interface Memory {
  /** The groups whose last purchases could not be written. */
  refusals: RefusedWrite[];
  /** The machines that are granted, and whose groups have yet to report that they have written them. */
  unwritten: GrantedMachine[];
  /** Likewise, the keys of the machines whose removal is granted. Absent if there are none. */
  retiring?: string[];
}

export const NO_MEMORY: Memory = { refusals: [], unwritten: [] };

/** The world with every granted machine in it, and with the groups that cannot buy held back. */
export function withMemory<W extends World>(
  world: W,
  memory: Memory,
): { world: W; refusals: RefusedWrite[] } {
  const { fleet, now } = world;
  const machines = withUnwritten(fleet.machines, memory.unwritten, now);
  // A group whose last record cannot be confirmed stays held, or every retry would leave one more.
  const stuck = new Set(machines.filter(isUnconfirmed).map(({ group }) => group));
  const refusals = memory.refusals.filter(
    (one) => stuck.has(one.group) || isWorthReporting(one, now),
  );
  const buying = new Set(memory.unwritten.map(({ group }) => group));
  const groups = fleet.groups.map((stored) => {
    const group = buying.has(stored.key)
      ? { ...stored, status: withScaleTime(stored.status, 'up', now) }
      : stored;
    const refusal = refusals.find((one) => one.group === group.key);
    const isHeldBack = refusal && (stuck.has(group.key) || now < retryTime(refusal));
    return isHeldBack ? unableToBuy(group, refusal) : group;
  });
  const { retiring } = memory;
  return { world: { ...world, fleet: { ...fleet, groups, machines, retiring } }, refusals };
}

function withUnwritten(machines: Machine[], unwritten: GrantedMachine[], now: number): Machine[] {
  const granted = new Set(unwritten.map(({ key }) => key));
  const written = machines.filter((one) => !(granted.has(one.key) && isUnconfirmed(one)));
  const present = new Set(written.map(({ key }) => key));
  const missing = unwritten.filter(({ key }) => !present.has(key));
  return [...written, ...missing.map((machine) => asMachine(machine, now))];
}

function isUnconfirmed({ state, unrequested }: Machine): boolean {
  return state === 'unresolved' && unrequested === true;
}
