// Ties a worker to one of our calls, by the time at which it was made.
import { memoized } from '../../../core/collections.js';
import {
  fingerprint,
  fingerprints,
  splitFingerprints,
} from '../../../core/inventory/fingerprints.js';
import type { MachineRequest } from '../../../core/api/vpsie-node.js';
import { fromTimestamp, MINUTE, SECOND } from '../../../core/time.js';
import type { Worker } from './workers.js';

/** The first release did not note when a call ended, so its calls count as this long. */
const UNTIMED_CALL = 1.5 * SECOND;
/** A time that is further ahead of the listing than this comes from a clock that disagrees. */
const CLOCK_SLACK = MINUTE;
/** A listing that comes later than this after a call says nothing of when its workers were made. */
const FIRST_LISTING_WITHIN = 10 * SECOND;

/** Undefined if VPSie gives no time, or none that can be compared with ours. */
export function madeAt({ listed }: Worker, listedAt: number): number | undefined {
  const time = listed?.createdAt;
  return time !== undefined && time <= listedAt + CLOCK_SLACK ? time : undefined;
}

/** Only a call that VPSie accepted counts, since any other may have made nothing. */
export function isDatedTo(worker: Worker, request: MachineRequest, listedAt: number): boolean {
  if (request.outcome !== 'Accepted') return false;
  const time = madeAt(worker, listedAt);
  const { start, end, firstListed } = callOf(request);
  if (time === undefined) return firstListed.size > 0 && firstListed.has(printOf(worker));
  // VPSie may give whole seconds.
  const latest = time % SECOND === 0 ? time + SECOND - 1 : time;
  return latest >= start && time <= end;
}

/** A burst compares every worker with every call, so each is parsed once. */
const callOf = memoized(({ sentAt, answeredAt, firstListed }: MachineRequest) => ({
  start: Date.parse(sentAt),
  end: fromTimestamp(answeredAt) ?? Date.parse(sentAt) + UNTIMED_CALL,
  firstListed: new Set(splitFingerprints(firstListed)),
}));
const printOf = memoized(({ hostname }: Worker) => fingerprint(hostname));

/**
 * Where VPSie gives no dates, the first listing after a call stands in for them. Returns the
 * request's `firstListed` if this is that listing, and the dates do not make it needless.
 */
export function firstListedOf(
  request: MachineRequest,
  newWorkers: () => Worker[],
  listedAt: number,
): string | undefined {
  const waited = listedAt - (fromTimestamp(request.answeredAt) ?? Infinity);
  const isOpen = request.workersBefore !== undefined && request.firstListed === undefined;
  if (request.outcome !== 'Accepted' || !isOpen || waited < 0) return undefined;
  const workers = newWorkers().filter(({ listed }) => listed);
  if (workers.some((worker) => isDatedTo(worker, request, listedAt))) return undefined;
  const undated = workers.filter((worker) => madeAt(worker, listedAt) === undefined);
  return waited > FIRST_LISTING_WITHIN ? '' : fingerprints(undated.map(({ hostname }) => hostname));
}
