// What is read from Google. Every reading is shared, so calls do not grow with the machines.
import { ensure } from '../../core/collections.js';
import { ProviderError } from '../../core/fleet/provider.js';
import { siteKey } from '../../core/fleet/site.js';
import * as api from '../../core/gke/api.js';
import { unlessMissing } from '../../core/gke/failures.js';
import { zonesOf, type ClusterFacts } from '../../core/gke/offerings.js';
import type { GkeSite, GkeSpec } from '../../core/resources/gke-fields.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { GoogleClient } from '../google/client.js';
import { SharedReading, type Reading } from '../shared-reading.js';

/** One zone of one pool. */
export interface Place {
  site: GkeSite;
  pool: string;
  zone: string;
}

/** How old a reading may be and still count as the present. */
export const RECENT = 2 * SECOND;
const GAP = SECOND / 4;

export function placeOf({ spec: { gke, instanceType, grant } }: VpsieNode): Place {
  if (gke && grant?.zone) return { site: gke, pool: instanceType, zone: grant.zone };
  throw new ProviderError('Refused', 'The VPSieNode has no spec.gke or no spec.grant.zone.');
}

export function placeKey({ site, pool, zone }: Place): string {
  return `${siteKey({ gke: site })}/${pool}/${zone}`;
}

export class Readings {
  private readonly shared = new Map<string, SharedReading<unknown>>();
  private readonly machineTypes = new Map<string, api.MachineType>();
  private readonly baseNames = new Map<string, string>();

  constructor(private readonly client: GoogleClient) {}

  async facts({ project, cluster, location }: GkeSpec): Promise<ClusterFacts> {
    const found = await this.client.container.findCluster(project, cluster, location);
    if (found.autopilot) {
      const message = `Cluster ${cluster} is an Autopilot cluster, whose nodes only GKE can add.`;
      throw new ProviderError('Refused', message);
    }
    const types = await Promise.all(found.nodePools.map((pool) => this.typeOf(project, pool)));
    const site = { project, cluster, location: found.location };
    return { site, pools: found.nodePools, machineTypes: types.flatMap((type) => type ?? []) };
  }

  async pools(site: GkeSite, notBefore = Date.now() - RECENT): Promise<api.NodePool[]> {
    const read = (): Promise<api.NodePool[]> => this.client.container.listPools(site);
    return (await this.share(`pools ${siteKey({ gke: site })}`, read, notBefore)).value;
  }

  async operations(site: GkeSite): Promise<api.Operation[]> {
    const read = (): Promise<api.Operation[]> => this.client.container.listOperations(site);
    const key = `operations ${site.project}/${site.location}`;
    return (await this.share(key, read, Date.now() - 1)).value;
  }

  /** Usually one. A blue-green upgrade makes a second, and a pool that is gone has none. */
  async groupsAt({ site, pool, zone }: Place): Promise<api.GroupRef[]> {
    const groupsIn = (pools: api.NodePool[]): api.GroupRef[] =>
      (pools.find(({ name }) => name === pool)?.instanceGroupUrls ?? [])
        .map(api.parseGroupUrl)
        .filter((group) => group.zone === zone);
    const groups = groupsIn(await this.pools(site));
    return groups.length > 0 ? groups : groupsIn(await this.pools(site, Date.now() - 1));
  }

  instancesAt(place: Place, notBefore: number): Promise<Reading<api.ManagedInstance[]>> {
    // A pool that is being made or deleted may name a group that does not exist.
    const list = async (group: api.GroupRef): Promise<api.ManagedInstance[]> =>
      (await unlessMissing(this.client.compute.listManagedInstances(group))) ?? [];
    const read = async (): Promise<api.ManagedInstance[]> =>
      (await Promise.all((await this.groupsAt(place)).map(list))).flat();
    return this.share(`instances ${placeKey(place)}`, read, notBefore);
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
    const [name, [zone]] = [pool.config.machineType, zonesOf(pool)];
    if (this.machineTypes.has(name) || !zone) return this.machineTypes.get(name);
    const type = await unlessMissing(this.client.compute.getMachineType({ project, zone }, name));
    if (type) this.machineTypes.set(name, type);
    return type;
  }

  private share<T>(key: string, read: () => Promise<T>, notBefore: number): Promise<Reading<T>> {
    const reading = ensure(this.shared, key, () => new SharedReading(read, GAP));
    return (reading as SharedReading<T>).since(notBefore);
  }
}
