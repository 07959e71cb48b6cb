// Which of a node's pods a drain evicts, in which order, and which it leaves to stop with the machine.
import type { Machine } from '../fleet/machine.js';
import { Annotation, TaintKey } from '../api/names.js';
import type { Node } from '../scheduling/node.js';
import { holdsResources, type Pod } from '../scheduling/pod.js';
import { tolerates } from '../scheduling/taints.js';
import { fromTimestamp, MINUTE, SECOND } from '../time.js';
import { isEssential } from '../scale-down/protection.js';

export const DRAINING = { key: TaintKey.draining, effect: 'NoSchedule' } as const;

const EVICT_DAEMON = 'cluster-autoscaler.kubernetes.io/enable-ds-eviction';
const CRITICAL_PRIORITY = 2_000_000_000;
/** A pod that is still there this long after its grace period is stuck, and is not waited for. */
const PAST_GRACE_PERIOD = MINUTE;

export function isRunning(pod: Pod): boolean {
  return holdsResources(pod) && pod.terminatingAt === undefined;
}

/** It was evicted or deleted, and still has time to stop. */
export function isStopping(pod: Pod, now: number): boolean {
  return holdsResources(pod) && now < (pod.terminatingAt ?? -Infinity) + PAST_GRACE_PERIOD;
}

/** Cordoning the node does not keep such a pod off it, so its successor may land there again. */
export function toleratesDrain(pod: Pod): boolean {
  return tolerates(pod, DRAINING);
}

/** A DaemonSet's pod that would come straight back is evicted only if it asks to be. */
export function isEvicted(pod: Pod): boolean {
  if (pod.mirror) return false;
  if (!pod.daemon) return true;
  const annotation = pod.annotations[EVICT_DAEMON];
  return annotation === undefined ? !toleratesDrain(pod) : annotation === 'true';
}

/** It, or its successor, may still be on the node when the drain is over. */
export function stopsWithMachine(pod: Pod): boolean {
  return !pod.mirror && (!isEvicted(pod) || toleratesDrain(pod));
}

/** It was made to replace a pod that this drain evicted, so evicting it too would never end. */
export function hasComeBack(pod: Pod, node: Node, machine: Machine): boolean {
  const isCordoned = node.taints.some(({ key }) => key === TaintKey.draining);
  const stamp = isCordoned ? node.annotations[Annotation.drainStartTime] : undefined;
  const cordonedAt = fromTimestamp(stamp ?? machine.retirement?.requestedAt) ?? Infinity;
  // Creation times are whole seconds.
  if (pod.createdAt + SECOND <= cordonedAt) return false;
  const prefix = `${pod.namespace}/${pod.owner?.name}-`;
  const followsEviction = machine.evictedPods?.some((key) => key.startsWith(prefix)) ?? false;
  const isNewer = pod.createdAt > cordonedAt;
  // A pod whose template names the node bypasses the scheduler, and needs no toleration.
  return toleratesDrain(pod) ? isNewer || followsEviction : isNewer && followsEviction;
}

/**
 * Lower tiers are evicted first: ordinary pods, DaemonSet pods, critical pods, and then critical
 * DaemonSet pods. Essential pods go before all of them, so that no other pod takes their room.
 */
export function tierOf(pod: Pod): number {
  return isEssential(pod) ? -1 : 2 * Number(pod.priority >= CRITICAL_PRIORITY) + Number(pod.daemon);
}
