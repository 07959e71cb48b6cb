// What becomes of an unproven machine when a person answers, or when the machine goes.
import { isDisputed } from '../fleet/machine.js';
import { Annotation, refOf } from '../api/names.js';
import type { Doubt, VpsieNode } from '../api/vpsie-node.js';
import { claimOf } from './claims.js';
import type { StatusUpdates, FoundMachine, Reassignment } from './audit-result.js';

/** The answers that are not a hostname. */
export const OURS = 'true';
export const NOT_OURS = 'false';

export type Answers = Pick<StatusUpdates, 'proofs' | 'reassignments'>;

interface MachineFacts {
  /** The machines that are there and that no record holds, by hostname. */
  free: Map<string, FoundMachine>;
  /** Whether its machine is known to be gone, and not merely missing from a listing. */
  isGone(record: VpsieNode): boolean;
  /** Whether its request may still bring a machine, if the one that it holds is not its own. */
  mayStillCome(record: VpsieNode): boolean;
}

export function answerOf({ metadata }: VpsieNode): string | undefined {
  return metadata.annotations?.[Annotation.confirmed]?.trim().toLowerCase();
}

/** A status may say that a machine is unproven without saying why. */
export function doubtOf(record: VpsieNode): Doubt | undefined {
  const { status } = record;
  if (status?.unproven) return status.doubt ?? { reason: 'EvidenceLost', candidates: [] };
  if (!isDisputed(record)) return undefined;
  return { reason: 'Disputed', candidates: status?.claim?.otherCandidates ?? [] };
}

export function isSameDoubt(first: Doubt | undefined, second: Doubt | undefined): boolean {
  return first?.reason === second?.reason && first?.candidates.join() === second?.candidates.join();
}

/** Resolves the doubts that an answer or a deletion has ended. Takes each reassigned machine out of `free`. */
export function applyAnswers(records: VpsieNode[], facts: MachineFacts): Answers {
  const updates: Answers = { proofs: [], reassignments: [] };
  const unproven = records.filter((one) => doubtOf(one) && claimOf(one) && !one.status?.deletedAt);
  // Records whose answer names a candidate go first, so that no other record takes that candidate.
  const namesOne = (record: VpsieNode): number => Number(namedCandidate(record) !== undefined);
  for (const record of unproven.sort((a, b) => namesOne(b) - namesOne(a))) {
    const hostname = record.status?.hostname;
    if ([OURS, hostname].includes(answerOf(record))) {
      updates.proofs.push({ record: refOf(record), hostname, confirmed: true });
      continue;
    }
    const reassignment = reassignmentOf(record, facts);
    if (reassignment?.to) facts.free.delete(reassignment.to.machine.hostname);
    if (reassignment) updates.reassignments.push(reassignment);
  }
  return updates;
}

function namedCandidate(record: VpsieNode): string | undefined {
  return doubtOf(record)?.candidates.find((name) => name === answerOf(record));
}

function reassignmentOf(record: VpsieNode, facts: MachineFacts): Reassignment | undefined {
  const { reason, candidates } = doubtOf(record)!;
  const reassignment = { record: refOf(record), from: record.status!.hostname! };
  const named = facts.free.get(namedCandidate(record) ?? '');
  if (named) return { ...reassignment, cause: 'NotOurs', to: named };
  const isTheirs = answerOf(record) === NOT_OURS;
  if (!isTheirs && !facts.isGone(record)) return undefined;

  const next = candidates.find((name) => facts.free.has(name));
  // Whoever deleted a machine may have taken ours for theirs, so it stays among the candidates.
  const left = [
    ...candidates.filter((name) => name !== next),
    ...(isTheirs ? [] : [reassignment.from]),
  ];
  return {
    ...reassignment,
    cause: isTheirs ? 'NotOurs' : 'Vanished',
    to: next === undefined ? undefined : facts.free.get(next),
    waits: next === undefined && facts.mayStillCome(record),
    doubt: { reason, candidates: left.sort() },
  };
}
