// Decides which new worker belongs to which add.
import { groupBy, sortBy, sumOf } from '../../../core/collections.js';
import type { StatusUpdates } from '../../../core/inventory/audit-result.js';
import { wasOursBefore } from '../../../core/inventory/claims.js';
import { isWatchOver, timeoutOf } from '../../../core/inventory/timeouts.js';
import type { Timings } from '../../../core/lifecycle/timings.js';
import { refOf } from '../../../core/api/names.js';
import type { MachineRequest, VpsieNode } from '../../../core/api/vpsie-node.js';
import type { OpenAdd } from './adds.js';
import type { Counts } from './counts.js';
import { isDatedTo, mayDateFrom } from './dating.js';
import { lookAlike } from './sizes.js';
import type { ClusterListing, Worker } from './workers.js';

interface MatchInput {
  records: VpsieNode[];
  adds: OpenAdd[];
  /** The workers that no record has claimed. */
  unclaimed: Worker[];
  listing: ClusterListing;
  counts: Counts;
  timings: Timings;
}

export interface Matches {
  /** The worker that each add most likely made. Whether that is proven is judged afterwards. */
  pairs: Map<OpenAdd, Worker>;
  /** The adds that take their worker now. */
  claiming: Set<OpenAdd>;
  /** Adds that have had no machine by one of their deadlines. */
  timeouts: StatusUpdates['timeouts'];
  /** New workers beyond what we asked for: someone else is buying too. */
  surplus: Worker[];
}

export function matchWorkers(input: MatchInput): Matches {
  const { adds, listing, timings } = input;
  const fresh = input.unclaimed.filter(
    (worker) =>
      !wasOursBefore(worker.node) && adds.some((add) => add.couldHaveMade(worker.hostname)),
  );
  const pairs = pairLikeliest(adds, fresh, listing.listedAt);
  const requests = input.records.flatMap(({ status }) => status?.request ?? []);
  const mayBeOurs = (worker: Worker): boolean =>
    requests.some((one) => mayHaveWorked(one) && mayDateFrom(worker, one, listing.listedAt));
  const paired = new Set(pairs.values());
  const leftOver = fresh.filter((worker) => !paired.has(worker) && mayBeOurs(worker));
  makeRoomFor(leftOver, pairs, adds);
  const taken = new Set(pairs.values());
  const surplus = fresh.filter((worker) => !taken.has(worker));

  // With no Node there is no size to go by. Such a worker is claimed only to be deleted, and only
  // once no live add could be its owner. If its add left no trace, it is more likely a person's.
  const hasWaited = (add: OpenAdd): boolean =>
    add.request.outcome === 'Unresolved'
      ? isWatchOver(add.record, listing.listedAt, timings)
      : add.failed;
  const isDue = (add: OpenAdd, worker: Worker): boolean =>
    worker.node
      ? // A listing from before the add says nothing of who else has added a worker.
        worker.listed !== undefined || listing.listedAt >= Date.parse(add.request.sentAt)
      : hasWaited(add) && !adds.some((other) => !other.failed && couldOwn(other, worker));

  return {
    pairs,
    claiming: new Set([...pairs].filter((one) => isDue(...one)).map(([add]) => add)),
    timeouts: timeoutsOf(input, pairs, surplus),
    surplus,
  };
}

function mayHaveWorked({ outcome }: MachineRequest): boolean {
  return outcome === 'Accepted' || outcome === 'Unclear';
}

function couldOwn(add: OpenAdd, worker: Worker): boolean {
  return add.couldHaveMade(worker.hostname) && (!worker.size || lookAlike(add.size, worker.size));
}

/** Doubtful adds join in only where the likelier ones cannot account for every worker. */
function pairLikeliest(adds: OpenAdd[], workers: Worker[], listedAt: number): Map<OpenAdd, Worker> {
  const admitted: OpenAdd[] = [];
  let best = new Map<OpenAdd, Worker>();
  for (const [, tier] of [...groupBy(adds, unlikelihoodOf)].sort(([a], [b]) => a - b)) {
    const pairs = pair([...admitted, ...tier], workers, listedAt);
    if (score(pairs) <= score(best)) continue;
    admitted.push(...tier);
    best = pairs;
  }
  return best;
}

function unlikelihoodOf({ request, failed }: OpenAdd): number {
  return (failed ? 3 : 0) + ['Accepted', 'Unclear', 'Unresolved'].indexOf(request.outcome);
}

/** A worker with a Node is waiting to be claimed, so it counts for more. */
function score(pairs: Map<OpenAdd, Worker>): number {
  return sumOf(pairs.values(), ({ node }) => (node ? 2 : 1));
}

/**
 * A worker goes to an add of its exact size before a look-alike. Then it goes to one that it is
 * dated to, so that its proof does not end with another record, or else to one that no other worker
 * is dated to. Among equals it goes to the add with the fewest candidates, so that no later add is
 * left with only workers that predate it.
 */
function pair(adds: OpenAdd[], workers: Worker[], listedAt: number): Map<OpenAdd, Worker> {
  const queue = adds
    .map((add) => ({ add, choices: workers.filter((w) => add.couldHaveMade(w.hostname)).length }))
    .sort((a, b) => a.choices - b.choices)
    .map(({ add }) => add);
  const dated = new Set(
    adds.filter(({ request }) => workers.some((worker) => isDatedTo(worker, request, listedAt))),
  );
  const pairs = new Map<OpenAdd, Worker>();
  for (const worker of workers.toSorted((a, b) => Number(!a.node) - Number(!b.node))) {
    const owners = queue.filter((add) => !pairs.has(add) && couldOwn(add, worker));
    const exact = owners.filter(({ size }) => size.memoryMB === worker.size?.memoryMB);
    const likeliest = exact.length > 0 ? exact : owners;
    const owner =
      likeliest.find(({ request }) => isDatedTo(worker, request, listedAt)) ??
      likeliest.find((add) => !dated.has(add)) ??
      likeliest[0];
    if (owner) pairs.set(owner, worker);
  }
  return pairs;
}

/**
 * Where calls overlap, later workers may have taken every add that could have made an earlier one,
 * which would then seem to be someone else's. So those workers move on to other adds that suit them.
 * Their own adds may not show an answer yet, and a claim cannot be moved once the answer has come.
 */
function makeRoomFor(workers: Worker[], pairs: Matches['pairs'], adds: OpenAdd[]): void {
  const possible = adds.filter(({ request }) => mayHaveWorked(request));
  const likeliestFirst = sortBy(possible, [unlikelihoodOf]);
  const place = (worker: Worker, tried: Set<OpenAdd>): boolean => {
    const owners = likeliestFirst.filter((add) => !tried.has(add) && couldOwn(add, worker));
    for (const add of owners) tried.add(add);
    const owner =
      owners.find((add) => !pairs.has(add)) ?? owners.find((add) => place(pairs.get(add)!, tried));
    if (owner) pairs.set(owner, worker);
    return owner !== undefined;
  };
  for (const worker of workers) place(worker, new Set());
}

function timeoutsOf(
  input: MatchInput,
  pairs: Matches['pairs'],
  surplus: Worker[],
): Matches['timeouts'] {
  const { adds, timings, counts, listing } = input;
  return adds.flatMap((add) => {
    const worker = pairs.get(add);
    if (worker?.node) return [];
    const isMisread = (other: Worker): boolean =>
      add.couldHaveMade(other.hostname) && counts.mayBeMisread(other, add.size);
    const hasMachine = !!worker || counts.unlisted(add.size) > 0 || surplus.some(isMisread);
    const hasArrived = (): boolean => !!worker || wasCounted(add, input);
    const findings = { listedAt: listing.listedAt, hasMachine, needsWatch: hasMachine, hasArrived };
    const timeout = timeoutOf(add.record, findings, timings);
    return timeout ? { record: refOf(add.record), timeout } : [];
  });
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
