// A cluster's pools as `adopt`, `hand-back` and the dry run see them.
import type { AutoscalingSettings } from '../../../core/api/adoption-fields.js';
import { groupBy } from '../../../core/collections.js';
import type { ExistingPool } from '../../../core/fleet/existing-pool.js';
import type { Group } from '../../../core/fleet/group.js';
import type { Node } from '../../../core/scheduling/node.js';
import type { PoolAutoscaling } from './api.js';
import { POOL_LABEL } from './drained-pools.js';
import { toCatalogue, type ClusterFacts } from './offerings.js';
import { creatorOf } from './own-pools/identity.js';

export function toExistingPools(
  { key, spec }: Pick<Group, 'key' | 'spec'>,
  facts: ClusterFacts,
  nodes: Node[],
): ExistingPool[] {
  const pools = facts.pools.map((pool) => ({ ...pool, autoscaling: { enabled: false } }));
  const catalogue = toCatalogue(
    { ...spec.gke!, nodePools: pools.map(({ name }) => name) },
    { ...facts, pools },
  );
  const members = groupBy(nodes, ({ labels }) => labels[POOL_LABEL]);
  return facts.pools.map((pool) => ({
    name: pool.name,
    autoscaling: settingsOf(pool.autoscaling),
    isOwn: creatorOf(pool, facts.installation) === key,
    offerings: catalogue.offerings.filter(({ id }) => id === pool.name),
    problem: catalogue.unavailable?.find(({ id }) => id === pool.name)?.message,
    nodes: (members.get(pool.name) ?? []).map(({ name }) => name),
  }));
}

/** The bounds are either for each zone or total, and GKE refuses both kinds at once, so zeros are left out. */
function settingsOf({ enabled, ...settings }: PoolAutoscaling): AutoscalingSettings | undefined {
  if (!enabled) return undefined;
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value));
}
