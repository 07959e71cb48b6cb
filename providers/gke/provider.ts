import {
  ProviderError,
  type Catalogue,
  type ListedMachine,
  type ProviderLocation,
} from '../../core/fleet/provider.js';
import { poolNotFound, toCatalogue, whyRefused, zonesOf } from './core/offerings.js';
import type { ClusterFacts } from './core/offerings.js';
import { GroupCatalogues } from './group-catalogues.js';
import type { BuyingGroup } from '../../core/fleet/group.js';
import { mayHaveSuccessor } from './core/succession.js';
import type { GkeSpec } from '../../core/api/gke-fields.js';
import type { AuditResult } from '../../core/inventory/audit-result.js';
import type { VpsieNode, VpsieNodeSpec } from '../../core/api/vpsie-node.js';
import { CatalogueCache, type CatalogueOptions } from '../catalogue-cache.js';
import type { GoogleClient } from './google/client.js';
import type { AuditInput, Preparation, Provider, LocationSpec } from '../provider.js';
import { audit, auditPeriod } from './auditor.js';
import { GkePools } from './existing-pools.js';
import { InstanceWriter, noGroup, type Deletion, type Order } from './instance-writer.js';
import { PriceLists } from './price-lists.js';
import { PoolWriter } from './pool-writer.js';
import { FRESH, listingOf, poolZoneOf, Readings, RECENT } from './readings.js';

interface GkeProviderOptions extends CatalogueOptions {
  client: GoogleClient;
  /** Every VPSieNode, as last seen. */
  records: () => VpsieNode[];
  /** Tells the pools that we create from those of any other cluster's autoscaler. */
  installation?: () => string | undefined;
  /** The default is the built-in table alone. */
  prices?: PriceLists;
}

/** Adds named instances to the instance groups of GKE's node pools, and deletes them by name. */
export class GkeProvider extends CatalogueCache<ClusterFacts> implements Provider {
  readonly auditPeriod = auditPeriod;
  readonly mayHaveSuccessor = mayHaveSuccessor;
  readonly listingOf = listingOf;
  readonly existingPools: GkePools;
  private readonly prices: PriceLists;
  readonly ownPools: PoolWriter;
  private readonly installation?: () => string | undefined;
  private readonly groupCatalogues = new GroupCatalogues();
  private readonly readings: Readings;
  private readonly writer: InstanceWriter;

  constructor(options: GkeProviderOptions) {
    super(options);
    this.prices = options.prices ?? new PriceLists();
    this.readings = new Readings(options.client, this.prices);
    this.writer = new InstanceWriter(options.client.compute, this.readings, options.records);
    this.existingPools = new GkePools(options.client.container, this.readings, (spec) =>
      this.factsOf(spec),
    );
    this.installation = options.installation;
    this.ownPools = new PoolWriter({
      client: options.client,
      readings: this.readings,
      installation: () => this.installation?.(),
      factsOf: ({ spec }, isFresh) => (isFresh ? this.freshFactsOf(spec) : this.factsOf(spec)),
    });
  }

  override async catalogue(...asked: Parameters<Provider['catalogue']>): Promise<Catalogue> {
    await this.prices.ready();
    return super.catalogue(...asked);
  }

  protected factsKey(spec: LocationSpec): string {
    const { project, cluster, location } = gkeOf(spec);
    return JSON.stringify([project, cluster, location]);
  }

  protected async readFacts(spec: LocationSpec): Promise<ClusterFacts> {
    const installation = this.installation?.();
    // Without it our pools would seem to be someone else's, and all of their nodes would drift.
    if (this.installation && !installation) {
      throw new ProviderError('Transient', 'The namespace kube-system has not been read yet.');
    }
    return { ...(await this.readings.facts(gkeOf(spec))), installation };
  }

  protected toCatalogue(spec: LocationSpec, facts: ClusterFacts, group?: BuyingGroup): Catalogue {
    return group ? this.groupCatalogues.of(group, facts) : toCatalogue(gkeOf(spec), facts);
  }

  /** The catalogue may be a while old, so the pool is looked at again. */
  async prepare(record: VpsieNode): Promise<Preparation> {
    const poolZone = poolZoneOf(record);
    const refusalAsOf = async (maxAge: number): Promise<string | undefined> => {
      const pool = await this.readings.poolAt(poolZone, maxAge);
      if (!pool) return poolNotFound(poolZone.pool, poolZone.location).message;
      const gone = zonesOf(pool).includes(poolZone.zone) ? undefined : noGroup(poolZone);
      return whyRefused(pool)?.message ?? gone;
    };
    const refusal = (await refusalAsOf(RECENT)) && (await refusalAsOf(FRESH));
    if (refusal) throw new ProviderError('Refused', refusal);
    return { needsTurn: false };
  }

  async launch(record: VpsieNode, commit: Order['commit']): Promise<Partial<VpsieNodeSpec>> {
    await this.writer.launch({ record, commit });
    return {};
  }

  repeat(records: VpsieNode[]): Promise<void> {
    return this.writer.repeat(records);
  }

  audit({ gke }: ProviderLocation, input: AuditInput): Promise<AuditResult> {
    return audit(this.readings, gke!, input);
  }

  async listMachines(record: VpsieNode): Promise<ListedMachine[]> {
    const { value } = await this.readings.instancesAt(poolZoneOf(record), FRESH);
    return value.map(({ name }) => ({ hostname: name, id: name }));
  }

  machineId({ status }: VpsieNode): string | undefined {
    return status?.hostname;
  }

  delete(record: VpsieNode, name: string, commit: Deletion['commit']): Promise<void> {
    return this.writer.delete({ record, name, commit });
  }
}

function gkeOf({ gke }: LocationSpec): GkeSpec {
  if (gke) return gke;
  throw new ProviderError('Refused', 'The NodeGroup has no spec.gke.');
}
