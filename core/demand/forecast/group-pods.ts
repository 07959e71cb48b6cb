// The pods that count as a group's demand.
import { groupBy } from '../../collections.js';
import type { World } from '../../forecast/cluster-forecast.js';
import { isWorthMoving, workloadKey, type Pod } from '../../scheduling/pod.js';

/**
 * By group key. A pod with no node counts where other pods of its workload run, since a rise would
 * otherwise be seen only a boot later. It does not count while it is gated, or its workload `stuck`.
 */
export function podsByGroup(
  { cluster, fleet }: World,
  stuck: ReadonlySet<string>,
): Map<string | undefined, Pod[]> {
  const owners = new Map(fleet.machines.map(({ nodeName, group }) => [nodeName, group]));
  const canRun = (pod: Pod): boolean =>
    !!pod.nodeName || (!pod.gated && !stuck.has(workloadKey(pod)));
  const pods = cluster.pods.filter((pod) => isWorthMoving(pod) && canRun(pod));
  const waiting = new Set(pods.filter(({ nodeName }) => !nodeName).map(workloadKey));
  const homes = new Map<string, string>();
  for (const pod of waiting.size > 0 ? pods : []) {
    const group = pod.nodeName && owners.get(pod.nodeName);
    if (!group) continue;
    const workload = workloadKey(pod);
    // The first key wins, so that the order of the pods does not matter.
    if (waiting.has(workload) && group <= (homes.get(workload) ?? group))
      homes.set(workload, group);
  }
  return groupBy(pods, (pod) =>
    pod.nodeName ? owners.get(pod.nodeName) : homes.get(workloadKey(pod)),
  );
}
