import { cancellationSignal } from '@temporalio/activity';
import type { MetricNews, Refresher } from './refresher.js';

export interface ExternalMetricActivities {
  /** Refreshes values for as long as the summary is the one shown and nothing is to be collected. */
  refreshExternalMetrics: (shown: string) => Promise<MetricNews>;
  /** Returns how many entries it dropped. */
  collectExternalMetrics: () => Promise<number>;
}

export function createExternalMetricActivities(refresher: Refresher): ExternalMetricActivities {
  return {
    refreshExternalMetrics: (shown) =>
      refresher.run((news) => news.hasOrphans || news.summary !== shown, cancellationSignal()),
    collectExternalMetrics: () => refresher.collect(),
  };
}
