// The waits between finding a node removable and granting its removal.
import { fromTimestamp, MINUTE, SECOND } from '../time.js';
import type { Candidate } from './candidates.js';
import type { Blocker } from './verdicts.js';

export interface Clock {
  now: number;
  /** When the worker started. Removals that fell due before then are granted one at a time. */
  startedAt?: number;
  /** Grant all that would go once windows, ages, approvals and budgets allowed. */
  ignoreWaits?: boolean;
}

const RECOVERY = 10 * MINUTE;
export const RECOVERY_STEP = 30 * SECOND;
const BILLING_MARGIN = 10 * MINUTE;
/** One pass writes its verdicts and the group's last scale-down time up to this far apart. */
const SAME_PASS = 2 * SECOND;

/** Since when the machine has been removable without a break. */
export function removableSince({ machine: { verdict } }: Candidate, now: number): number {
  return verdict?.removable ? Math.min(Date.parse(verdict.since), now) : now;
}

export function stableAt(candidate: Candidate, now: number): number {
  return removableSince(candidate, now) + candidate.settings.windowMs;
}

/** What an unneeded node still waits for, budgets aside. */
export function scaleDownWait(candidate: Candidate, now: number): Blocker | undefined {
  const until = stableAt(candidate, now);
  if (until > now) {
    return { code: 'Stabilizing', reason: 'it waits out the stabilization window', until };
  }
  return billingWait(candidate, now) ?? cooldownWait(candidate, now);
}

export function billingWait({ machine, settings }: Candidate, now: number): Blocker | undefined {
  const period = settings.billingPeriodMs;
  if (!period) return undefined;
  const periodEnd = now + period - (Math.max(now - machine.createdAt, 0) % period);
  const until = periodEnd - Math.min(BILLING_MARGIN, period / 2);
  if (until <= now) return undefined;
  return { code: 'BillingPeriod', reason: 'it is kept until its paid period nears its end', until };
}

/** A node that was already due at the last scale-down skips the cooldown that follows it. */
function cooldownWait(candidate: Candidate, now: number): Blocker | undefined {
  const { pods, settings } = candidate;
  const last = lastScaleDown(candidate);
  const until = last + (pods.length === 0 ? settings.emptyCooldownMs : settings.cooldownMs);
  const wasDue =
    candidate.machine.verdict?.removable && stableAt(candidate, now) <= last + SAME_PASS;
  if (until <= now || wasDue) return undefined;
  return { code: 'Cooldown', reason: "it waits for the group's cooldown", until };
}

/** Whether a removal fell due while the autoscaler was down, and it restarted only recently. */
export function isBacklog(dueAt: number, { now, startedAt }: Clock): boolean {
  return startedAt !== undefined && dueAt < startedAt && now < startedAt + RECOVERY;
}

export function lastScaleDown({ group }: Candidate): number {
  return fromTimestamp(group.status.lastScaleDownTime) ?? -Infinity;
}
