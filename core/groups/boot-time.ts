// How long a group's machines take to boot, and so how long before a schedule opens they are bought.
import type { NodeGroupStatus } from '../api/node-group.js';
import { maxBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { isSameJson } from '../json.js';
import { HOUR, MINUTE, SECOND, toTimestamp } from '../time.js';

const UNMEASURED_LEAD = 5 * MINUTE;
/** The next boot may be slower than any before it, and the decision itself takes a moment. */
const MARGIN = { share: 0.25, fixed: 30 * SECOND };
const LONGEST_BOOT = 30 * MINUTE;
/** It is over a week, so that a weekly schedule remembers its own last purchases. */
const REMEMBERED_FOR = 8 * 24 * HOUR;

export function leadTime({ slowestBoot }: NodeGroupStatus): number {
  if (!slowestBoot) return UNMEASURED_LEAD;
  const boot = Math.min(slowestBoot.seconds * SECOND, LONGEST_BOOT);
  return Math.ceil(boot * (1 + MARGIN.share)) + MARGIN.fixed;
}

/**
 * The value for `status.slowestBoot`, if it must change. It is stored because a group often has no
 * machine left to measure when a schedule is added, or comes round again.
 */
export function newSlowestBoot(
  { key, status, scheduled }: Group,
  machines: Machine[],
): NodeGroupStatus['slowestBoot'] {
  // A lead that got shorter during an early start would undo it, and free the machines just bought.
  if (scheduled?.readyBy !== undefined) return undefined;
  const measured = machines.flatMap(({ group, grant, createdAt, readyAt }) => {
    const wasBought = grant !== undefined && grant.plan !== 'adopted';
    if (group !== key || !wasBought || readyAt === undefined || readyAt < createdAt) return [];
    return { seconds: Math.ceil((readyAt - createdAt) / SECOND), readyAt: toTimestamp(readyAt) };
  });
  const boots = status.slowestBoot ? [status.slowestBoot, ...measured] : measured;
  const latest = Math.max(...boots.map(({ readyAt }) => Date.parse(readyAt)));
  const recent = boots.filter(({ readyAt }) => Date.parse(readyAt) > latest - REMEMBERED_FOR);
  const slowest = maxBy(recent, ({ seconds }) => seconds);
  return isSameJson(slowest, status.slowestBoot) ? undefined : slowest;
}
