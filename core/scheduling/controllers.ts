// An evicted pod is made again from its controller's template, which may ask for more than it did.
import type { RawController } from './objects.js';
import type { Pod } from './pod.js';
import type { Resources } from './quantity.js';
import { largest, requestsOf } from './requests.js';
import { withRequests, type Shape } from './shape.js';

/** A ReplicaSet or a StatefulSet. */
export interface Controller {
  namespace: string;
  name: string;
  /** What its next pod will ask for. */
  requests: Resources;
  /** The revision that a StatefulSet gives its next pod. */
  revision?: string;
}

const REVISION = 'controller-revision-hash';

export function toController({ metadata, spec, status }: RawController): Controller {
  return {
    namespace: metadata.namespace ?? 'default',
    name: metadata.name,
    requests: requestsOf({ metadata, spec: spec?.template?.spec }),
    revision: status?.updateRevision,
  };
}

/** False for most pods, which is quick to see without their controller. */
export function mayReturnLarger({ nodeName, wasEdited, owner }: Pod): boolean {
  return nodeName !== undefined && (wasEdited || owner?.kind === 'StatefulSet');
}

/**
 * The shape of the pod that would replace this one. It is never taken to be smaller, since whatever
 * enlarged this pod is likely to enlarge the next. An unedited pod of the current revision differs
 * from the template only by admission, which will treat the next one alike.
 */
export function returningShape(pod: Pod, controller: Controller | undefined): Shape {
  const { shape, wasEdited, labels } = pod;
  const isOutdated = controller?.revision && controller.revision !== labels[REVISION];
  if (!controller || !(wasEdited || isOutdated)) return shape;
  return withRequests(shape, largest([shape.requests, controller.requests]));
}
