// The devices that a size's next node will publish, and how long a new node may take to do so.
import type { DeviceSet } from '../api/device-fields.js';
import { groupBy, sortBy, sumOf } from '../collections.js';
import { DEVICE_TAINTS, type DeviceTraits, type ResourceSlice } from '../devices/objects.js';
import { devicesOf, publishedOn } from '../devices/pools.js';
import { describeDevices, devicesIn, overlaid } from '../devices/sizes.js';
import { answersTo } from '../fleet/offering.js';
import { isHeld, type Node } from '../scheduling/node.js';
import { HOUR, MINUTE } from '../time.js';
import type { Choice } from './caps.js';

/** How long a driver may take to publish its slices once the node is Ready. It may have to install itself. */
export const DEVICE_TIMEOUT = 10 * MINUTE;
/** For so long after its wait, a node with no slices shows that its size has lost the driver. */
const EVIDENCE_TIME = HOUR;

/** For each driver, what a node has shown replaces what the group declares, and that what the offering does. */
export function expectedDevicesOf(choice: Choice): DeviceSet[] | undefined {
  const { group, offering } = choice;
  const learned = learnedDevicesOf(choice);
  const declared = group.spec.devices?.filter(
    ({ offerings }) => offerings?.some((name) => answersTo(offering, name)) ?? true,
  );
  if (!learned && !declared?.length) return offering.devices;
  return overlaid(offering.devices, declared, learned);
}

/** Our hold can keep a driver off the node, so the time runs only once that is lifted. */
export function devicesDueBy(node: Node, now: number): number {
  const mayStart = node.ready && !isHeld(node);
  return (mayStart ? Math.max(node.readySince ?? 0, node.createdAt) : now) + DEVICE_TIMEOUT;
}

/** The expected devices of the drivers that have yet to publish them, for as long as they may take. */
export function awaitedDevices(
  choice: Choice,
  node: Node,
  slices: ResourceSlice[],
  now: number,
): DeviceSet[] {
  const expected = expectedDevicesOf(choice);
  if (!expected || devicesDueBy(node, now) <= now) return [];
  const present = devicesByDriver(node, slices);
  // A driver may publish several pools in turn. A declared count may be wrong, so it is not waited for.
  const fewest = (driver: string): number => countOf(learnedDevicesOf(choice) ?? [], driver) || 1;
  return expected.filter(({ driver }) => (present.get(driver)?.length ?? 0) < fewest(driver));
}

/** A size's devices after a look at its nodes. `known` are those that were learned before. */
export function learnDevices(
  nodes: Node[],
  slices: ResourceSlice[],
  known: DeviceSet[],
  now: number,
): DeviceSet[] {
  if (slices.length === 0 && known.length === 0) return [];
  const seen = nodes.flatMap((node) =>
    [...devicesByDriver(node, slices)].map(([driver, devices]) => ({ node, driver, devices })),
  );
  const sinceDue = nodes.map((node) => now - devicesDueBy(node, now));
  const isMissingForGood = sinceDue.some((time) => time >= 0 && time < EVIDENCE_TIME);
  const shown = [...groupBy(seen, ({ driver }) => driver)].flatMap(([driver, all]) => {
    // A node may have lost a device, and the next one will be most like the newest.
    const { node, devices } = sortBy(all, (one) => [
      -sumOf(one.devices, ({ unmodelled }) => Number(!unmodelled)),
      -one.node.createdAt,
      one.node.name,
    ])[0]!;
    const before = known.filter((set) => set.driver === driver);
    // A taint tells of one device's health, and not of the size.
    const isAiling = devices.some(({ unmodelled }) => unmodelled === DEVICE_TAINTS);
    const mayGainMore = devices.length < countOf(before, driver) && now < devicesDueBy(node, now);
    const isTypical = before.length === 0 || !(isAiling || mayGainMore);
    return isTypical ? describeDevices(devices, node.name) : before;
  });
  return sortBy(overlaid(isMissingForGood ? [] : known, shown), ['driver']);
}

function learnedDevicesOf({ group, offering }: Choice): DeviceSet[] | undefined {
  return group.status.learned?.find(
    (entry) => entry.offering === offering.id && entry.template === offering.template,
  )?.devices;
}

function countOf(sets: DeviceSet[], driver: string): number {
  return sumOf(sets, (set) => (set.driver === driver ? (set.count ?? 1) : 0));
}

/** A node of a simulated cluster has no slices, and carries its devices itself. */
function devicesByDriver(node: Node, slices: ResourceSlice[]): Map<string, DeviceTraits[]> {
  const published = devicesOf(publishedOn(slices, node.name));
  const carried = (node.expectedDevices ?? []).flatMap(devicesIn);
  return groupBy<string, DeviceTraits>([...published, ...carried], ({ driver }) => driver);
}
