import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { ProviderLocation } from '../../core/fleet/provider.js';
import { HOUR, SECOND } from '../../core/time.js';
import { Changes, historyIsLong } from '../changes.js';
import { clock } from '../details.js';
import { plain } from '../display.js';
import { localSteps, remoteSteps, unlessFailed } from '../steps.js';

const { readInventoryState } = localSteps();
const { auditInventory } = localSteps({
  retry: { initialInterval: '500ms', maximumAttempts: 3 },
  summary: "Compare the provider's machines with our records",
});
// As a local activity, it could write matches that Temporal has not stored. After a stall, another
// worker would then audit again, and might give one machine to a second record.
const { recordInventory } = remoteSteps({ heartbeatTimeout: '8s' });

const WAIT_AFTER_FAILURE = 5 * SECOND;
/** Ends a run whose cluster went out of use while no leader could say so. */
const LONGEST_WAIT = 24 * HOUR;

/**
 * Matches requests to new machines for one cluster of a provider, and records machines that others
 * add or delete. There is one per cluster and nothing else claims, so no machine is claimed twice.
 * It polls only while machines are being bought. At other times the leader does, and signals it.
 */
export async function inventory(location: ProviderLocation): Promise<void> {
  const changes = new Changes();
  while (!historyIsLong()) {
    const startedAt = Date.now();
    const isRecorded = await unlessFailed(auditAndRecord(location));
    const { isInUse, pollEvery = LONGEST_WAIT } = await readInventoryState(location);
    if (!isInUse) return;
    const earliest = isRecorded ? 0 : Date.now() + WAIT_AFTER_FAILURE;
    await changes.next(Math.max(startedAt + pollEvery, earliest), 'The next audit');
  }
  await continueAsNew<typeof inventory>(location);
}

async function auditAndRecord(location: ProviderLocation): Promise<true> {
  const { updates, validity, summary } = await auditInventory(location);
  setCurrentDetails(`As of ${clock(Date.now())}: ${plain(summary)}`);
  if (updates) await recordInventory(updates, validity);
  return true;
}
