import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError } from '../core/fleet/provider.js';
import { MINUTE, SECOND } from '../core/time.js';
import { monotonicNow } from '../adapters/clock.js';

interface Entry<T> {
  value?: T;
  error?: Error;
  expires: number;
  refreshing?: Promise<void>;
}

const KEEP_FAILURE = 10 * SECOND;
/** How long a first answer may hold up a plan, and with it every other group. */
const PATIENCE = 3 * SECOND;

/** Serves the last known catalogue at once, and refreshes it in the background. */
export class CatalogueCache<T> {
  private readonly entries = new Map<string, Entry<T>>();

  /** @param life How long an answer is served before it is refreshed. */
  constructor(private readonly life = 10 * MINUTE) {}

  async get(key: string, load: () => Promise<T>): Promise<T> {
    const known = this.entries.get(key);
    const entry: Entry<T> = known ?? { expires: 0 };
    this.entries.set(key, entry);
    if (monotonicNow() >= entry.expires) entry.refreshing ??= refresh(entry, load, this.life);
    if (!entry.value && !entry.error) {
      await Promise.race([entry.refreshing, sleep(PATIENCE, undefined, { ref: false })]);
    }
    if (entry.value) return entry.value;
    entry.error ??= new ProviderError('Transient', 'The provider has not listed its sizes yet.');
    throw entry.error;
  }

  clear(): void {
    this.entries.clear();
  }
}

async function refresh<T>(entry: Entry<T>, load: () => Promise<T>, life: number): Promise<void> {
  try {
    Object.assign(entry, { value: await load(), expires: monotonicNow() + life });
  } catch (error) {
    Object.assign(entry, { error, expires: monotonicNow() + KEEP_FAILURE });
    // Sizes outlast an outage, but a refusal must reach the user.
    if (error instanceof ProviderError && error.kind === 'Refused') entry.value = undefined;
  }
  entry.refreshing = undefined;
}
