// Every step of every machine asks for its group's catalogue, which may have thousands of offerings.
import { LRUCache } from 'lru-cache';
import { ensure } from '../../core/collections.js';
import type { BuyingGroup } from '../../core/fleet/group.js';
import type { Offering } from '../../core/fleet/offering.js';
import type { Catalogue } from '../../core/fleet/provider.js';
import { offeringsOf, type ClusterFacts } from './core/offerings.js';
import { catalogueOf } from './core/own-pools/catalogue.js';

interface Known {
  facts: ClusterFacts;
  input: string;
  catalogue: Catalogue;
  /** By their input. When one pool changes, the predictions for the others still hold. */
  predictions: Map<string, Offering[]>;
}

const MOST_GROUPS = 500;

/** Calls `catalogueOf` again only when something that it reads has changed. */
export class GroupCatalogues {
  private readonly known = new LRUCache<string, Known>({ max: MOST_GROUPS });

  of(group: BuyingGroup, facts: ClusterFacts): Catalogue {
    const { key, spec, status } = group;
    const input = JSON.stringify([
      spec,
      status.rollout?.rollback && [status.rollout.rollback, status.rollout.revision],
      status.ownPools?.flatMap(({ name, retiredAt }) => (retiredAt ? name : [])) ?? [],
      status.skippedOfferings,
    ]);
    const before = this.known.get(key);
    if (before?.facts === facts && before.input === input) return before.catalogue;
    const predictions: Known['predictions'] = new Map();
    const catalogue = catalogueOf(group, facts, (...args) => {
      const text = JSON.stringify(args);
      return ensure(predictions, text, () => before?.predictions.get(text) ?? offeringsOf(...args));
    });
    this.known.set(key, { facts, input, catalogue, predictions });
    return catalogue;
  }
}
