// Decides which new worker belongs to which add.
import type { VpsieNode } from '../resources/vpsie-node.js';
import { openAdds, type OpenAdd } from './adds.js';
import { lookAlike } from './sizes.js';
import { wasOursBefore, type ClusterListing, type Worker } from './workers.js';

export interface MatchInput {
  records: VpsieNode[];
  /** The workers that no record has claimed. */
  unclaimed: Worker[];
  listing: ClusterListing;
  /** How long an unclear add may show no trace before a replacement is bought. */
  unclearTimeout: number;
}

export interface Matches {
  claims: { record: VpsieNode; worker: Worker; unproven: boolean }[];
  /** Unclear adds that have left no trace in time. */
  unresolved: VpsieNode[];
  /** New workers beyond what we asked for: someone else is buying too. */
  surplus: Worker[];
  /** New workers that an add accounts for, claimed or not yet. */
  expected: Worker[];
}

export function matchWorkers(input: MatchInput): Matches {
  const adds = openAdds(input.records);
  const fresh = input.unclaimed.filter(
    (worker) => !wasOursBefore(worker) && adds.some((add) => add.couldHaveMade(worker.hostname)),
  );
  const pairs = pair(adds, fresh);
  const taken = new Set(pairs.values());
  const surplus = fresh.filter((worker) => !taken.has(worker));

  // With no Node there is no size to go by. Such a worker is claimed only to be deleted, and only
  // once no live add could be its owner.
  const isSettled = (add: OpenAdd, worker: Worker): boolean =>
    worker.node !== undefined ||
    (add.failed && !adds.some((other) => !other.failed && couldOwn(other, worker)));
  // Between workers with no Node, even an accepted add cannot tell its own.
  const isUnproven = (add: OpenAdd, worker: Worker): boolean =>
    (add.request.outcome !== 'Accepted' || !worker.node) &&
    surplus.some((other) => couldOwn(add, other));

  return {
    claims: [...pairs]
      .filter(([add, worker]) => isSettled(add, worker))
      .map(([add, worker]) => ({ record: add.record, worker, unproven: isUnproven(add, worker) })),
    unresolved: adds
      .filter((add) => !pairs.has(add) && isOverdue(add, input) && !wasCounted(add, input))
      .map((add) => add.record),
    surplus,
    expected: [...taken],
  };
}

function couldOwn(add: OpenAdd, worker: Worker): boolean {
  return add.couldHaveMade(worker.hostname) && (!worker.size || lookAlike(add.size, worker.size));
}

/**
 * A worker goes to the add with the fewest candidates, so that no later add is left with only
 * workers that predate it; then to the add most likely to have happened; then to the oldest.
 */
function pair(adds: OpenAdd[], workers: Worker[]): Map<OpenAdd, Worker> {
  const queue = adds
    .map((add) => ({ add, choices: workers.filter((w) => add.couldHaveMade(w.hostname)).length }))
    .sort((a, b) => a.choices - b.choices || doubt(a.add) - doubt(b.add));
  const pairs = new Map<OpenAdd, Worker>();
  for (const worker of workers.toSorted((a, b) => Number(!a.node) - Number(!b.node))) {
    const owner = queue.find(({ add }) => !pairs.has(add) && couldOwn(add, worker));
    if (owner) pairs.set(owner.add, worker);
  }
  return pairs;
}

function doubt({ request, failed }: OpenAdd): number {
  return (failed ? 3 : 0) + ['Accepted', 'Unclear', 'Unresolved'].indexOf(request.outcome);
}

/** Only a listing taken after the timeout can say that nothing showed within it. */
function isOverdue({ request, failed }: OpenAdd, { listing, unclearTimeout }: MatchInput): boolean {
  const due = Date.parse(request.sentAt) + unclearTimeout;
  return !failed && request.outcome === 'Unclear' && listing.listedAt >= due;
}

/** Whether VPSie's count for the size has grown by more than our other adds explain. */
function wasCounted({ record, request }: OpenAdd, { records, listing }: MatchInput): boolean {
  const size = record.spec.instanceType;
  const count = listing.groupSizes[size];
  if (count === undefined || request.countBefore === undefined) return false;
  const explained = records.filter(({ spec, status }) => {
    const other = status?.request;
    if (!other || other === request || spec.instanceType !== size) return false;
    if (other.sentAt < (request.listedAt ?? request.sentAt)) return false;
    const olderUnclear = other.outcome === 'Unclear' && other.sentAt < request.sentAt;
    return other.outcome === 'Accepted' || status.hostname !== undefined || olderUnclear;
  });
  return count - request.countBefore > explained.length;
}
