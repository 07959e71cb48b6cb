// What the effects of a decision change in a status, whether it is in Kubernetes or in memory.
import { mergeConditions } from '../api/conditions.js';
import type { NodeGroupStatus } from '../api/node-group.js';
import type { Machine } from '../fleet/machine.js';
import { toTimestamp } from '../time.js';
import type { SetProposal, SetVerdict, UpdateGroup } from './effects.js';

/** `since` starts the stabilization window, so it moves only when `removable` changes. */
export function verdictAfter(
  old: Machine['verdict'],
  { verdict: { removable, code, reason, removal } }: SetVerdict,
  now: number,
): Machine['verdict'] {
  const since = old?.removable === removable ? old.since : toTimestamp(now);
  return { removable, code, reason, removal, since };
}

export function groupStatusAfter(
  status: NodeGroupStatus,
  effect: UpdateGroup | SetProposal,
  now: number,
): NodeGroupStatus {
  if (effect.kind === 'UpdateGroup') {
    const { condition } = effect;
    const conditions = condition
      ? mergeConditions(status.conditions, [condition], now)
      : status.conditions;
    return { ...status, ...effect.status, conditions };
  }
  // An approval may have arrived since the decision was made.
  const { proposal } = effect;
  const approvedAt = status.proposal?.id === proposal?.id ? status.proposal?.approvedAt : undefined;
  return { ...status, proposal: proposal && { ...proposal, approvedAt } };
}

/** The cooldowns count from these times. */
export function withScaleTime(
  status: NodeGroupStatus | undefined,
  direction: 'up' | 'down',
  now: number,
): NodeGroupStatus {
  const field = direction === 'up' ? 'lastScaleUpTime' : 'lastScaleDownTime';
  return { ...status, lastScaleTime: toTimestamp(now), [field]: toTimestamp(now) };
}
