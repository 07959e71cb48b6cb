// Migrations of the VPSieNodes that earlier releases stored.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { updateStatus } from '../../activities/nodes/machine/status.js';
import { isRefused } from '../../adapters/kubernetes/refusals.js';
import { confirmation, isUnconfirmed } from '../../core/groups/authority.js';

/** @param format The history format of the release that ran last. */
export async function migrateRecords(dependencies: Dependencies, format: number): Promise<void> {
  if (format < 2) await confirmGrants(dependencies);
}

/** 0.1.0 did not confirm its grants, and the purchases that it had yet to send still stand. */
async function confirmGrants(dependencies: Dependencies): Promise<void> {
  for (const record of dependencies.cache.records.all().filter(isUnconfirmed)) {
    await updateStatus(dependencies, record, ['Pending'], ({ status }) => ({
      ...confirmation(record),
      ...status,
    })).catch((error: unknown) => {
      // Such a purchase is planned again, and must not hold up the upgrade.
      if (!isRefused(error)) throw error;
    });
  }
}
