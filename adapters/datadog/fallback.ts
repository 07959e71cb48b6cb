import { MINUTE } from '../../core/time.js';
import { monotonicNow } from '../clock.js';
import type { Batch, DatadogApi } from './endpoint.js';
import type { Outcome } from './replies.js';

interface Endpoint {
  api: DatadogApi;
  /** How long it is skipped after a failure. Failures double it, and successes halve it. */
  interval: number;
  failedAt: number;
  /** Counts changes of the interval, so that requests that ran side by side count as one. */
  changes: number;
}

interface FallbackOptions {
  shortestInterval: number;
  onFailure?: (index: number, message: string) => void;
}

const LONGEST_INTERVAL = 30 * MINUTE;

/** Redundant endpoints in order of preference, each with a back-off of its own. */
export class FallbackApi implements DatadogApi {
  private readonly endpoints: Endpoint[];

  constructor(
    apis: DatadogApi[],
    private readonly options: FallbackOptions,
  ) {
    const interval = options.shortestInterval;
    this.endpoints = apis.map((api) => ({ api, interval, failedAt: -Infinity, changes: 0 }));
  }

  async query(batch: Batch, signal: AbortSignal): Promise<Outcome> {
    const backingOff = this.endpoints.filter(
      (each) => monotonicNow() < each.failedAt + each.interval,
    );
    const available = this.endpoints.filter((each) => !backingOff.includes(each));
    const messages: string[] = [];
    let timedOut = false;
    for (const endpoint of [...available, ...backingOff]) {
      const outcome = await this.ask(endpoint, batch, signal);
      if (signal.aborted) return outcome;
      const index = this.endpoints.indexOf(endpoint);
      if (outcome.kind === 'failed') {
        messages[index] = outcome.message;
        timedOut ||= outcome.timedOut ?? false;
        continue;
      }
      // If this organisation lacks a metric, a preferred one is asked even during its back-off.
      const preferred = backingOff.find((each) => this.endpoints.indexOf(each) < index);
      if (!preferred || backingOff.includes(endpoint) || !lacksData(outcome)) return outcome;
      const second = await this.ask(preferred, batch, signal);
      return second.kind === 'answered' ? second : outcome;
    }
    return { kind: 'failed', message: `every endpoint failed: ${messages.join('; ')}`, timedOut };
  }

  private async ask(endpoint: Endpoint, batch: Batch, signal: AbortSignal): Promise<Outcome> {
    const { changes } = endpoint;
    const outcome = await endpoint.api.query(batch, signal);
    if (!signal.aborted && endpoint.changes === changes) this.adjustBackoff(endpoint, outcome);
    return outcome;
  }

  private adjustBackoff(endpoint: Endpoint, outcome: Outcome): void {
    const { shortestInterval, onFailure } = this.options;
    if (outcome.kind === 'failed') {
      endpoint.interval = Math.min(endpoint.interval * 2, LONGEST_INTERVAL);
      endpoint.failedAt = monotonicNow();
      endpoint.changes++;
      onFailure?.(this.endpoints.indexOf(endpoint), outcome.message);
    } else if (outcome.kind !== 'skipped' && endpoint.interval > shortestInterval) {
      endpoint.interval = Math.max(endpoint.interval / 2, shortestInterval);
      endpoint.failedAt = -Infinity;
      endpoint.changes++;
    }
  }
}

function lacksData(outcome: Outcome): boolean {
  return outcome.kind === 'answered' && outcome.answers.some((answer) => 'error' in answer);
}
