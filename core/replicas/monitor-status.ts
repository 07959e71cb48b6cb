import { mergeConditions } from '../api/conditions.js';
import type { StateMonitor, StateMonitorStatus } from '../api/state-monitor.js';
import { toTimestamp } from '../time.js';
import type { Tally, Wait } from './monitor-plan.js';
import type { Sizing } from './monitor-size.js';

/** What a person must put right. */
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

/** Where the replicas stand after a pass. */
export interface Progress {
  tally: Tally;
  wait?: Wait;
  obstacle?: Obstacle;
  recheckAt?: number;
  /** No watch may tell when the wait is over. */
  unwatched?: boolean;
}

/** With the old `lastUpdateTime`, so that it equals the old status if nothing has changed. */
export function statusOf(
  { metadata, status }: StateMonitor,
  sizing: Sizing,
  { tally, wait, obstacle }: Progress,
  now: number,
): StateMonitorStatus {
  const pending = obstacle ?? wait;
  const { reason, message } = pending ?? { reason: 'Ready', message: describeSize(sizing) };
  const ready = { type: 'Ready', holds: !pending, reason, message };
  return {
    ...sizing.size,
    ...tally,
    phase: pending ? 'Scaling' : 'Ready',
    lastUpdateTime: status?.lastUpdateTime ?? toTimestamp(now),
    observedGeneration: metadata.generation,
    conditions: mergeConditions(status?.conditions, [ready], now),
  };
}

export function describeSize({ size, shrinksAt }: Sizing): string {
  const { nodeCount, coreCount, calculatedReplicas, desiredReplicas } = size;
  const answer = `Nodes: ${nodeCount}, cores: ${coreCount}, replicas: ${calculatedReplicas}`;
  if (shrinksAt === undefined || desiredReplicas === calculatedReplicas) return answer;
  return `${answer}; scaleDownDelay keeps ${desiredReplicas} until ${toTimestamp(shrinksAt)}`;
}
