// Where VPSie gives no dates, an add is known to have made a worker only if every listing since its
// call has listed or counted one for it.
import type { MachineRequest, VpsieNode } from '../../../core/api/vpsie-node.js';
import { fromTimestamp, SECOND } from '../../../core/time.js';
import type { Counts } from './counts.js';
import { madeAt } from './dating.js';
import { lookAlike, type Size } from './sizes.js';
import type { ClusterListing, Worker } from './workers.js';

/** An add, with the worker that it holds or most likely made. */
export interface SentAdd {
  record: VpsieNode;
  request: MachineRequest;
  size: Size;
  worker?: Worker;
  /** Whether the record holds its worker, or takes it in this audit. */
  claims: boolean;
}

/** A first listing that comes later than this after a call says nothing about that call. */
const FIRST_LISTING_WITHIN = 10 * SECOND;

/** The adds whose `request.traced` this listing changes, with the new value. */
export function traceAdds(
  adds: SentAdd[],
  { listing, counts, workers }: { listing: ClusterListing; counts: Counts; workers: Worker[] },
): Map<SentAdd, boolean> {
  const { listedAt, groupSizes } = listing;
  const listed = workers.filter((worker) => worker.listed);
  const givesDates =
    listed.length > 0 && listed.every((one) => madeAt(one, listedAt) !== undefined);
  const changes = new Map<SentAdd, boolean>();
  if (givesDates) return changes;

  const ageOf = ({ request }: SentAdd): number =>
    listedAt - (fromTimestamp(request.answeredAt) ?? Infinity);
  const accepted = adds.filter(
    (add) =>
      add.request.outcome === 'Accepted' &&
      add.request.workersBefore !== undefined &&
      ageOf(add) >= 0,
  );
  const unseen = accepted.filter(({ worker, claims }) => !worker && !claims);
  const isShort = (size: Size): boolean =>
    unseen.filter((other) => lookAlike(size, other.size)).length > counts.unlisted(size);
  // The list and the count are two calls, which can disagree about a worker that is being deleted.
  const isDeleting = adds.some(
    ({ record: { status } }) => status?.deletionSentAt && !status.deletedAt,
  );

  for (const add of accepted) {
    const { record, request, size, worker } = add;
    if (request.traced === undefined) {
      const hasGrown = (groupSizes[record.spec.instanceType] ?? 0) > (request.countBefore ?? 0);
      const isShown = (worker !== undefined || hasGrown) && !isShort(size);
      changes.set(add, isShown && ageOf(add) <= FIRST_LISTING_WITHIN);
    } else if (request.traced && !record.status?.hostname && !isDeleting && isShort(size)) {
      changes.set(add, false);
    }
  }
  return changes;
}
