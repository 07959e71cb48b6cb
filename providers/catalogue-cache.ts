import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { monotonicNow } from '../adapters/clock.js';
import { ensure } from '../core/collections.js';
import type { BuyingGroup } from '../core/fleet/group.js';
import { NOT_LISTED_YET, ProviderError, type Catalogue } from '../core/fleet/provider.js';
import { MINUTE, SECOND } from '../core/time.js';
import type { LocationSpec } from './provider.js';

export interface CatalogueOptions {
  /** How long an answer is served before it is refreshed. */
  catalogueLife?: number;
  /** Called when what may be bought has changed. */
  onChange?: () => void;
}

interface Entry<Facts> {
  facts?: Facts;
  error?: Error;
}

const DEFAULT_LIFE = 10 * MINUTE;
const FAILURE_LIFE = 10 * SECOND;
/** How long a first answer may hold up a plan, and with it every other group. */
const LONGEST_WAIT = 3 * SECOND;
const MOST_ENTRIES = 1000;

/**
 * The base of every provider: it serves the last known catalogue at once, and refreshes it in the
 * background. `Facts` is what the cloud says of one cluster, which all of its groups share.
 */
export abstract class CatalogueCache<Facts> {
  private cache = this.emptyCache();
  private readonly firstWaits = new Map<string, Promise<undefined>>();

  constructor(private readonly cacheOptions: CatalogueOptions = {}) {}

  /** Specs with the same key have the same facts. */
  protected abstract factsKey(spec: LocationSpec): string;
  protected abstract readFacts(spec: LocationSpec): Promise<Facts>;
  protected abstract toCatalogue(spec: LocationSpec, facts: Facts, group?: BuyingGroup): Catalogue;

  async catalogue(spec: LocationSpec, group?: BuyingGroup): Promise<Catalogue> {
    return this.toCatalogue(spec, await this.factsOf(spec), group);
  }

  protected async factsOf(spec: LocationSpec): Promise<Facts> {
    const key = this.factsKey(spec);
    const fetched = this.cache.fetch(key, { context: spec });
    const firstWait = ensure(this.firstWaits, key, () =>
      sleep(LONGEST_WAIT, undefined, { ref: false }),
    );
    const entry = this.cache.peek(key) ?? (await Promise.race([fetched, firstWait]));
    if (entry?.facts) return entry.facts;
    throw entry?.error ?? new ProviderError('Transient', NOT_LISTED_YET);
  }

  /** Reads the facts again, unless a read is under way, and keeps them for later catalogues. */
  protected async freshFactsOf(spec: LocationSpec): Promise<Facts> {
    const options = { context: spec, forceRefresh: true, allowStale: false };
    const entry = await this.cache.fetch(this.factsKey(spec), options);
    if (entry?.facts && !entry.error) return entry.facts;
    throw entry?.error ?? new ProviderError('Transient', 'The provider did not list its sizes.');
  }

  /** New credentials may see other clusters and sizes. A read that is under way is not kept either. */
  forgetCatalogues(): void {
    this.cache = this.emptyCache();
    this.firstWaits.clear();
  }

  private emptyCache(): LRUCache<string, Entry<Facts>, LocationSpec> {
    return new LRUCache<string, Entry<Facts>, LocationSpec>({
      max: MOST_ENTRIES,
      allowStale: true,
      ignoreFetchAbort: true,
      ttlResolution: 0,
      perf: { now: monotonicNow },
      fetchMethod: async (_, stale, { context, options }) => {
        const entry = await this.refresh(context, stale?.facts);
        const { catalogueLife = DEFAULT_LIFE } = this.cacheOptions;
        options.ttl = entry.error ? FAILURE_LIFE : catalogueLife;
        return entry;
      },
    });
  }

  private async refresh(spec: LocationSpec, known: Facts | undefined): Promise<Entry<Facts>> {
    try {
      const facts = await this.readFacts(spec);
      // What was worked out from the known facts stays valid for as long as they are the same object.
      if (isDeepStrictEqual(known, facts)) return { facts: known };
      // The listener is called later, so that it finds the new facts in the cache.
      if (known) setImmediate(() => this.cacheOptions.onChange?.());
      return { facts };
    } catch (error) {
      // The known sizes stay on sale during an outage, but a refusal must reach the user.
      const isRefused = error instanceof ProviderError && error.kind === 'Refused';
      return { facts: isRefused ? undefined : known, error: error as Error };
    }
  }
}
