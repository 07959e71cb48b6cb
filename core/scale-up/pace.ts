import type { Group } from '../fleet/group.js';
import type { World } from '../forecast/cluster-forecast.js';
import { fromTimestamp } from '../time.js';
import type { Launch } from './launches.js';

/** This keeps a decision well inside Temporal's payload limit. The next decision buys the rest. */
const MOST_PURCHASES = 1000;

/**
 * The launches that cooldowns and the limit on arriving machines allow now. Those of a
 * ProvisioningRequest are never cut, since they were planned only if `mayBuyTogether` allowed it.
 */
export function paced(launches: Launch[], world: World): { launch: Launch[]; recheckAt: number } {
  const { fleet, now } = world;
  const cooled = new Map(fleet.groups.map((group) => [group.key, cooledAt(group, world)]));
  const dueAt = ({ group }: Launch): number => cooled.get(group) ?? -Infinity;
  const together = launches.filter(({ attempt }) => attempt);
  const due = launches.filter((launch) => !launch.attempt && dueAt(launch) <= now);
  return {
    launch: [...due.slice(0, Math.max(roomIn(world) - together.length, 0)), ...together],
    recheckAt: Math.min(...new Set(launches.map(dueAt).filter((time) => time > now))),
  };
}

/** Whether all of these may be bought now, after so many other purchases of the same plan. */
export function mayBuyTogether(
  purchases: { group: Group }[],
  earlier: number,
  world: World,
): boolean {
  const isCool = purchases.every(({ group }) => cooledAt(group, world) <= world.now);
  return isCool && earlier + purchases.length <= roomIn(world);
}

/** The most machines that one decision can ever buy. */
export function mostAtOnce({ fleet }: World): number {
  return Math.min(fleet.pace?.arriving ?? Infinity, MOST_PURCHASES);
}

function roomIn({ fleet: { pace, machines } }: World): number {
  const arriving = machines.filter(({ state }) => state === 'arriving').length;
  return Math.min((pace?.arriving ?? Infinity) - arriving, MOST_PURCHASES);
}

function cooledAt({ status }: Group, { fleet }: World): number {
  const cooldown = fleet.pace?.scaleUpCooldownMs ?? 0;
  const last = cooldown > 0 ? fromTimestamp(status.lastScaleUpTime) : undefined;
  return (last ?? -Infinity) + cooldown;
}
