import { countsTowardSize, type Machine } from '../fleet/machine.js';
import type { Choice } from './caps.js';

/** What is bought from existing pools may cost this many times as much as from a new one. */
export const NEARLY_AS_CHEAP = 1.2;

/** Returns a test for whether a choice needs a pool that no machine or earlier purchase is making. */
export function needsNewPool(machines: Machine[], planned: Choice[]): (choice: Choice) => boolean {
  const begun = new Set([
    ...machines.filter(countsTowardSize).map(({ offering }) => offering),
    ...planned.map(({ offering }) => offering.id),
  ]);
  return ({ offering }) => offering.needsPool === true && !begun.has(offering.id);
}
