// The scheduler marks pods one at a time, which takes many seconds in a large burst. Its verdict on
// one replica holds for the others, so a plan need not wait for theirs.
import { isMovable, needsNode, type Pod } from './pod.js';

/** The scheduler has yet to give a verdict on it. */
export function isUntried(pod: Pod): boolean {
  return !pod.nodeName && pod.unschedulableAt === undefined && !pod.gated && isMovable(pod);
}

/** The scheduler has found no node for it, nor any pods to preempt. */
export function isRefused(pod: Pod): boolean {
  return needsNode(pod) && !pod.nominatedNodeName;
}

/** The same for pods that the scheduler cannot tell apart. Claims make each pod its own case. */
export function replicaKey({ owner, shape, claims, uid }: Pod): string {
  const isReplica = owner && claims.length === 0 && !shape.selectsReplicas;
  return isReplica ? `${owner.kind}/${owner.name}/${shape.id}` : uid;
}

/** The pods, with each untried replica of an unschedulable one shown as unschedulable too. */
export function withVerdictsShared(pods: Pod[]): Pod[] {
  const refused = new Set(pods.filter(isRefused).map(replicaKey));
  if (refused.size === 0) return pods;
  return pods.map((pod) =>
    isUntried(pod) && refused.has(replicaKey(pod))
      ? { ...pod, unschedulableAt: pod.createdAt }
      : pod,
  );
}
