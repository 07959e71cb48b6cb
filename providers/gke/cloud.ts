import { SECOND } from '../../core/time.js';
import type { Cloud, CloudContext } from '../provider.js';
import { openGoogle } from './google/open.js';
import type { GkeSettings } from './module.js';
import { PriceLists } from './price-lists.js';
import { GkeProvider } from './provider.js';

const CATALOGUE_LIFE = 30 * SECOND;
const LONGEST_PRICE_WAIT = 20 * SECOND;

export async function openGke(settings: GkeSettings, context: CloudContext): Promise<Cloud> {
  const { kube, cache, log, sweepPeriod = Infinity, groupSpecs, onChange } = context;
  const google = await openGoogle(kube, settings, context);
  const prices = new PriceLists({
    billing: google.client.billing,
    onFailure: (message) => log.warn(`${message} The last known or built-in prices are used.`),
    // A command shows its prices only once, so it waits for Google's. The worker never does.
    firstWait: context.sweepPeriod === undefined ? LONGEST_PRICE_WAIT : undefined,
  });
  const provider = new GkeProvider({
    client: google.client,
    prices,
    records: () => cache.records.all(),
    installation: () => cache.cluster.namespaces.get('kube-system')?.uid,
    catalogueLife: Math.min(CATALOGUE_LIFE, sweepPeriod),
    onChange,
  });
  google.onCredentialsChange(() => {
    prices.retryIfFailed();
    provider.forgetCatalogues();
    onChange();
  });
  return {
    provider,
    isInUse: () => true,
    async ping() {
      const projects = new Set(groupSpecs().flatMap(({ gke }) => gke?.project ?? []));
      for (const project of projects) await google.client.container.listClusters(project);
    },
    stop() {
      prices.stop();
      google.stop();
    },
  };
}
