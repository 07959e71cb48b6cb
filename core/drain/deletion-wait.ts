// Why a drained machine cannot be deleted yet.
import type { Node } from '../scheduling/node.js';
import { DELETION_DELAY_LIMIT, deletionDelay } from '../scale-down/protection.js';

export interface EmptyNode {
  node: Node | undefined;
  /** The volumes that are still attached to it. */
  volumes: string[];
  /** The provider must never delete a machine that has a volume. */
  mustDetach: boolean;
  /** For how many milliseconds it has been empty. */
  elapsed: number;
  detachTimeout: number;
}

interface DeletionWait {
  reason: string;
  /** The volumes that it waits for, if any. */
  volumes?: string;
}

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';

export function deletionWait(empty: EmptyNode): DeletionWait | undefined {
  const { node, mustDetach, elapsed, detachTimeout } = empty;
  const delay = node && elapsed < DELETION_DELAY_LIMIT && deletionDelay(node);
  if (delay) return { reason: `waiting for the annotation ${delay} to be removed` };
  // A dead kubelet unmounts nothing. Where the provider allows it, deleting the machine frees them.
  const isWorthWaiting = mustDetach || (node?.ready && elapsed < detachTimeout);
  if (empty.volumes.length === 0 || !isWorthWaiting) return undefined;
  const volumes = empty.volumes.join(', ');
  return { volumes, reason: `waiting for volumes to detach: ${volumes}${adviceFor(node)}` };
}

/** The volumes that should have detached by now, if any have not. */
export function overdueVolumes(empty: EmptyNode): string | undefined {
  if (empty.elapsed < empty.detachTimeout) return undefined;
  return deletionWait({ ...empty, detachTimeout: Infinity })?.volumes;
}

/** Only a person can know that a silent machine has stopped writing to its volumes. */
function adviceFor(node: Node | undefined): string {
  if (!node || node.ready || node.taints.some(({ key }) => key === OUT_OF_SERVICE)) return '';
  return (
    '. The node is not Ready, and cannot release them. Power the machine off, then: ' +
    `kubectl taint node ${node.name} ${OUT_OF_SERVICE}=nodeshutdown:NoExecute`
  );
}
