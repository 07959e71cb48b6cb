import { phaseOf } from '../../core/fleet/machine.js';
import {
  ProviderError,
  type Catalogue,
  type ListedMachine,
  type ProviderLocation,
} from '../../core/fleet/provider.js';
import { unlessMissing } from './core/failures.js';
import { poolNotFound, toCatalogue, whyRefused, zonesOf } from './core/offerings.js';
import type { ClusterFacts } from './core/offerings.js';
import { mayHaveSuccessor } from './core/succession.js';
import type { GkeSpec } from '../../core/api/gke-fields.js';
import type { AuditResult } from '../../core/inventory/audit-result.js';
import type { Phase } from '../../core/api/phases.js';
import type { VpsieNode, VpsieNodeSpec } from '../../core/api/vpsie-node.js';
import { CatalogueCache, type CatalogueOptions } from '../catalogue-cache.js';
import type { GoogleClient } from './google/client.js';
import type { AuditInput, Preparation, Provider, LocationSpec } from '../provider.js';
import { audit, auditPeriod } from './auditor.js';
import { Batches, committed, type Member } from './batches.js';
import { Launcher, noGroup, type Order } from './launcher.js';
import { failureOf } from './operations.js';
import { FRESH, poolZoneKey, poolZoneOf, Readings, RECENT, type Age } from './readings.js';

interface GkeProviderOptions extends CatalogueOptions {
  client: GoogleClient;
  /** Every VPSieNode, as last seen. */
  records: () => VpsieNode[];
}

interface Deletion {
  record: VpsieNode;
  name: string;
  commit: () => Promise<void>;
}

/** Adds named instances to the instance groups of GKE's node pools, and deletes them by name. */
export class GkeProvider extends CatalogueCache<ClusterFacts> implements Provider {
  readonly auditPeriod = auditPeriod;
  readonly mayHaveSuccessor = mayHaveSuccessor;
  private readonly readings: Readings;
  private readonly launcher: Launcher;
  private readonly launches = new Batches<Order>(
    (members) => this.launcher.launch(members),
    (orders) => this.areAll(orders, ['Pending']),
  );
  private readonly deletions = new Batches<Deletion>(
    (members) => this.deleteTogether(members),
    (deletions) => this.areAll(deletions, ['Terminating', 'Deleting', 'Failed']),
  );

  constructor(private readonly options: GkeProviderOptions) {
    super(options);
    this.readings = new Readings(options.client);
    this.launcher = new Launcher(options.client.compute, this.readings, options.records);
  }

  protected factsKey(spec: LocationSpec): string {
    const { project, cluster, location } = gkeOf(spec);
    return JSON.stringify([project, cluster, location]);
  }

  protected readFacts(spec: LocationSpec): Promise<ClusterFacts> {
    return this.readings.facts(gkeOf(spec));
  }

  protected toCatalogue(spec: LocationSpec, facts: ClusterFacts): Catalogue {
    return toCatalogue(gkeOf(spec), facts);
  }

  /** The catalogue may be a while old, so the pool is looked at again. */
  async prepare(record: VpsieNode): Promise<Preparation> {
    const poolZone = poolZoneOf(record);
    const refusalAsOf = async (age: Age): Promise<string | undefined> => {
      const pools = await this.readings.pools(poolZone.location, age);
      const pool = pools.find(({ name }) => name === poolZone.pool);
      if (!pool) return poolNotFound(poolZone.pool, poolZone.location).message;
      const gone = zonesOf(pool).includes(poolZone.zone) ? undefined : noGroup(poolZone);
      return whyRefused(pool)?.message ?? gone;
    };
    const refusal = (await refusalAsOf(RECENT)) && (await refusalAsOf(FRESH));
    if (refusal) throw new ProviderError('Refused', refusal);
    return { needsTurn: false };
  }

  async launch(record: VpsieNode, commit: Order['commit']): Promise<Partial<VpsieNodeSpec>> {
    await this.launches.add(poolZoneKey(poolZoneOf(record)), { record, commit });
    return {};
  }

  repeat(records: VpsieNode[]): Promise<void> {
    return this.launcher.repeat(records);
  }

  audit({ gke }: ProviderLocation, input: AuditInput): Promise<AuditResult> {
    return audit(this.readings, gke!, input);
  }

  async listMachines(record: VpsieNode): Promise<ListedMachine[]> {
    const { value } = await this.readings.instancesAt(poolZoneOf(record), FRESH);
    return value.map(({ name }) => ({ hostname: name, id: name }));
  }

  listingOf(record: VpsieNode): string | undefined {
    return record.spec.gke && record.spec.grant?.zone && poolZoneKey(poolZoneOf(record));
  }

  machineId({ status }: VpsieNode): string | undefined {
    return status?.hostname;
  }

  delete(record: VpsieNode, name: string, commit: Deletion['commit']): Promise<void> {
    return this.deletions.add(poolZoneKey(poolZoneOf(record)), { record, name, commit });
  }

  private async deleteTogether(members: Member<Deletion>[]): Promise<void> {
    const poolZone = poolZoneOf(members[0]!.item.record);
    const groups = await this.readings.groupsAt(poolZone);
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
    const { value } = await this.readings.instancesAt(poolZone, FRESH).catch(() => {
      throw failure;
    });
    const staying = value.filter(({ currentAction }) => currentAction !== 'DELETING');
    for (const member of senders) {
      if (staying.some(({ name }) => name === member.item.name)) member.reject(failure);
    }
  }

  /** Whether no other record of their pool and zone is about to make the same call. */
  private areAll(callers: { record: VpsieNode }[], phases: Phase[]): boolean {
    const poolZone = this.listingOf(callers[0]!.record);
    const present = new Set(callers.map(({ record }) => record.metadata.uid));
    const isComing = (record: VpsieNode): boolean =>
      phases.includes(phaseOf(record)) &&
      !record.status?.deletionSentAt &&
      !present.has(record.metadata.uid) &&
      this.listingOf(record) === poolZone;
    return !this.options.records().some(isComing);
  }
}

function gkeOf({ gke }: LocationSpec): GkeSpec {
  if (gke) return gke;
  throw new ProviderError('Refused', 'The NodeGroup has no spec.gke.');
}
