// Keeps a group's `status.ownPools`, and decides which of its pools are due for deletion.
import type { NodeGroupStatus } from '../api/node-group.js';
import type { OwnPoolEntry, SkippedOffering } from '../api/own-pool-fields.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { sortBy, uniqBy } from '../collections.js';
import { countsAgainstCaps, toMachine } from '../fleet/machine.js';
import type { CreatedPool } from '../fleet/provider.js';
import { hasOpenAdd } from '../inventory/requests.js';
import { fromTimestamp, HOUR, MINUTE, SECOND, toTimestamp } from '../time.js';

export interface PoolFacts {
  /** The pools that this installation has created. Undefined while the provider cannot say. */
  listed: CreatedPool[] | undefined;
  /** Whether this group looks after the pools that were created for that one. */
  looksAfter: (group: string) => boolean;
  /** The pools that have a machine or a purchase of ours, or that a group names. */
  inUse: ReadonlySet<string>;
  /** The pools that have a Node. */
  withNodes: ReadonlySet<string>;
  /** How long a pool may be empty, in milliseconds. */
  emptyFor: number;
  /** When the group was deleted, if it was. */
  deletedAt?: number;
  now: number;
}

interface PoolReview {
  status: Pick<NodeGroupStatus, 'ownPools' | 'skippedOfferings'>;
  /** The pools to delete now, or whose deletion is yet to be confirmed. */
  due: string[];
  /** The group's deletion must wait. */
  isAwaited: boolean;
  recheckAt: number;
}

/** A late request to delete a pool must not find a new pool under the same name. */
const NAME_UNUSED_FOR = HOUR;
const SOON = 5 * MINUTE;
const POLL_WHILE_DELETING = 5 * SECOND;
const MOST_SKIPPED = 200;

export function reviewPools(status: NodeGroupStatus, facts: PoolFacts): PoolReview {
  const { listed = [], looksAfter, inUse, withNodes, deletedAt, now } = facts;
  const byName = new Map(listed.map((pool) => [pool.name, pool]));
  const isKept = ({ name, retiredAt, deletedAt: goneAt }: OwnPoolEntry): boolean => {
    if (goneAt) return Date.parse(goneAt) + NAME_UNUSED_FOR > now;
    const pool = byName.get(name);
    return retiredAt !== undefined || !pool || looksAfter(pool.group);
  };
  const updated = (entry: OwnPoolEntry): OwnPoolEntry => {
    if (entry.deletedAt) return entry;
    // A Node can outlive its machine, so for a group that is going, only the provider is asked.
    const isEmpty =
      !inUse.has(entry.name) && (deletedAt !== undefined || !withNodes.has(entry.name));
    return {
      ...entry,
      requestedAt: byName.has(entry.name) ? undefined : entry.requestedAt,
      emptySince: isEmpty ? (entry.emptySince ?? toTimestamp(now)) : undefined,
    };
  };
  const known: OwnPoolEntry[] = [
    ...(status.ownPools ?? []),
    ...listed.map(({ name }) => ({ name })),
  ];
  const entries = uniqBy(known, ({ name }) => name)
    .filter(isKept)
    .map(updated);
  const deadlines = entries.map((entry) => deletionTime(entry, byName.get(entry.name), facts));
  const due = entries.filter((_, at) => deadlines[at]! <= now).map(({ name }) => name);
  const skipped = status.skippedOfferings?.filter(({ until }) => Date.parse(until) > now) ?? [];
  const times = [...deadlines, ...skipped.map(({ until }) => Date.parse(until))];
  return {
    status: {
      ownPools: entries.length > 0 ? sortBy(entries, ['name']) : undefined,
      skippedOfferings: skipped.length > 0 ? skipped : undefined,
    },
    due,
    isAwaited: deadlines.some(Number.isFinite),
    recheckAt: Math.min(...times.map((time) => (time > now ? time : now + POLL_WHILE_DELETING))),
  };
}

function deletionTime(
  entry: OwnPoolEntry,
  pool: CreatedPool | undefined,
  facts: PoolFacts,
): number {
  const { emptySince, retiredAt, occupiedAt, retryAt } = entry;
  if (entry.deletedAt || !emptySince) return Infinity;
  const earliest = fromTimestamp(retryAt) ?? 0;
  const occupied = fromTimestamp(occupiedAt) ?? -Infinity;
  // A group that is going leaves a pool behind only if that still holds a machine.
  if (facts.deletedAt !== undefined) return occupied >= facts.deletedAt ? Infinity : earliest;
  const wait = pool?.isInTheWay ? Math.min(facts.emptyFor, SOON) : facts.emptyFor;
  const afterOccupant = occupied + Math.max(wait, MINUTE);
  return Math.max(retiredAt ? 0 : Date.parse(emptySince) + wait, afterOccupant, earliest);
}

/** The pools in which one of the records has a machine, or may yet get one. */
export function poolsUsedBy(records: VpsieNode[]): string[] {
  return records
    .filter((record) => countsAgainstCaps(toMachine(record)) || hasOpenAdd(record))
    .map(({ spec }) => spec.instanceType);
}

export function withEntry(
  status: NodeGroupStatus | undefined,
  name: string,
  change: Omit<OwnPoolEntry, 'name'>,
): NodeGroupStatus {
  const entries = status?.ownPools ?? [];
  const entry = { ...entries.find((one) => one.name === name), ...change, name };
  const others = entries.filter((one) => one.name !== name);
  return { ...status, ownPools: sortBy([...others, entry], ['name']) };
}

export function withSkipped(
  status: NodeGroupStatus | undefined,
  added: SkippedOffering[],
): NodeGroupStatus {
  const all = uniqBy([...added, ...(status?.skippedOfferings ?? [])], (one) =>
    [one.machineType, one.accelerator, one.zone, one.revision].join(),
  );
  return { ...status, skippedOfferings: all.slice(0, MOST_SKIPPED) };
}
