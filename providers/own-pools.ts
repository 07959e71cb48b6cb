// What the rest of the autoscaler knows of a provider at which groups create their own pools.
import type { SkippedOffering } from '../core/api/own-pool-fields.js';
import type { VpsieNode } from '../core/api/vpsie-node.js';
import type { BuyingGroup } from '../core/fleet/group.js';
import type { ProviderErrorKind } from '../core/fleet/provider.js';

/** Something that the provider will not make a pool for, and for how many milliseconds to skip it. */
export type Lesson = Omit<SkippedOffering, 'until' | 'revision'> & { lasts: number };

export type PoolProgress = { lessons?: Lesson[] } & (
  | { state: 'Ready' }
  | { state: 'Waiting'; note: string }
  /** The group would no longer create that pool, so the purchase must be planned again. */
  | { state: 'Obsolete' }
  | { state: 'Refused'; kind: ProviderErrorKind; message: string }
);

/** `Busy` is a pool that the provider is working on, or whose last machines are still going. */
export type PoolState = 'Gone' | 'NotOurs' | 'Busy' | 'Occupied' | 'Empty';

/** Every call is safe to repeat, and takes one step at most. */
export interface OwnPools {
  /** Whether the record's pool is its group's own, and takes machines in the record's zone. */
  isReady(record: VpsieNode): Promise<boolean>;
  /** Awaits `commit` just before a request goes out, and sends nothing if that throws. */
  create(record: VpsieNode, group: BuyingGroup, commit: () => Promise<void>): Promise<PoolProgress>;
  /** By a reading that begins after this call. */
  stateOf(group: BuyingGroup, pool: string): Promise<PoolState>;
  /** Asks for a deletion only if `stateOf` says Empty, and returns that state. It awaits `commit`. */
  delete(group: BuyingGroup, pool: string, commit: () => Promise<void>): Promise<PoolState>;
}
