import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError, UnexplainedRefusal } from '../../core/fleet/provider.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { monotonicNow } from '../../adapters/clock.js';

/** How long after a clear answer adds may go out together. */
const TRUSTED_FOR = 10 * SECOND;
/** An add that gets no answer delays the next one for this long at most. */
const LONGEST_WAIT = 5 * SECOND;
const FIRST_PAUSE = 5 * SECOND;
const FIRST_BACK_OFF = MINUTE;
const LONGEST_BACK_OFF = 30 * MINUTE;

/**
 * Paces the adds of one size. VPSie may refuse in words that do not prove that nothing was bought,
 * as for a locked cluster. Each such add must be watched as a purchase, so there should be few.
 */
export class AddPacer {
  private trustedUntil = -Infinity;
  private alone?: Promise<unknown>;
  private refusals = 0;
  private pause?: { until: number; error: ProviderError };

  /** Throws while no add may be sent. */
  check(): void {
    if (this.pause && monotonicNow() < this.pause.until) throw this.pause.error;
  }

  /** The first add of a burst goes alone, and the others follow once it has a clear answer. */
  async send<T>(add: () => Promise<T>): Promise<T> {
    while (this.alone) await this.alone;
    this.check();
    const sent = this.recordOutcome(add());
    if (monotonicNow() >= this.trustedUntil) {
      const patience = sleep(LONGEST_WAIT, undefined, { ref: false });
      this.alone = Promise.race([sent.catch(() => {}), patience]).then(() => {
        this.alone = undefined;
      });
    }
    return sent;
  }

  private async recordOutcome<T>(sent: Promise<T>): Promise<T> {
    try {
      const result = await sent;
      this.trust();
      return result;
    } catch (error) {
      if (error instanceof UnexplainedRefusal) this.backOff(error);
      else if (isClearRefusal(error)) this.trust();
      throw error;
    }
  }

  private trust(): void {
    this.refusals = 0;
    this.pause = undefined;
    this.trustedUntil = monotonicNow() + TRUSTED_FOR;
  }

  /** One refusal may be a passing fault. After another, the waiting records fail, so that plans choose other sizes. */
  private backOff({ message }: UnexplainedRefusal): void {
    const now = monotonicNow();
    this.trustedUntil = -Infinity;
    // Adds that went out together count as one refusal.
    if (this.pause && now < this.pause.until) return;
    const repeats = this.refusals++;
    const backOff = Math.min(FIRST_BACK_OFF * 2 ** (repeats - 1), LONGEST_BACK_OFF);
    this.pause = {
      until: now + (repeats > 0 ? backOff : FIRST_PAUSE),
      error: new ProviderError(
        repeats > 0 ? 'Refused' : 'Transient',
        `Nothing was sent, because VPSie refused the last add of this size. ${message}`,
      ),
    };
  }
}

function isClearRefusal(error: unknown): boolean {
  return error instanceof ProviderError && error.kind !== 'Unclear' && error.kind !== 'Transient';
}
