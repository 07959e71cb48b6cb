import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { Site } from '../../core/fleet/location.js';
import { historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { longSteps, quickSteps } from '../steps.js';

const { recordLedger } = quickSteps();
const { watchLedger } = longSteps({
  startToCloseTimeout: '365 days',
  retry: { initialInterval: '500ms', maximumInterval: '10s' },
  summary: "Compare the provider's machines with our records",
});

/**
 * Matches requests to new machines for one cluster of a provider, and notices machines that come
 * or go behind our back. There is one per cluster, so no machine is claimed twice.
 *
 * @param shown The machines that are not ours and that its details name, as a fingerprint.
 */
export async function ledger(site: Site, shown = ''): Promise<void> {
  while (!historyIsLong()) {
    const news = await watchLedger(site, shown);
    if (!news) return;
    await recordLedger(news);
    shown = news.fingerprint;
    setCurrentDetails(plain(news.summary));
  }
  await continueAsNew<typeof ledger>(site, shown);
}
