// What an evicted pod would come back as.
import { keyOf } from '../api/names.js';
import { uniqBy } from '../collections.js';
import { toController, type Cluster, type Pod } from '../scheduling/cluster.js';
import { workloadKey } from '../scheduling/pod.js';
import type { Manifests } from './manifests.js';
import { workloadOf, type Workload } from './workloads.js';

/** A Deployment stands in for a ReplicaSet of its own that is not in the input. */
export function controllersOf(
  manifests: Manifests,
  pods: Pod[],
): Pick<Cluster, 'replicaSets' | 'statefulSets'> {
  const ofReplicaSets = pods.filter(({ owner, nodeName }) => {
    return nodeName && owner?.kind === 'ReplicaSet';
  });
  const standIns = uniqBy(ofReplicaSets, workloadKey).flatMap((pod) => {
    const metadata = { namespace: pod.namespace, name: pod.owner?.name ?? '' };
    const deployment = workloadOf(pod, manifests);
    const isGiven = manifests.get('ReplicaSet', keyOf(metadata));
    return deployment && !isGiven ? { ...deployment, metadata } : [];
  });
  return {
    replicaSets: [...manifests.all<Workload>('ReplicaSet'), ...standIns].map(toController),
    statefulSets: manifests.all<Workload>('StatefulSet').map(toController),
  };
}
