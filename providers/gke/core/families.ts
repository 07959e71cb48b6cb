// What follows from a machine type's family.
import type { MachineType } from './api.js';

type Named = Pick<MachineType, 'name'>;

const ARM_FAMILIES = ['a4x', 'c4a', 'e4a', 'n4a', 't2a'];

/** The oldest family is the one whose custom types have no prefix. */
export function familyOf({ name }: Named): string {
  return name.startsWith('custom-') ? 'n1' : name.split('-')[0]!;
}

export function architectureOf(type: Named): string {
  return ARM_FAMILIES.includes(familyOf(type)) ? 'ARM64' : 'X86_64';
}

/** A vCPU is a whole core on Arm and on a few other families, and one of two threads elsewhere. */
export function threadsPerCoreOf(type: Named): number {
  const hasOne = [...ARM_FAMILIES, 't2d', 'h3', 'h4d'].includes(familyOf(type));
  return hasOne ? 1 : 2;
}

/** The size of one of the type's local SSDs. */
export function localSsdSizeGiB(type: Named): number {
  const isMetal = type.name.endsWith('-metal');
  if (familyOf(type) === 'z3') return isMetal ? 6000 : 3000;
  return isMetal || familyOf(type) === 'a4x' ? 3000 : 375;
}
