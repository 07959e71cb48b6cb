import type { World } from '../forecast/cluster-forecast.js';
import { fromTimestamp } from '../time.js';
import type { Launch } from './launches.js';

/** The launches that cooldowns and the limit on arriving machines allow now. */
export function paced(
  launches: Launch[],
  { fleet, now }: World,
): { launch: Launch[]; recheckAt: number } {
  const { arriving = Infinity, scaleUpCooldownMs = 0 } = fleet.pace ?? {};
  const cooledAt = new Map(
    fleet.groups.map(({ key, status }) => {
      const last = scaleUpCooldownMs > 0 ? fromTimestamp(status.lastScaleUpTime) : undefined;
      return [key, (last ?? -Infinity) + scaleUpCooldownMs];
    }),
  );
  const dueAt = ({ group }: Launch): number => cooledAt.get(group) ?? -Infinity;
  const room = arriving - fleet.machines.filter(({ state }) => state === 'arriving').length;
  return {
    launch: launches.filter((launch) => dueAt(launch) <= now).slice(0, Math.max(room, 0)),
    recheckAt: Math.min(...new Set(launches.map(dueAt).filter((time) => time > now))),
  };
}
