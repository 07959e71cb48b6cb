// The CSI drivers that the two clouds install in their clusters.
import type { CsiDriver, Storage } from './storage.js';

export type ProviderName = 'vpsie' | 'gke';

const PERSISTENT_DISKS: CsiDriver = {
  name: 'pd.csi.storage.gke.io',
  storageClass: { name: 'standard-rwo', volumeBindingMode: 'WaitForFirstConsumer' },
  topology: { 'topology.gke.io/zone': 'us-central1-a' },
};

/** Installs both clouds' drivers. The chosen provider's StorageClass becomes the default. */
export async function installDrivers(
  storage: Storage,
  vpsie: CsiDriver,
  provider: ProviderName,
): Promise<void> {
  await storage.install(vpsie, { isDefault: provider === 'vpsie' });
  await storage.install(PERSISTENT_DISKS, { isDefault: provider === 'gke' });
}
