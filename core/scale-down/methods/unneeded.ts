import { sortBy } from '../../collections.js';
import { utilization, isUnderused, type Candidate } from '../candidates.js';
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
      else if (!pass.plan.hasVerdict(candidate)) {
        pass.plan.keep(candidate, blocker);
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
function mostRemovableFirst({ plan }: Pass, candidates: Candidate[]): Candidate[] {
  return sortBy(candidates, (candidate) => [
    candidate.pods.length > 0,
    candidate.machine.verdict?.removal !== 'Underused',
    plan.budgetsOf(candidate.group).isClosed('Underused'),
    utilization(candidate),
    -candidate.machine.monthlyPrice,
  ]);
}

/** Keeps the removal in the simulation if the machine is unneeded, and says why not otherwise. */
export function simulateRemoval({ simulator }: Pass, candidate: Candidate): Blocker | undefined {
  const { group, pods, settings } = candidate;
  if (!settings.scaleDown) {
    return { code: 'Disabled', reason: `${group.key} has scale-down turned off` };
  }
  if (pods.length > 0 && !isUnderused(candidate)) return NEEDED;
  const scenario = { toRemove: [candidate], options: [] };
  const minimum = simulator.brokenMinimum(scenario);
  if (minimum) {
    const reason = `${group.key} needs it for its ${minimum.name} of ${minimum.minMachines}`;
    return { code: 'MinNodes', reason };
  }
  return simulator.attempt(scenario).blocker;
}

function toSaving(candidate: Candidate): Saving {
  const scenario = { toRemove: [candidate], options: [] };
  if (candidate.pods.length === 0)
    return { ...scenario, code: 'Empty', reason: 'it runs no workload' };
  const reason = 'it is underused, and its pods fit on other nodes';
  return { ...scenario, code: 'Underused', reason };
}
