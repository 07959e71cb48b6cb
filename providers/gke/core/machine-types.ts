// What Compute Engine sells where, by the built-in table. It is for use without credentials.
import type { MachineType } from './api.js';
import { architectureOf, familyOf, localSsdSizeGiB } from './families.js';
import { TABLE } from './prices/table.js';

/** Every other region has the zones a, b and c. */
const OTHER_ZONES = new Map([
  ['europe-west1', 'bcd'],
  ['us-central1', 'abcf'],
  ['us-east1', 'bcd'],
]);
const SHARED_CORE = /^(e2-(custom-)?(micro|small|medium)|f1-|g1-)/;
const CUSTOM = /^(?:(?:e2|g2|n1|n2d?|n4[ad]?)-)?custom-(\d+|micro|small|medium)-(\d+)(?:-ext)?$/;

export function isKnownRegion(region: string): boolean {
  return Object.hasOwn(TABLE.regions, region);
}

export function zonesIn(region: string): string[] {
  return [...(OTHER_ZONES.get(region) ?? 'abc')].map((letter) => `${region}-${letter}`);
}

/** The predefined types. The table does not say which of the region's zones have each. */
export function machineTypesIn(region: string): MachineType[] {
  return Object.keys(TABLE.types)
    .filter((name) => isSoldIn(region, name))
    .map((name) => machineTypeNamed(name)!);
}

/** Takes the name of a machine type or of a GPU. */
export function isSoldIn(region: string, name: string): boolean {
  if (!isKnownRegion(region)) return false;
  const { sells, lacks } = TABLE.regions[region]!;
  const has = (list: string, word: string): boolean => ` ${list} `.includes(` ${word} `);
  if (name.startsWith('nvidia-')) return has(sells, name);
  const exists = Object.hasOwn(TABLE.types, name) || CUSTOM.test(name);
  return exists && has(sells, familyOf({ name })) && !has(lacks, name);
}

/** A predefined type, or a custom one such as `n2-custom-4-8192`, as the Compute API describes it. */
export function machineTypeNamed(name: string): MachineType | undefined {
  const row = Object.hasOwn(TABLE.types, name) ? TABLE.types[name] : customRow(name);
  if (!row) return undefined;
  const [guestCpus, memoryGiB, localSsdGiB, gpu, gpus = 0] = row;
  return {
    name,
    guestCpus,
    memoryMb: Math.round(memoryGiB * 1024),
    isSharedCpu: SHARED_CORE.test(name),
    architecture: architectureOf({ name }),
    accelerators: gpu ? [{ guestAcceleratorType: gpu, guestAcceleratorCount: gpus }] : [],
    ...(localSsdGiB > 0 && {
      bundledLocalSsds: { partitionCount: localSsdGiB / localSsdSizeGiB({ name }) },
    }),
  };
}

function customRow(name: string): (typeof TABLE.types)[string] | undefined {
  const [, cpus, memoryMb] = CUSTOM.exec(name) ?? [];
  if (!cpus) return undefined;
  const size: [number, number, number] = [Number(cpus) || 2, Number(memoryMb) / 1024, 0];
  // A custom G2 has the GPUs of the predefined type with as many vCPUs.
  const like = name.startsWith('g2-') ? TABLE.types[`g2-standard-${cpus}`] : undefined;
  return like ? [...size, like[3], like[4]] : size;
}
