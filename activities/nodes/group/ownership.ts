// The finalizers and owner references that tie a NodeGroup to its VPSieNodes.
import pLimit from 'p-limit';
import { withFinalizer, withMetadata } from '../../../adapters/kubernetes/store.js';
import { ownedBy } from '../../../core/groups/grants.js';
import { Finalizer, refOf } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';

/** Without the finalizer, a group could go before its deletion policy had been read. */
export async function addGroupFinalizer({ groups }: Dependencies, group: NodeGroup): Promise<void> {
  await groups.edit(refOf(group), (current) => withFinalizer(current, Finalizer.nodeGroup), group);
}

/** Adds the finalizers, and adopts the records that an earlier group of this name orphaned. */
export async function ownMachines(
  dependencies: Dependencies,
  group: NodeGroup,
  members: VpsieNode[],
): Promise<void> {
  const { groups, records } = dependencies;
  await addGroupFinalizer(dependencies, group);
  // After the `release` command they have no finalizer, and deleting one would leak its machine.
  await pLimit(8).map(members, (member) =>
    records.edit(refOf(member), (current) => withFinalizer(current, Finalizer.vpsieNode), member),
  );
  // One from a backup names the group by its old UID, and the garbage collector would delete it.
  const orphans = members.filter(({ metadata: { ownerReferences = [], deletionTimestamp } }) =>
    ownerReferences.every(
      ({ kind, uid }) => kind === 'NodeGroup' && uid !== group.metadata.uid && !deletionTimestamp,
    ),
  );
  if (orphans.length === 0) return;
  // They may have been orphaned a moment ago, by the deletion of this very group.
  const latest = await groups.read(refOf(group));
  if (!latest || latest.metadata.deletionTimestamp) return;
  await pLimit(8).map(orphans, (orphan) =>
    records.edit(refOf(orphan), (current) =>
      withMetadata(current, { ownerReferences: [ownedBy(group.metadata)] }),
    ),
  );
}

/** Deletes or orphans the group's records. True once none is left and the group may go. */
export async function finalizeGroup(
  { groups, records }: Dependencies,
  group: NodeGroup,
  members: VpsieNode[],
  { awaitsPools = false } = {},
): Promise<boolean> {
  const { uid, finalizers } = group.metadata;
  const owned = members.filter(({ metadata }) =>
    metadata.ownerReferences?.some((owner) => owner.uid === uid),
  );
  const orphaning = finalizers?.includes(Finalizer.orphan);
  const orphan = (record: VpsieNode): VpsieNode => {
    const ownerReferences = record.metadata.ownerReferences?.filter((owner) => owner.uid !== uid);
    return withMetadata(record, { ownerReferences });
  };
  await pLimit(8).map(owned, async (record) => {
    if (orphaning) await records.edit(refOf(record), orphan);
    else if (!record.metadata.deletionTimestamp) await records.delete(refOf(record));
  });
  if ((owned.length > 0 && !orphaning) || awaitsPools) return false;
  await groups.removeFinalizer(refOf(group), Finalizer.nodeGroup);
  return true;
}
