// The pods that say, in an annotation, which request's room they have come for.
import { keyOf } from '../api/names.js';
import { ensure, groupBy, maxBy } from '../collections.js';
import { isSameJson } from '../json.js';
import { isFinished, isMovable, type Pod } from '../scheduling/pod.js';
import type { Shape } from '../scheduling/shape.js';
import { shortened } from '../text.js';
import type { Provisioning, Request } from './request.js';
import { REQUEST_GROUP } from './resource.js';

const ANNOTATION = `${REQUEST_GROUP}/consume-provisioning-request`;
const OLD_ANNOTATION = 'cluster-autoscaler.kubernetes.io/consume-provisioning-request';

/** The key of the request that the pod names, if it names one. */
export function consumedBy({ namespace, annotations }: Pod): string | undefined {
  const name = annotations[ANNOTATION] ?? annotations[OLD_ANNOTATION];
  return name ? keyOf({ namespace, name }) : undefined;
}

export class Consumers {
  private readonly byKey: Map<string | undefined, Pod[]>;
  private readonly requests: Map<string, Request>;

  /** Where requests are not served, no pod is a consumer. */
  constructor(pods: Pod[], provisioning: Provisioning | undefined) {
    this.byKey = groupBy(provisioning ? pods.filter(consumedBy) : [], consumedBy);
    this.requests = new Map(provisioning?.requests.map((request) => [request.key, request]));
  }

  /** Leaves out the pods that had finished under an earlier request of the same name. */
  bound({ key, createdAt }: Request): Pod[] {
    const isStale = (pod: Pod): boolean => !isMovable(pod) && pod.createdAt < createdAt;
    return (this.byKey.get(key) ?? []).filter((pod) => pod.nodeName && !isStale(pod));
  }

  /** Those that the scheduler is to find a node for. */
  unbound({ key }: Request): Pod[] {
    return (this.byKey.get(key) ?? []).filter(
      (pod) => !pod.nodeName && !pod.gated && isMovable(pod),
    );
  }

  /**
   * Those of the pending pods that get no machine of their own. The exception is a pod that takes
   * the place of one which has run, as after the loss of a node, within the request's count.
   */
  withoutPurchase(pending: Pod[]): Pod[] {
    if (this.byKey.size === 0) return [];
    return [...groupBy(pending.filter(consumedBy), consumedBy)].flatMap(([key, pods]) => {
      const request = this.requests.get(key!);
      if (request?.phase !== 'Consumed' || !request.mayBuy) return pods;
      const running = this.bound(request).filter((pod) => !isFinished(pod) && isMovable(pod));
      return pods.slice(Math.max(request.podCount - running.length, 0));
    });
  }

  /** Whether the pod's request has yet to be provisioned, so that the pod has no claim to any room. */
  isEarly(pod: Pod): boolean {
    return this.requests.get(consumedBy(pod) ?? '')?.phase === 'Waiting';
  }

  /** Why no machine is bought for a pod of `withoutPurchase`. */
  whyNoMachine(pod: Pod): string {
    const key = consumedBy(pod) ?? '';
    const subject = `it consumes the ProvisioningRequest ${shortened(key)}`;
    const phase = this.requests.get(key)?.phase;
    if (!phase) return `${subject}, which is gone or is not ours to serve`;
    return {
      Waiting: `${subject}, which is not provisioned yet`,
      Booked: `${subject}, whose booking has no place that it fits`,
      Consumed: `${subject}, whose room has been used`,
      Expired: `${subject}, whose booking has expired`,
      Failed: `${subject}, which has failed`,
    }[phase];
  }
}

/**
 * Finds the pod set that a consumer was made from. Controllers and admission add labels and
 * tolerations, so the two never have the same shape.
 */
export function matcherOf<Set extends { shape: Shape }>(
  sets: Set[],
): (pod: Pod, hasRoom: (set: Set) => boolean) => Set | undefined {
  const known = new Map<string, Map<Set, number>>();
  return ({ shape }, hasRoom) => {
    const scores = ensure(known, shape.id, () => {
      return new Map(sets.map((set) => [set, likeness(shape, set.shape)]));
    });
    return maxBy(sets.filter(hasRoom), (set) => scores.get(set)!);
  };
}

function likeness(pod: Shape, template: Shape): number {
  const includes = (all: Record<string, string> = {}, some: typeof all = {}): boolean =>
    Object.entries(some).every(([key, value]) => all[key] === value);
  const mostTellingFirst = [
    isSameJson(pod.requests, template.requests),
    includes(pod.nodeSelector, template.nodeSelector),
    includes(pod.labels, template.labels),
    isSameJson(pod.nodeAffinity, template.nodeAffinity),
    Object.entries(pod.requests).every(
      ([name, amount]) => amount <= (template.requests[name] ?? 0),
    ),
  ];
  return mostTellingFirst.reduce((score, holds) => 2 * score + Number(holds), 0);
}
