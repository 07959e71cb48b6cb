// Creates and deletes the pools of groups that name none.
import pLimit from 'p-limit';
import type { GkeLocation } from '../../core/api/gke-fields.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { BuyingGroup } from '../../core/fleet/group.js';
import { groupKeyOf } from '../../core/fleet/machine.js';
import { ProviderError } from '../../core/fleet/provider.js';
import type { PoolProgress, PoolState } from '../../core/fleet/pool-progress.js';
import type { OwnPools } from '../provider.js';
import { parseGroupUrl, type NodePool } from './core/api.js';
import { GoogleError, hasReason, reasonOfCode, unlessMissing } from './core/failures.js';
import { whyRefused, zonesOf, type ClusterFacts } from './core/offerings.js';
import { plannedPoolOf } from './core/own-pools/catalogue.js';
import { ownerOf } from './core/own-pools/identity.js';
import type { PlannedPool } from './core/own-pools/planner.js';
import { afterNotSold, afterRefusal } from './core/own-pools/refusals.js';
import { isStaying } from './core/zone.js';
import type { GoogleClient } from './google/client.js';
import { FRESH, poolZoneOf, RECENT, type PoolZone, type Readings } from './readings.js';

interface Sources {
  client: GoogleClient;
  readings: Readings;
  installation: () => string | undefined;
  /** With `isFresh`, they are read again, which the planner then sees too. */
  factsOf: (group: BuyingGroup, isFresh: boolean) => Promise<ClusterFacts>;
}

/** GKE runs five operations on a cluster at a time. The rest are left for people and for upgrades. */
const MOST_OPERATIONS = 3;
const IN_OPERATION = ['PROVISIONING', 'STOPPING'];
const BEING_CREATED: PoolProgress = { state: 'Waiting', note: 'GKE is creating the pool.' };

export class PoolWriter implements OwnPools {
  /** One request goes out at a time, so that each counts the operations of those before it. */
  private readonly inTurn = pLimit(1);
  /** The machines of a burst that wait for the same pool and zone share one attempt. */
  private readonly attempts = new Map<string, Promise<PoolProgress>>();
  /** By pool, our request for it. Only its operation says why a pool that is not listed has failed. */
  private readonly requests = new Map<string, { operation: string; planned: PlannedPool }>();

  constructor(private readonly sources: Sources) {}

  async isReady(record: VpsieNode): Promise<boolean> {
    const pool = await this.sources.readings.poolAt(poolZoneOf(record), RECENT);
    return pool !== undefined && this.progressOf(pool, record).state === 'Ready';
  }

  async create(
    record: VpsieNode,
    group: BuyingGroup,
    commit: () => Promise<void>,
  ): Promise<PoolProgress> {
    const poolZone = poolZoneOf(record);
    const pool = await this.sources.readings.poolAt(poolZone, FRESH);
    const key = `${poolZone.pool}/${poolZone.zone}`;
    const attempt = pool
      ? this.progressOf(pool, record)
      : (this.attempts.get(key) ??
        this.startAttempt(key, () => this.request(poolZone, group, commit)));
    const progress = await attempt;
    if (progress.state !== 'Waiting') this.requests.delete(poolZone.pool);
    // Otherwise the planner would choose the same pool again from what it last read.
    if (pool && progress.state !== 'Waiting') await this.sources.factsOf(group, true);
    return progress;
  }

  async stateOf(group: BuyingGroup, name: string): Promise<PoolState> {
    const { client, installation } = this.sources;
    const pool = await client.container.getPool({ ...(await this.locationOf(group)), pool: name });
    if (!pool) return 'Gone';
    if (!ownerOf(pool, installation())) return 'NotOurs';
    if ([...IN_OPERATION, 'RECONCILING'].includes(pool.status)) return 'Busy';
    // Deleting a pool deletes its machines, so the groups' sizes must agree with their listings.
    const refs = pool.instanceGroupUrls.map(parseGroupUrl);
    const [groups, listings] = await Promise.all([
      Promise.all(refs.map((ref) => unlessMissing(client.compute.getGroup(ref)))),
      Promise.all(refs.map((ref) => unlessMissing(client.compute.listManagedInstances(ref)))),
    ]);
    const instances = listings.flatMap((listing) => listing ?? []);
    if (instances.some(isStaying) || groups.some((one) => one?.targetSize)) return 'Occupied';
    return instances.length > 0 ? 'Busy' : 'Empty';
  }

  delete(group: BuyingGroup, pool: string, commit: () => Promise<void>): Promise<PoolState> {
    return this.inTurn(async () => {
      const location = await this.locationOf(group);
      if (await this.isCrowded(location)) return 'Busy';
      const state = await this.stateOf(group, pool);
      if (state !== 'Empty') return state;
      await commit();
      await unlessMissing(this.sources.client.container.deletePool({ ...location, pool }));
      return state;
    });
  }

  private startAttempt(key: string, attempt: () => Promise<PoolProgress>): Promise<PoolProgress> {
    const started = this.inTurn(attempt).finally(() => this.attempts.delete(key));
    this.attempts.set(key, started);
    return started;
  }

  private progressOf(pool: NodePool, record: VpsieNode): PoolProgress {
    const isOwn = ownerOf(pool, this.sources.installation()) === groupKeyOf(record);
    const hasZone = pool.locations.includes(poolZoneOf(record).zone);
    if (!isOwn || !hasZone || pool.status === 'STOPPING') return { state: 'Obsolete' };
    if (pool.status === 'ERROR') return this.failure(pool, record);
    const isReady = !whyRefused(pool) && zonesOf(pool).includes(poolZoneOf(record).zone);
    return isReady ? { state: 'Ready' } : BEING_CREATED;
  }

  private failure({ name, conditions }: NodePool, record: VpsieNode): PoolProgress {
    const error = failureOf(
      name,
      conditions.map(({ code, message }) => `${code} ${message}`).join(' '),
    );
    const planned = this.requests.get(name)?.planned;
    if (planned) return refusalOf(planned, poolZoneOf(record), error);
    return { state: 'Refused', kind: error.kind, message: error.message };
  }

  private async request(
    poolZone: PoolZone,
    group: BuyingGroup,
    commit: () => Promise<void>,
  ): Promise<PoolProgress> {
    const { location, pool: name } = poolZone;
    const earlier = await this.outcomeOfRequest(poolZone);
    if (earlier) return earlier;
    if (await this.isCrowded(location)) {
      return { state: 'Waiting', note: 'GKE is creating or deleting other pools of the cluster.' };
    }
    const facts = await this.sources.factsOf(group, true);
    if (!facts.installation) throw new ProviderError('Transient', 'No pool can be marked as ours.');
    if (facts.pools.some((pool) => pool.name === name)) return BEING_CREATED;
    const planned = plannedPoolOf(name, group, facts);
    if (!planned?.request.locations.includes(poolZone.zone)) return { state: 'Obsolete' };
    const unsold = await this.zonesWithout(planned, location);
    if (unsold.length > 0) return afterNotSold({ ...planned, zone: poolZone.zone }, unsold);

    await commit();
    try {
      const operation = await this.sources.client.container.createPool(location, planned.request);
      this.requests.set(name, { operation: operation.name, planned });
    } catch (error) {
      if (!(error instanceof GoogleError) || error.kind === 'Transient') throw error;
      if (!hasReason(error, 'AlreadyExists')) return refusalOf(planned, poolZone, error);
    }
    return BEING_CREATED;
  }

  /** Undefined if no request of ours is under way, and none has failed. */
  private async outcomeOfRequest(poolZone: PoolZone): Promise<PoolProgress | undefined> {
    const request = this.requests.get(poolZone.pool);
    if (!request) return undefined;
    const operations = await this.sources.readings.operations(poolZone.location);
    const operation = operations.find(({ name }) => name === request.operation);
    if (operation && operation.status !== 'DONE') return BEING_CREATED;
    this.requests.delete(poolZone.pool);
    const error = operation?.error && failureOf(poolZone.pool, operation.error.message);
    return error && refusalOf(request.planned, poolZone, error);
  }

  /** GKE refuses a whole pool for one zone that lacks its type, so each is asked first. */
  private async zonesWithout(
    { request }: PlannedPool,
    { project }: GkeLocation,
  ): Promise<string[]> {
    const { compute } = this.sources.client;
    const types = await Promise.all(
      request.locations.map((zone) =>
        unlessMissing(compute.getMachineType({ project, zone }, request.config.machineType)),
      ),
    );
    return request.locations.filter((_, at) => !types[at]);
  }

  private async isCrowded(location: GkeLocation): Promise<boolean> {
    const pools = await this.sources.readings.pools(location, FRESH);
    return pools.filter(({ status }) => IN_OPERATION.includes(status)).length >= MOST_OPERATIONS;
  }

  private async locationOf(group: BuyingGroup): Promise<GkeLocation> {
    return (await this.sources.factsOf(group, false)).location;
  }
}

function failureOf(pool: string, cause: string): GoogleError {
  const message = `GKE could not create node pool ${pool}: ${cause || 'it gave no reason.'}`;
  return new GoogleError(reasonOfCode(cause), message);
}

function refusalOf(
  { shape, request }: PlannedPool,
  { zone }: PoolZone,
  error: GoogleError,
): PoolProgress {
  return afterRefusal({ shape, zones: request.locations, zone }, error);
}
