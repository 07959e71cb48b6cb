import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import { historyIsLong } from './changes.js';
import { plain } from './display.js';
import { longSteps, quickSteps } from './steps.js';

const { recordLedger } = quickSteps();
const { watchLedger } = longSteps({
  startToCloseTimeout: '365 days',
  retry: { initialInterval: '500ms', maximumInterval: '10s' },
  summary: "Compare VPSie's workers with our records",
});

/**
 * Matches adds to new workers for one VPSie cluster, and notices machines that come or go behind
 * our back. There is one per cluster, so no worker is claimed twice.
 *
 * @param reported The workers that are not ours and have been reported, as a fingerprint.
 */
export async function vpsieCluster(clusterId: string, reported = ''): Promise<void> {
  while (!historyIsLong()) {
    const news = await watchLedger(clusterId, reported);
    if (!news) return;
    await recordLedger(clusterId, news);
    reported = news.fingerprint;
    setCurrentDetails(plain(news.summary));
  }
  await continueAsNew<typeof vpsieCluster>(clusterId, reported);
}
