// Which pods a ReplicaSet removes, as its controller ranks them.
import { sortBy, tally } from '../core/collections.js';
import type { Pod } from '../core/scheduling/pod.js';
import { chance } from './chance.js';

/** The controller ranks its pods once for each change of replicas, and removes from the front. */
export function inScaleInOrder(pods: Pod[], now: number, seed: number): Pod[] {
  const onNode = new Map<string | undefined, number>();
  for (const { nodeName } of pods) tally(onNode, nodeName, 1);
  // Ages are compared by their order of magnitude, and equal ones by the pods' random UIDs.
  const magnitude = (since: number): number =>
    Math.floor(Math.log2(Math.max(now - since, 1) * 1e6));
  return sortBy(pods, [
    (pod) => pod.nodeName !== undefined,
    (pod) => pod.ready,
    (pod) => pod.deletionCost ?? 0,
    (pod) => -onNode.get(pod.nodeName)!,
    (pod) => magnitude(pod.readyAt ?? pod.createdAt),
    (pod) => chance(seed, `uid of ${pod.uid}`),
  ]);
}
