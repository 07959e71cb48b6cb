// Which machines were bought for which request. A grant's `plan` says so, and so outlives Temporal.
import type { Fleet } from '../fleet/fleet.js';
import type { Machine } from '../fleet/machine.js';
import { HOUR } from '../time.js';
import { openRequests, type Request } from './request.js';

const MARK = '/request/';
/** A machine that is older has been of use to other pods, and is removed like any other. */
const GIVEN_BACK_WITHIN = HOUR;

/** Tells one try of a request from the next, and from a later request of the same name. */
export function attemptOf({ uid, retries }: Request): string {
  return `${uid}/${retries.count}`;
}

/** The `plan` of a grant that a decision makes for this attempt. */
export function planFor(planId: string, attempt: string): string {
  return `${planId}${MARK}${attempt}`;
}

export function attemptOfMachine({ grant }: Machine): string | undefined {
  return grant?.plan.split(MARK)[1];
}

/** Whether the machine was bought for the request's present attempt. */
export function isFor(request: Request, machine: Machine | undefined): boolean {
  return machine !== undefined && attemptOfMachine(machine) === attemptOf(request);
}

/** The request that still counts on the machine which was bought for it. */
export function requestFor(machine: Machine, fleet: Fleet): Request | undefined {
  const attempt = attemptOfMachine(machine);
  if (attempt === undefined) return undefined;
  return openRequests(fleet).find((request) => attemptOf(request) === attempt);
}

/** Whether its request has failed, expired, been deleted or given this attempt up. */
export function isGivenBack(
  machine: Machine,
  fleet: Pick<Fleet, 'provisioning'>,
  now: number,
): boolean {
  const attempt = attemptOfMachine(machine);
  const { provisioning } = fleet;
  if (attempt === undefined || !provisioning || provisioning.pause) return false;
  if (now - machine.createdAt > GIVEN_BACK_WITHIN) return false;
  const request = provisioning.requests.find((each) => attemptOf(each) === attempt);
  return !request || request.phase === 'Failed' || request.phase === 'Expired';
}
