// A ProvisioningRequest as the planners see it.
import { findCondition } from '../api/conditions.js';
import { keyOf, refOf, type ObjectRef } from '../api/names.js';
import type { LimitRange } from '../scheduling/templates.js';
import { readPodSets, type PodSet, type TemplateFinder } from './pod-sets.js';
import type { QuotaLimit } from './quota.js';
import {
  deadlineOf,
  failsAtFirstMiss,
  isOpen,
  mayBuy,
  phaseAt,
  podCountOf,
  specProblem,
  type Phase,
  type ProvisioningRequest,
} from './resource.js';
import { NOT_FOUND, ON_ITS_WAY, retriesOf, type Retries } from './status.js';

/** Plain data, which can be sent to another thread. Times are epoch milliseconds. */
export interface Request extends ObjectRef {
  /** `namespace/name`. */
  key: string;
  phase: Phase;
  createdAt: number;
  /** When its booking ends, or when it fails if it is still waiting. */
  deadline: number;
  mayBuy: boolean;
  failsAtFirstMiss: boolean;
  podCount: number;
  /** Empty once it has ended, and while it has a problem. */
  podSets: PodSet[];
  problem?: string;
  retries: Retries;
  /** The last plan that looked at it found no room. */
  wasRefused: boolean;
  /** That plan found room, some of which is not usable yet. */
  isUnderWay: boolean;
}

/** The requests of the classes that we serve. */
export interface Provisioning {
  requests: Request[];
  quotas: QuotaLimit[];
  /** Why nothing may be promised, bought or given back just now, as a sentence. Bookings stay. */
  pause?: string;
}

export function toRequest(
  resource: ProvisioningRequest,
  findTemplate: TemplateFinder,
  { limitRanges, now }: { limitRanges: LimitRange[]; now: number },
): Request {
  const { metadata, status } = resource;
  const phase = metadata.deletionTimestamp ? 'Failed' : phaseAt(resource, now);
  const lastReason = findCondition(status?.conditions, 'Provisioned')?.reason;
  const refusal = specProblem(resource);
  const { podSets, problem } =
    refusal || !isOpen(phase)
      ? { podSets: [], problem: refusal }
      : readPodSets(resource, findTemplate, limitRanges);
  return {
    ...refOf(resource),
    key: keyOf(metadata),
    phase,
    createdAt: Date.parse(metadata.creationTimestamp),
    deadline: deadlineOf(resource),
    mayBuy: mayBuy(resource),
    failsAtFirstMiss: failsAtFirstMiss(resource),
    podCount: podCountOf(resource),
    podSets,
    problem: problem?.message,
    retries: retriesOf(resource),
    wasRefused: lastReason === NOT_FOUND,
    isUnderWay: lastReason === ON_ITS_WAY,
  };
}

export function openRequests({ provisioning }: { provisioning?: Provisioning }): Request[] {
  return provisioning?.requests.filter(({ phase }) => isOpen(phase)) ?? [];
}
