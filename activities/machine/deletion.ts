// Deleting a machine at its provider, and proving that it has gone.
import { sleep } from '@temporalio/activity';
import { messageOf } from '../../core/errors.js';
import { isUnproven, phaseOf } from '../../core/fleet/machine.js';
import { ProviderError, type ListedMachine } from '../../core/fleet/provider.js';
import { STOP_SWITCH_MESSAGE, unprovenMessage } from '../../core/lifecycle/retirement.js';
import { refOf } from '../../core/resources/names.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { fromTimestamp, SECOND, toTimestamp } from '../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { advance, isKept } from './journal.js';
import { readNode } from './own-node.js';

const POLL = SECOND / 2;

/** Returns once the provider has stopped listing the machine. */
export async function deleteAtProvider(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<void> {
  const { providerFor, events, timings } = dependencies;
  const provider = providerFor(record.spec);
  const isSurelyGone = async (): Promise<boolean> =>
    (await isUnlisted(dependencies, record)) && !(await readNode(dependencies, record))?.ready;

  const id = provider.machineId(record) || (await findListed(dependencies, record))?.id;
  if (!id) {
    // Absence proves nothing while the list entry may still be on its way.
    const dueBy = (fromTimestamp(record.status?.request?.sentAt) ?? 0) + timings.provisionTimeout;
    if (Date.now() > dueBy && (await isSurelyGone())) return;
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
  for (let sentAt = Date.now(); !(await isUnlisted(dependencies, record)); await sleep(POLL)) {
    if (Date.now() < sentAt + timings.unclearAddTimeout) continue;
    // An answer can look like a yes and come to nothing. If it did take, a refusal now is no news.
    const refusal = await send().then(
      () => '',
      (error: unknown) => ` ${messageOf(error)}`,
    );
    const message = `The provider still lists ${record.status?.hostname}, and was asked again to delete it.${refusal}`;
    events.record(record, { reason: 'VPSDeleteFailed', message, warning: true });
    sentAt = Date.now();
  }
}

export async function checkMayDelete(
  { stopSwitch }: Dependencies,
  record: VpsieNode,
): Promise<void> {
  if (await stopSwitch.isSet()) throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
  if (isUnproven(record)) throw new ProviderError('Transient', unprovenMessage(record));
}

/** The last look, after any wait for the rate limit. */
async function commit(dependencies: Dependencies, stale: VpsieNode): Promise<void> {
  const record = await dependencies.records.read(refOf(stale));
  if (!record || (await isKept(dependencies, record))) {
    throw new ProviderError('Transient', 'The machine is to be kept after all.');
  }
  await checkMayDelete(dependencies, record);
  await advance(dependencies, record, ['Deleting', 'Failed'], ({ status }, now) => ({
    deletionSentAt: toTimestamp(now),
    ...status,
  }));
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
  const machines = await provider.listMachines(record, Date.now());
  if (machines.length === 0 && othersServe(dependencies, record)) {
    throw new ProviderError('Transient', 'The provider lists no machine, though some are serving.');
  }
  const id = provider.machineId(record);
  const hostname = record.status?.hostname?.toLowerCase();
  return machines.find((one) => (id && one.id ? one.id === id : one.hostname === hostname));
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
