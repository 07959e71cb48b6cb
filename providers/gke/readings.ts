// What is read from Google. Every reading is shared, so calls do not grow with the machines.
import { ensure } from '../../core/collections.js';
import { ProviderError } from '../../core/fleet/provider.js';
import { locationKey } from '../../core/fleet/location.js';
import * as api from './core/api.js';
import { unlessMissing } from './core/failures.js';
import { regionOf } from './core/locations.js';
import { zonesOf, type ClusterFacts } from './core/offerings.js';
import type { GkeLocation, GkeSpec } from '../../core/api/gke-fields.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { GoogleClient } from './google/client.js';
import { SharedReading, type Reading } from '../../adapters/shared-reading.js';
import { ListingQuota } from './listing-quota.js';
import type { PriceLists } from './price-lists.js';
import { Templates } from './templates.js';

/** One zone of one pool. */
export interface PoolZone {
  location: GkeLocation;
  pool: string;
  zone: string;
}

/** A reading that began at most this many milliseconds ago counts as the present. */
export const RECENT = 2 * SECOND;
/** The age of a reading that begins after the call that asks for it. */
export const FRESH = 0;
const GAP = SECOND / 4;

export function poolZoneOf({ spec: { gke, instanceType, grant } }: VpsieNode): PoolZone {
  if (gke && grant?.zone) return { location: gke, pool: instanceType, zone: grant.zone };
  throw new ProviderError('Refused', 'The VPSieNode has no spec.gke or no spec.grant.zone.');
}

export function poolZoneKey({ location, pool, zone }: PoolZone): string {
  return `${locationKey({ gke: location })}/${pool}/${zone}`;
}

/** Undefined for a record that was written by hand and names no zone. */
export function listingOf(record: VpsieNode): string | undefined {
  return record.spec.gke && record.spec.grant?.zone && poolZoneKey(poolZoneOf(record));
}

export class Readings {
  private readonly shared = new Map<string, SharedReading<unknown>>();
  private readonly machineTypes = new Map<string, api.MachineType>();
  private readonly baseNames = new Map<string, string>();
  private readonly quotas = new Map<string, ListingQuota>();
  private readonly templates: Templates;

  constructor(
    private readonly client: GoogleClient,
    private readonly prices: PriceLists,
  ) {
    this.templates = new Templates(client.compute);
  }

  async facts({ project, cluster, location }: GkeSpec): Promise<ClusterFacts> {
    const found = await this.client.container.findCluster(project, cluster, location);
    if (found.autopilot) {
      const message = `Cluster ${cluster} is an Autopilot cluster, whose nodes only GKE can add.`;
      throw new ProviderError('Refused', message);
    }
    const { nodePools: pools, features } = found;
    const resolved = { project, cluster, location: found.location };
    const [types, kubeEnvs] = await Promise.all([
      Promise.all(pools.map((pool) => this.typeOf(project, pool))),
      this.templates.kubeEnvsOf(JSON.stringify(resolved), pools),
    ]);
    return {
      location: resolved,
      pools,
      features,
      kubeEnvs,
      newPools: found.newPools,
      prices: this.prices.in(regionOf(found.location)),
      machineTypes: types.flatMap((type) => type ?? []),
    };
  }

  async pools(location: GkeLocation, maxAge: number): Promise<api.NodePool[]> {
    const read = (): Promise<api.NodePool[]> => this.client.container.listPools(location);
    return (await this.share(`pools ${locationKey({ gke: location })}`, read, maxAge)).value;
  }

  async poolAt({ location, pool }: PoolZone, maxAge: number): Promise<api.NodePool | undefined> {
    return (await this.pools(location, maxAge)).find(({ name }) => name === pool);
  }

  async operations(location: GkeLocation): Promise<api.Operation[]> {
    const read = (): Promise<api.Operation[]> => this.client.container.listOperations(location);
    const key = `operations ${location.project}/${location.location}`;
    return (await this.share(key, read, FRESH)).value;
  }

  /** Usually one. A blue-green upgrade makes a second, and a pool that is gone has none. */
  async groupsAt(poolZone: PoolZone, maxAge = RECENT): Promise<api.GroupRef[]> {
    const urls = (await this.poolAt(poolZone, maxAge))?.instanceGroupUrls ?? [];
    const groups = urls.map(api.parseGroupUrl).filter(({ zone }) => zone === poolZone.zone);
    return groups.length > 0 || maxAge === FRESH ? groups : this.groupsAt(poolZone, FRESH);
  }

  instancesAt(poolZone: PoolZone, maxAge: number): Promise<Reading<api.ManagedInstance[]>> {
    const list = async (group: api.GroupRef): Promise<api.ManagedInstance[]> => {
      await ensure(this.quotas, group.project, () => new ListingQuota()).awaitTurn();
      // A pool that is being made or deleted may name a group that does not exist.
      return (await unlessMissing(this.client.compute.listManagedInstances(group))) ?? [];
    };
    const read = async (): Promise<api.ManagedInstance[]> =>
      (await Promise.all((await this.groupsAt(poolZone)).map(list))).flat();
    return this.share(`instances ${poolZoneKey(poolZone)}`, read, maxAge);
  }

  /** What the names of the group's instances begin with. */
  async baseNameOf(group: api.GroupRef): Promise<string> {
    const key = JSON.stringify(group);
    const name =
      this.baseNames.get(key) ?? (await this.client.compute.getGroup(group)).baseInstanceName;
    this.baseNames.set(key, name);
    return name;
  }

  private async typeOf(project: string, pool: api.NodePool): Promise<api.MachineType | undefined> {
    const name = pool.config.machineType;
    const [zone] = zonesOf(pool);
    if (this.machineTypes.has(name) || !zone) return this.machineTypes.get(name);
    const type = await unlessMissing(this.client.compute.getMachineType({ project, zone }, name));
    if (type) this.machineTypes.set(name, type);
    return type;
  }

  private share<T>(key: string, read: () => Promise<T>, maxAge: number): Promise<Reading<T>> {
    const reading = ensure(this.shared, key, () => new SharedReading(read, GAP));
    return (reading as SharedReading<T>).within(maxAge);
  }
}
