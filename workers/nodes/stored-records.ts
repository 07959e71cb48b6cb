// Migrations of the VPSieNodes that earlier releases stored.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { confirmGrant } from '../../activities/nodes/machine/status.js';
import { ignoreRefusal } from '../../adapters/kubernetes/refusals.js';
import { isUnconfirmed } from '../../core/groups/authority.js';

/** @param format The history format of the release that ran last. */
export async function migrateRecords(dependencies: Dependencies, format: number): Promise<void> {
  if (format >= 2) return;
  // 0.1.0 did not confirm its grants, and the purchases that it had yet to send still stand.
  for (const record of dependencies.cache.records.all().filter(isUnconfirmed)) {
    // A purchase whose confirmation is refused is planned again, and must not hold up the upgrade.
    await confirmGrant(dependencies, record).catch(ignoreRefusal);
  }
}
