import { withoutControls } from '../text.js';
import { toTimestamp } from '../time.js';
import type { Condition } from './object.js';

/** A condition without its timestamps, which `mergeConditions` adds. */
export interface ConditionUpdate {
  type: string;
  /** Undefined where it is not known. */
  holds: boolean | undefined;
  reason: string;
  message?: string;
}

/** Updates the named conditions and keeps the rest. An unchanged one keeps its timestamps. */
export function mergeConditions(
  existing: Condition[] = [],
  updates: ConditionUpdate[],
  now: number,
): Condition[] {
  const byType = new Map(existing.map((condition) => [condition.type, condition]));
  for (const { type, holds, reason, message: text = '' } of updates) {
    const message = withoutControls(text);
    const status = statusOf(holds);
    const old = byType.get(type);
    if (old?.status === status && old.reason === reason && old.message === message) continue;
    const lastUpdateTime = toTimestamp(now);
    const lastTransitionTime = old?.status === status ? old.lastTransitionTime : lastUpdateTime;
    byType.set(type, { type, status, reason, message, lastTransitionTime, lastUpdateTime });
  }
  return [...byType.values()];
}

function statusOf(holds: boolean | undefined): string {
  if (holds === undefined) return 'Unknown';
  return holds ? 'True' : 'False';
}

export function findCondition<C extends { type: string }>(
  conditions: C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}
