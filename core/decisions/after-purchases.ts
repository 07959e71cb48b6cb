import type { Machine } from '../fleet/machine.js';
import { grantFieldsOf } from '../fleet/offering.js';
import type { Launch } from '../scale-up/launches.js';
import type { World } from '../forecast/cluster-forecast.js';

/** Purchases and removals share the caps, so a preview of removals must see what is being bought. */
export function afterPurchases(world: World, launches: Launch[]): World {
  const bought = launches.map((launch, index) => toArriving(launch, index, world.now));
  return { ...world, fleet: { ...world.fleet, machines: [...world.fleet.machines, ...bought] } };
}

function toArriving(
  { group, offering, shapes, reason }: Launch,
  index: number,
  now: number,
): Machine {
  const { id, zone, monthlyPrice, cpu, memoryMB } = offering;
  const size = { zone, monthlyPrice, cpu, memoryMB };
  return {
    ...size,
    key: `${group} (new ${index})`,
    group,
    state: 'arriving',
    offering: id,
    createdAt: now,
    grant: { ...grantFieldsOf(offering), plan: 'preview', reason, pods: shapes },
  };
}
