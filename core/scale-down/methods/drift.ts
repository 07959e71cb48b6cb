import { groupBy } from '../../collections.js';
import { sizeBounds, type Group } from '../../fleet/group.js';
import { formatDuration } from '../../time.js';
import { blockingCap } from '../../forecast/caps.js';
import { rankBy, type Candidate } from '../candidates.js';
import type { PlanBuilder, Removal } from '../plan-builder.js';
import type { Pass, RemovalMethod } from '../method.js';
import type { Move } from '../removal-simulator.js';
import { rolloutFailure } from '../rollout.js';
import { rolloutLimits } from '../settings.js';
import type { Blocker } from '../verdicts.js';
import { replacementFor } from '../replacement.js';

/** How many more nodes may be replaced now, in each way. */
interface Slots {
  surge: number;
  unavailable: number;
  /** Used in place of `unavailable` when a cap leaves no room to surge. */
  withoutSurge: number;
  /** A rolling replacement is under way, and will free room under the cap. */
  busy: boolean;
}

const NEXT_IN_LINE: Blocker = { code: 'AwaitingTurn', reason: 'it waits for its turn' };

/** Replaces machines that have drifted from their group's spec or expired, a few at a time. */
export const drift: RemovalMethod = {
  blocker: (blockers, candidate) => blockers.voluntary(candidate),
  run(pass, candidates) {
    replaceOutdated(pass, candidates);
    // An outdated machine that cannot be replaced yet may still turn out to be unneeded.
    return { remaining: candidates.filter((candidate) => !pass.ledger.isGranted(candidate)) };
  },
};

function replaceOutdated(pass: Pass, candidates: Candidate[]): void {
  const { ledger } = pass;
  for (const [group, members] of groupBy(candidates, (candidate) => candidate.group)) {
    const slots = slotsOf(ledger, group);
    const failure = rolloutFailure(group, ledger.machinesOf(group));
    const ranked = rankBy(members, ({ pods, machine }) => [pods.length > 0, machine.createdAt]);
    for (const candidate of ranked) {
      const removal = whyOutdated(ledger, candidate);
      if (!removal) continue;
      const blocker: Blocker | undefined = failure
        ? { code: 'Halted', reason: `the rollout has stopped, as ${failure}` }
        : (ledger.holdUp(removal, removal.dueAt) ?? replaceOne(pass, removal, slots));
      if (!blocker) continue;
      ledger.keep(candidate, { ...blocker, reason: `${removal.reason}, but ${blocker.reason}` });
    }
  }
}

function whyOutdated(
  ledger: PlanBuilder,
  candidate: Candidate,
): (Removal & { dueAt: number }) | undefined {
  const { machine, group, settings } = candidate;
  const victims = [candidate];
  // A rollout has its own pace, so it is never treated as a backlog after an outage.
  if (candidate.drift)
    return { code: 'Drifted', reason: candidate.drift, victims, dueAt: Infinity };
  if (!settings.maxNodeAgeMs) return undefined;
  const dueAt = machine.createdAt + settings.maxNodeAgeMs;
  ledger.recheck(dueAt);
  const reason = `it is older than the maxNodeAge of ${group.key}, ${formatDuration(settings.maxNodeAgeMs)}`;
  return dueAt <= ledger.clock.now ? { code: 'Expired', reason, victims, dueAt } : undefined;
}

function slotsOf(ledger: PlanBuilder, group: Group): Slots {
  if (ledger.clock.ignoreWaits)
    return { surge: Infinity, unavailable: 0, withoutSurge: 1, busy: false };
  const machines = ledger.machinesOf(group);
  const serving = machines.filter(({ state }) => state === 'serving').length;
  const rolling = machines.filter(
    ({ state, retirement }) =>
      state === 'leaving' && (retirement?.code === 'Drifted' || retirement?.code === 'Expired'),
  );
  const surging = rolling.filter(({ retirement }) => retirement?.replacements?.length).length;
  const { min } = sizeBounds(group.spec);
  const missing = Math.max(rolling.length - surging, min - serving - surging);
  const limits = rolloutLimits(group.spec, Math.max(min, serving + rolling.length));
  const allowed = limits.surge === 0 ? limits.unavailableWithoutSurge : limits.unavailable;
  return {
    surge: limits.surge - surging,
    unavailable: allowed - missing,
    withoutSurge: limits.unavailableWithoutSurge - missing,
    busy: rolling.length > 0,
  };
}

/** Grants the removal, with a new machine first if possible, or says why not. */
function replaceOne(pass: Pass, removal: Removal, slots: Slots): Blocker | undefined {
  if (slots.surge <= 0 && slots.unavailable <= 0) return NEXT_IN_LINE;
  const { ledger, rehearsal } = pass;
  const candidate = removal.victims[0]!;
  const carryOut = (move: Move): Blocker | undefined => {
    const outcome = rehearsal.attempt(move);
    if (outcome.blocker) return outcome.blocker;
    ledger.grant(removal, outcome.purchases);
    slots[outcome.purchases.length > 0 ? 'surge' : 'unavailable']--;
    slots.busy = true;
    return undefined;
  };
  const alone = { victims: [candidate], options: [], mayWait: true };
  const isSpare =
    candidate.pods.length === 0 && candidate.settings.scaleDown && !rehearsal.brokenMinimum(alone);
  if (isSpare && carryOut(alone) === undefined) return undefined;

  const { market } = rehearsal.outlook;
  const onSale = market.options.filter(
    (one) => one.group === candidate.group && market.isOnSale(one),
  );
  if (onSale.length === 0) return { code: 'NoRoom', reason: 'no replacement is on sale for now' };
  const move = slots.surge > 0 ? replacementFor(rehearsal, candidate) : undefined;
  if (move) return carryOut(move);
  if (slots.unavailable > 0) return carryOut(alone);

  const caps = rehearsal.capsFor(alone);
  const cap = onSale.map((option) => blockingCap(caps, option)).find(Boolean);
  if (!cap) return { code: 'NoRoom', reason: 'its pods fit no size that is allowed' };
  if (slots.busy) return NEXT_IN_LINE;
  const capped: Blocker = { code: 'NoRoomToSurge', reason: `${candidate.group.key} ${cap.reason}` };
  if (slots.withoutSurge <= 0) return capped;
  const stranded = carryOut(alone);
  return stranded && { ...capped, reason: `${capped.reason}, and ${stranded.reason}` };
}
