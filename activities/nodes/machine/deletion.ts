// Deleting a machine at its provider, and proving that it has gone.
import { sleep } from '@temporalio/activity';
import { monotonicNow } from '../../../adapters/clock.js';
import { messageOf } from '../../../core/errors.js';
import { isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { ProviderError, type ListedMachine } from '../../../core/fleet/provider.js';
import { canBeSucceeded, mayHaveSuccessor } from '../../../providers/gke/core/succession.js';
import { asClaimed, claimOf, knownIdOf } from '../../../core/inventory/claims.js';
import { unprovenMessage } from '../../../core/inventory/questions.js';
import { STOP_SWITCH_MESSAGE } from '../../../core/lifecycle/retirement.js';
import { refOf } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { fromTimestamp, SECOND, toTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus, isKept } from './status.js';
import { readNode } from './own-node.js';

const POLL = SECOND / 2;
const LONGEST_POLL = 10 * SECOND;

/** Returns once the provider has stopped listing the machine. */
export async function deleteAtProvider(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<void> {
  const { providerFor, events, timings } = dependencies;
  const provider = providerFor(record.spec);
  const isSurelyGone = async (): Promise<boolean> =>
    (await isUnlisted(dependencies, record)) && !(await readNode(dependencies, record))?.ready;

  const id = provider.machineId(asClaimed(record)) || (await findListed(dependencies, record))?.id;
  if (!id) {
    // Absence proves nothing while the list entry may still be on its way.
    const dueBy = (fromTimestamp(record.status?.request?.sentAt) ?? 0) + timings.provisionTimeout;
    if ((knownIdOf(record) || Date.now() > dueBy) && (await isSurelyGone())) return;
    const message = `The provider gives no id for ${record.status?.hostname} to delete it by.`;
    throw new ProviderError('Transient', message);
  }
  const send = (): Promise<void> => provider.delete(record, id, () => commit(dependencies, record));
  try {
    await send();
  } catch (error) {
    // Nobody knows how the provider answers for a machine that is gone already.
    if (await isSurelyGone()) return;
    throw error;
  }
  for (let sentAt = monotonicNow(); !(await isUnlisted(dependencies, record)); await sleep(POLL)) {
    if (monotonicNow() < sentAt + timings.unclearAddTimeout) continue;
    // An answer can look like a yes and come to nothing. If it did take, a refusal now is no news.
    const refusal = await send().then(
      () => '',
      (error: unknown) => ` ${messageOf(error)}`,
    );
    const message = `The provider still lists ${record.status?.hostname}, and was asked again to delete it.${refusal}`;
    events.record(record, { reason: 'VPSDeleteFailed', message, warning: true });
    sentAt = monotonicNow();
  }
}

/**
 * An upgrade may have put another machine in the place of this one, which would stay billed if the
 * record went. Resolves to the record once the ledger has followed that machine or ruled it out.
 */
export async function awaitSuccession(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode | undefined> {
  const { providerFor, records, cache } = dependencies;
  if (!canBeSucceeded(record)) return record;
  for (let wait = POLL; ; wait = Math.min(wait * 2, LONGEST_POLL)) {
    // One listing may be partial, so it takes two.
    const provider = providerFor(record.spec);
    const listed = [
      ...(await provider.listMachines(record)),
      ...(await provider.listMachines(record)),
    ];
    const current = await records.read(refOf(record));
    if (!current || current.status?.hostname !== record.status?.hostname) return current;
    const names = listed.map(({ hostname }) => hostname);
    if (!mayHaveSuccessor(current, names, cache.records.all())) return current;
    await sleep(wait);
  }
}

export async function checkMayDelete(
  { stopSwitch }: Dependencies,
  record: VpsieNode,
): Promise<void> {
  if (await stopSwitch.isSet()) throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
  checkIsOurs(record, record);
}

/** @param meant The record as it was when the deletion of its machine began. */
function checkIsOurs(record: VpsieNode, meant: VpsieNode): void {
  if (isUnproven(record)) throw new ProviderError('Transient', unprovenMessage(record));
  const hostname = meant.status?.hostname?.toLowerCase();
  if (hostname && claimOf(record)?.hostname === hostname) return;
  throw new ProviderError('Transient', `The VPSieNode has no claim to ${hostname}.`);
}

/** The last look, after any wait for the rate limit. */
async function commit(dependencies: Dependencies, stale: VpsieNode): Promise<void> {
  const record = await dependencies.records.read(refOf(stale));
  if (!record || (await isKept(dependencies, record))) {
    throw new ProviderError('Transient', 'The machine is to be kept after all.');
  }
  await checkMayDelete(dependencies, record);
  // The ledger may find a doubt or move the record at any moment, so the write decides.
  await updateStatus(dependencies, record, [...PHASES], (current, now) => {
    checkIsOurs(current, stale);
    return { deletionSentAt: toTimestamp(now), ...current.status };
  });
  // In a burst that write may have waited long for its turn.
  if (dependencies.stopSwitch.lastSeenSet)
    throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
}

/** One listing may be partial, so it takes two. */
async function isUnlisted(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
  return !(await findListed(dependencies, record)) && !(await findListed(dependencies, record));
}

async function findListed(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<ListedMachine | undefined> {
  const provider = dependencies.providerFor(record.spec);
  const machines = await provider.listMachines(asClaimed(record));
  if (machines.length === 0 && othersServe(dependencies, record)) {
    throw new ProviderError('Transient', 'The provider lists no machine, though some are serving.');
  }
  const [claimedId, id] = [claimOf(record)?.id, knownIdOf(record)];
  const hostname = record.status?.hostname?.toLowerCase();
  // An id that only the spec gives can rule a namesake out, but cannot name another machine.
  return machines.find((one) =>
    claimedId && one.id
      ? one.id === claimedId
      : one.hostname === hostname && (!id || !one.id || one.id === id),
  );
}

function othersServe({ cache, providerFor }: Dependencies, record: VpsieNode): boolean {
  const provider = providerFor(record.spec);
  return cache.records
    .all()
    .some(
      (other) =>
        provider.listingOf(other) === provider.listingOf(record) &&
        provider.machineId(other) !== undefined &&
        phaseOf(other) === 'Ready' &&
        cache.cluster.nodes.get(other.status?.nodeName ?? '')?.ready,
    );
}
