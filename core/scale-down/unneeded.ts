// Removals that save money. They are first forecast all together, which starts each node's
// stabilization window, and then granted one by one as their waits end.
import { sizeBounds } from '../fleet/group.js';
import type { Proposal } from '../api/disruption-fields.js';
import { Approvals } from './approvals.js';
import { fullness, isUnderused, rankBy, type Candidate } from './candidates.js';
import { consolidate } from './consolidation.js';
import type { Removal } from './plan-builder.js';
import type { Pass } from './pass.js';
import type { Move } from './removal-simulator.js';
import type { Blocker } from './verdicts.js';
import { scaleDownWait, stableAt } from './waits.js';

export type Saving = Removal & Move;

const NEEDED: Blocker = { code: 'Needed', reason: 'it is not underused' };
const BEHIND_OTHERS: Blocker = {
  code: 'AwaitingTurn',
  reason: 'it waits for other nodes to go first',
};

/** `outdated` machines have a verdict already, which stands unless they turn out to be unneeded. */
export function scaleDown(
  pass: Pass,
  candidates: Candidate[],
  outdated: Set<Candidate>,
): { group: string; proposal: Proposal }[] {
  const { ledger, rehearsal } = pass;
  const approvals = new Approvals(ledger.clock.now);
  for (const saving of rehearsal.dryRun(() => forecast(pass, candidates, outdated))) {
    const wait = ledger.clock.ignoreWaits ? undefined : waitOf(pass, saving, approvals);
    const outcome =
      wait ?? (rehearsal.shortGroup(saving) ? BEHIND_OTHERS : rehearsal.attempt(saving));
    if (Array.isArray(outcome)) ledger.grant(saving, outcome);
    else ledger.defer(saving, wait ?? BEHIND_OTHERS);
    if (!Array.isArray(outcome)) approvals.propose(saving);
  }
  return approvals.proposals();
}

function forecast(pass: Pass, candidates: Candidate[], outdated: Set<Candidate>): Saving[] {
  const { ledger } = pass;
  const savings: Saving[] = [];
  const remaining: Candidate[] = [];
  for (const candidate of inOrderOfClaim(pass, candidates)) {
    const outcome = removeIfUnneeded(pass, candidate);
    if ('victims' in outcome) savings.push(outcome);
    else if (!outdated.has(candidate)) {
      ledger.keep(candidate, outcome);
      remaining.push(candidate);
    }
  }
  return [...savings, ...consolidate(pass, remaining)];
}

/** Nodes compete for the same free room. One that could go now, or was promised it, comes first. */
function inOrderOfClaim({ ledger }: Pass, candidates: Candidate[]): Candidate[] {
  return rankBy(candidates, (candidate) => [
    candidate.pods.length > 0,
    candidate.machine.verdict?.removal !== 'Underused',
    ledger.budgetsOf(candidate.group).isClosed('Underused'),
    fullness(candidate),
    -candidate.machine.monthlyPrice,
  ]);
}

function removeIfUnneeded({ rehearsal }: Pass, candidate: Candidate): Saving | Blocker {
  const { group, pods, settings } = candidate;
  if (!settings.scaleDown) {
    return { code: 'Disabled', reason: `${group.key} has scale-down turned off` };
  }
  if (pods.length > 0 && !isUnderused(candidate)) return NEEDED;
  const move = { victims: [candidate], options: [] };
  if (rehearsal.shortGroup(move)) {
    const limit = group.spec.replicas === undefined ? 'minNodes' : 'replicas';
    const reason = `${group.key} needs it for its ${limit} of ${sizeBounds(group.spec).min}`;
    return { code: 'MinNodes', reason };
  }
  const outcome = rehearsal.attempt(move);
  if (!Array.isArray(outcome)) return outcome;
  return pods.length === 0
    ? { ...move, code: 'Empty', reason: 'it runs no workload' }
    : { ...move, code: 'Underused', reason: 'it is underused, and its pods fit on other nodes' };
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
