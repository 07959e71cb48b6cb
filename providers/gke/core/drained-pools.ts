// A machine that is bought in a pool while it is drained would take the evicted pods, only to be
// drained in its turn.
import { Annotation, Label } from '../../../core/api/names.js';
import type { Node } from '../../../core/scheduling/node.js';

export const POOL_LABEL = 'cloud.google.com/gke-nodepool';

/** Says, for a node that could be bought, whether a drain has cordoned nodes of its pool and zone. */
export function inDrainedPool(nodes: Node[]): (node: Pick<Node, 'labels'>) => boolean {
  const placeOf = ({ labels }: Pick<Node, 'labels'>): string =>
    `${labels[POOL_LABEL]}/${labels[Label.zone]}`;
  const drained = nodes.filter(({ annotations }) => annotations[Annotation.poolDrain]);
  const places = new Set(drained.map(placeOf));
  return (node) => places.size > 0 && POOL_LABEL in node.labels && places.has(placeOf(node));
}
