import { SECOND } from '../../core/time.js';
import type { Cloud, CloudContext } from '../provider.js';
import { openGoogle } from './google/open.js';
import type { GkeSettings } from './module.js';
import { GkeProvider } from './provider.js';

const CATALOGUE_LIFE = 30 * SECOND;

export async function openGke(settings: GkeSettings, context: CloudContext): Promise<Cloud> {
  const { kube, cache, sweepPeriod = Infinity, groupSpecs, onChange } = context;
  const google = await openGoogle(kube, settings, context);
  const provider = new GkeProvider({
    client: google.client,
    records: () => cache.records.all(),
    catalogueLife: Math.min(CATALOGUE_LIFE, sweepPeriod),
    onChange,
  });
  google.onCredentialsChange(() => {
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
    stop: () => google.stop(),
  };
}
