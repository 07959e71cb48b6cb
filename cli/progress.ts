import { monotonicNow } from '../adapters/clock.js';
import { withoutControls } from '../core/text.js';
import { formatDuration, SECOND } from '../core/time.js';

const PAUSE_ON_TERMINAL = SECOND / 2;
const ERASE_LINE = '\r\x1b[K';

type Output = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

/**
 * One line that a terminal redraws, or a line now and then for a log. Quick work shows nothing.
 * A library that hides the cursor traps Ctrl-C, which a synchronous run would then never notice.
 */
export class Progress {
  private readonly startedAt: number;
  private shownAt: number;

  constructor(
    private readonly title: string,
    private readonly output: Output = process.stderr,
    private readonly now: () => number = monotonicNow,
    private readonly pauseInLog = 10 * SECOND,
  ) {
    this.startedAt = this.shownAt = now();
  }

  /** `share` is from 0 to 1. */
  show(share: number): void {
    const { isTTY, columns } = this.output;
    const now = this.now();
    if (now - this.shownAt < (isTTY ? PAUSE_ON_TERMINAL : this.pauseInLog)) return;
    this.shownAt = now;
    const left = ((now - this.startedAt) * (1 - share)) / share;
    const estimate = share >= 0.01 && left >= SECOND ? `, about ${formatDuration(left)} left` : '';
    const line = withoutControls(`${this.title}: ${Math.floor(share * 100)}%${estimate}`);
    // A line that wraps could not be erased, and its end matters most.
    this.output.write(isTTY ? ERASE_LINE + line.slice(1 - (columns || 80)) : `${line}\n`);
  }

  clear(): void {
    if (this.output.isTTY && this.shownAt > this.startedAt) this.output.write(ERASE_LINE);
  }
}
