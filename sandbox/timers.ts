/** Given any more, setTimeout fires at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** Timeouts that can all be cancelled at once. A delay of Infinity means never. */
export class Timers {
  private readonly pending = new Set<NodeJS.Timeout>();
  private stopped = false;

  /** With no delay, the action runs at once. */
  after(ms: number, action: () => void): void {
    if (this.stopped || ms === Infinity) return;
    if (ms <= 0) return action();
    const step = Math.min(ms, LONGEST_MS);
    const timer = setTimeout(() => {
      this.pending.delete(timer);
      if (ms > step) this.after(ms - step, action);
      else action();
    }, step);
    this.pending.add(timer);
  }

  /** Starts the action now, and again `ms` after each failure. */
  retry(ms: number, action: () => Promise<unknown> | undefined): void {
    action()?.catch(() => this.after(ms, () => this.retry(ms, action)));
  }

  stop(): void {
    this.stopped = true;
    for (const timer of this.pending) clearTimeout(timer);
  }
}
