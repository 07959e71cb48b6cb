import { SECOND } from '../core/time.js';

const QUIET = SECOND / 2;
const LONGEST = 5 * SECOND;

/** Gathers a run of changes into one call: after a quiet spell, or when it has waited long enough. */
export class Batch {
  private timers: { quiet: NodeJS.Timeout; longest: NodeJS.Timeout } | undefined;

  constructor(private readonly act: () => void) {}

  get open(): boolean {
    return this.timers !== undefined;
  }

  add(): void {
    this.timers?.quiet.refresh();
    this.timers ??= {
      quiet: setTimeout(() => this.flush(), QUIET).unref(),
      longest: setTimeout(() => this.flush(), LONGEST).unref(),
    };
  }

  flush(): void {
    clearTimeout(this.timers?.quiet);
    clearTimeout(this.timers?.longest);
    this.timers = undefined;
    this.act();
  }
}
