import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { messageOf } from '../../../core/errors.js';
import type { KubeObject } from '../../../core/api/object.js';
import { SECOND } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';

export interface StatusWrite {
  subject: KubeObject;
  write: () => Promise<unknown>;
}

/** A webhook that does not answer takes ten seconds or more to refuse a write. */
const LONGEST_WAIT = 2 * SECOND;
const WAIT_AFTER_REFUSAL = 15 * SECOND;

/** Writes statuses so that one that is refused, or slow, holds up neither the decision nor the rest. */
export class StatusWriter {
  private readonly limit = pLimit(16);
  /** Until when each resource, by UID, is left alone: it is being written, or has refused. */
  private readonly busyUntil = new Map<string | undefined, number>();

  constructor(private readonly dependencies: Pick<Dependencies, 'events' | 'clock'>) {}

  /** False while some status is still to be written, so that the caller looks again soon. */
  async writeAll(writes: StatusWrite[]): Promise<boolean> {
    for (const [uid, until] of this.busyUntil) {
      if (until <= this.dependencies.clock.monotonic()) this.busyUntil.delete(uid);
    }
    const written = Promise.all(writes.map((one) => this.write(one)));
    const outcomes = await Promise.race([written, sleep(LONGEST_WAIT, [false], { ref: false })]);
    return outcomes.every(Boolean);
  }

  private async write({ subject, write }: StatusWrite): Promise<boolean> {
    const { clock, events } = this.dependencies;
    const { uid } = subject.metadata;
    if (this.busyUntil.has(uid)) return false;
    this.busyUntil.set(uid, Infinity);
    try {
      await this.limit(write);
      this.busyUntil.delete(uid);
      return true;
    } catch (error) {
      this.busyUntil.set(uid, isRefused(error) ? clock.monotonic() + WAIT_AFTER_REFUSAL : 0);
      const message = `Could not write its status: ${messageOf(error)}`;
      events.record(subject, { reason: 'WriteFailed', message, warning: true });
      return false;
    }
  }
}
