import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../../adapters/clock.js';
import type { AutoscalingSettings } from '../../core/api/adoption-fields.js';
import type { ExistingPool } from '../../core/fleet/existing-pool.js';
import type { Group } from '../../core/fleet/group.js';
import { ProviderError, type ListedMachine } from '../../core/fleet/provider.js';
import type { Node } from '../../core/scheduling/node.js';
import { formatDuration, MINUTE, SECOND } from '../../core/time.js';
import type { ExistingPools, PoolAddress } from '../existing-pools.js';
import type { LocationSpec } from '../provider.js';
import type { Operation, PoolRef } from './core/api.js';
import { toExistingPools } from './core/existing-pools.js';
import { zonesOf, type ClusterFacts } from './core/offerings.js';
import { isStaying } from './core/zone.js';
import type { ContainerApi } from './google/container.js';
import { FRESH, type Readings } from './readings.js';

const LONGEST_WAIT = 30 * MINUTE;
const FIRST_PAUSE = SECOND / 4;
const LONGEST_PAUSE = 5 * SECOND;

export class GkePools implements ExistingPools {
  constructor(
    private readonly container: ContainerApi,
    private readonly readings: Readings,
    private readonly factsOf: (spec: LocationSpec) => Promise<ClusterFacts>,
  ) {}

  async list(group: Pick<Group, 'key' | 'spec'>, nodes: Node[]): Promise<ExistingPool[]> {
    return toExistingPools(group, await this.factsOf(group.spec), nodes);
  }

  async listMachines(address: PoolAddress): Promise<ListedMachine[]> {
    const { pool, ...location } = refOf(address);
    const found = (await this.readings.pools(location, FRESH)).find(({ name }) => name === pool);
    const listings = await Promise.all(
      (found ? zonesOf(found) : []).map((zone) =>
        this.readings.instancesAt({ location, pool, zone }, FRESH),
      ),
    );
    const instances = listings.flatMap(({ value }) => value).filter(isStaying);
    return instances.map(({ name }) => ({ hostname: name }));
  }

  async setAutoscaling(
    address: PoolAddress,
    settings: AutoscalingSettings | undefined,
    { wait }: { wait: boolean },
  ): Promise<void> {
    const ref = refOf(address);
    if (!wait) return void (await this.request(ref, settings));
    const deadline = monotonicNow() + LONGEST_WAIT;
    let operation: Operation | undefined;
    let cause = 'Its operation is still running.';
    for (let pause = FIRST_PAUSE; monotonicNow() < deadline; pause *= 2) {
      try {
        operation = await (operation
          ? this.container.getOperation(ref, operation.name)
          : this.request(ref, settings));
        if (operation?.error) throw failureOf(ref, operation.error.message);
        if (!operation || operation.status === 'DONE') return;
      } catch (error) {
        if (!(error instanceof ProviderError) || error.kind !== 'Transient') throw error;
        cause = error.message;
      }
      await sleep(Math.min(pause, LONGEST_PAUSE));
    }
    throw failureOf(ref, `It was not done after ${formatDuration(LONGEST_WAIT)}. ${cause}`);
  }

  /** The write takes no request id, so the pool is read first. Undefined if there is nothing to do. */
  private async request(
    ref: PoolRef,
    settings: AutoscalingSettings | undefined,
  ): Promise<Operation | undefined> {
    const enabled = settings !== undefined;
    const pool = await this.container.getPool(ref);
    if (!pool || pool.autoscaling.enabled === enabled) return undefined;
    return this.container.setAutoscaling(ref, { enabled, ...settings });
  }
}

function refOf({ location, pool }: PoolAddress): PoolRef {
  return { ...location.gke!, pool };
}

function failureOf({ pool }: PoolRef, cause: string): ProviderError {
  return new ProviderError('Refused', `GKE did not set the autoscaling of pool ${pool}: ${cause}`);
}
