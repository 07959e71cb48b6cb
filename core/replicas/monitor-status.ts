import { mergeConditions } from '../api/conditions.js';
import type { StateMonitor, StateMonitorStatus } from '../api/state-monitor.js';
import { SECOND, toTimestamp } from '../time.js';
import type { ReplicaCounts, Wait } from './monitor-plan.js';
import type { Sizing } from './monitor-size.js';

/** A problem that only a person can fix. */
export interface Obstacle {
  reason:
    | 'NamespaceMissing'
    | 'NamespaceForbidden'
    | 'NameTaken'
    | 'Refused'
    | 'TargetMissing'
    | 'TargetShared'
    | 'TooManyReplicas';
  message: string;
}

export interface Progress {
  counts: ReplicaCounts;
  wait?: Wait;
  obstacle?: Obstacle;
  recheckAt?: number;
  /** A pod is missing, and the watch may not see whatever frees its name. */
  unwatched?: boolean;
}

export function nameTaken(kind: string, key: string): Obstacle {
  const message = `${kind} ${key} is not this StateMonitor's, and is left alone. Remove it, or rename the StateMonitor.`;
  return { reason: 'NameTaken', message };
}

/** Keeps the old `lastUpdateTime`, so that it equals the old status if nothing has changed. */
export function statusOf(
  { metadata, status }: StateMonitor,
  sizing: Sizing,
  { counts, wait, obstacle }: Progress,
  now: number,
): StateMonitorStatus {
  const pending = obstacle ?? wait;
  const { reason, message } = pending ?? { reason: 'Ready', message: describeSize(sizing) };
  const ready = { type: 'Ready', holds: !pending, reason, message };
  return {
    ...sizing.size,
    ...counts,
    phase: pending ? 'Scaling' : 'Ready',
    lastUpdateTime: status?.lastUpdateTime ?? toTimestamp(now),
    observedGeneration: metadata.generation,
    conditions: mergeConditions(status?.conditions, [ready], now),
  };
}

/**
 * When the workflow must look again without being signalled, if ever. What no watch reports is
 * checked at doubling intervals, until the leader's periodic resync is as quick.
 */
export function recheckTime(
  status: StateMonitorStatus,
  { shrinksAt = Infinity }: Sizing,
  { obstacle, unwatched, recheckAt = Infinity }: Progress,
  { now, syncPeriod }: { now: number; syncPeriod: number },
): number | undefined {
  const backoff = Math.max(now - Date.parse(status.lastUpdateTime), SECOND);
  const retryAt = (obstacle || unwatched) && backoff < syncPeriod ? now + backoff : Infinity;
  const earliest = Math.min(retryAt, shrinksAt, recheckAt);
  return earliest < Infinity ? earliest : undefined;
}

export function describeSize({ size, shrinksAt }: Sizing): string {
  const { nodeCount, coreCount, calculatedReplicas, desiredReplicas } = size;
  const answer = `Nodes: ${nodeCount}, cores: ${coreCount}, replicas: ${calculatedReplicas}`;
  if (shrinksAt === undefined || desiredReplicas === calculatedReplicas) return answer;
  return `${answer}; scaleDownDelay keeps ${desiredReplicas} until ${toTimestamp(shrinksAt)}`;
}
