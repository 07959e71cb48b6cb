// Keeps a machine in its group when the garbage collector deletes its restored VPSieNode.
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { withMetadata } from '../../../adapters/kubernetes/store.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import { recordName, toRecord } from '../../../core/groups/grants.js';
import { wasCollectedAfterRestore } from '../../../core/lifecycle/retirement.js';
import { naming } from '../../../core/migration/authority.js';
import { nameFromKey } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { editNode } from './own-node.js';

/**
 * A deletion cannot be undone, so the machine gets a new record. The name follows from the old
 * one's UID, which makes this safe to repeat. False if the machine is to be left unmanaged.
 *
 * @param record One that is deleted, and whose machine is to be kept.
 */
export async function replaceRestored(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<boolean> {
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
