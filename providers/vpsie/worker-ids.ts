// A worker is deleted by a UUID, which the cluster's own listing may not give.
import type { Deletability, ListedMachine } from '../../core/fleet/provider.js';
import { MINUTE } from '../../core/time.js';
import { monotonicNow } from '../../adapters/clock.js';

/** A machine as one of VPSie's lists, or its CSI driver, knows it. */
export interface Named {
  hostname?: string;
  identifier?: string;
}

/** What one listing says about the ids. */
export interface IdEvidence {
  workers: ListedMachine[];
  /** At least one machine has an id, which may be a master. */
  hasIds: boolean;
  /** The cluster's own listing has none, so they may be of a kind that a deletion does not take. */
  areBorrowed: boolean;
  /** Why VPSie's list of servers, where missing ids are looked up, could not be read. */
  lookUpError?: string;
}

/** A machine that someone else deleted just before us leaves the listing within this time. */
const TIME_TO_GO = 5 * MINUTE;

/** Fills in the missing ids from another source, unless that source has ids of another kind. */
export function withIdsFrom<T extends Named>(source: Named[], nodes: T[]): T[] {
  const lookUp = (node: Named): string | undefined => {
    const [only, ...namesakes] = source.filter(
      ({ hostname }) => hostname && hostname.toLowerCase() === node.hostname?.toLowerCase(),
    );
    const isShared = source.some(
      (other) => other !== only && other.identifier === only?.identifier,
    );
    return namesakes.length > 0 || isShared ? undefined : only?.identifier;
  };
  // With an id of another kind on its record, a machine that is still billed would seem gone.
  const disagrees = (node: Named): boolean =>
    !!node.identifier && (lookUp(node) ?? node.identifier) !== node.identifier;
  if (nodes.some(disagrees)) return nodes;
  return nodes.map((node) => ({ ...node, identifier: node.identifier ?? lookUp(node) }));
}

/** What VPSie's answers to our deletions say about the ids. */
export class DeletionAnswers {
  private hasWorked = false;
  /** When VPSie said that it does not know each of these ids. */
  private readonly unknownSince = new Map<string, number>();

  /** "Not found" is also the answer for a machine that is going, so a repeat proves nothing. */
  note(id: string, { accepted, isFirst }: { accepted: boolean; isFirst: boolean }): void {
    this.hasWorked ||= accepted;
    if (this.hasWorked) this.unknownSince.clear();
    else if (isFirst && !this.unknownSince.has(id)) this.unknownSince.set(id, monotonicNow());
  }

  isRefused({ id = '' }: ListedMachine): boolean {
    return monotonicNow() - (this.unknownSince.get(id) ?? Infinity) > TIME_TO_GO;
  }
}

export function deletabilityOf(listing: IdEvidence, answers: DeletionAnswers): Deletability {
  const { workers, hasIds, areBorrowed, lookUpError } = listing;
  const cause = lookUpError ? ` ${lookUpError}` : '';
  const refuse = (reason: string, fact: string): Deletability => ({
    holds: false,
    reason,
    message: `${fact}, so nothing is bought: a machine could not be deleted again.${cause}`,
  });
  const stuck = areBorrowed && workers.find((worker) => answers.isRefused(worker));
  if (stuck) {
    return refuse('WorkerIdRefused', `VPSie lists ${stuck.hostname}, and does not know its id`);
  }
  if (workers.some(({ id }) => id)) {
    const message = 'VPSie gives the ids that its workers are deleted by.';
    return { holds: true, reason: 'WorkerIdsKnown', message };
  }
  if (workers.length > 0) {
    const places = "the cluster's listing, VPSie's list of servers or a CSINode";
    return refuse('NoWorkerIds', `No worker has an id in ${places}`);
  }
  if (!hasIds && lookUpError) return refuse('NoWorkerIds', "The cluster's listing has no ids");
  const message = 'The cluster has no worker to tell by whether VPSie gives ids to delete them by.';
  return { holds: undefined, reason: 'NoWorkers', message };
}
