// A dry run treats the pools that the provider's own autoscaler manages as if they were adopted.
import type { ExistingPool } from '../fleet/existing-pool.js';
import { allowedOfferings, isOursToUpdate, sizeNamesOf } from '../fleet/group.js';
import type { World } from '../forecast/cluster-forecast.js';
import type { ResolvedGroup } from '../groups/resolve.js';
import { locationKey } from '../fleet/location.js';
import { groupBy, sortBy } from '../collections.js';
import { isPoolOf, withPools } from '../migration/adopted-pools.js';
import { asIfAdopted } from '../migration/as-if-adopted.js';
import { toAdoption } from '../migration/existing-workers.js';
import { Label } from '../api/names.js';
import { isHealthy } from '../forecast/expected-nodes.js';

export interface GroupPools {
  group: ResolvedGroup;
  /** Every pool of the group's cluster. */
  pools: ExistingPool[];
}

/** A node of a watched pool that has no record. Its price is unset if that is not known. */
export interface WatchedNode {
  name: string;
  offering: string;
  monthlyPrice?: number;
}

type ResolvedWorld = World & { fleet: { groups: ResolvedGroup[] } };

export function withWatchedPools<W extends ResolvedWorld>(
  real: W,
  all: GroupPools[],
): { world: W; nodes: WatchedNode[]; problems: string[] } {
  const ours = new Set(real.fleet.machines.map(({ nodeName }) => nodeName));
  const byName = new Map(real.cluster.nodes.map((node) => [node.name, node]));
  const result = { world: real, nodes: [] as WatchedNode[], problems: [] as string[] };
  for (const [owner, watched] of groupBy(assign(all), ({ group }) => group)) {
    const pools = watched.map(({ pool }) => pool);
    const group = withPools(owner, pools);
    const adoptions = pools.flatMap((pool) => {
      if (pool.problem) result.problems.push(pool.problem);
      const nodes = pool.nodes.flatMap((name) => (ours.has(name) ? [] : (byName.get(name) ?? [])));
      return nodes.flatMap((node) => {
        const offering = pool.offerings.find(({ zone }) => zone === node.labels[Label.zone]);
        result.nodes.push({
          name: node.name,
          offering: pool.name,
          monthlyPrice: offering?.monthlyPrice,
        });
        if (!offering || !isHealthy(node)) return [];
        return toAdoption(node.name, {
          group,
          pools: [pool],
          nodes: [node],
          workers: [],
          records: [],
        });
      });
    });
    result.world = asIfAdopted(result.world, group, adoptions);
  }
  return result;
}

/**
 * Each autoscaled pool goes to the group that names it. Failing that, it goes to a group that names
 * no pools, and if possible to one that could buy from it.
 */
function assign(all: GroupPools[]): { group: ResolvedGroup; pool: ExistingPool }[] {
  const claims = all.flatMap(({ group, pools }) =>
    pools
      .filter((pool) => pool.autoscaling && isOursToUpdate(group))
      .filter((pool) => isPoolOf(group, pool) || sizeNamesOf(group).length === 0)
      .map((pool) => ({ group, pool })),
  );
  const rivals = groupBy(
    claims,
    ({ group, pool }) => `${locationKey(group.source?.location ?? {})}/${pool.name}`,
  );
  return [...rivals.values()].map(
    (same) =>
      sortBy(same, ({ group, pool }) => [
        !isPoolOf(group, pool),
        !couldBuy(group, pool),
        group.key,
      ])[0]!,
  );
}

function couldBuy(group: ResolvedGroup, pool: ExistingPool): boolean {
  return allowedOfferings(withPools(group, [pool])).some(({ id }) => id === pool.name);
}
