import { givingWay } from '../demand/forecast/give-way.js';
import type { World } from '../forecast/cluster-forecast.js';
import { consumedBy } from '../provisioning-requests/consumers.js';
import { isGivenBack } from '../provisioning-requests/machines.js';
import { approvalWait, needsApproval } from './approvals.js';
import { oldEnoughAt } from './candidates.js';
import type { Pass, Saving } from './method.js';
import type { Blocker } from './verdicts.js';
import { billingWait, removableSince, scaleDownWait, stableAt } from './waits.js';

const BEHIND_OTHERS: Blocker = {
  code: 'AwaitingTurn',
  reason: 'it waits for other nodes to go first',
};

const GIVEN_BACK = 'the ProvisioningRequest that it was bought for no longer needs it';

/**
 * Each drain simulates the whole cluster and tries every eviction first. A hundred that start together
 * hold up each other, and the purchases that share the worker and the API server with them.
 */
const MOST_DRAINS_A_PLAN = 5;

/**
 * Grants the savings whose waits have ended. The others are marked removable, which starts or
 * continues their stabilization window. Returns those that still wait.
 */
export function grantSavings(pass: Pass, savings: Saving[]): Saving[] {
  const priced = savings.map((saving) => {
    const payback = pass.prices.paybackOf(saving.toRemove, saving.options);
    const isSpare = saving.options.length === 0;
    const isReturn = isReturned(pass.simulator.forecast.world, saving);
    const reason = isReturn ? `${saving.reason}, and ${GIVEN_BACK}` : saving.reason;
    return { ...saving, reason, isSpare, payback: payback.evictions > 0 ? payback : undefined };
  });
  let drains = 0;
  return priced.filter((saving) => {
    const isFull = saving.payback && drains >= MOST_DRAINS_A_PLAN && !pass.plan.clock.ignoreWaits;
    const wait = waitOf(pass, saving) ?? (isFull ? BEHIND_OTHERS : grant(pass, saving));
    if (wait) pass.plan.defer(saving, wait);
    else if (saving.payback) drains += saving.toRemove.length;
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
  const { world } = simulator.forecast;
  if (givesWay(world, saving)) return plan.whyMustWait(saving, now);
  if (isReturned(world, saving)) {
    const wait = billingWait(toRemove[0]!, now);
    return wait ?? (needsNoBudget(world, saving) ? undefined : plan.whyMustWait(saving, now));
  }
  const dueAt = Math.max(...toRemove.map((candidate) => stableAt(candidate, now)));
  return (
    approvalWait(saving) ??
    toRemove.map((candidate) => scaleDownWait(candidate, now)).find(Boolean) ??
    ageWait(saving, now) ??
    paybackWait(saving, now) ??
    plan.whyMustWait(saving, dueAt) ??
    (simulator.isWithinCaps(saving) ? undefined : BEHIND_OTHERS)
  );
}

/** An empty node that was kept only for expected pods goes at once when real ones need its place under a cap. */
function givesWay(world: World, { code, toRemove: [candidate] }: Saving): boolean {
  if (code !== 'Empty' || candidate?.machine.verdict?.code !== 'Headroom') return false;
  return givingWay(world).groups.includes(candidate.group);
}

/** A machine that a ProvisioningRequest gives back goes at once, unless the request's pods run on it. */
function isReturned({ fleet, now }: World, { code, toRemove: [candidate] }: Saving): boolean {
  if (!candidate || (code !== 'Empty' && code !== 'Underused')) return false;
  return isGivenBack(candidate.machine, fleet, now) && !candidate.pods.some(consumedBy);
}

/** The default budget would let empty machines go back only one by one. A limit that a user set holds. */
function needsNoBudget({ fleet }: World, { code, toRemove: [candidate] }: Saving): boolean {
  const hasOwnBudgets = Boolean(candidate?.group.spec.disruption?.budgets?.length);
  return code === 'Empty' && !hasOwnBudgets && fleet.pace?.leaving === undefined;
}

function ageWait({ code, toRemove }: Saving, now: number): Blocker | undefined {
  const until = Math.max(...toRemove.map(oldEnoughAt));
  if (code !== 'Consolidated' || until <= now) return undefined;
  return { code: 'Stabilizing', reason: 'it is younger than minNodeAge', until };
}

/**
 * A saving is expected to last as long again as it has been possible, so pods are evicted once that
 * time would pay for it. Until then scale-in may empty the node for nothing.
 */
function paybackWait(saving: Saving, now: number): Blocker | undefined {
  // A person who approves a removal has weighed its evictions.
  if (!saving.payback || needsApproval(saving)) return undefined;
  const since = Math.max(...saving.toRemove.map((candidate) => removableSince(candidate, now)));
  const longest = Math.max(...saving.toRemove.map(({ settings }) => settings.longestPaybackMs));
  const until = since + Math.min(saving.payback.paysAfterMs, longest);
  if (until <= now) return undefined;
  const reason = 'it waits for scale-in, since the saving would not yet pay for evicting its pods';
  return { code: 'AwaitingScaleIn', reason, until };
}
