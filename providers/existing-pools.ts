import type { AutoscalingSettings } from '../core/api/adoption-fields.js';
import type { ExistingPool } from '../core/fleet/existing-pool.js';
import type { Group } from '../core/fleet/group.js';
import type { ListedMachine, ProviderLocation } from '../core/fleet/provider.js';
import type { Node } from '../core/scheduling/node.js';

export interface PoolAddress {
  location: ProviderLocation;
  pool: string;
}

/** How pools are taken over from a provider's own autoscaler, and handed back to it. */
export interface ExistingPools {
  /** Answers from the catalogue's cache. */
  list(group: Pick<Group, 'key' | 'spec'>, nodes: Node[]): Promise<ExistingPool[]>;
  /** The machines that are staying, by a listing that begins after this call. */
  listMachines(pool: PoolAddress): Promise<ListedMachine[]>;
  /**
   * Turns the provider's autoscaler on with these settings, or off with none. A pool in which it is
   * already on or off is left as it is, so this is safe to repeat. With `wait`, it sits out the
   * cluster's other operations, and resolves once the change has been made.
   */
  setAutoscaling(
    pool: PoolAddress,
    settings: AutoscalingSettings | undefined,
    options: { wait: boolean },
  ): Promise<void>;
}
