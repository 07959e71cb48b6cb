import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { ProviderLocation } from '../../core/fleet/location.js';
import { historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { remoteSteps, localSteps } from '../steps.js';

const { recordInventory } = localSteps();
const { watchInventory } = remoteSteps({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8s',
  retry: { initialInterval: '500ms', maximumInterval: '10s' },
  summary: "Compare the provider's machines with our records",
});

/**
 * Matches requests to new machines for one cluster of a provider, and notices machines that come
 * or go behind our back. There is one per cluster, so no machine is claimed twice.
 *
 * @param shown The machines that are not ours and that its details name, as a fingerprint.
 */
export async function inventory(site: ProviderLocation, shown = ''): Promise<void> {
  while (!historyIsLong()) {
    const news = await watchInventory(site, shown);
    if (!news) return;
    await recordInventory(news);
    shown = news.fingerprint;
    setCurrentDetails(plain(news.summary));
  }
  await continueAsNew<typeof inventory>(site, shown);
}
