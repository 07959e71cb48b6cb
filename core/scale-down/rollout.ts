// Keeps a group's `status.rollout` and its conditions. methods/drift.ts does the replacing.
import { findCondition, type ConditionUpdate } from '../api/conditions.js';
import type { RolloutStatus } from '../api/disruption-fields.js';
import { UserError } from '../errors.js';
import { revisionOf, sizeBounds, type Group, type SizeChoice } from '../fleet/group.js';
import { countsAgainstCaps, countsTowardSize, type Machine } from '../fleet/machine.js';
import { fromTimestamp, SECOND, toTimestamp } from '../time.js';
import { budgetProblem } from './budgets.js';
import { driftIn } from './drift.js';
import { rolloutLimits } from './settings.js';
import { blockedReasonOf } from './verdicts.js';

export interface RolloutEvent {
  reason: string;
  message: string;
  warning: boolean;
}

interface RolloutReview {
  rollout: RolloutStatus;
  conditionUpdates: ConditionUpdate[];
  events: RolloutEvent[];
}

interface Review {
  group: Group;
  machines: Machine[];
  now: number;
}

type Recorded = Pick<Group, 'key' | 'spec' | 'status'>;

const SHORTAGES = ['OutOfStock', 'OverQuota'];
const TRANSIENT_FAILURES_TO_STOP = 3;

export function reviewRollout({ group, machines: all, now }: Review): RolloutReview {
  const machines = all.filter((machine) => machine.group === group.key);
  const before = currentRollout(group);
  const failure = rolloutFailure(group, machines);
  const recorded = failure
    ? rolledBack(before, before.lastGood ?? group.spec, failure, now)
    : before;
  const review = { group, machines, now };
  const rollout = group.catalogue.length === 0 ? recorded : advance(recorded, review);
  return {
    rollout,
    conditionUpdates: [
      progressCondition(rollout, review),
      rollbackCondition(rollout),
      budgetCondition(group),
      ...resizeConditions(group, machines),
    ],
    events: eventsBetween(before, rollout),
  };
}

/** Replaces every machine that exists now. After a rollback, this tries the spec's sizes again. */
export function requestRoll(group: Recorded, now: number): RolloutStatus {
  return {
    ...currentRollout(group),
    phase: 'Progressing',
    rollback: undefined,
    startedAt: toTimestamp(now),
    // Creation times are whole seconds, so a finer time could mark the first replacement outdated.
    requestedAt: toTimestamp(now - (now % SECOND)),
  };
}

/** Stops the rollout under way, or undoes the last one. */
export function requestRollback(group: Recorded, now: number): RolloutStatus {
  const rollout = currentRollout(group);
  if (rollout.rollback) {
    throw new UserError(`${group.key} is already rolled back. Send roll to try its spec again.`);
  }
  const { lastGood, previous, requestedAt, revision } = rollout;
  const unsettled = lastGood && revisionOf(lastGood) !== revision;
  const lastSettled = requestedAt ? group.spec : previous;
  const target = unsettled ? lastGood : lastSettled;
  if (!target) throw new UserError(`${group.key} has no earlier revision to go back to.`);
  return rolledBack(rollout, target, 'a rollback was requested', now);
}

/** Why the rollout under way must stop, if its new machines do not become usable. */
export function rolloutFailure(group: Group, machines: Machine[]): string | undefined {
  const { phase, startedAt } = currentRollout(group);
  if (phase !== 'Progressing') return undefined;
  const since = fromTimestamp(startedAt) ?? Infinity;
  const drift = driftIn(group);
  const failed = machines.filter(
    (machine) =>
      machine.failure && machine.failure.at >= since && !machine.readyAt && !drift(machine),
  );
  const cause = failed.find((one) => !isTransient(one)) ?? failed[TRANSIENT_FAILURES_TO_STOP - 1];
  return cause && `${cause.key} (${cause.offering}) failed with ${cause.failure?.code}`;
}

/** A shortage or a lost request says little about a size, so it takes several to stop. */
function isTransient({ failure, requestLost }: Machine): boolean {
  return requestLost === true || SHORTAGES.includes(failure?.code ?? '');
}

/** The stored status, reset if the spec's sizes have changed since it was written. */
function currentRollout({ spec, status: { rollout } }: Recorded): RolloutStatus {
  const revision = revisionOf(spec);
  if (rollout?.revision === revision) return rollout;
  const { lastGood, previous, requestedAt, updatedNodes = 0, outdatedNodes = 0 } = rollout ?? {};
  const kept = { updatedNodes, outdatedNodes, lastGood, previous, requestedAt };
  return { phase: 'Complete', revision, ...kept };
}

function rolledBack(
  from: RolloutStatus,
  to: SizeChoice,
  reason: string,
  now: number,
): RolloutStatus {
  const rollback = { to: sizesOf(to), at: toTimestamp(now), reason };
  return { ...from, phase: 'RolledBack', requestedAt: undefined, rollback };
}

function advance(rollout: RolloutStatus, { group, machines, now }: Review): RolloutStatus {
  const drift = driftIn({ ...group, status: { ...group.status, rollout } });
  const live = machines.filter((one) => countsAgainstCaps(one) && !one.failure);
  const outdatedNodes = live.filter(drift).length;
  const updatedNodes = live.filter((one) => one.state === 'serving' && !drift(one)).length;
  const counted = { ...rollout, updatedNodes, outdatedNodes };
  if (rollout.rollback) return counted;

  const awaited = updatedNodes === 0 && (live.length > 0 || sizeBounds(group.spec).min > 0);
  if (outdatedNodes > 0 || (rollout.phase === 'Progressing' && awaited)) {
    return { ...counted, phase: 'Progressing', startedAt: rollout.startedAt ?? toTimestamp(now) };
  }
  const { lastGood } = rollout;
  const proven = updatedNodes > 0 && (!lastGood || revisionOf(lastGood) !== rollout.revision);
  return {
    ...counted,
    phase: 'Complete',
    startedAt: undefined,
    requestedAt: undefined,
    ...(proven && { lastGood: sizesOf(group.spec), previous: lastGood }),
  };
}

function sizesOf(choice: SizeChoice): SizeChoice {
  const { kubeSizeID, offeringIDs, preferredInstanceType, allowMixedInstances } = choice;
  const sizes = { kubeSizeID, offeringIDs, preferredInstanceType, allowMixedInstances };
  return { ...sizes, requirements: choice.requirements, poolTemplate: choice.poolTemplate };
}

function progressCondition(rollout: RolloutStatus, { group, machines }: Review): ConditionUpdate {
  const type = 'RollingOut';
  const { outdatedNodes, updatedNodes, phase } = rollout;
  if (outdatedNodes === 0 && phase !== 'Progressing')
    return { type, holds: false, reason: 'UpToDate' };
  const progress = `${updatedNodes} up to date, ${outdatedNodes} to replace.`;
  const drift = driftIn({ ...group, status: { ...group.status, rollout } });
  const staying = machines.filter(countsTowardSize);
  const capped =
    staying.length >= group.spec.maxNodes ||
    staying.some(({ verdict }) => verdict?.code === 'NoRoomToSurge');
  if (capped && outdatedNodes > 0) {
    const fallback =
      rolloutLimits(group.spec, staying.length).unavailableWithoutSurge > 0
        ? 'so an old node goes first, and only if its pods fit elsewhere'
        : 'and maxUnavailable is 0';
    const message = `${progress} maxNodes or a limit leaves no room for a new machine, ${fallback}. Raise it to surge.`;
    return { type, holds: true, reason: 'NoRoomToSurge', message };
  }
  const blocked = staying.find((one) => drift(one) && blockedReasonOf(one.verdict?.code ?? ''));
  const blocker = blocked ? ` ${blocked.key} stays: ${blocked.verdict?.reason}.` : '';
  return { type, holds: true, reason: 'Replacing', message: progress + blocker };
}

function rollbackCondition({ rollback }: RolloutStatus): ConditionUpdate {
  const type = 'RolledBack';
  if (!rollback) return { type, holds: false, reason: 'FollowingSpec' };
  const message = `The group keeps to its last good sizes because ${rollback.reason}. Change the sizes in the spec, or send roll to try again.`;
  return { type, holds: true, reason: 'LastGoodRevision', message };
}

function budgetCondition({ spec }: Group): ConditionUpdate {
  const type = 'BudgetsValid';
  const problem = budgetProblem(spec);
  if (!problem) return { type, holds: true, reason: 'Valid' };
  const message = `${problem}. No node is disrupted until this is fixed.`;
  return { type, holds: false, reason: 'InvalidBudget', message };
}

/** Only a group that has had a shrink held up gets this condition. */
function resizeConditions({ status }: Group, machines: Machine[]): ConditionUpdate[] {
  const type = 'ResizeBlocked';
  const blocked = machines.find(
    ({ state, verdict }) => state === 'serving' && verdict?.removal === 'Resized',
  );
  if (blocked?.verdict) {
    const message = `No more nodes can go. ${blocked.nodeName} stays: ${blocked.verdict.reason}.`;
    return [{ type, holds: true, reason: blocked.verdict.code, message }];
  }
  return findCondition(status.conditions, type) ? [{ type, holds: false, reason: 'Resized' }] : [];
}

function eventsBetween(before: RolloutStatus, after: RolloutStatus): RolloutEvent[] {
  const event = (reason: string, message: string): RolloutEvent[] => [
    { reason, message, warning: false },
  ];
  if (after.rollback && !before.rollback) {
    const message = `Going back to the last good sizes: ${after.rollback.reason}`;
    return [{ reason: 'RollbackStarted', message, warning: true }];
  }
  if (after.rollback) {
    const finished = before.outdatedNodes > 0 && after.outdatedNodes === 0;
    return finished ? event('RollbackCompleted', 'Every node has a last good size again') : [];
  }
  if (after.phase === before.phase) return [];
  return after.phase === 'Progressing'
    ? event('RolloutStarted', `Nodes to replace: ${after.outdatedNodes}`)
    : event('RolloutCompleted', 'Every node is up to date');
}
