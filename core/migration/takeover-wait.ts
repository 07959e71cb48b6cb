// A record of the Go autoscaler has no size and no price until its workflow has taken it over, which
// happens once, as the worker starts. Plans know nothing of such records, and wait for that.
import type { VpsieNode } from '../api/vpsie-node.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import { groupKeyOf } from '../fleet/machine.js';
import { MINUTE } from '../time.js';
import { isGoRecord } from './go-records.js';

/** After this, a takeover that is stuck pauses only its own group, unless a cap on the cluster needs its size. */
const ALL_WAIT_FOR = 2 * MINUTE;
const WAITING = {
  code: 'Paused',
  reason: "waits for the takeover of the Go autoscaler's machines",
} as const;

export function pausedForTakeover<G extends Group>(
  { groups, limits }: { groups: G[]; limits: Fleet['limits'] },
  records: VpsieNode[],
  uptime: number,
): G[] {
  const waiting = records.filter(
    (record) => isGoRecord(record) && !record.metadata.deletionTimestamp,
  );
  if (waiting.length === 0) return groups;
  const hasCapOnSizes = (limits.monthlyCost ?? limits.cpu ?? limits.memoryMB) !== undefined;
  const pausesAll = hasCapOnSizes || uptime < ALL_WAIT_FOR;
  const own = new Set(waiting.map(groupKeyOf));
  return groups.map((group) =>
    pausesAll || own.has(group.key) ? { ...group, halted: group.halted ?? WAITING } : group,
  );
}
