// Keeps Google's list prices. They are read in the background, and the built-in table stands behind them.
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock, type Clock } from '../../adapters/clock.js';
import { messageOf } from '../../core/errors.js';
import { ProviderError } from '../../core/fleet/provider.js';
import { HOUR, MINUTE, toTimestamp } from '../../core/time.js';
import { builtInPrices } from './core/prices/built-in.js';
import type { PriceList, Rates } from './core/prices/rates.js';
import { withM2Rates } from './core/prices/skus.js';
import type { BillingApi } from './google/billing.js';

interface PriceListOptions {
  /** Without it, only the table is used. */
  billing?: Pick<BillingApi, 'listRates'>;
  /** Called when a reading fails for another reason than the one before it. */
  onFailure?: (message: string) => void;
  /** How many milliseconds `ready` may wait for the first reading. */
  firstWait?: number;
  clock?: Clock;
}

/** Google changes its prices once a day at most. */
const LIFE = 24 * HOUR;
const RETRY_AFTER_REFUSAL = HOUR;
const RETRY_AFTER_OUTAGE = 10 * MINUTE;

export class PriceLists {
  private known?: { asOf: string; regions: Map<string, Rates> };
  private reading?: Promise<void>;
  private firstReading?: Promise<void>;
  private dueAt = -Infinity;
  private lastFailure?: string;
  private readonly stopping = new AbortController();
  private readonly clock: Clock;

  constructor(private readonly options: PriceListOptions = {}) {
    this.clock = options.clock ?? systemClock;
  }

  /** Answers at once, the best source first, and starts a reading if one is due. */
  in(region: string): PriceList[] {
    void this.refresh();
    const rates = this.known?.regions.get(region);
    if (!rates) return builtInPrices(region);
    const description = `Google's Cloud Billing Catalog for ${region}`;
    const source = { kind: 'Live', description, asOf: this.known?.asOf };
    return [{ source, rates: withM2Rates(rates) }, ...builtInPrices(region)];
  }

  /** It never rejects. */
  async ready(): Promise<void> {
    const { firstWait } = this.options;
    if (!firstWait) return;
    this.firstReading ??= Promise.race([
      this.refresh(),
      sleep(firstWait, undefined, { ref: false }),
    ]);
    await this.firstReading;
  }

  /** New credentials may be allowed what the old ones were refused. */
  retryIfFailed(): void {
    if (this.lastFailure) this.dueAt = -Infinity;
  }

  stop(): void {
    this.stopping.abort();
  }

  private refresh(): Promise<void> | undefined {
    const { billing } = this.options;
    if (billing && this.clock.monotonic() >= this.dueAt) {
      this.reading ??= this.read(billing).then((life) => {
        this.dueAt = this.clock.monotonic() + life;
        this.reading = undefined;
      });
    }
    return this.reading;
  }

  /** Returns the time until the next reading. After a failure, the last prices that were read stay. */
  private async read(billing: Pick<BillingApi, 'listRates'>): Promise<number> {
    try {
      const regions = await billing.listRates(this.stopping.signal);
      this.known = { asOf: toTimestamp(this.clock.now()).slice(0, 10), regions };
      this.lastFailure = undefined;
      return LIFE;
    } catch (error) {
      if (this.stopping.signal.aborted) return Infinity;
      const message = messageOf(error);
      if (message !== this.lastFailure) this.options.onFailure?.(message);
      this.lastFailure = message;
      const isRefused = error instanceof ProviderError && error.kind === 'Refused';
      return isRefused ? RETRY_AFTER_REFUSAL : RETRY_AFTER_OUTAGE;
    }
  }
}
