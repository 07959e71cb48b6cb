// What `release` takes off a cluster, so that nothing waits for an autoscaler that has gone.
import { API_GROUP, TaintKey } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { isOurCost } from '../scale-down/deletion-costs.js';
import { DELETION_COST } from '../scheduling/pod.js';
import { releaseHold, uncordon, type MarkedNode } from './node-marks.js';

const OUR_TAINTS: string[] = Object.values(TaintKey);

/** Labels stay, as do a group's own taints: pods rely on them. */
export function releasedNode(node: MarkedNode): MarkedNode | undefined {
  const uncordoned = uncordon(node);
  if (uncordoned === node && !node.spec.taints?.some(({ key }) => OUR_TAINTS.includes(key))) {
    return undefined;
  }
  const next = releaseHold(uncordoned);
  return { ...next, spec: { ...next.spec, taints: next.spec.taints?.filter(isNotOurs) } };
}

function isNotOurs({ key }: { key: string }): boolean {
  return !OUR_TAINTS.includes(key);
}

export function hasOurDeletionCost({ metadata }: KubeObject): boolean {
  return isOurCost(Number(metadata.annotations?.[DELETION_COST]));
}

export function withoutOurFinalizers<T extends KubeObject>(object: T): T | undefined {
  const { finalizers = [] } = object.metadata;
  const others = finalizers.filter((name) => !`.${name}`.includes(`.${API_GROUP}/`));
  if (others.length === finalizers.length) return undefined;
  return { ...object, metadata: { ...object.metadata, finalizers: others } };
}
