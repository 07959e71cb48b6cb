// When something keeps one group from buying, the plans leave it out, so that its pods go to other
// groups, and its ScaleUpBlocked condition says why.
import type { Group, GroupProblem } from '../fleet/group.js';
import type { Fault } from './isolation.js';
import type { Capped } from '../demand/capped.js';
import { findCondition, type ConditionUpdate } from '../api/conditions.js';
import type { NodeGroupStatus } from '../api/node-group.js';
import { MINUTE, SECOND } from '../time.js';

/** The API server would not take a write that a group's purchase needs. */
export interface RefusedWrite {
  group: string;
  message: string;
  at: number;
  /** How many decisions in a row have met a refusal. */
  count: number;
  /** The group's workflow let a request expire. */
  isUnanswered?: boolean;
}

const SCALE_UP_BLOCKED = 'ScaleUpBlocked';

const FIRST_WAIT = 10 * SECOND;
const LONGEST_WAIT = 2 * MINUTE;
/** A refusal is forgotten after this, since a group whose pods went elsewhere is never tried again. */
const REPORTED_FOR = 10 * MINUTE;

export function retryTime({ at, count }: RefusedWrite): number {
  return at + Math.min(FIRST_WAIT * 2 ** (count - 1), LONGEST_WAIT);
}

export function isWorthReporting({ at }: RefusedWrite, now: number): boolean {
  return now < at + REPORTED_FOR;
}

/** @param outcomes For each group that a decision bought from, its refusal or else undefined. */
export function refusalsAfter(
  earlier: RefusedWrite[],
  outcomes: Map<string, string | undefined>,
  now: number,
  isUnanswered?: boolean,
): RefusedWrite[] {
  const recent = earlier.filter((refusal) => isWorthReporting(refusal, now));
  const countOf = (key: string): number => recent.find(({ group }) => group === key)?.count ?? 0;
  return [
    ...recent.filter(({ group }) => !outcomes.has(group)),
    ...[...outcomes].flatMap(([group, message]) =>
      message === undefined
        ? []
        : { group, message, at: now, count: countOf(group) + 1, isUnanswered },
    ),
  ];
}

/** A group that cannot buy still removes machines, unless its workflow would not answer for those either. */
export function unableToBuy<G extends Group>(group: G, { message, isUnanswered }: RefusedWrite): G {
  const code = isUnanswered ? 'Paused' : 'Broken';
  return { ...group, halted: group.halted ?? { code, reason: `cannot scale: ${message}` } };
}

interface Obstacles {
  faults: Fault[];
  refusals: RefusedWrite[];
  capped: Capped[];
}

/** Undefined for a group that nothing has ever blocked, which needs no such condition. */
export function blockedCondition(
  { key, status }: Group,
  { faults, refusals, capped }: Obstacles,
): ConditionUpdate | undefined {
  const type = SCALE_UP_BLOCKED;
  const isIts = ({ group }: { group?: string }): boolean => group === key;
  const [reason, message] =
    Object.entries({
      PlanningFailed: faults.find(isIts)?.message,
      WriteRefused: refusals.find(isIts)?.message,
      CapacityLimitReached: capped.find(isIts)?.reason,
    }).find(([, words]) => words !== undefined) ?? [];
  if (reason) return { type, holds: true, reason, message };
  return findCondition(status.conditions, type) && { type, holds: false, reason: 'NotBlocked' };
}

/** What blocks the group, unless it is a cap or a back-off, which are no error. */
export function blockingError({ conditions }: NodeGroupStatus): GroupProblem | undefined {
  const { status, reason = '', message = '' } = findCondition(conditions, SCALE_UP_BLOCKED) ?? {};
  return status === 'True' && reason !== 'CapacityLimitReached' ? { reason, message } : undefined;
}
