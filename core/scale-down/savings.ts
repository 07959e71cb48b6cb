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
  const { ledger } = pass;
  const approvals = new Approvals(ledger.clock.now);
  for (const saving of savings) {
    const wait =
      (ledger.clock.ignoreWaits ? undefined : waitOf(pass, saving, approvals)) ??
      grant(pass, saving);
    if (!wait) continue;
    ledger.defer(saving, wait);
    approvals.propose(saving);
  }
  return approvals.proposals();
}

/** A saving may have counted on earlier ones that are still waiting, so it is simulated again. */
function grant({ ledger, rehearsal }: Pass, saving: Saving): Blocker | undefined {
  if (rehearsal.brokenMinimum(saving)) return BEHIND_OTHERS;
  const outcome = rehearsal.attempt(saving);
  if (outcome.blocker) return BEHIND_OTHERS;
  ledger.grant(saving, outcome.purchases);
  return undefined;
}

function waitOf(
  { ledger, rehearsal }: Pass,
  saving: Saving,
  approvals: Approvals,
): Blocker | undefined {
  const { now } = ledger.clock;
  const { victims } = saving;
  const dueAt = Math.max(...victims.map((victim) => stableAt(victim, now)));
  return (
    approvals.wait(saving) ??
    victims.map((victim) => scaleDownWait(victim, now)).find(Boolean) ??
    ledger.holdUp(saving, dueAt) ??
    (rehearsal.isWithinCaps(saving) ? undefined : BEHIND_OTHERS)
  );
}
