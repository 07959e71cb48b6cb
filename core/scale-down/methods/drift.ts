import { groupBy, sortBy } from '../../collections.js';
import type { Group } from '../../fleet/group.js';
import { blockingCap } from '../../forecast/caps.js';
import { formatDuration } from '../../time.js';
import type { Candidate } from '../candidates.js';
import type { Pass, RemovalMethod } from '../method.js';
import type { Removal } from '../plan-builder.js';
import type { Scenario } from '../removal-simulator.js';
import { replacementFor } from '../replacement.js';
import { rolloutFailure } from '../rollout.js';
import { rolloutLimits } from '../settings.js';
import type { Blocker } from '../verdicts.js';

/** How many more nodes may be replaced now, in each way. */
interface Slots {
  surge: number;
  unavailable: number;
  /** Used in place of `unavailable` when a cap leaves no room to surge. */
  withoutSurge: number;
  /** A rolling replacement is under way, and will free room under the cap. */
  busy: boolean;
}

type Outdated = Removal & { dueAt: number };

const AWAITING_TURN: Blocker = { code: 'AwaitingTurn', reason: 'it waits for its turn' };

/** Replaces machines that have drifted from their group's spec or expired, a few at a time. */
export const drift: RemovalMethod = {
  blocker: (blockers, candidate) => blockers.voluntary(candidate),
  run(pass, candidates) {
    replaceOutdated(pass, candidates);
    // An outdated machine that cannot be replaced yet may still turn out to be unneeded.
    return { remaining: candidates.filter((candidate) => !pass.plan.isGranted(candidate)) };
  },
};

function replaceOutdated(pass: Pass, candidates: Candidate[]): void {
  const { plan } = pass;
  for (const [group, members] of groupBy(candidates, (candidate) => candidate.group)) {
    const slots = slotsOf(pass, group);
    const failure = rolloutFailure(group, plan.machinesOf(group));
    const ranked = sortBy(members, ({ pods, machine }) => [pods.length > 0, machine.createdAt]);
    for (const candidate of ranked) {
      const removal = whyOutdated(pass, candidate);
      if (!removal) continue;
      const blocker: Blocker | undefined = failure
        ? { code: 'Halted', reason: `the rollout has stopped, as ${failure}` }
        : (plan.whyMustWait(removal, removal.dueAt) ?? replaceOne(pass, removal, slots));
      if (!blocker) continue;
      plan.keep(candidate, { ...blocker, reason: `${removal.reason}, but ${blocker.reason}` });
    }
  }
}

function whyOutdated({ plan }: Pass, candidate: Candidate): Outdated | undefined {
  const { machine, group, settings } = candidate;
  const toRemove = [candidate];
  // A rollout has its own pace, so it is never treated as a backlog after an outage.
  if (candidate.drift) {
    return { code: 'Drifted', reason: candidate.drift, toRemove, dueAt: Infinity };
  }
  if (!settings.maxNodeAgeMs) return undefined;
  const dueAt = machine.createdAt + settings.maxNodeAgeMs;
  plan.recheck(dueAt);
  const reason = `it is older than the maxNodeAge of ${group.key}, ${formatDuration(settings.maxNodeAgeMs)}`;
  return dueAt <= plan.clock.now ? { code: 'Expired', reason, toRemove, dueAt } : undefined;
}

function slotsOf({ plan, simulator }: Pass, group: Group): Slots {
  if (plan.clock.ignoreWaits)
    return { surge: Infinity, unavailable: 0, withoutSurge: 1, busy: false };
  const machines = plan.machinesOf(group);
  const serving = machines.filter(({ state }) => state === 'serving').length;
  const rolling = machines.filter(
    ({ state, retirement }) =>
      state === 'leaving' && (retirement?.code === 'Drifted' || retirement?.code === 'Expired'),
  );
  const surging = rolling.filter(({ retirement }) => retirement?.replacements?.length).length;
  const min = simulator.minimumOf(group);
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
  if (slots.surge <= 0 && slots.unavailable <= 0) return AWAITING_TURN;
  const { plan, simulator } = pass;
  const candidate = removal.toRemove[0]!;
  const carryOut = (scenario: Scenario): Blocker | undefined => {
    const outcome = simulator.attempt(scenario);
    if (outcome.blocker) return outcome.blocker;
    plan.grant(removal, outcome.purchases);
    slots[outcome.purchases.length > 0 ? 'surge' : 'unavailable']--;
    slots.busy = true;
    return undefined;
  };
  const deleteOnly = { toRemove: [candidate], options: [], mayWait: true };
  const isUnneeded =
    candidate.pods.length === 0 &&
    candidate.settings.scaleDown &&
    !simulator.brokenMinimum(deleteOnly);
  if (isUnneeded && carryOut(deleteOnly) === undefined) return undefined;

  const { purchaseOptions } = simulator.forecast;
  const onSale = purchaseOptions.onSale(({ group }) => group === candidate.group);
  if (onSale.length === 0) return { code: 'NoRoom', reason: 'no replacement is on sale for now' };
  const scenario = slots.surge > 0 ? replacementFor(simulator, candidate) : undefined;
  if (scenario) return carryOut(scenario);
  if (slots.unavailable > 0) return carryOut(deleteOnly);

  const caps = simulator.capsFor(deleteOnly);
  const cap = onSale.map((option) => blockingCap(caps, option)).find(Boolean);
  if (!cap) return { code: 'NoRoom', reason: 'its pods fit no size that is allowed' };
  if (slots.busy) return AWAITING_TURN;
  const capped: Blocker = { code: 'NoRoomToSurge', reason: `${candidate.group.key} ${cap.reason}` };
  if (slots.withoutSurge <= 0) return capped;
  const stranded = carryOut(deleteOnly);
  return stranded && { ...capped, reason: `${capped.reason}, and ${stranded.reason}` };
}
