// For `surgeSingleReplica`: the pods of Deployments that have no other.
import { isMovable, type Pod } from '../scheduling/pod.js';
import { namesClaim } from '../scheduling/shape.js';
import { SECOND } from '../time.js';

export interface Replicas {
  pods: Pod[];
  /** When the node's removal was decided. Pods made since then are successors. */
  since?: number;
}

/** A ReplicaSet is named for its Deployment, with a hash at the end. */
export function deploymentOf({ namespace, owner, labels }: Pod): string {
  return `${namespace}/${owner?.name.replace(`-${labels['pod-template-hash']}`, '')}`;
}

export function hasSuccessor(pod: Pod, replicas: Replicas): boolean {
  return pod.owner?.kind === 'ReplicaSet' && successorsOf(pod, replicas).length > 0;
}

/** Its Deployment would have no Ready pod without it. A pod with a claim cannot run twice. */
export function isAlone(pod: Pod, replicas: Replicas): boolean {
  if (pod.owner?.kind !== 'ReplicaSet' || !pod.ready || pod.claims.length > 0) return false;
  if (namesClaim(pod.shape)) return false;
  const siblings = siblingsOf(pod, replicas);
  return (
    siblings.length === successorsOf(pod, replicas).length && !siblings.some(({ ready }) => ready)
  );
}

/** The other live pods of its Deployment. */
function siblingsOf(pod: Pod, { pods }: Replicas): Pod[] {
  const workload = deploymentOf(pod);
  return pods.filter(
    (other) =>
      other !== pod &&
      other.namespace === pod.namespace &&
      other.owner?.kind === 'ReplicaSet' &&
      isMovable(other) &&
      deploymentOf(other) === workload,
  );
}

function successorsOf(pod: Pod, replicas: Replicas): Pod[] {
  const since = replicas.since ?? pod.createdAt;
  return siblingsOf(pod, replicas).filter(({ createdAt }) => createdAt + SECOND > since);
}
