// What is written to a request's status. Kueue reads the conditions.
import { findCondition, mergeConditions, type ConditionUpdate } from '../api/conditions.js';
import type { ObjectRef } from '../api/names.js';
import { pick } from '../collections.js';
import { shortened } from '../text.js';
import { fromTimestamp, toTimestamp } from '../time.js';
import {
  ignoredParameters,
  phaseAt,
  type Phase,
  type ProvisioningRequest,
  type RequestProblem,
  type RequestStatus,
} from './resource.js';

/** The reasons of Provisioned while it is False. */
export const NOT_FOUND = 'CapacityIsNotFound';
export const NOT_CHECKED = 'FailedToCheckCapacity';
export const ON_ITS_WAY = 'CapacityIsBeingProvisioned';

/** How often a request's machines have been given back, and when it may buy again. */
export interface Retries {
  count: number;
  at: number;
}

/** What a plan has found for one request. */
export interface RequestOutcome {
  request: ObjectRef;
  /** The phase that the plan saw. It is void in any other. */
  phase: Phase;
  conditions: ConditionUpdate[];
  retries?: Retries;
  /** The Nodes to hold before the conditions are written. */
  hold?: { name: string; uid: string }[];
}

export function notProvisioned(reason: string, message: string): ConditionUpdate {
  return { type: 'Provisioned', holds: false, reason, message };
}

export function failed({ reason, message }: RequestProblem): ConditionUpdate {
  return { type: 'Failed', holds: true, reason, message };
}

/** Whether the outcome promises the request room. */
export function isPromise({ conditions }: RequestOutcome): boolean {
  return conditions.some(({ type, holds }) => type === 'Provisioned' && holds);
}

export function retriesOf({ status }: ProvisioningRequest): Retries {
  const { TimesGivenBack, RetryAfter } = status?.provisioningClassDetails ?? {};
  return { count: Number(TimesGivenBack) || 0, at: fromTimestamp(RetryAfter) || 0 };
}

/** Every status that we write says that the request is accepted. */
export function withConditions(
  request: ProvisioningRequest,
  updates: ConditionUpdate[],
  now: number,
): RequestStatus {
  const stored = request.status?.conditions;
  const all = [acceptance(request), ...updates];
  const conditions = mergeConditions(stored, all, now).map((condition) => {
    if (condition === findCondition(stored, condition.type)) return condition;
    // The CRD has Kubernetes' standard conditions, which have no lastUpdateTime.
    const standard = pick(condition, ['type', 'status', 'reason', 'message', 'lastTransitionTime']);
    return { ...standard, observedGeneration: request.metadata.generation };
  });
  return { ...request.status, conditions };
}

/** Undefined if the request has moved on since the plan saw it. */
export function statusAfter(
  request: ProvisioningRequest,
  { phase, conditions, retries }: RequestOutcome,
  now: number,
): RequestStatus | undefined {
  if (phaseAt(request, now) !== phase) return undefined;
  const status = withConditions(request, conditions, now);
  if (!retries) return status;
  const details = { TimesGivenBack: String(retries.count), RetryAfter: toTimestamp(retries.at) };
  return {
    ...status,
    provisioningClassDetails: { ...status.provisioningClassDetails, ...details },
  };
}

function acceptance(request: ProvisioningRequest): ConditionUpdate {
  const ignored = ignoredParameters(request).map(shortened).sort();
  const note = ignored.length > 0 ? ` These parameters have no effect: ${ignored.join(', ')}.` : '';
  const message = `vpsie-autoscaler serves this request.${note}`;
  return { type: 'Accepted', holds: true, reason: 'Accepted', message };
}
