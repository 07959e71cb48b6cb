import { groupBy, sortBy } from '../../collections.js';
import { sizeBounds, type Group } from '../../fleet/group.js';
import { growsOnDemand, type Option } from '../../forecast/option.js';
import { haltedRemovals } from '../blockers.js';
import { utilization, type Candidate } from '../candidates.js';
import type { Pass, RemovalMethod } from '../method.js';
import { isEssential } from '../protection.js';
import type { Scenario, Outcome } from '../removal-simulator.js';
import { drainSettings } from '../settings.js';
import type { Blocker } from '../verdicts.js';

/**
 * Takes a group down to its maxNodes or its pinned replicas. No window, cooldown or disruption
 * budget delays this, but the pods are as safe as in any other removal. It checks blockers itself,
 * so that their verdicts can say that they hold up a resize.
 */
export const resize: RemovalMethod = {
  run(pass, candidates) {
    const byGroup = [...groupBy(candidates, (candidate) => candidate.group)];
    const decided = new Set(byGroup.flatMap(([group, members]) => shrink(pass, group, members)));
    return { remaining: candidates.filter((candidate) => !decided.has(candidate)) };
  },
};

/** Returns the machines that go, or all of the members if too few can. */
function shrink(pass: Pass, group: Group, members: Candidate[]): Candidate[] {
  const { plan } = pass;
  const { max } = sizeBounds(group.spec);
  // Arriving machines do not count yet. Once they serve they are the emptiest, and go first.
  const excess = members.length - max;
  if (excess <= 0 || haltedRemovals(group)) return [];
  const limit = group.spec.replicas === undefined ? 'maxNodes' : 'replicas';
  const reason = `${group.key} is above its ${limit} of ${max}`;
  const going: Candidate[] = [];
  const blocked = new Map<Candidate, Blocker>();
  // They are all granted in one pass, so that no pod moves to a node that is drained next.
  for (const member of easiestFirst(pass, members)) {
    const outcome = tryToRemove(pass, member);
    if (outcome.blocker) {
      blocked.set(member, outcome.blocker);
      continue;
    }
    plan.grant({ code: 'Resized', reason, toRemove: [member] }, outcome.purchases);
    going.push(member);
    if (going.length === excess) return going;
  }
  for (const [member, blocker] of blocked) {
    plan.keep(member, { ...blocker, reason: `${reason}, but ${blocker.reason}` }, 'Resized');
  }
  return members;
}

function easiestFirst({ blockers }: Pass, members: Candidate[]): Candidate[] {
  return sortBy(members, (member) => [
    member.node?.ready ?? false,
    member.pods.some(isEssential),
    blockers.ofPods(member) !== undefined,
    !member.node?.unschedulable,
    member.pods.length > 0,
    !member.drift,
    member.pods.length,
    utilization(member),
    -member.machine.monthlyPrice,
  ]);
}

function tryToRemove({ blockers, simulator }: Pass, member: Candidate): Outcome {
  const deleteOnly: Scenario = { toRemove: [member], options: [], mayWait: true, isShrink: true };
  const blocker = blockers.absolute(member) ?? blockers.ofProvider(member);
  if (blocker) return { blocker };
  if (!member.node?.ready) return { purchases: simulator.force(deleteOnly) };
  const isForced = drainSettings(member.group.spec).force;
  const ofPods = isForced ? undefined : (blockers.ofPods(member) ?? blockers.ofDevices(member));
  if (ofPods) return { blocker: ofPods };
  const outcome = simulator.attempt(deleteOnly);
  if (!outcome.blocker) return outcome;
  // Another group would buy for these pods once they were Pending, so it buys first.
  const allows = (option: Option): boolean =>
    option.group !== member.group && growsOnDemand(option);
  const scenario = simulator.buyFor(deleteOnly, simulator.strandedBy(deleteOnly), allows);
  const bought = scenario && simulator.attempt(scenario);
  if (bought && !bought.blocker) return bought;
  if (!isForced || member.pods.some(isEssential)) return outcome;
  return { purchases: simulator.force(deleteOnly) };
}
