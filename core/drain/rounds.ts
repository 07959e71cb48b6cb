// A drain is a series of short rounds. This is what a round is told, what it answers, and when the
// next one is due. Every time here is a duration in milliseconds, so no two clocks have to agree.
import type { DrainSettings } from '../scale-down/settings.js';
import type { Blocker } from '../scale-down/verdicts.js';
import { MINUTE, SECOND } from '../time.js';

export type DrainBlocker = Omit<Blocker, 'until'>;

/** The answer of the step that cordons the nodes. */
export interface Cordoned<Memory> {
  /** How long the scheduler and load balancers get to notice. */
  settle: number;
  memory: Memory;
}

export interface RoundRequest<Memory> {
  /** What the round before this one asked the workflow to keep. */
  memory: Memory;
  /** The time since the first round. */
  elapsed: number;
  /** The time since the last round that made progress. */
  stalledFor: number;
}

export interface Waiting<Memory> {
  kind: 'waiting';
  /** What is to blame if the drain runs out of time now. Its reason begins with "waiting". */
  blocker: DrainBlocker;
  memory: Memory;
  /** A pod was evicted or is stopping, or the wait is one that the timeout does not apply to. */
  progressed: boolean;
  /** The time until the drain is undone, unless it makes progress. Undefined means no limit. */
  timeLeft?: number;
  /** The next round must not start sooner. */
  retryAfter?: number;
}

export type RoundResult<Memory, Result = undefined> =
  | { kind: 'finished'; result?: Result }
  | { kind: 'blocked'; blocker: DrainBlocker }
  | Waiting<Memory>;

type Limits = Pick<DrainSettings, 'timeoutMs' | 'force'>;

/** How long force gets to work, once the timeout has passed. */
const FORCE_TIMEOUT = 5 * MINUTE;

/** Whether pods that cannot be evicted are deleted by now. */
export function isForceDue(limits: Limits, elapsed: number): boolean {
  return limits.force && elapsed >= limits.timeoutMs && timeLeft(limits, elapsed) > 0;
}

export function timeLeft({ timeoutMs, force }: Limits, elapsed: number): number {
  return timeoutMs + (force ? FORCE_TIMEOUT : 0) - elapsed;
}

/** A Retry-After does not put off the use of force. */
export function boundedRetryAfter(limits: Limits, elapsed: number, asked: number): number {
  return limits.force ? Math.min(asked, Math.max(limits.timeoutMs - elapsed, 0)) : asked;
}

/** Most pods stop at once, so rounds start quick. They slow down to keep a long wait's history short. */
export function pauseBetweenRounds(unchangedFor: number): number {
  return Math.min(Math.max(unchangedFor / 3, SECOND / 4), 30 * SECOND);
}
