import type { Option } from '../forecast/option.js';
import type { Candidate } from './candidates.js';
import type { Move, RemovalSimulator } from './removal-simulator.js';

/**
 * Replaces a machine from its own group: for all of its pods if possible, or else for those that
 * fit on no other node.
 */
export function replacementFor(
  rehearsal: RemovalSimulator,
  candidate: Candidate,
): Move | undefined {
  const { group } = candidate;
  const alone = { victims: [candidate], options: [], mayWait: true };
  const allows = (option: Option): boolean => option.group === group;
  let move =
    rehearsal.buyFor(alone, rehearsal.podsOn([candidate]), allows) ??
    rehearsal.buyFor(alone, rehearsal.strandedBy(alone), allows);
  if (move?.options.length === 0) move = rehearsal.addOne(move, group);
  const stranded = move ? rehearsal.strandedBy(move) : [];
  return move && stranded.length > 0 ? rehearsal.buyFor(move, stranded, allows) : move;
}
