// What an empty node still waits for before its machine is deleted: volumes, and other controllers.
import type { EventSpec } from '../../adapters/kubernetes/events.js';
import { attachedVolumes, type WorkloadClient } from '../../adapters/kubernetes/workloads.js';
import { deletionWait, overdueVolumes, type EmptyNode } from '../../core/drain/deletion-wait.js';
import { messageOf } from '../../core/errors.js';
import { formatDuration, SECOND } from '../../core/time.js';

export interface EmptyNodeCheck {
  /** It begins with "waiting". Undefined once the machine may be deleted. */
  reason?: string;
  /** Set if volumes are still attached after the timeout. */
  warning?: EventSpec;
}

export async function checkEmptyNode(
  kube: WorkloadClient,
  nodeName: string,
  facts: Omit<EmptyNode, 'volumes'>,
): Promise<EmptyNodeCheck> {
  const { mustDetach, elapsed, detachTimeout } = facts;
  if (elapsed === Infinity && !mustDetach) return {};
  // An empty node's attachments only go away, so a listing that is a little old errs toward waiting.
  // A failed listing does too, because it is no reason to undo a drain that has moved every pod.
  const volumes = await attachedVolumes(kube, nodeName, Math.min(elapsed, SECOND)).catch(
    (error: unknown) => [`unknown (${messageOf(error)})`],
  );
  const empty = { ...facts, volumes };
  const reason = deletionWait(empty)?.reason;
  const overdue = overdueVolumes(empty);
  if (!overdue) return { reason };
  const message = `Still attached after ${formatDuration(detachTimeout)}: ${overdue}`;
  return { reason, warning: { reason: 'VolumesNotDetached', message, warning: true } };
}
