// What a plan tells a request, in each case. A message holds no figure that keeps changing.
import type { ConditionUpdate } from '../api/conditions.js';
import { keyOf, refOf } from '../api/names.js';
import { counted } from '../text.js';
import { MINUTE, toTimestamp } from '../time.js';
import type { Request } from './request.js';
import { CONSUMED } from './resource.js';
import {
  failed,
  NOT_CHECKED,
  NOT_FOUND,
  notProvisioned,
  ON_ITS_WAY,
  type RequestOutcome,
} from './status.js';

const FIRST_RETRY = MINUTE;
/** A request fails when it has given its machines back this often, since each time costs money. */
const MOST_ATTEMPTS = 5;

export function provisioned(
  request: Request,
  { bought, hold }: { bought: number; hold: RequestOutcome['hold'] },
): RequestOutcome {
  const room = `There is room for ${counted(request.podCount, 'pod')}`;
  const [reason, message] =
    bought > 0
      ? ['CapacityIsProvisioned', `${room}, with ${counted(bought, 'new machine')}.`]
      : ['CapacityIsFound', `${room} on the nodes that the cluster has.`];
  return { ...outcome(request, { type: 'Provisioned', holds: true, reason, message }), hold };
}

export function onItsWay(request: Request, message: string): RequestOutcome {
  return outcome(request, notProvisioned(ON_ITS_WAY, message));
}

/** For a request with a problem, such as a missing template. Its workflow fails one that is waiting. */
export function unreadable(request: Request, message: string): RequestOutcome {
  if (request.phase === 'Waiting') return notChecked(request, message);
  return outcome(request, failed({ reason: 'FailedToBookCapacity', message }));
}

export function notChecked(request: Request, message: string): RequestOutcome {
  return outcome(request, notProvisioned(NOT_CHECKED, message));
}

export function notFound(request: Request, message: string): RequestOutcome {
  const miss = notProvisioned(NOT_FOUND, message);
  if (!request.failsAtFirstMiss) return outcome(request, miss);
  return outcome(request, miss, failed({ reason: NOT_FOUND, message }));
}

/** For a request that has some of its machines, and cannot get the rest. */
export function givenBack(request: Request, cause: string, now: number): RequestOutcome {
  const count = request.retries.count + 1;
  const retries = { count, at: now + FIRST_RETRY * 2 ** (count - 1) };
  if (count < MOST_ATTEMPTS) {
    const message = `${cause} ${retryNotice(retries.at)}`;
    return { ...outcome(request, notProvisioned(NOT_FOUND, message)), retries };
  }
  const message = `${cause} What was bought has been given back ${count} times.`;
  return outcome(
    request,
    notProvisioned(NOT_FOUND, message),
    failed({ reason: NOT_FOUND, message }),
  );
}

/** The condition keeps the message that said why the machines were given back. */
export function awaitingRetry(request: Request): RequestOutcome {
  if (request.wasRefused) return outcome(request);
  return outcome(request, notProvisioned(NOT_FOUND, retryNotice(request.retries.at)));
}

export function consumed(request: Request): RequestOutcome {
  const message = 'As many pods as were requested have been given a node.';
  return outcome(request, { type: 'BookingExpired', holds: true, reason: CONSUMED, message });
}

/** One line for each request, for the commands that write no status. */
export function describeOutcomes(all: RequestOutcome[]): string[] {
  return all.flatMap(({ request, conditions }) => {
    const { reason, message } = conditions.at(-1) ?? {};
    return reason ? `ProvisioningRequest ${keyOf(request)}: ${reason}. ${message}` : [];
  });
}

function retryNotice(at: number): string {
  return `What was bought is given back, and the next try is at ${toTimestamp(at).slice(0, 19)}Z.`;
}

function outcome(request: Request, ...conditions: ConditionUpdate[]): RequestOutcome {
  return { request: refOf({ metadata: request }), phase: request.phase, conditions };
}
