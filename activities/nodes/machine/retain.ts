// Keeps a machine whose VPSieNode is deleted.
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { withMetadata } from '../../../adapters/kubernetes/store.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import { recordName, toRecord } from '../../../core/groups/grants.js';
import { withUnprovenMark } from '../../../core/inventory/unproven-mark.js';
import { disown } from '../../../core/lifecycle/node-marks.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { wasCollectedAfterRestore } from '../../../core/lifecycle/retirement.js';
import { naming } from '../../../core/migration/authority.js';
import { handedBack, isHandedBack } from '../../../core/migration/hand-back.js';
import { Finalizer, keyOf, nameFromKey, type ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { editNode } from './own-node.js';
import { isKept, view } from './status.js';

export async function retainMachine(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const { records, events } = dependencies;
  const record = await records.read(ref);
  if (!record || !(await isKept(dependencies, record))) return view(dependencies, record);
  if (!(await replaceRestored(dependencies, record))) {
    const release = isHandedBack(record) ? handedBack : disown;
    await editNode(dependencies, record, (node) => release(withUnprovenMark(node), keyOf(ref)));
    const machine = record.status?.hostname ?? 'Any machine that was requested';
    const message = `${machine} is kept, and billed, but no longer managed`;
    events.record(record, { reason: 'NodeRetained', message });
  }
  await records.removeFinalizer(ref, Finalizer.vpsieNode);
  return undefined;
}

/**
 * Gives the machine a new record if the garbage collector has deleted its restored one, and says
 * whether it has. The name follows from the old record's UID, which makes this safe to repeat.
 */
async function replaceRestored(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
  const { kube, groups, events } = dependencies;
  const { metadata, spec } = record;
  const group = await groups.read(nameFromKey(groupKeyOf(record)));
  if (!group || group.metadata.deletionTimestamp) return false;
  if (!wasCollectedAfterRestore(record, group)) return false;
  const name = {
    namespace: metadata.namespace,
    name: recordName(spec.nodeGroupName, metadata.uid),
  };
  if (!(await editNode(dependencies, record, (node) => naming(node, name)))) return false;
  const replacement = toRecord({ ...name, groupUid: group.metadata.uid, spec });
  await kube
    .create(Resource.vpsieNodes, withMetadata(replacement, { annotations: metadata.annotations }))
    .catch((error: unknown) => {
      if (!isStatus(error, 409)) throw error;
    });
  const message = `${metadata.name} was restored with an owner that is gone, so ${name.name} takes over its machine`;
  events.record(group, { reason: 'Adopted', message });
  return true;
}
