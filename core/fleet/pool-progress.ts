// What a provider says of a pool that a group creates or deletes.
import type { SkippedOffering } from '../api/own-pool-fields.js';
import type { ProviderErrorKind } from './provider.js';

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
