// The CSI drivers that the two clouds install in their clusters.
import type { ProviderName } from '../../core/fleet/location.js';
import type { CsiDriver, Storage } from './storage.js';

const PERSISTENT_DISKS: CsiDriver = {
  name: 'pd.csi.storage.gke.io',
  storageClass: { name: 'standard-rwo', volumeBindingMode: 'WaitForFirstConsumer' },
  topology: { 'topology.gke.io/zone': 'us-central1-a' },
};

/** A sandbox has both clouds. The default StorageClass is that of the one which it plays. */
export async function installDrivers(
  storage: Storage,
  vpsie: CsiDriver,
  provider: ProviderName,
): Promise<void> {
  await storage.install(vpsie, { isDefault: provider === 'vpsie' });
  await storage.install(PERSISTENT_DISKS, { isDefault: provider === 'gke' });
}
