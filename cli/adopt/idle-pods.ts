// Reads the workloads that have no pod now, since they too will need an autoscaler.
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { idlePodsOf, type Workload } from '../../core/migration/idle-workloads.js';
import type { RuntimeClass } from '../../core/scheduling/objects.js';
import type { Pod } from '../../core/scheduling/pod.js';
import { printNote } from '../print.js';

const TYPES = [Resource.cronJobs, Resource.jobs, Resource.deployments, Resource.statefulSets];

export async function readIdlePods(kube: KubeClient, world: World): Promise<Pod[]> {
  const list = async <T>(type: ResourceType): Promise<T[]> => {
    const objects = await unlessStatus(kube.list<T>(type), 403);
    if (!objects)
      printNote(`You may not list ${type.plural}, so only pods that exist are checked.`);
    return objects ?? [];
  };
  const workloads = await Promise.all(TYPES.map((type) => list<Workload>(type)));
  return idlePodsOf(workloads.flat(), await list<RuntimeClass>(Resource.runtimeClasses), world);
}
