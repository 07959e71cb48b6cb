// The ProvisioningRequest resource, which Cluster Autoscaler defines, and what its fields say.
import { findCondition } from '../api/conditions.js';
import type { Condition, KubeObject, Stored } from '../api/object.js';
import { sumOf } from '../collections.js';
import type { RawPodTemplate } from '../scheduling/objects.js';
import { fromTimestamp, HOUR, MINUTE, SECOND } from '../time.js';

export const REQUEST_GROUP = 'autoscaling.x-k8s.io';
const CHECK_CAPACITY = `check-capacity.${REQUEST_GROUP}`;
const ATOMIC_SCALE_UP = `best-effort-atomic-scale-up.${REQUEST_GROUP}`;

interface RequestSpec {
  provisioningClassName: string;
  podSets: { podTemplateRef: { name?: string }; count: number }[];
  parameters?: Record<string, string>;
}

export interface RequestStatus {
  conditions?: Condition[];
  provisioningClassDetails?: Record<string, string>;
}

export type ProvisioningRequest = Stored<RequestSpec, RequestStatus>;

export interface PodTemplate extends KubeObject {
  template?: RawPodTemplate;
}

/** Why a request cannot be served. The reason is that of its Failed condition. */
export interface RequestProblem {
  reason: string;
  message: string;
}

/** `Expired` and `Consumed` are the two ways in which a booking ends. */
export type Phase = 'Waiting' | 'Booked' | 'Consumed' | 'Expired' | 'Failed';

export const BOOKING_TIME = 10 * MINUTE;
export const CONSUMED = 'CapacityBookingConsumed';
export const MOST_PODS = 10_000;
const LONGEST_WAIT = 7 * 24 * HOUR;
/** The parameters that each class reads. */
const PARAMETERS: Record<string, string[]> = {
  [CHECK_CAPACITY]: ['ValidUntilSeconds', 'noRetry', 'processorInstance'],
  [ATOMIC_SCALE_UP]: ['ValidUntilSeconds'],
};

/** @param instance The `processorInstance` that this autoscaler answers to. It is empty if it has none. */
export function isOurs({ spec }: ProvisioningRequest, instance: string): boolean {
  if (spec.provisioningClassName === ATOMIC_SCALE_UP) return true;
  const addressee = spec.parameters?.processorInstance ?? '';
  return spec.provisioningClassName === CHECK_CAPACITY && addressee === instance;
}

export function mayBuy({ spec }: ProvisioningRequest): boolean {
  return spec.provisioningClassName === ATOMIC_SCALE_UP;
}

export function failsAtFirstMiss(request: ProvisioningRequest): boolean {
  return !mayBuy(request) && request.spec.parameters?.noRetry === 'true';
}

export function ignoredParameters({ spec }: ProvisioningRequest): string[] {
  const known = PARAMETERS[spec.provisioningClassName] ?? [];
  return Object.keys(spec.parameters ?? {}).filter((name) => !known.includes(name));
}

export function podCountOf({ spec }: ProvisioningRequest): number {
  return sumOf(spec.podSets, ({ count }) => count);
}

export function specProblem(request: ProvisioningRequest): RequestProblem | undefined {
  const { podSets, parameters = {} } = request.spec;
  const count = podCountOf(request);
  if (podSets.length === 0 || podSets.some((set) => !(set.count >= 1))) {
    return cannotCreatePods(
      'spec.podSets needs one entry or more, each with a count of 1 or more.',
    );
  }
  if (count > MOST_PODS) {
    return cannotCreatePods(`spec.podSets asks for ${count} pods, and the limit is ${MOST_PODS}.`);
  }
  if (parameters.ValidUntilSeconds !== undefined && validFor(request) === undefined) {
    const message = 'spec.parameters.ValidUntilSeconds must be a whole number of seconds.';
    return { reason: 'InvalidParameter', message };
  }
  if (!mayBuy(request) && !['true', 'false'].includes(parameters.noRetry ?? 'false')) {
    const message = 'spec.parameters.noRetry must be "true" or "false".';
    return { reason: 'InvalidParameter', message };
  }
  return undefined;
}

export function cannotCreatePods(message: string): RequestProblem {
  return { reason: 'FailedToCreatePods', message };
}

/** The phase that the conditions state. A deadline may have passed since they were written. */
export function storedPhase({ status }: ProvisioningRequest): Phase {
  const holding = (type: string): Condition | undefined =>
    status?.conditions?.find((each) => each.type === type && each.status === 'True');
  if (holding('Failed') ?? holding('CapacityRevoked')) return 'Failed';
  const ended = holding('BookingExpired');
  if (ended) return ended.reason === CONSUMED ? 'Consumed' : 'Expired';
  return holding('Provisioned') ? 'Booked' : 'Waiting';
}

export function phaseAt(request: ProvisioningRequest, now: number): Phase {
  const phase = storedPhase(request);
  if (!isOpen(phase) || now < deadlineOf(request)) return phase;
  return phase === 'Booked' ? 'Expired' : 'Failed';
}

export function isOpen(phase: Phase): boolean {
  return phase === 'Waiting' || phase === 'Booked';
}

/** When a booking ends, or when a request that is still waiting fails. */
export function deadlineOf(request: ProvisioningRequest): number {
  const createdAt = Date.parse(request.metadata.creationTimestamp);
  if (storedPhase(request) !== 'Booked') return createdAt + (validFor(request) ?? LONGEST_WAIT);
  const provisioned = findCondition(request.status?.conditions, 'Provisioned');
  return (fromTimestamp(provisioned?.lastTransitionTime) || createdAt) + BOOKING_TIME;
}

function validFor({ spec }: ProvisioningRequest): number | undefined {
  const text = spec.parameters?.ValidUntilSeconds ?? '';
  return /^\d+$/.test(text) ? Math.min(Number(text) * SECOND, LONGEST_WAIT) : undefined;
}
