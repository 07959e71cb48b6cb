// The devices of a size: a short description of those that a node has, from which the next node's follow.
import { MOST_DEVICE_SETS, MOST_DEVICES } from '../api/device-fields.js';
import type { Attribute, DeviceSet } from '../api/device-fields.js';
import { ensure, groupBy, memoized, sortBy } from '../collections.js';
import { isSameJson } from '../json.js';
import type { DeviceTraits } from './objects.js';

/** The names and the values of attributes that identify one piece of hardware. */
const IDENTIFYING_NAME = /uuid|guid|serial|mac(address)?$/i;
const IDENTIFYING_VALUE = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** A description is kept in the group's status, which has one for each size. */
const LONGEST_DESCRIPTION = 16 * 1024;

/** Devices that are alike share one object, so that a selector is evaluated once for them all. */
export const devicesIn = memoized((set: DeviceSet): DeviceTraits[] => {
  const { count = 1, varying, ...shared } = set;
  return Array.from({ length: count }, (_, at) => {
    if (!varying) return shared;
    const own = Object.entries(varying).flatMap(([name, values]) =>
      values[at] ? [[name, values[at]] as const] : [],
    );
    return { ...shared, attributes: { ...shared.attributes, ...Object.fromEntries(own) } };
  });
});

/** For each driver, the sets of the last list that has any for it. */
export function overlaid(...layers: (DeviceSet[] | undefined)[]): DeviceSet[] {
  return layers.reduce<DeviceSet[]>(
    (below, above = []) => [
      ...below.filter(({ driver }) => !above.some((set) => set.driver === driver)),
      ...above,
    ],
    [],
  );
}

/** Describes one node's devices. Equal hardware gives an equal description on every node. */
export function describeDevices(devices: DeviceTraits[], nodeName: string): DeviceSet[] {
  const kinds = groupBy(withoutIdentities(devices, nodeName), (device) => {
    const { driver, attributes = {}, capacity = {}, unmodelled } = device;
    const amounts = Object.entries(capacity).map(([name, { value }]) => `${name}=${value}`);
    return JSON.stringify([driver, Object.keys(attributes).sort(), amounts.sort(), unmodelled]);
  });
  const sets = [...kinds.values()].slice(0, MOST_DEVICE_SETS).map(toSet);
  const isShort = (): boolean => JSON.stringify(sets).length <= LONGEST_DESCRIPTION;
  // The attributes with the most values are the least likely to be selected or matched.
  const varying = sets.flatMap((set) =>
    Object.entries(set.varying ?? {}).map(([name, values]) => {
      return { set, name, variety: new Set(values.map((one) => JSON.stringify(one))).size };
    }),
  );
  for (const { set, name } of sortBy(varying, [({ variety }) => -variety])) {
    if (!isShort()) delete set.varying![name];
  }
  while (!isShort()) sets.pop();
  return sets;
}

/**
 * The next node's devices will have other serial numbers. The stand-ins are equal where the real
 * values were, so that a `matchAttribute` on one, such as a parent's UUID, gives the same answer.
 */
function withoutIdentities(devices: DeviceTraits[], nodeName: string): DeviceTraits[] {
  const standIns = new Map<string, string>();
  const convert = ([name, value]: [string, Attribute]): [string, Attribute] => {
    const { string } = value;
    if (string === undefined) return [name, value];
    const identifies =
      IDENTIFYING_NAME.test(name) || IDENTIFYING_VALUE.test(string) || string === nodeName;
    if (!identifies) return [name, value];
    return [name, { string: ensure(standIns, string, () => `unknown-${standIns.size}`) }];
  };
  return devices.map((device) => ({
    ...device,
    attributes: Object.fromEntries(Object.entries(device.attributes ?? {}).map(convert)),
  }));
}

function toSet(all: DeviceTraits[]): DeviceSet {
  const alike = all.slice(0, MOST_DEVICES);
  const { driver, capacity = {}, unmodelled } = alike[0]!;
  const attributes: Record<string, Attribute> = {};
  const varying: Record<string, Attribute[]> = {};
  for (const [name, first] of Object.entries(alike[0]!.attributes ?? {})) {
    const values = alike.map((device) => device.attributes![name]!);
    if (values.every((value) => isSameJson(value, first))) attributes[name] = first;
    else varying[name] = values;
  }
  const amounts = Object.entries(capacity).map(([name, { value }]) => [name, { value }] as const);
  return {
    driver,
    count: alike.length,
    ...(Object.keys(attributes).length > 0 && { attributes }),
    ...(amounts.length > 0 && { capacity: Object.fromEntries(amounts) }),
    ...(Object.keys(varying).length > 0 && { varying }),
    ...(unmodelled && { unmodelled }),
  };
}
