import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { monotonicNow } from '../../adapters/clock.js';

/** At most 800 in any minute: about half of Compute's lowest quota, which the whole project shares. */
const INTERVAL = SECOND / 10;
const BURST = 200;

/** Spaces out the listings in one project, however many pools and zones are being watched. */
export class ListingQuota {
  /** When the listings so far would have ended, had they been evenly spaced. */
  private spentUntil = -Infinity;

  /** Reserves one listing, and returns how many milliseconds it must wait. */
  book(now: number): number {
    this.spentUntil = Math.max(this.spentUntil, now) + INTERVAL;
    return Math.max(0, this.spentUntil - BURST * INTERVAL - now);
  }

  async awaitTurn(): Promise<void> {
    const wait = this.book(monotonicNow());
    if (wait > 0) await sleep(wait);
  }
}
