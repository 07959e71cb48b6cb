import { approvalWait } from './approvals.js';
import type { Pass, Saving } from './method.js';
import type { Blocker } from './verdicts.js';
import { scaleDownWait, stableAt } from './waits.js';

const BEHIND_OTHERS: Blocker = {
  code: 'AwaitingTurn',
  reason: 'it waits for other nodes to go first',
};

/**
 * Grants the savings whose waits have ended. The others are marked removable, which starts or
 * continues their stabilization window. Returns those that still wait.
 */
export function grantSavings(pass: Pass, savings: Saving[]): Saving[] {
  return savings.filter((saving) => {
    const wait = waitOf(pass, saving) ?? grant(pass, saving);
    if (wait) pass.plan.defer(saving, wait);
    return wait;
  });
}

/** A saving may have counted on earlier ones that are still waiting, so it is simulated again. */
function grant({ plan, simulator }: Pass, saving: Saving): Blocker | undefined {
  if (simulator.brokenMinimum(saving)) return BEHIND_OTHERS;
  const outcome = simulator.attempt(saving);
  if (outcome.blocker) return BEHIND_OTHERS;
  plan.grant(saving, outcome.purchases);
  return undefined;
}

function waitOf({ plan, simulator }: Pass, saving: Saving): Blocker | undefined {
  const { now, ignoreWaits } = plan.clock;
  if (ignoreWaits) return undefined;
  const { toRemove } = saving;
  const dueAt = Math.max(...toRemove.map((candidate) => stableAt(candidate, now)));
  return (
    approvalWait(saving) ??
    toRemove.map((candidate) => scaleDownWait(candidate, now)).find(Boolean) ??
    plan.whyMustWait(saving, dueAt) ??
    (simulator.isWithinCaps(saving) ? undefined : BEHIND_OTHERS)
  );
}
