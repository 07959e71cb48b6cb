// The first step for a VPSieNode that we did not make: checking it, and writing it in our terms.
import { withFinalizer } from '../../../adapters/kubernetes/store.js';
import { phaseOf } from '../../../core/fleet/machine.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { confirmation, isUnconfirmed } from '../../../core/groups/authority.js';
import { withoutAbandonedDrain } from '../../../core/migration/adopted-node.js';
import { adopt, workerNameOf, type Scene } from '../../../core/migration/adoption.js';
import { afterCheck, mayClaim, needsCheck, refusal } from '../../../core/migration/authority.js';
import type { Evidence } from '../../../core/migration/authority.js';
import { awaitsAdoption } from '../../../core/migration/go-records.js';
import { Finalizer, refOf } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { groupOf } from '../world.js';
import { updateStatus } from './status.js';
import { editNode } from './own-node.js';

/**
 * Gives a record that names a machine its claim to it, or refuses it, unless the inventory has given
 * it one. Afterwards the record either has a claim or names no machine.
 */
export async function checkRecord(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode | undefined> {
  if (!awaitsAdoption(record) && !needsCheck(record)) return record;
  const evidence = await evidenceOf(dependencies);
  if (awaitsAdoption(record) && mayBeTakenOver(record, evidence)) {
    return takeOver(dependencies, record);
  }
  const edited = await updateStatus(dependencies, record, [phaseOf(record)], (current, now) =>
    awaitsAdoption(current) ? refusal(current, now) : afterCheck(current, evidence, now),
  );
  return edited?.after;
}

async function evidenceOf({ cache, policy }: Dependencies): Promise<Evidence> {
  await Promise.all([cache.records.catchUp(), cache.cluster.nodes.catchUp()]);
  const inherited = policy.current.inheritance.records;
  return { records: cache.records.all(), nodes: cache.cluster.nodes.all(), inherited };
}

function mayBeTakenOver(record: VpsieNode, evidence: Evidence): boolean {
  return mayClaim(record, workerNameOf(record, evidence.nodes), evidence);
}

/** The spec goes first and the status last, so a takeover that is cut short is simply repeated. */
async function takeOver(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode | undefined> {
  const { records, events } = dependencies;
  const ref = refOf(record);
  const scene = await sceneOf(dependencies, record);
  // The spec may be edited between the check and the writes.
  const worker = workerNameOf(record, scene.nodes);
  const isDue = (current: VpsieNode): boolean =>
    awaitsAdoption(current) && [worker, undefined].includes(workerNameOf(current, scene.nodes));
  const adopted = adopt(record, scene);
  if (!adopted) return withdraw(dependencies, record);
  if (['Ready', 'Provisioned'].includes(phaseOf(adopted))) {
    await editNode(dependencies, adopted, withoutAbandonedDrain);
  }
  const granted = await records.edit(ref, (current) => {
    const spec = isDue(current) && adopt(current, scene)?.spec;
    return spec ? { ...(withFinalizer(current, Finalizer.vpsieNode) ?? current), spec } : undefined;
  });
  if (!granted) return undefined;
  const { after, changed } = granted;
  // A purchase that the Go autoscaler had not sent is granted anew, at our price.
  const isPurchase = changed && isUnconfirmed(after);
  const edited = await updateStatus(dependencies, after, [phaseOf(after)], (current) => {
    if (isPurchase) return { ...current.status, ...confirmation(after) };
    return isDue(current) ? adopt(current, scene)?.status : undefined;
  });
  if (edited?.changed && !isPurchase) {
    const message = `Adopted in phase ${phaseOf(record)}, as size ${edited.after.spec.instanceType}`;
    events.record(edited.after, { reason: 'Adopted', message });
  }
  return edited?.after;
}

async function sceneOf(dependencies: Dependencies, record: VpsieNode): Promise<Scene> {
  const { cache, clock } = dependencies;
  const [evidence] = await Promise.all([evidenceOf(dependencies), cache.groups.catchUp()]);
  const group = await groupOf(dependencies, record);
  // Sizes and prices are written once, so they wait for the catalogue.
  if (group && !group.source) {
    throw new ProviderError('Transient', group.problem?.message ?? 'The sizes are not known yet.');
  }
  // A record that is about to be refused must not take a machine from one that is not.
  const records = evidence.records.filter(
    (one) => !awaitsAdoption(one) || mayBeTakenOver(one, evidence),
  );
  return { groups: group ? [group] : [], records, nodes: evidence.nodes, now: clock.now() };
}

/** Deletes the record unless it has changed since it was judged, in which case the step is retried. */
async function withdraw({ records }: Dependencies, record: VpsieNode): Promise<undefined> {
  const ref = refOf(record);
  await records.delete(ref, record.metadata.resourceVersion);
  const left = await records.read(ref);
  if (left && !left.metadata.deletionTimestamp) {
    throw new ProviderError('Transient', 'The VPSieNode changed while it was being adopted.');
  }
  await records.removeFinalizer(ref, Finalizer.vpsieNode);
  return undefined;
}
