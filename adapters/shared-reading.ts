import { setTimeout as sleep } from 'node:timers/promises';

export interface Reading<T> {
  value: T;
  /** When the read began; it shows everything that happened before. */
  at: number;
}

/** One read that many callers share, so that calls do not grow with the number of machines. */
export class SharedReading<T> {
  /** The last two, oldest first: the newer may still be waiting for its turn. */
  private recent: { at: number; result: Promise<Reading<T>> }[] = [];
  private lastStart = 0;

  /** @param gap The least time between the starts of two reads. */
  constructor(
    private readonly read: () => Promise<T>,
    private readonly gap = 0,
  ) {}

  /** A reading that began after `notBefore`. A failed one is never served twice. */
  since(notBefore: number): Promise<Reading<T>> {
    const now = Date.now();
    const usable = this.recent.filter(({ at }) => at > notBefore);
    const shared = usable.findLast(({ at }) => at <= now) ?? usable[0];
    if (shared) return shared.result;
    const at = (this.lastStart = Math.max(now, notBefore + 1, this.lastStart + this.gap));
    const next = { at, result: this.readAt(at) };
    next.result.catch(() => (this.recent = this.recent.filter((other) => other !== next)));
    this.recent = [...this.recent.slice(-1), next];
    return next.result;
  }

  private async readAt(at: number): Promise<Reading<T>> {
    while (Date.now() < at) await sleep(at - Date.now());
    return { value: await this.read(), at };
  }
}
