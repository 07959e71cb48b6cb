// The steps of the inventory workflow.
import type { ProviderLocation } from '../../../core/fleet/provider.js';
import type { StatusUpdates } from '../../../core/inventory/audit-result.js';
import type { Dependencies } from '../dependencies.js';
import { validFromNow } from '../validity.js';
import type { Validity } from '../../../core/decisions/scale-requests.js';
import { LocationAuditor, type Audit } from './audit.js';
import { recordStatusUpdates } from './record.js';

export interface InventoryActivities {
  auditInventory: (location: ProviderLocation) => Promise<Audit & { validity: Validity }>;
  recordInventory: (updates: StatusUpdates, validity: Validity) => Promise<void>;
  /** `pollEvery` is set while the workflow must audit without waiting for a signal. */
  readInventoryState: (
    location: ProviderLocation,
  ) => Promise<{ isInUse: boolean; pollEvery?: number }>;
}

export function createInventoryActivities(dependencies: Dependencies): InventoryActivities {
  return {
    async auditInventory(location) {
      const audit = await new LocationAuditor(dependencies, location).audit();
      // An audit brings the records up to date last, so its result is as old as this moment.
      return { ...audit, validity: validFromNow() };
    },

    recordInventory: (updates, validity) => recordStatusUpdates(dependencies, updates, validity),

    async readInventoryState(location) {
      const auditor = new LocationAuditor(dependencies, location);
      const { period, by } = auditor.schedule();
      return {
        isInUse: await auditor.isInUse(),
        pollEvery: by === 'workflow' ? period : undefined,
      };
    },
  };
}
