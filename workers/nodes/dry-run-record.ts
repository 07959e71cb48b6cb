// Writes a dry run's comparison to the log, where `dry-run-report` reads it, and to the metrics.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { carriedOn, compare, type Comparison, type Look } from '../../core/dry-run/comparison.js';
import { isNews, type Entry } from '../../core/dry-run/entry.js';
import { MINUTE } from '../../core/time.js';

/** The totals are logged this often even if nothing changes, so that a report is never far behind. */
const TOTALS_PERIOD = 5 * MINUTE;

export class DryRunRecord {
  private comparison?: Comparison;
  private logged?: Entry;

  constructor(private readonly dependencies: Pick<Dependencies, 'clock' | 'log' | 'metrics'>) {}

  add(look: Look): void {
    const { clock, metrics } = this.dependencies;
    const before = this.comparison?.entry;
    this.comparison = compare(this.comparison, look, clock.now());
    const { entry } = this.comparison;
    for (const scenario of ['actual', 'planned'] as const) {
      const { nodes, monthlyCost, cost } = entry[scenario];
      metrics.dryRunNodes.set({ scenario }, nodes);
      metrics.dryRunCostMonthly.set({ scenario }, monthlyCost);
      metrics.dryRunCostTotal.inc({ scenario }, Math.max(0, cost - (before?.[scenario].cost ?? 0)));
    }
    metrics.dryRunUnpricedNodes.set(entry.unpriced.length);
    const isDue = entry.at >= (this.logged?.at ?? 0) + TOTALS_PERIOD;
    if (isDue || isNews(entry, this.logged)) this.write(entry);
  }

  /** Logs the totals up to this moment. */
  close(): void {
    if (this.comparison)
      this.write(carriedOn(this.comparison.entry, this.dependencies.clock.now()));
  }

  private write(comparison: Entry): void {
    const [actual, planned] = [comparison.actual, comparison.planned].map(({ monthlyCost }) =>
      monthlyCost.toFixed(2),
    );
    const message = `Dry run: the nodes cost ${actual} a month, and would cost ${planned}`;
    this.dependencies.log.info({ comparison }, message);
    this.logged = comparison;
  }
}
