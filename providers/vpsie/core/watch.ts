// How often a VPSie cluster must be listed, given our records.
import { isUnproven } from '../../../core/fleet/machine.js';
import { hasOpenAdd } from '../../../core/inventory/requests.js';
import type { Timings } from '../../../core/lifecycle/timings.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { SECOND } from '../../../core/time.js';
import { nextTurns } from './adds.js';

const POLL = 5 * SECOND;

/** The groups' counts cost a second call, which is skipped while every machine is proven. */
export function needsCounts(records: VpsieNode[]): boolean {
  return records.some((record) => isWatched(record) || isUnproven(record));
}

/** How many milliseconds may pass between listings. */
export function listingPeriod(records: VpsieNode[], timings: Timings): number {
  if (nextTurns(records).length > 0) return 0;
  return records.some(isWatched) ? Math.min(POLL, timings.unclearAddTimeout / 2) : Infinity;
}

/** A question that only a person can answer is left to the sweep. */
function isWatched(record: VpsieNode): boolean {
  if (hasOpenAdd(record)) return true;
  const { request, doubt, deletedAt } = record.status ?? {};
  if (request?.workersBefore === undefined || request.closedAt || deletedAt) return false;
  return !doubt || doubt.reason === 'TooEarly' || doubt.reason === 'UnlistedMachines';
}
