// Deletes the pools that a group created, once they have long been empty.
import { keyOf, type ObjectRef } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { OwnPoolEntry } from '../../../core/api/own-pool-fields.js';
import { sortBy } from '../../../core/collections.js';
import { isManaged } from '../../../core/fleet/group.js';
import type { PoolState } from '../../../core/fleet/pool-progress.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { poolsUsedBy, reviewPools, withEntry } from '../../../core/groups/own-pools.js';
import type { PoolFacts } from '../../../core/groups/own-pools.js';
import type { ResolvedGroup } from '../../../core/groups/resolve.js';
import { STOP_SWITCH_MESSAGE } from '../../../core/lifecycle/retirement.js';
import { fromTimestamp, MINUTE, toTimestamp } from '../../../core/time.js';
import type { OwnPools } from '../../../providers/provider.js';
import { moduleFor } from '../../../providers/registry.js';
import { expiryOfAttempt } from '../../drain/attempts.js';
import type { Dependencies } from '../dependencies.js';
import { resolve } from '../world.js';

const RETRY_AFTER_REFUSAL = 5 * MINUTE;

/** From the watches and the catalogue alone, so it makes no call to the provider. */
export function poolFactsOf({ cache, clock }: Dependencies, group: ResolvedGroup): PoolFacts {
  const { source, status, spec, resource } = group;
  const listed = source?.ownPools?.created;
  const hasPools = Boolean(listed?.length || status.ownPools?.length);
  const module = moduleFor(spec);
  const scope = module.offeringScope(spec);
  const peers = (hasPools ? cache.groups.all() : []).filter(
    (other) => moduleFor(other.spec).offeringScope(other.spec) === scope,
  );
  const keys = new Set(peers.map(({ metadata }) => keyOf(metadata)));
  // One group also looks after the pools of groups that no longer exist.
  const [heir] = sortBy(peers.filter(isActive), [({ metadata }) => keyOf(metadata)]);
  const isHeir = heir?.metadata.uid === resource.metadata.uid;
  const label = module.admission?.nodeLabel ?? '';
  const nodes = hasPools ? cache.cluster.nodes.all() : [];
  return {
    listed,
    looksAfter: (owner) => owner === group.key || (isHeir && !keys.has(owner)),
    inUse: new Set([
      ...poolsUsedBy(hasPools ? cache.records.all() : []),
      ...peers.flatMap((peer) => module.poolsNamedBy?.(peer.spec) ?? []),
    ]),
    withNodes: new Set(nodes.flatMap(({ labels }) => labels[label] ?? [])),
    emptyFor: source?.ownPools?.deleteAfter ?? Infinity,
    deletedAt: fromTimestamp(resource.metadata.deletionTimestamp),
    now: clock.now(),
  };
}

/** A broken group may delete its pools, since too many of them can be what breaks it. */
export function mayDeletePools({ halted }: ResolvedGroup): boolean {
  return !halted || halted.code === 'Deleting' || halted.code === 'Broken';
}

/**
 * Takes one step towards deleting the pool, if that is still due.
 *
 * A purchase first has its VPSieNode, and then reads `retiredAt`. This writes `retiredAt`, and then
 * reads the VPSieNodes. So at least one of the two sees the other, and gives way.
 */
export async function deletePool(
  dependencies: Dependencies,
  ref: ObjectRef,
  name: string,
): Promise<void> {
  const { groups, events, clock, stopSwitch, providerFor } = dependencies;
  const checkExpiry = expiryOfAttempt(clock);
  const group = await groupIfDue(dependencies, ref, name);
  const pools = group && providerFor(group.spec).ownPools;
  if (!group || !pools || (await stopSwitch.isSet())) return;
  const note = (change: Omit<OwnPoolEntry, 'name'>): Promise<unknown> =>
    groups.editStatus(ref, ({ status }) => withEntry(status, name, change));
  const entry = group.status.ownPools?.find((one) => one.name === name);

  const retireAndDelete = async (provider: OwnPools): Promise<PoolState> => {
    const state = await provider.stateOf(group, name);
    if (state !== 'Empty') return state;
    const isMarked = await note({ retiredAt: entry?.retiredAt ?? toTimestamp(clock.now()) });
    if (!isMarked || !(await groupIfDue(dependencies, ref, name))) return 'Busy';
    return provider.delete(group, name, async () => {
      if (await stopSwitch.isSet()) throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
      checkExpiry();
    });
  };
  try {
    const state = await retireAndDelete(pools);
    const now = toTimestamp(clock.now());
    if (state === 'Empty') {
      const message = `Deleting the empty node pool ${name}`;
      events.record(group.resource, { reason: 'NodePoolDeleting', message });
    } else if (state === 'Occupied') {
      await note({ occupiedAt: now });
    } else if (state !== 'Busy' && !mayYetAppear(dependencies, entry)) {
      await note({ deletedAt: now, emptySince: undefined, retryAt: undefined });
    }
  } catch (error) {
    if (!(error instanceof ProviderError) || error.kind === 'Transient') throw error;
    const { message } = error;
    events.record(group.resource, { reason: 'NodePoolDeleteFailed', message, warning: true });
    await note({ retryAt: toTimestamp(clock.now() + RETRY_AFTER_REFUSAL) });
  }
}

async function groupIfDue(
  dependencies: Dependencies,
  ref: ObjectRef,
  name: string,
): Promise<ResolvedGroup | undefined> {
  const { groups, cache } = dependencies;
  const [resource] = await Promise.all([
    groups.read(ref),
    cache.records.catchUp(),
    cache.groups.catchUp(),
  ]);
  const group = resource && (await resolve(dependencies, resource));
  if (!group || !mayDeletePools(group)) return undefined;
  const { due } = reviewPools(group.status, poolFactsOf(dependencies, group));
  return due.includes(name) ? group : undefined;
}

/** The request that creates it may still be on its way. */
function mayYetAppear({ clock, timings }: Dependencies, entry: OwnPoolEntry | undefined): boolean {
  const requestedAt = fromTimestamp(entry?.requestedAt) ?? -Infinity;
  return !entry?.retiredAt && clock.now() < requestedAt + timings.unclearAddTimeout;
}

function isActive({ metadata, spec }: NodeGroup): boolean {
  return isManaged(metadata) && !metadata.deletionTimestamp && !spec.paused;
}
