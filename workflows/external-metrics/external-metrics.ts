import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { ExternalMetricActivities as Activities } from '../../activities/external-metrics/index.js';
import { historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { remoteSteps } from '../steps.js';

const retry = { initialInterval: '500ms', maximumInterval: '10s' } as const;

const { refreshExternalMetrics } = remoteSteps<Activities>({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8s',
  retry,
  summary: 'Refresh the values, until a metric comes, goes, fails or recovers',
});
const { collectExternalMetrics } = remoteSteps<Activities>({
  retry,
  summary: 'Drop the entries whose owner is gone',
});

/** There is one in all, so that only one replica queries Datadog and Prometheus. */
export async function externalMetrics(): Promise<never> {
  let shown = '';
  while (!historyIsLong()) {
    const news = await refreshExternalMetrics(shown);
    shown = news.summary;
    setCurrentDetails(plain(shown).replaceAll('\n', '\n\n'));
    if (news.hasOrphans) await collectExternalMetrics();
  }
  return continueAsNew<typeof externalMetrics>();
}
