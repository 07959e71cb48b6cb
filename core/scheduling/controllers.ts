// An evicted pod is made again from its controller's template, under today's LimitRanges. The new
// pod may ask for more than it did, or for other nodes.
import { memoized, pick } from '../collections.js';
import type { RawController, Toleration } from './objects.js';
import type { Pod } from './pod.js';
import { toResources, type Resources } from './quantity.js';
import { largest, requestsOf } from './requests.js';
import { changedShape, toShape, type Shape } from './shape.js';
import type { LimitRange } from './templates.js';

/** A ReplicaSet or a StatefulSet. */
export interface Controller {
  namespace: string;
  name: string;
  /** What its next pod will ask for. */
  requests: Resources;
  /** The revision that a StatefulSet gives its next pod, and that pod's shape. */
  next?: { revision: string; shape: Shape };
}

const REVISION = 'controller-revision-hash';
const NONE: [string, number][] = [];
const RULES = ['nodeAffinity', 'affinity', 'antiAffinity', 'spread', 'hostPorts'] as const;

export function toController({ metadata, spec, status }: RawController): Controller {
  const { name, namespace = 'default' } = metadata;
  const { template } = spec ?? {};
  const pod = { metadata: { ...template?.metadata, name, namespace }, spec: template?.spec };
  const revision = status?.updateRevision;
  return {
    namespace,
    name,
    requests: requestsOf(pod),
    next: revision ? { revision, shape: toShape(pod) } : undefined,
  };
}

/** False for most pods, which is quick to see without their controller. */
export function mayReturnChanged(pod: Pod, limitRanges: LimitRange[]): boolean {
  const { nodeName, wasEdited, owner, daemon } = pod;
  if (nodeName === undefined || daemon) return false;
  return wasEdited || owner?.kind === 'StatefulSet' || raisedDefaults(pod, limitRanges).length > 0;
}

/**
 * The shape of the pod that would replace this one. It is never taken to be smaller, since whatever
 * enlarged this pod is likely to enlarge the next. An unedited pod of the current revision differs
 * from the template only by admission, which will treat the next one alike.
 */
export function returningShape(
  pod: Pod,
  controller: Controller | undefined,
  limitRanges: LimitRange[],
): Shape {
  const { shape, wasEdited, labels } = pod;
  const { next } = controller ?? {};
  const newer = next && next.revision !== labels[REVISION] ? next.shape : undefined;
  const asked = controller?.requests ?? shape.requests;
  const defaulted = raisedDefaults(pod, limitRanges).filter(([resource]) => !asked[resource]);
  if (!wasEdited && !newer && defaulted.length === 0) return shape;
  const requests = largest([
    shape.requests,
    wasEdited || newer ? asked : {},
    Object.fromEntries(defaulted),
  ]);
  if (!newer) return changedShape(shape, { requests });
  const isFromAdmission = ({ key = '' }: Toleration): boolean =>
    key.startsWith('node.kubernetes.io/') || key in requests;
  return changedShape(shape, {
    ...pick(newer, RULES),
    requests,
    nodeSelector: newer.nodeSelector
      ? { ...shape.nodeSelector, ...newer.nodeSelector }
      : shape.nodeSelector,
    tolerations: [...newer.tolerations, ...shape.tolerations.filter(isFromAdmission)],
  });
}

const defaultsByNamespace = memoized((limitRanges: LimitRange[]) => {
  return new Map(
    limitRanges
      .toReversed()
      .map(({ namespace, defaultRequests }) => [
        namespace,
        Object.entries(toResources(defaultRequests)),
      ]),
  );
});

/** The default requests of the pod's namespace that are above its own. */
function raisedDefaults({ namespace, shape }: Pod, limitRanges: LimitRange[]): [string, number][] {
  const defaults = limitRanges.length > 0 && defaultsByNamespace(limitRanges).get(namespace);
  return defaults
    ? defaults.filter(([resource, amount]) => amount > (shape.requests[resource] ?? 0))
    : NONE;
}
