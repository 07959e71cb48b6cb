import { isDeepStrictEqual } from 'node:util';
import { phaseOf } from '../../core/fleet/machine.js';
import { ProviderError, type Catalogue, type ListedMachine } from '../../core/fleet/provider.js';
import type { ProviderLocation } from '../../core/fleet/location.js';
import { unlessMissing } from './core/failures.js';
import { poolNotFound, toCatalogue, whyRefused, zonesOf } from './core/offerings.js';
import type { ClusterFacts } from './core/offerings.js';
import type { AuditResult } from '../../core/inventory/findings.js';
import type { Phase } from '../../core/api/phases.js';
import type { VpsieNode, VpsieNodeSpec } from '../../core/api/vpsie-node.js';
import { CatalogueCache } from '../catalogues.js';
import type { GoogleClient } from './google/client.js';
import type { AuditInput, Preparation, Provider, LocationSpec } from '../provider.js';
import { audit, auditPeriod } from './auditor.js';
import { Batches, committed, type Member } from './batches.js';
import { Launcher, noGroup, type Order } from './launcher.js';
import { failureOf } from './operations.js';
import { FRESH, placeKey, placeOf, Readings, RECENT, type Age } from './readings.js';

export interface GkeProviderOptions {
  client: GoogleClient;
  /** Every VPSieNode, as last seen. */
  records: () => VpsieNode[];
  /** How long what Google said of a cluster's pools is used. */
  catalogueLife: number;
  /** Called when a cluster's pools turn out to have changed. */
  onChange?: () => void;
}

interface Deletion {
  record: VpsieNode;
  name: string;
  commit: () => Promise<void>;
}

/** Adds named instances to the instance groups of GKE's node pools, and deletes them by name. */
export class GkeProvider implements Provider {
  readonly auditPeriod = auditPeriod;
  private readonly readings: Readings;
  private readonly launcher: Launcher;
  private readonly clusters: CatalogueCache<ClusterFacts>;
  private readonly lastFacts = new Map<string, ClusterFacts>();
  private readonly launches = new Batches<Order>(
    (members) => this.launcher.launch(members),
    (orders) => this.areAll(orders, ['Pending']),
  );
  private readonly deletions = new Batches<Deletion>(
    (members) => this.deleteTogether(members),
    (deletions) => this.areAll(deletions, ['Terminating', 'Deleting', 'Failed']),
  );

  constructor(private readonly options: GkeProviderOptions) {
    this.readings = new Readings(options.client);
    this.launcher = new Launcher(options.client.compute, this.readings, options.records);
    this.clusters = new CatalogueCache(options.catalogueLife);
  }

  async catalogue({ gke }: LocationSpec): Promise<Catalogue> {
    if (!gke) throw new ProviderError('Refused', 'The NodeGroup has no spec.gke.');
    const key = JSON.stringify([gke.project, gke.cluster, gke.location]);
    const load = async (): Promise<ClusterFacts> => {
      const [known, facts] = [this.lastFacts.get(key), await this.readings.facts(gke)];
      this.lastFacts.set(key, facts);
      // Later, so that whoever is told finds them in the cache.
      if (known && !isDeepStrictEqual(known, facts)) setImmediate(() => this.options.onChange?.());
      return facts;
    };
    return toCatalogue(gke, await this.clusters.get(key, load));
  }

  /** New credentials may see other clusters. */
  forgetCatalogues(): void {
    this.clusters.clear();
  }

  /** The catalogue may be a while old, so the pool is looked at again. */
  async prepare(record: VpsieNode): Promise<Preparation> {
    const place = placeOf(record);
    const refusalAsOf = async (age: Age): Promise<string | undefined> => {
      const pools = await this.readings.pools(place.site, age);
      const pool = pools.find(({ name }) => name === place.pool);
      if (!pool) return poolNotFound(place.pool, place.site).message;
      const gone = zonesOf(pool).includes(place.zone) ? undefined : noGroup(place);
      return whyRefused(pool)?.message ?? gone;
    };
    const refusal = (await refusalAsOf(RECENT)) && (await refusalAsOf(FRESH));
    if (refusal) throw new ProviderError('Refused', refusal);
    return { needsTurn: false };
  }

  async launch(record: VpsieNode, commit: Order['commit']): Promise<Partial<VpsieNodeSpec>> {
    await this.launches.add(placeKey(placeOf(record)), { record, commit });
    return {};
  }

  repeat(records: VpsieNode[]): Promise<void> {
    return this.launcher.repeat(records);
  }

  audit({ gke }: ProviderLocation, books: AuditInput): Promise<AuditResult> {
    return audit(this.readings, gke!, books);
  }

  async listMachines(record: VpsieNode): Promise<ListedMachine[]> {
    const { value } = await this.readings.instancesAt(placeOf(record), FRESH);
    return value.map(({ name }) => ({ hostname: name, id: name }));
  }

  listingOf(record: VpsieNode): string | undefined {
    return record.spec.gke && record.spec.grant?.zone && placeKey(placeOf(record));
  }

  machineId({ status }: VpsieNode): string | undefined {
    return status?.hostname;
  }

  delete(record: VpsieNode, name: string, commit: Deletion['commit']): Promise<void> {
    return this.deletions.add(placeKey(placeOf(record)), { record, name, commit });
  }

  private async deleteTogether(members: Member<Deletion>[]): Promise<void> {
    const place = placeOf(members[0]!.item.record);
    const groups = await this.readings.groupsAt(place);
    const senders = await committed(members, ({ commit }) => commit());
    const names = senders.map(({ item }) => item.name);
    if (names.length === 0) return;
    const { compute } = this.options.client;
    const failures = await Promise.all(
      groups.map(async (group) => {
        const operation = await unlessMissing(compute.deleteInstances(group, names));
        return operation && failureOf(compute, { group, action: 'delete instances of' }, operation);
      }),
    );
    const failure = failures.find(Boolean);
    if (!failure) return;
    // A failed operation may have deleted some of its instances, and only a listing says which.
    const { value } = await this.readings.instancesAt(place, FRESH).catch(() => {
      throw failure;
    });
    const staying = value.filter(({ currentAction }) => currentAction !== 'DELETING');
    for (const member of senders) {
      if (staying.some(({ name }) => name === member.item.name)) member.reject(failure);
    }
  }

  /** Whether no other record of their place is about to make the same call. */
  private areAll(callers: { record: VpsieNode }[], phases: Phase[]): boolean {
    const place = this.listingOf(callers[0]!.record);
    const present = new Set(callers.map(({ record }) => record.metadata.uid));
    const isComing = (record: VpsieNode): boolean =>
      phases.includes(phaseOf(record)) &&
      !record.status?.deletionSentAt &&
      !present.has(record.metadata.uid) &&
      this.listingOf(record) === place;
    return !this.options.records().some(isComing);
  }
}
