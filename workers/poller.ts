// Periodic work runs on the leader, because Temporal Cloud bills every timer and heartbeat.
import { pause, unlessAborted } from '../adapters/abort.js';
import type { Metrics } from '../adapters/telemetry/metrics.js';
import { messageOf } from '../core/errors.js';
import { formatDuration, MINUTE } from '../core/time.js';
import type { WorkerContext } from './feature.js';

interface PollerOptions extends Pick<WorkerContext, 'log' | 'metrics'> {
  /** The workflow type whose reconcile metrics count these polls. */
  type: string;
  period: number;
  /** A poll that takes longer counts as failed, and the next one does not wait for it. */
  timeout?: number;
  until: AbortSignal;
  /** A key is polled for as long as this holds. */
  exists(key: string): boolean;
  poll(key: string): Promise<void>;
}

/** Polls each key once a period. Keys are independent, so a slow one delays no other. */
export class Poller {
  /** For each key that is being polled, what cuts its wait short. */
  private readonly waits = new Map<string, AbortController>();

  constructor(private readonly options: PollerOptions) {
    options.until.addEventListener('abort', () => this.waits.forEach((wait) => wait.abort()));
  }

  /** Starts polling the key, unless it is being polled already. */
  add(key: string): void {
    if (!this.waits.has(key)) void this.keepPolling(key);
  }

  /** Polls the key now, or as soon as its current poll ends, and every period after that. */
  wake(key: string): void {
    this.waits.get(key)?.abort();
    this.add(key);
  }

  private async keepPolling(key: string): Promise<void> {
    const { options } = this;
    while (!options.until.aborted && options.exists(key)) {
      const wait = new AbortController();
      this.waits.set(key, wait);
      await this.pollOnce(key);
      await pause(options.period, wait.signal);
    }
    this.waits.delete(key);
  }

  private async pollOnce(key: string): Promise<void> {
    const { type, timeout = MINUTE, until, log, metrics } = this.options;
    const controller = type.toLowerCase();
    const deadline = AbortSignal.timeout(timeout);
    try {
      await unlessAborted(this.options.poll(key), deadline);
      metrics.controllerReconcileTotal.inc({ controller, result: 'success' });
    } catch (error) {
      if (until.aborted) return;
      const cause = deadline.aborted ? `it took over ${formatDuration(timeout)}` : messageOf(error);
      log.warn({ controller, object: key }, `A periodic check failed: ${cause}`);
      countFailure(metrics, controller, error);
    }
  }
}

/** Counts a failure on the leader as one of an activity is counted, so the same alert covers it. */
export function countFailure(metrics: Metrics, controller: string, error: unknown): void {
  const { name = 'unknown' } = Object(error) as Partial<Error>;
  metrics.controllerReconcileTotal.inc({ controller, result: 'error' });
  metrics.controllerReconcileErrorsTotal.inc({ controller, error_type: name });
}
