// The steps of a request that need no plan: accepting or refusing it, and its two deadlines.
import { findCondition, type ConditionUpdate } from '../api/conditions.js';
import { formatDuration, SECOND } from '../time.js';
import {
  BOOKING_TIME,
  deadlineOf,
  isOpen,
  podCountOf,
  specProblem,
  storedPhase,
  type Phase,
  type ProvisioningRequest,
  type RequestProblem,
} from './resource.js';
import { failed, NOT_CHECKED, notProvisioned } from './status.js';

/** What a request's workflow knows of it. */
export interface RequestView {
  phase: Phase;
  /** The class and the number of pods, in words. */
  asksFor: string;
  /** The message of the condition that matters most in this phase. */
  message: string;
  /** When to review it again, though nothing changes. Absent once it has ended. */
  reviewAt?: number;
}

/** A PodTemplate may be created just after its request, as when both are in one file. */
const TEMPLATE_GRACE = 5 * SECOND;

const TELLING_CONDITION: Record<Phase, string> = {
  Waiting: 'Provisioned',
  Booked: 'Provisioned',
  Consumed: 'BookingExpired',
  Expired: 'BookingExpired',
  Failed: 'Failed',
};

/** The conditions that are due for a request that is waiting or booked. */
export function reviewConditions(
  request: ProvisioningRequest,
  templateProblem: RequestProblem | undefined,
  now: number,
): ConditionUpdate[] {
  const isOverdue = now >= deadlineOf(request);
  if (storedPhase(request) === 'Booked') {
    if (!isOverdue) return [];
    const message = `The room was kept for ${formatDuration(BOOKING_TIME)}, and not all of the pods came.`;
    const reason = 'CapacityReservationTimeExpired';
    return [{ type: 'BookingExpired', holds: true, reason, message }];
  }
  const problem = specProblem(request);
  if (problem) return failWaiting(problem);
  if (templateProblem && now < graceEnd(request)) {
    return [notProvisioned(NOT_CHECKED, templateProblem.message)];
  }
  if (templateProblem) return failWaiting(templateProblem);
  if (!isOverdue) return [];
  const last = findCondition(request.status?.conditions, 'Provisioned')?.message;
  const message = `The request was not provisioned in time. ${last ? `Last state: ${last}` : ''}`;
  return [failed({ reason: 'Expired', message: message.trim() })];
}

export function viewOf(request: ProvisioningRequest, lacksTemplate: boolean): RequestView {
  const phase = storedPhase(request);
  const count = podCountOf(request);
  const dueAt = Math.min(deadlineOf(request), lacksTemplate ? graceEnd(request) : Infinity);
  return {
    phase,
    asksFor: `Room for ${count} pod${count === 1 ? '' : 's'}, by ${request.spec.provisioningClassName}`,
    message: findCondition(request.status?.conditions, TELLING_CONDITION[phase])?.message ?? '',
    reviewAt: isOpen(phase) ? dueAt : undefined,
  };
}

function failWaiting(problem: RequestProblem): ConditionUpdate[] {
  return [notProvisioned(NOT_CHECKED, problem.message), failed(problem)];
}

function graceEnd({ metadata }: ProvisioningRequest): number {
  return Date.parse(metadata.creationTimestamp) + TEMPLATE_GRACE;
}
