import { withoutControls } from '../text.js';
import { toTimestamp } from '../time.js';
import type { Condition } from './object.js';

/** What is true of a resource now; `mergeConditions` adds the times. */
export interface ConditionUpdate {
  type: string;
  /** Undefined where it is not known. */
  holds: boolean | undefined;
  reason: string;
  message?: string;
}

/** Updates the named conditions and keeps the rest. An unchanged finding changes nothing. */
export function mergeConditions(
  existing: Condition[] = [],
  findings: ConditionUpdate[],
  now: number,
): Condition[] {
  const byType = new Map(existing.map((condition) => [condition.type, condition]));
  for (const { type, holds, reason, message: text = '' } of findings) {
    const message = withoutControls(text);
    const status = holds === undefined ? 'Unknown' : holds ? 'True' : 'False';
    const old = byType.get(type);
    if (old?.status === status && old.reason === reason && old.message === message) continue;
    const lastUpdateTime = toTimestamp(now);
    const lastTransitionTime = old?.status === status ? old.lastTransitionTime : lastUpdateTime;
    byType.set(type, { type, status, reason, message, lastTransitionTime, lastUpdateTime });
  }
  return [...byType.values()];
}

export function findCondition<C extends { type: string }>(
  conditions: C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}
