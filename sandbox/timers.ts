/** Timeouts that can all be cancelled at once. A delay of Infinity means never. */
export class Timers {
  private readonly pending = new Set<NodeJS.Timeout>();
  private stopped = false;

  /** With no delay, the action runs at once. */
  after(ms: number, action: () => void): void {
    if (this.stopped || ms === Infinity) return;
    if (ms <= 0) return action();
    const timer = setTimeout(() => {
      this.pending.delete(timer);
      action();
    }, ms);
    this.pending.add(timer);
  }

  stop(): void {
    this.stopped = true;
    for (const timer of this.pending) clearTimeout(timer);
  }
}
