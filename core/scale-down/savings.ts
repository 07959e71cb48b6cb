import type { Proposal } from '../api/disruption-fields.js';
import { Approvals } from './approvals.js';
import type { Pass, Saving } from './method.js';
import type { Blocker } from './verdicts.js';
import { scaleDownWait, stableAt } from './waits.js';

const BEHIND_OTHERS: Blocker = {
  code: 'AwaitingTurn',
  reason: 'it waits for other nodes to go first',
};

/**
 * Grants the savings whose waits have ended. The others are marked removable, which starts or
 * continues their stabilization window. Returns the proposals that wait for approval.
 */
export function grantSavings(
  pass: Pass,
  savings: Saving[],
): { group: string; proposal: Proposal }[] {
  const { plan } = pass;
  const approvals = new Approvals(plan.clock.now);
  for (const saving of savings) {
    const wait =
      (plan.clock.ignoreWaits ? undefined : waitOf(pass, saving, approvals)) ?? grant(pass, saving);
    if (!wait) continue;
    plan.defer(saving, wait);
    approvals.propose(saving);
  }
  return approvals.proposals();
}

/** A saving may have counted on earlier ones that are still waiting, so it is simulated again. */
function grant({ plan, simulator }: Pass, saving: Saving): Blocker | undefined {
  if (simulator.brokenMinimum(saving)) return BEHIND_OTHERS;
  const outcome = simulator.attempt(saving);
  if (outcome.blocker) return BEHIND_OTHERS;
  plan.grant(saving, outcome.purchases);
  return undefined;
}

function waitOf(
  { plan, simulator }: Pass,
  saving: Saving,
  approvals: Approvals,
): Blocker | undefined {
  const { now } = plan.clock;
  const { toRemove } = saving;
  const dueAt = Math.max(...toRemove.map((candidate) => stableAt(candidate, now)));
  return (
    approvals.wait(saving) ??
    toRemove.map((candidate) => scaleDownWait(candidate, now)).find(Boolean) ??
    plan.whyMustWait(saving, dueAt) ??
    (simulator.isWithinCaps(saving) ? undefined : BEHIND_OTHERS)
  );
}
