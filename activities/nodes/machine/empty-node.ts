// What an empty node still waits for before its machine is deleted: its volumes, and other controllers.
import { sleep } from '@temporalio/activity';
import { monotonicNow } from '../../../adapters/clock.js';
import { attachedVolumes } from '../../../adapters/kubernetes/workloads.js';
import { isUnproven } from '../../../core/fleet/machine.js';
import { deletionWait, type DeletionWait } from '../../../core/drain/deletion-wait.js';
import type { ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { formatDuration } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { noteProgress, POLL, readDraining } from './evict.js';
import { nextStep } from './next-step.js';
import { readNode } from './own-node.js';

/** What the machine waits for, once it has been empty for `elapsed` milliseconds. */
export async function waitOf(
  dependencies: Dependencies,
  record: VpsieNode,
  elapsed: number,
): Promise<DeletionWait | undefined> {
  const { kube, providerFor, timings } = dependencies;
  const { nodeName, vanished, deletionSentAt } = record.status ?? {};
  if (!nodeName || vanished || deletionSentAt || isUnproven(record)) return undefined;
  const mustDetach = providerFor(record.spec).needsVolumesDetached ?? false;
  const mayMatter = mustDetach || elapsed < Infinity;
  // An empty node's attachments only go away, so a listing that is a little old errs toward waiting.
  const volumes = mayMatter ? await attachedVolumes(kube, nodeName, Math.min(elapsed, POLL)) : [];
  const node = await readNode(dependencies, record);
  return deletionWait({ node, volumes, mustDetach, elapsed, detachTimeout: timings.detachTimeout });
}

/** Returns when nothing is left to wait for, or after a while, so that a pause gets noticed. */
export async function awaitDeletable(dependencies: Dependencies, ref: ObjectRef): Promise<void> {
  const { events, timings } = dependencies;
  const emptyAt = monotonicNow();
  for (let last: DeletionWait | undefined; ; await sleep(POLL)) {
    const record = await readDraining(dependencies, ref);
    if (!record) return;
    const elapsed = monotonicNow() - emptyAt;
    const wait = await waitOf(dependencies, record, elapsed);
    if (last?.volumes && elapsed >= timings.detachTimeout) {
      const message = `Still attached after ${formatDuration(timings.detachTimeout)}: ${last.volumes}`;
      events.record(record, { reason: 'VolumesNotDetached', message, warning: true });
      if (wait?.volumes) return;
    }
    if (!wait) return;
    await noteProgress(dependencies, record, wait.reason);
    last = wait;
  }
}

/** The last look at a Failed machine, which may have been given pods or volumes all the same. */
export async function isEmptied(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
  const isAlive = (await readNode(dependencies, record))?.ready;
  if (isAlive && (await nextStep(dependencies, record, { afresh: true })).kind !== 'done')
    return false;
  return !(await waitOf(dependencies, record, Infinity));
}
