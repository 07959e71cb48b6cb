// What becomes of an unproven machine when a person answers, or when the machine goes.
import { isDisputed } from '../fleet/machine.js';
import { Annotation, refOf } from '../api/names.js';
import type { Doubt, VpsieNode } from '../api/vpsie-node.js';
import { claimOf } from './claims.js';
import type { StatusUpdates, Found, Reassignment } from './findings.js';

/** The answers that are not a hostname. */
export const OURS = 'true';
export const NOT_OURS = 'false';

export interface Surroundings {
  /** The machines that are there and that no record holds, by hostname. */
  free: Map<string, Found>;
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

/** Takes each machine that a record moves to out of `free`. */
export function settle(
  records: VpsieNode[],
  around: Surroundings,
): Pick<StatusUpdates, 'proofs' | 'moves'> {
  const entries: Pick<StatusUpdates, 'proofs' | 'moves'> = { proofs: [], moves: [] };
  const unproven = records.filter((one) => doubtOf(one) && claimOf(one) && !one.status?.deletedAt);
  // A candidate that a person has named must not go to a record that only looks for any.
  const namesOne = (record: VpsieNode): number => Number(namedCandidate(record) !== undefined);
  for (const record of unproven.sort((a, b) => namesOne(b) - namesOne(a))) {
    const hostname = record.status?.hostname;
    if ([OURS, hostname].includes(answerOf(record))) {
      entries.proofs.push({ record: refOf(record), hostname, confirmed: true });
      continue;
    }
    const move = moveOf(record, around);
    if (typeof move?.to === 'object') around.free.delete(move.to.machine.hostname);
    if (move) entries.moves.push(move);
  }
  return entries;
}

function namedCandidate(record: VpsieNode): string | undefined {
  return doubtOf(record)?.candidates.find((name) => name === answerOf(record));
}

function moveOf(record: VpsieNode, around: Surroundings): Reassignment | undefined {
  const { reason, candidates } = doubtOf(record)!;
  const move = { record: refOf(record), from: record.status!.hostname! };
  const named = around.free.get(namedCandidate(record) ?? '');
  if (named) return { ...move, cause: 'NotOurs', to: named };
  const isTheirs = answerOf(record) === NOT_OURS;
  if (!isTheirs && !around.isGone(record)) return undefined;

  const next = candidates.find((name) => around.free.has(name));
  // Whoever deleted a machine may have taken ours for theirs, so it stays among the candidates.
  const left = [...candidates.filter((name) => name !== next), ...(isTheirs ? [] : [move.from])];
  const wait = around.mayStillCome(record) ? 'wait' : undefined;
  return {
    ...move,
    cause: isTheirs ? 'NotOurs' : 'Vanished',
    to: next === undefined ? wait : around.free.get(next),
    doubt: { reason, candidates: left.sort() },
  };
}
