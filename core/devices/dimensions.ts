// States claims as amounts that add up on a node, so that the packer can choose sizes by price. The
// amounts are exact for plain counts. Every placement is still confirmed by the allocator.
import { groupBy, memoized, sortBy, sumOf, uniqBy } from '../collections.js';
import { allocate, type Reach, type SimulatedDevice } from './allocator.js';
import type { DeviceNeeds, Want } from './claims.js';
import type { DeviceTraits } from './objects.js';

interface DeviceDimension {
  need: (needs: DeviceNeeds) => number;
  free: (reach: Reach) => number;
}

/** The packer needs a finite number for a node that a dimension says nothing about. */
const UNLIMITED = 1e6;
/** The packer's time grows with each dimension, so each of the three sorts has at most this many. */
const MOST_DIMENSIONS = 12;

/** @param reaches The devices of the nodes that are on sale. */
export function deviceDimensions(all: DeviceNeeds[], reaches: Reach[]): DeviceDimension[] {
  const demands = uniqBy(all, ({ id }) => id);
  const equipped = reaches.filter((reach) => ownDevices(reach).length > 0);
  const isVariable = (needs: DeviceNeeds): boolean =>
    requestsOf(needs).some((wants) => wants.length > 1 || wants[0]?.count === 'All');
  const isConstrained = ({ claims }: DeviceNeeds): boolean =>
    claims.some(({ spec }) => spec.constraints.length > 0);
  const irregular = demands.filter((needs) => isVariable(needs) || isConstrained(needs));
  const isMixed = demands.length > 1 && demands.some(isVariable);
  return [
    ...byMatchingDevices(demands, equipped),
    ...irregular.slice(0, MOST_DIMENSIONS).map(byCopies),
    ...(isMixed ? bySize(demands, equipped) : []),
  ];
}

/** For each set of devices that some request matches, the requests that can have no others. */
function byMatchingDevices(demands: DeviceNeeds[], reaches: Reach[]): DeviceDimension[] {
  const devices = uniqBy(
    reaches.flatMap((reach) => reach.devices),
    ({ traits }) => traits,
  );
  const matching = memoized((matches: Want['matches']) =>
    devices.filter(({ traits }) => matches(traits) === true),
  );
  const wants = demands.flatMap(requestsOf).flat();
  const ofWants = [...new Set(wants.map(({ matches }) => matching(matches)))].map((some) =>
    some.filter(({ network }) => !network),
  );
  const ofDrivers = groupBy(new Set(ofWants.flat()), ({ traits }) => traits.driver).values();
  const places = new Map(devices.map((device, at) => [device, at]));
  const sets = uniqBy(
    [...ofDrivers, ...ofWants].filter(({ length }) => length > 0),
    (some) => String(some.map((device) => places.get(device)).sort()),
  );
  return sortBy(sets, [({ length }) => -length])
    .slice(0, MOST_DIMENSIONS)
    .map((some) => {
      const members = new Set<DeviceTraits>(some.map(({ traits }) => traits));
      const takenBy = ({ matches, count, adminAccess }: Want): number => {
        const isWithin = matching(matches).every(({ traits }) => members.has(traits));
        if (adminAccess || !isWithin) return 0;
        return count === 'All' ? 1 : count;
      };
      const takenByAny = (alternatives: Want[]): number => {
        const possible = alternatives.filter(({ matches }) => matching(matches).length > 0);
        return possible.length > 0 ? Math.min(...possible.map(takenBy)) : 0;
      };
      return {
        need: (needs) => sumOf(requestsOf(needs), takenByAny),
        free: (reach) => ownDevices(reach).filter(({ traits }) => members.has(traits)).length,
      };
    });
}

/** How many such pods a node serves, where a count alone does not tell. */
function byCopies(demand: DeviceNeeds): DeviceDimension {
  const free = (reach: Reach): number => {
    const taken: SimulatedDevice[] = [];
    let copies = 0;
    for (let next = takenFor(demand, reach); next; next = takenFor(demand, reach)) {
      copies = next.length > 0 ? copies + 1 : UNLIMITED;
      if (next.length === 0) break;
      for (const device of next) device.users++;
      taken.push(...next);
    }
    for (const device of taken) device.users--;
    return copies;
  };
  return { need: ({ id }) => Number(id === demand.id), free };
}

/** With alternatives or `All`, how many of a driver's devices a pod takes depends on the size. */
function bySize(demands: DeviceNeeds[], reaches: Reach[]): DeviceDimension[] {
  const uses = reaches.flatMap((reach) => {
    const taken = demands.map((needs) => takenFor(needs, reach) ?? []);
    return [...groupBy(ownDevices(reach), ({ traits }) => traits.driver)].map(([driver, own]) => {
      const counts = taken.map(
        (some) => some.filter(({ traits }) => traits.driver === driver).length,
      );
      return { reach, driver, counts, free: own.length };
    });
  });
  const places = new Map(demands.map(({ id }, at) => [id, at]));
  const used = uses.filter(({ counts }) => counts.filter(Boolean).length > 1);
  return [...groupBy(used, ({ driver, counts }) => `${driver} ${counts.join()}`).values()]
    .slice(0, MOST_DIMENSIONS)
    .map((alike) => ({
      need: ({ id }) => alike[0]!.counts[places.get(id)!]!,
      free: (reach) => alike.find((use) => use.reach === reach)?.free ?? UNLIMITED,
    }));
}

/** The node's own devices that one such pod would use up. Undefined if it cannot be served. */
function takenFor({ claims }: DeviceNeeds, reach: Reach): SimulatedDevice[] | undefined {
  const specs = claims.map(({ spec }) => spec);
  return allocate(specs, reach)
    .choices?.flat()
    .filter(({ device, want }) => !device.network && !want.adminAccess)
    .map(({ device }) => device);
}

function ownDevices({ devices }: Reach): SimulatedDevice[] {
  return devices.filter(({ network, users, traits }) => !network && !users && !traits.unmodelled);
}

function requestsOf({ claims }: DeviceNeeds): Want[][] {
  return claims.flatMap(({ spec }) => spec.requests);
}
