// What is read from Google. Every reading is shared, so calls do not grow with the machines.
import { ensure } from '../../core/collections.js';
import { ProviderError } from '../../core/fleet/provider.js';
import { locationKey } from '../../core/fleet/location.js';
import * as api from './core/api.js';
import { lastingGroups } from './core/blue-green.js';
import { unlessMissing } from './core/failures.js';
import { zonesOf, type ClusterFacts } from './core/offerings.js';
import type { GkeLocation, GkeSpec } from '../../core/api/gke-fields.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { GoogleClient } from './google/client.js';
import { SharedReading, type Reading } from '../../adapters/shared-reading.js';
import { ListingQuota } from './listing-quota.js';
import { Templates } from './templates.js';

/** One zone of one pool. */
export interface PoolZone {
  location: GkeLocation;
  pool: string;
  zone: string;
}

/** How many milliseconds ago a reading may have begun. */
export interface Age {
  maxAge: number;
}

/** Recent enough to count as the present. */
export const RECENT: Age = { maxAge: 2 * SECOND };
/** It begins after the call that asks for it. */
export const FRESH: Age = { maxAge: 0 };
const GAP = SECOND / 4;

export function poolZoneOf({ spec: { gke, instanceType, grant } }: VpsieNode): PoolZone {
  if (gke && grant?.zone) return { location: gke, pool: instanceType, zone: grant.zone };
  throw new ProviderError('Refused', 'The VPSieNode has no spec.gke or no spec.grant.zone.');
}

export function poolZoneKey({ location, pool, zone }: PoolZone): string {
  return `${locationKey({ gke: location })}/${pool}/${zone}`;
}

export class Readings {
  private readonly shared = new Map<string, SharedReading<unknown>>();
  private readonly machineTypes = new Map<string, api.MachineType>();
  private readonly baseNames = new Map<string, string>();
  private readonly quotas = new Map<string, ListingQuota>();
  private readonly templates: Templates;

  constructor(private readonly client: GoogleClient) {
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
      machineTypes: types.flatMap((type) => type ?? []),
    };
  }

  async pools(location: GkeLocation, age = RECENT): Promise<api.NodePool[]> {
    const read = (): Promise<api.NodePool[]> => this.client.container.listPools(location);
    return (await this.share(`pools ${locationKey({ gke: location })}`, read, age)).value;
  }

  async operations(location: GkeLocation): Promise<api.Operation[]> {
    const read = (): Promise<api.Operation[]> => this.client.container.listOperations(location);
    const key = `operations ${location.project}/${location.location}`;
    return (await this.share(key, read, FRESH)).value;
  }

  /** Usually one. A blue-green upgrade makes a second, and a pool that is gone has none. */
  async groupsAt({ location, pool, zone }: PoolZone): Promise<api.GroupRef[]> {
    const groupsIn = (pools: api.NodePool[]): api.GroupRef[] =>
      (pools.find(({ name }) => name === pool)?.instanceGroupUrls ?? [])
        .map(api.parseGroupUrl)
        .filter((group) => group.zone === zone);
    const groups = groupsIn(await this.pools(location));
    return groups.length > 0 ? groups : groupsIn(await this.pools(location, FRESH));
  }

  /** The group that takes new instances. It is read afresh, since an upgrade may just have begun. */
  async growingGroupAt({ location, pool, zone }: PoolZone): Promise<api.GroupRef | undefined> {
    const found = (await this.pools(location, FRESH)).find(({ name }) => name === pool);
    return found && lastingGroups(found).find((group) => group.zone === zone);
  }

  instancesAt(poolZone: PoolZone, age: Age): Promise<Reading<api.ManagedInstance[]>> {
    const list = async (group: api.GroupRef): Promise<api.ManagedInstance[]> => {
      await ensure(this.quotas, group.project, () => new ListingQuota()).awaitTurn();
      // A pool that is being made or deleted may name a group that does not exist.
      return (await unlessMissing(this.client.compute.listManagedInstances(group))) ?? [];
    };
    const read = async (): Promise<api.ManagedInstance[]> =>
      (await Promise.all((await this.groupsAt(poolZone)).map(list))).flat();
    return this.share(`instances ${poolZoneKey(poolZone)}`, read, age);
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

  private share<T>(key: string, read: () => Promise<T>, age: Age): Promise<Reading<T>> {
    const reading = ensure(this.shared, key, () => new SharedReading(read, GAP));
    return (reading as SharedReading<T>).within(age.maxAge);
  }
}
