// A drain that evicted pods and then ran out of time would do the same again, so it is not repeated
// until what stopped it has changed.
import { digest } from '../digest.js';
import type { GkeNodePool, GkeNodePoolStatus } from '../api/gke-node-pool.js';
import type { Cluster, DisruptionBudget, Pod } from '../scheduling/cluster.js';
import { matchesSelector } from '../scheduling/selectors.js';
import { toTimestamp } from '../time.js';
import type { PoolDrainMemory } from './drain-progress.js';
import type { RetryTiming } from './retry.js';

/** In retry periods: five minutes, by default. */
const REFUSAL_PERIODS = 10;
const MOST_KEPT = 200;

type UndoneDrain = NonNullable<GkeNodePoolStatus['undoneDrains']>[number];

/**
 * Leaves out the pods whose cause the check before a drain will see by itself. It cannot see a
 * budget that our own evictions used up, since that recovers once the nodes are uncordoned.
 */
export function toUndoneDrains(
  { metadata }: GkeNodePool,
  { stalls, evicted }: PoolDrainMemory,
  cluster: Cluster,
): UndoneDrain[] {
  return stalls.flatMap(({ pod: uid, reason }) => {
    const pod = cluster.pods.find((one) => one.uid === uid);
    if (!pod || evicted.length === 0) return [];
    const spent = budgetsOf(pod, cluster).filter((budget) => budget.disruptionsAllowed <= 0);
    const byUs = evicted.some((other) => budgetsOf(other, cluster).some((b) => spent.includes(b)));
    if (spent.length > 0 && !byUs) return [];
    return {
      pod: pod.uid,
      generation: metadata.generation ?? 0,
      cause: causeOf(pod, cluster),
      readyNodes: readyNodes(cluster),
      reason: `its last drain ran out of time ${reason}. It is tried again once that pod, its budget or this spec changes, or the cluster gains a node`,
    };
  });
}

/** Nothing shows when a webhook stops refusing, so the dry run is repeated after a while. */
export function toRefusedDrain(
  { pod, reason }: { pod: Pod; reason: string },
  resource: GkeNodePool,
  { now, retryPeriod }: RetryTiming,
): UndoneDrain {
  const until = toTimestamp(now + REFUSAL_PERIODS * retryPeriod);
  return { pod: pod.uid, generation: resource.metadata.generation ?? 0, reason, until };
}

/** Why a node with these pods is not drained again yet. */
export function undoneReason(
  pods: Pod[],
  { resource, cluster, now }: { resource: GkeNodePool; cluster: Cluster; now: number },
): string | undefined {
  const stands = (undone: UndoneDrain): boolean => {
    const pod = pods.find(({ uid }) => uid === undone.pod);
    if (!pod) return false;
    if (undone.until) return now < Date.parse(undone.until);
    return (
      causeOf(pod, cluster) === undone.cause && readyNodes(cluster) <= (undone.readyNodes ?? 0)
    );
  };
  return undoneDrainsOf(resource).find(stands)?.reason;
}

export function withUndoneDrains(resource: GkeNodePool, added: UndoneDrain[]): UndoneDrain[] {
  const isRenewed = ({ pod }: UndoneDrain): boolean => added.some((one) => one.pod === pod);
  return [...undoneDrainsOf(resource).filter((one) => !isRenewed(one)), ...added].slice(-MOST_KEPT);
}

export function undoneDrainsOf({ metadata, status }: GkeNodePool): UndoneDrain[] {
  return (status?.undoneDrains ?? []).filter(
    ({ generation }) => generation === metadata.generation,
  );
}

function causeOf(pod: Pod, cluster: Cluster): string {
  const budgets = budgetsOf(pod, cluster).map(({ key, desiredHealthy }) => [key, desiredHealthy]);
  return digest(JSON.stringify([pod.labels, pod.annotations, budgets]));
}

function budgetsOf(
  pod: Pick<Pod, 'namespace' | 'labels'>,
  { disruptionBudgets }: Cluster,
): DisruptionBudget[] {
  return disruptionBudgets.filter(
    ({ namespace, selector }) =>
      namespace === pod.namespace && matchesSelector(selector, pod.labels),
  );
}

function readyNodes({ nodes }: Cluster): number {
  return nodes.filter(({ ready }) => ready).length;
}
