// Every step of every machine asks for its group's catalogue, which may have thousands of offerings.
import { memoized } from '../../core/collections.js';
import type { BuyingGroup } from '../../core/fleet/group.js';
import type { Catalogue } from '../../core/fleet/provider.js';
import type { ClusterFacts } from './core/offerings.js';
import { catalogueOf } from './core/own-pools/catalogue.js';

const knownFor = memoized<ClusterFacts, Map<string, { input: string; catalogue: Catalogue }>>(
  () => new Map(),
);

/** The same as `catalogueOf`, which is called again only when something that it reads has changed. */
export function rememberedCatalogueOf(group: BuyingGroup, facts: ClusterFacts): Catalogue {
  const { key, spec, status } = group;
  const input = JSON.stringify([
    spec,
    status.rollout?.rollback && [status.rollout.rollback, status.rollout.revision],
    status.ownPools?.flatMap(({ name, retiredAt }) => (retiredAt ? name : [])),
    status.skippedOfferings,
  ]);
  const known = knownFor(facts).get(key);
  if (known?.input === input) return known.catalogue;
  const catalogue = catalogueOf(group, facts);
  knownFor(facts).set(key, { input, catalogue });
  return catalogue;
}
