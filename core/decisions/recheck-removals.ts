// Removals are planned beside purchases, so the cluster may have moved on by the time they are granted.
import { tally } from '../collections.js';
import type { World } from '../forecast/cluster-forecast.js';
import { keyOf } from '../api/names.js';
import { asMachine } from '../groups/grants.js';
import { wouldPassCap } from '../scale-up/recheck.js';
import { holdsResources, isMovable, type Pod } from '../scheduling/pod.js';
import { withMemory, type Memory } from './memory.js';
import type { Scaling } from './scale-requests.js';

/** By node name. */
export function countPodsToMove(pods: Pod[]): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const pod of pods) if (holdsResources(pod) && isMovable(pod)) tally(counts, pod.nodeName, 1);
  return counts;
}

/** The requests that may still be carried out. The drain makes the full check before it evicts. */
export function recheckRemovals<Request extends Scaling>(
  requests: Request[],
  current: World,
  memory: Memory,
): Request[] {
  const { cluster, fleet, now } = withMemory(current, memory).world;
  const podCounts = countPodsToMove(cluster.pods);
  const serving = new Set(
    fleet.machines.filter(({ state }) => state === 'serving').map(({ key }) => key),
  );
  let { machines } = fleet;
  return requests.filter(({ create, retire }) => {
    const isUnchanged = retire.every(
      ({ record, nodeName, podCount }) =>
        serving.has(keyOf(record)) && (podCounts.get(nodeName ?? '') ?? 0) <= podCount,
    );
    // Every machine that is granted already comes first, so the replacements count as the youngest.
    const replacements = create.map((machine) => asMachine(machine, Number.MAX_SAFE_INTEGER));
    const after = { ...fleet, machines: [...machines, ...replacements] };
    if (!isUnchanged || replacements.some((one) => wouldPassCap(one, after, cluster.nodes)))
      return false;
    machines = [...machines, ...create.map((machine) => asMachine(machine, now))];
    return true;
  });
}
