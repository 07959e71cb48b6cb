// The one drain, for a NodeGroup's machine and for the nodes of a GKE node pool.
import { sleep, workflowInfo } from '@temporalio/workflow';
import { pauseBetweenRounds } from '../../core/drain/rounds.js';
import type { Cordoned, DrainBlocker, RoundRequest, RoundResult } from '../../core/drain/rounds.js';
import { historyIsLong, type Changes } from '../changes.js';
import { unlessFailed } from '../steps.js';

/** A drain in progress. It is plain data, so that the next run can take it over. */
export interface DrainState<Memory> {
  memory: Memory;
  startedAt: number;
  progressedAt: number;
  waitingFor?: string;
  waitingSince: number;
}

interface DrainSteps<Memory, Result> {
  /** Resolves to undefined if the drain is not to start after all. */
  cordon(): Promise<Cordoned<Memory> | undefined>;
  /** Evicts the pods that are due. It evicts nothing once its timeout is near. */
  round(request: RoundRequest<Memory>): Promise<RoundResult<Memory, Result>>;
  continueAsNew(state: DrainState<Memory>): Promise<never>;
  changes: Changes;
}

/** After `blocked`, the caller undoes the drain. No round can evict by then. */
type DrainOutcome<Memory, Result> =
  | { kind: 'finished'; result?: Result }
  | { kind: 'blocked'; blocker: DrainBlocker; memory: Memory };

const KEPT_FAILING: DrainBlocker = {
  code: 'DrainFailed',
  reason: "evicting kept failing; the worker's log says why",
};

/** A run that failed is retried with its old arguments, which may describe a drain that has ended. */
export function isResumable(state: DrainState<unknown> | undefined): boolean {
  return state !== undefined && workflowInfo().attempt === 1;
}

export async function drain<Memory, Result>(
  steps: DrainSteps<Memory, Result>,
  resumed?: DrainState<Memory>,
): Promise<DrainOutcome<Memory, Result>> {
  const state = isResumable(resumed) ? resumed : await start(steps);
  if (!state) return { kind: 'finished' };
  while (!historyIsLong()) {
    const { memory } = state;
    const elapsed = Date.now() - state.startedAt;
    const stalledFor = Date.now() - state.progressedAt;
    const round = await unlessFailed(steps.round({ memory, elapsed, stalledFor }));
    if (!round) return { kind: 'blocked', blocker: KEPT_FAILING, memory };
    if (round.kind === 'blocked') return { ...round, memory };
    if (round.kind === 'finished') return round;

    const { blocker, progressed, retryAfter = 0 } = round;
    state.memory = round.memory;
    if (progressed) state.progressedAt = Date.now();
    if (blocker.reason !== state.waitingFor) state.waitingSince = Date.now();
    state.waitingFor = blocker.reason;

    const timeLeft = progressed ? Infinity : (round.timeLeft ?? Infinity);
    if (timeLeft <= retryAfter) {
      if (timeLeft > 0) await sleep(timeLeft, { summary: "The drain's timeout" });
      const reason = `it ran out of time ${blocker.reason}`;
      return { kind: 'blocked', blocker: { ...blocker, reason }, memory: state.memory };
    }
    const pause = Math.min(pauseBetweenRounds(Date.now() - state.waitingSince), timeLeft);
    const summary = blocker.reason.slice(0, 150);
    // A signal must not cut a Retry-After short.
    if (retryAfter > 0) await sleep(Math.max(retryAfter, pause), { summary });
    else await steps.changes.next(Date.now() + pause, summary);
  }
  return steps.continueAsNew(state);
}

async function start<Memory>(
  steps: DrainSteps<Memory, unknown>,
): Promise<DrainState<Memory> | undefined> {
  const cordoned = await steps.cordon();
  if (!cordoned) return undefined;
  const { settle, memory } = cordoned;
  if (settle > 0) await sleep(settle, { summary: 'Let the scheduler and load balancers notice' });
  const now = Date.now();
  return { memory, startedAt: now, progressedAt: now, waitingSince: now };
}
