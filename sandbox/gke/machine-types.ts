// What the simulated Compute Engine sells. The sizes and regions are Google's, from the built-in table.
import type { MachineType } from '../../providers/gke/core/api.js';
import {
  isKnownRegion,
  isSoldIn,
  machineTypeNamed,
} from '../../providers/gke/core/machine-types.js';
import type { Switches } from './switches.js';

export type SoldType = MachineType & { family: string };

const HYPERDISK = 'hyperdisk-balanced';
/** The boot disks of the types that cannot take all three Persistent Disks. The first is the default. */
const BOOT_DISKS: [types: RegExp, disks: [string, ...string[]]][] = [
  [/^(a3-ultragpu|a4x?|c4[adn]?|g4|h4d|m4n?|n4[ad]?)-|-metal$/, [HYPERDISK]],
  [/^(a3|c3d?|z3)-/, ['pd-balanced', 'pd-ssd', HYPERDISK]],
  [/^g2-/, ['pd-balanced', 'pd-ssd']],
  [/^h3-/, ['pd-balanced', HYPERDISK]],
  [/^m[123]-/, ['pd-balanced', 'pd-ssd', 'pd-standard', HYPERDISK]],
];

export function machineType(name: string): SoldType | undefined {
  const type = machineTypeNamed(name);
  return type && { ...type, family: name.startsWith('custom-') ? 'n1' : name.split('-')[0]! };
}

export function bootDisksOf(name: string): [string, ...string[]] {
  const found = BOOT_DISKS.find(([types]) => types.test(name));
  return found?.[1] ?? ['pd-balanced', 'pd-ssd', 'pd-standard'];
}

/** Takes a machine type or a GPU. A region that Google does not have sells all that exists. */
export function zoneSells(zone: string, name: string, { unsold }: Switches): boolean {
  const region = zone.slice(0, zone.lastIndexOf('-'));
  if (unsold.some((one) => one.name === name && (one.zone ?? zone) === zone)) return false;
  return !isKnownRegion(region) || isSoldIn(region, name);
}

/** In GiB. */
export function localSsdSize({ name, family }: SoldType): number {
  if (name.endsWith('-metal')) return family === 'z3' ? 6000 : 3000;
  return ['z3', 'a4x'].includes(family) ? 3000 : 375;
}
