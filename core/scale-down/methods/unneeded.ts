import { fullness, isUnderused, rankBy, type Candidate } from '../candidates.js';
import type { Pass, RemovalMethod, Saving } from '../method.js';
import type { Blocker } from '../verdicts.js';

const NEEDED: Blocker = { code: 'Needed', reason: 'it is not underused' };

/** Removes machines that are empty, or underused with room for their pods on other nodes. */
export const unneeded: RemovalMethod = {
  stabilized: true,
  run(pass, candidates) {
    const savings: Saving[] = [];
    const remaining: Candidate[] = [];
    for (const candidate of mostRemovableFirst(pass, candidates)) {
      const blocker = simulateRemoval(pass, candidate);
      if (!blocker) savings.push(toSaving(candidate));
      // A drifted machine that has to stay keeps the verdict that says why.
      else if (!pass.ledger.hasVerdict(candidate)) {
        pass.ledger.keep(candidate, blocker);
        remaining.push(candidate);
      }
    }
    return { remaining, savings };
  },
};

/**
 * Nodes compete for the same free room. Empty nodes come first, then those that were already found
 * underused, then those whose budget is open.
 */
function mostRemovableFirst({ ledger }: Pass, candidates: Candidate[]): Candidate[] {
  return rankBy(candidates, (candidate) => [
    candidate.pods.length > 0,
    candidate.machine.verdict?.removal !== 'Underused',
    ledger.budgetsOf(candidate.group).isClosed('Underused'),
    fullness(candidate),
    -candidate.machine.monthlyPrice,
  ]);
}

/** Keeps the removal in the simulation if the machine is unneeded, and says why not otherwise. */
function simulateRemoval({ rehearsal }: Pass, candidate: Candidate): Blocker | undefined {
  const { group, pods, settings } = candidate;
  if (!settings.scaleDown) {
    return { code: 'Disabled', reason: `${group.key} has scale-down turned off` };
  }
  if (pods.length > 0 && !isUnderused(candidate)) return NEEDED;
  const move = { victims: [candidate], options: [] };
  const minimum = rehearsal.brokenMinimum(move);
  if (minimum) {
    const reason = `${group.key} needs it for its ${minimum.name} of ${minimum.minMachines}`;
    return { code: 'MinNodes', reason };
  }
  return rehearsal.attempt(move).blocker;
}

function toSaving(candidate: Candidate): Saving {
  const move = { victims: [candidate], options: [] };
  return candidate.pods.length === 0
    ? { ...move, code: 'Empty', reason: 'it runs no workload' }
    : { ...move, code: 'Underused', reason: 'it is underused, and its pods fit on other nodes' };
}
