import { ALL_MANAGED, type LocationAuditor } from '../../activities/nodes/inventory/audit.js';
import { pause } from '../../adapters/abort.js';
import type { Clock } from '../../adapters/clock.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';

interface WatcherOptions {
  auditor: Pick<LocationAuditor, 'audit' | 'schedule'>;
  wakeWorkflow: () => void;
  sweepPeriod: number;
  clock: Clock;
  log: Logger;
}

/** Changes that come closer together than this share one signal. */
const SHORTEST_GAP = SECOND / 10;
const POLL_WHILE_UPGRADING = 5 * SECOND;
const FIRST_RECHECK = 2 * SECOND;

/**
 * Decides when one cloud cluster's inventory workflow must run. Temporal bills every timer and
 * activity, so while nothing is being bought, the leader lists the machines itself (a sweep) and
 * wakes the workflow only if there is something to record.
 */
export class InventoryWatcher {
  private readonly stopped = new AbortController();
  private changed = new AbortController();
  private isAuditDue = false;
  private lastAuditAt = -Infinity;
  private lastPeriod = Infinity;
  /** Sweeps follow sooner, at doubling intervals, until one succeeds and finds nothing to record. */
  private recheckAfter = FIRST_RECHECK;
  private isUpgrading = false;
  private lastSummary = ALL_MANAGED;

  constructor(private readonly options: WatcherOptions) {}

  /** Any change may shorten the time to the next audit, and some call for one at once. */
  notify(auditNow: boolean): void {
    this.isAuditDue ||= auditNow;
    this.changed.abort();
  }

  stop(): void {
    this.stopped.abort();
    this.changed.abort();
  }

  async run(): Promise<void> {
    // Whatever changed while nobody led has not been signalled.
    this.handOver();
    while (!this.stopped.signal.aborted) {
      this.changed = new AbortController();
      const wait = await this.step();
      await pause(SHORTEST_GAP, this.stopped.signal);
      await pause(wait - SHORTEST_GAP, this.changed.signal);
    }
  }

  /** Starts an audit if one is due. Returns how many milliseconds to wait before the next step. */
  async step(): Promise<number> {
    const { auditor, clock, sweepPeriod } = this.options;
    const { period, by } = auditor.schedule();
    // A period of 0 means that a record is waiting for its turn, which only the workflow can give.
    if (period === 0 && this.lastPeriod > 0) this.isAuditDue = true;
    this.lastPeriod = period;

    // A workflow that polls has its own timer, and is woken this often only in case it has none.
    const interval = by === 'workflow' ? sweepPeriod : this.sweepInterval(period);
    const wait = this.lastAuditAt + interval - clock.monotonic();
    if (wait > 0 && !this.isAuditDue) return wait;
    this.isAuditDue = false;
    if (by === 'workflow') this.handOver();
    else await this.sweep();
    return 0;
  }

  private sweepInterval(period: number): number {
    return Math.min(period, this.recheckAfter, this.isUpgrading ? POLL_WHILE_UPGRADING : Infinity);
  }

  /** It makes no listing of its own, for which the workflow's would have to wait. */
  private handOver(): void {
    this.lastAuditAt = this.options.clock.monotonic();
    this.recheckAfter = FIRST_RECHECK;
    this.options.wakeWorkflow();
  }

  private async sweep(): Promise<void> {
    const { auditor, wakeWorkflow, clock, log } = this.options;
    this.lastAuditAt = clock.monotonic();
    this.recheckAfter = this.recheckAfter === Infinity ? FIRST_RECHECK : this.recheckAfter * 2;
    try {
      const { updates, summary, isUpgrading = false } = await auditor.audit();
      if (updates || summary !== this.lastSummary) wakeWorkflow();
      if (!updates) this.recheckAfter = Infinity;
      this.isUpgrading = isUpgrading;
      this.lastSummary = summary;
    } catch (error) {
      log.warn(`Could not compare the provider's machines with our records: ${messageOf(error)}`);
    }
  }
}
