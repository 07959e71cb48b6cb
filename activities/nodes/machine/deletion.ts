// Deleting a machine at its provider, and proving that it has gone.
import { messageOf } from '../../../core/errors.js';
import { isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { ProviderError, type ListedMachine } from '../../../core/fleet/provider.js';
import { asClaimed, claimOf, knownIdOf, mayHaveMachine } from '../../../core/inventory/claims.js';
import { unprovenMessage } from '../../../core/inventory/questions.js';
import { STOP_SWITCH_MESSAGE } from '../../../core/lifecycle/retirement.js';
import { refOf } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { fromTimestamp, toTimestamp } from '../../../core/time.js';
import { notYet } from '../../drain/attempts.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus, isKept } from './status.js';
import { readNode } from './own-node.js';

/** Asks the provider to delete the machine, unless it is certainly gone already. */
export async function sendDeletion(dependencies: Dependencies, record: VpsieNode): Promise<void> {
  const { providerFor, timings, clock } = dependencies;
  const provider = providerFor(record.spec);
  const isSurelyGone = async (): Promise<boolean> =>
    (await isUnlisted(dependencies, record)) && !(await readNode(dependencies, record))?.ready;

  const id = provider.machineId(asClaimed(record)) || (await findListed(dependencies, record))?.id;
  if (!id) {
    // Absence proves nothing while the list entry may still be on its way.
    const dueBy = (fromTimestamp(record.status?.request?.sentAt) ?? 0) + timings.provisionTimeout;
    if ((knownIdOf(record) || clock.now() > dueBy) && (await isSurelyGone())) return;
    const message = `The provider gives no id for ${record.status?.hostname} to delete it by.`;
    throw new ProviderError('Transient', message);
  }
  try {
    await provider.delete(record, id, () => commit(dependencies, record));
  } catch (error) {
    // The provider may answer with any error for a machine that is gone already.
    if (!(await isSurelyGone())) throw error;
  }
}

/** The first request may have worked after all, so a refusal of this one is only reported. */
export async function repeatDeletion(dependencies: Dependencies, record: VpsieNode): Promise<void> {
  if (await isUnlisted(dependencies, record)) return;
  const refusal = await sendDeletion(dependencies, record).then(
    () => '',
    (error: unknown) => ` ${messageOf(error)}`,
  );
  const message = `The provider still lists ${record.status?.hostname}, and was asked again to delete it.${refusal}`;
  dependencies.events.record(record, { reason: 'VPSDeleteFailed', message, warning: true });
}

/**
 * An upgrade may have put another machine in the place of this one, which would stay billed if the
 * record went. Fails with "not yet" until the inventory has followed that machine or ruled it out.
 */
export async function checkSuccession(
  { providerFor, records, cache }: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode | undefined> {
  const provider = providerFor(record.spec);
  if (!provider.mayHaveSuccessor || !mayHaveMachine(record)) return record;
  // One listing may be partial, so it takes two.
  const listed = [
    ...(await provider.listMachines(record)),
    ...(await provider.listMachines(record)),
  ];
  const current = await records.read(refOf(record));
  if (!current || current.status?.hostname !== record.status?.hostname) return current;
  const names = listed.map(({ hostname }) => hostname);
  if (!provider.mayHaveSuccessor(current, names, cache.records.all())) return current;
  throw notYet(`An upgrade may have replaced ${record.status?.hostname}.`);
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

/** The last check, after any wait for the rate limit. */
async function commit(dependencies: Dependencies, stale: VpsieNode): Promise<void> {
  const record = await dependencies.records.read(refOf(stale));
  if (!record || (await isKept(dependencies, record))) {
    throw new ProviderError('Transient', 'The machine is to be kept after all.');
  }
  await checkMayDelete(dependencies, record);
  // The inventory may find a doubt or move the record at any moment, so the write decides.
  await updateStatus(dependencies, record, PHASES, (current, now) => {
    checkIsOurs(current, stale);
    return { deletionSentAt: toTimestamp(now), ...current.status };
  });
  // In a burst that write may have waited long for its turn.
  if (dependencies.stopSwitch.lastSeenSet)
    throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
}

/** One listing may be partial, so it takes two. */
export async function isUnlisted(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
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
  const claimedId = claimOf(record)?.id;
  const id = knownIdOf(record);
  const hostname = record.status?.hostname?.toLowerCase();
  // An id that only the spec gives can rule out a machine of the same name, but cannot name another.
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
