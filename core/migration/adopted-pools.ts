// The pools that a group has taken over from the provider's own autoscaler.
import type { AdoptedPool, AutoscalingSettings } from '../api/adoption-fields.js';
import type { NodeGroup, NodeGroupSpec } from '../api/node-group.js';
import { sortBy, uniqBy } from '../collections.js';
import type { ExistingPool } from '../fleet/existing-pool.js';
import { sizeNamesOf, type Group } from '../fleet/group.js';
import { resolveGroup, type ResolvedGroup } from '../groups/resolve.js';

export function adoptedPoolsOf({ gke }: NodeGroupSpec): AdoptedPool[] {
  return gke?.adoptedPools ?? [];
}

export function hasAdopted({ spec }: Pick<Group, 'spec'>, pool: { name: string }): boolean {
  return adoptedPoolsOf(spec).some(({ name }) => name === pool.name);
}

/** Whether the group names the pool, has adopted it, or has made it. */
export function isPoolOf(group: Group, pool: ExistingPool): boolean {
  return pool.isOwn || hasAdopted(group, pool) || sizeNamesOf(group).includes(pool.name);
}

/** Settings that are remembered already stay while the autoscaler is off, so this is safe to repeat. */
export function remembering(spec: NodeGroupSpec, pools: AdoptedPool[]): NodeGroupSpec {
  const found = pools.map(({ name, autoscaling }) => ({
    name,
    ...(autoscaling && { autoscaling }),
  }));
  const latestFirst = [
    ...found.filter((one) => one.autoscaling),
    ...adoptedPoolsOf(spec),
    ...found,
  ];
  const all = uniqBy(latestFirst, ({ name }) => name);
  return withAdoptedPools(spec, sortBy(all, ['name']));
}

export function forgettingPools(group: NodeGroup): NodeGroup {
  return { ...group, spec: withAdoptedPools(group.spec, []) };
}

function withAdoptedPools(spec: NodeGroupSpec, pools: AdoptedPool[]): NodeGroupSpec {
  if (!spec.gke) return spec;
  return { ...spec, gke: { ...spec.gke, adoptedPools: pools.length > 0 ? pools : undefined } };
}

/** The group as it will be once it has these pools, and the provider's autoscaler has left them. */
export function withPools(group: ResolvedGroup, pools: ExistingPool[]): ResolvedGroup {
  const { source, resource, halted } = group;
  if (!source || pools.length === 0) return group;
  const names = new Set(pools.flatMap(({ name, problem }) => (problem ? [] : name)));
  const isOther = ({ id }: { id: string }): boolean => !names.has(id);
  const catalogue = {
    ...source,
    offerings: [...source.offerings.filter(isOther), ...pools.flatMap((pool) => pool.offerings)],
    unavailable: source.unavailable?.filter(isOther),
  };
  // The sizes that were filled in from the pools would not pass for a user's own.
  const spec = { ...group.spec, offeringIDs: resource.spec.offeringIDs };
  const terms = { spec: remembering(spec, pools), conditionUpdates: [] };
  const next = resolveGroup(resource, { catalogue, terms, defaultSizes: {}, stopped: false });
  return { ...group, ...next, halted: halted?.code === 'Broken' ? next.halted : halted };
}

/** For example: "1 to 3 nodes in each zone". */
export function describeAutoscaling(settings: AutoscalingSettings): string {
  const { minNodeCount = 0, maxNodeCount = 0, totalMinNodeCount = 0, totalMaxNodeCount } = settings;
  const bounds = totalMaxNodeCount
    ? `${totalMinNodeCount} to ${totalMaxNodeCount} nodes in all`
    : `${minNodeCount} to ${maxNodeCount} nodes in each zone`;
  return settings.locationPolicy ? `${bounds}, ${settings.locationPolicy}` : bounds;
}
