// Ties a worker to one of our calls, by the time at which VPSie says that it made it.
import type { MachineRequest } from '../../../core/api/vpsie-node.js';
import { memoized } from '../../../core/collections.js';
import { fromTimestamp, MINUTE, SECOND } from '../../../core/time.js';
import type { Worker } from './workers.js';

/** The first release did not note when a call ended, so its calls count as this long. */
const UNTIMED_CALL = 1.5 * SECOND;
/** A time that is further ahead of the listing than this comes from a clock that disagrees. */
const CLOCK_SLACK = MINUTE;

/** Undefined if VPSie gives no time, or none that can be compared with ours. */
export function madeAt({ listed }: Worker, listedAt: number): number | undefined {
  const time = listed?.createdAt;
  return time !== undefined && time <= listedAt + CLOCK_SLACK ? time : undefined;
}

/** Only a call that VPSie accepted counts, since any other may have made nothing. */
export function isDatedTo(worker: Worker, request: MachineRequest, listedAt: number): boolean {
  const time = madeAt(worker, listedAt);
  return request.outcome === 'Accepted' && time !== undefined && isDuring(time, callOf(request));
}

/** True unless its date rules the call out. A call whose answer is not on record may still be going on. */
export function mayDateFrom(worker: Worker, request: MachineRequest, listedAt: number): boolean {
  const time = madeAt(worker, listedAt);
  const { start, end } = callOf(request);
  const isUnanswered = request.outcome === 'Unclear' && !request.answeredAt;
  return time === undefined || isDuring(time, { start, end: isUnanswered ? Infinity : end });
}

function isDuring(time: number, { start, end }: { start: number; end: number }): boolean {
  // VPSie may give whole seconds.
  const latest = time % SECOND === 0 ? time + SECOND - 1 : time;
  return latest >= start && time <= end;
}

/** A burst compares every worker with every call, so each is parsed once. */
const callOf = memoized(({ sentAt, answeredAt }: MachineRequest) => ({
  start: Date.parse(sentAt),
  end: fromTimestamp(answeredAt) ?? Date.parse(sentAt) + UNTIMED_CALL,
}));
