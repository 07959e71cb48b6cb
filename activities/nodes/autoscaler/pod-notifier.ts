import type { Fault } from '../../../core/decisions/isolation.js';
import type { PurchasePlan } from '../../../core/scale-up/plan-purchases.js';
import type { KubeObject } from '../../../core/api/object.js';
import { needsNode, type Pod } from '../../../core/scheduling/pod.js';
import type { Dependencies } from '../dependencies.js';
import type { ResolvedWorld } from '../world.js';

/** Tells each pending pod why it gets no machine: once, and again only when the reason changes. */
export class PodNotifier {
  /** What each pod (by UID) and each group (by key) was last told. */
  private told = new Map<string, string>();

  constructor(private readonly dependencies: Pick<Dependencies, 'events' | 'metrics'>) {}

  explain(
    plan: Omit<PurchasePlan, 'monthlyCost' | 'learned'> & { faults: Fault[] },
    { cluster, fleet }: ResolvedWorld,
  ): void {
    const { events, metrics } = this.dependencies;
    const before = this.told;
    this.told = new Map();
    const isNews = (id: string, message: string): boolean => {
      this.told.set(id, message);
      return before.get(id) !== message;
    };
    const count = ({ uid, namespace }: Pod, constraint: string): void => {
      if (!before.has(uid)) metrics.unschedulablePodsTotal.inc({ constraint, namespace });
    };

    // The pods of a ProvisioningRequest's machines do not exist yet.
    const planned = plan.launch.flatMap(({ pods, attempt }) => (attempt ? [] : pods));
    for (const pod of [...planned, ...plan.waiting.map(({ pod }) => pod)]) {
      count(pod, 'unknown');
      this.told.set(pod.uid, '');
    }
    const leftOut = plan.faults.flatMap(({ shape, message: reason }) =>
      cluster.pods
        .filter((pod) => needsNode(pod) && pod.shape.id === shape)
        .map((pod) => ({ pod, reason, constraint: 'unknown' })),
    );
    for (const { pod, reason: message, constraint } of [...plan.unschedulable, ...leftOut]) {
      count(pod, constraint);
      if (!isNews(pod.uid, message)) continue;
      events.record(asObject(pod), { reason: 'NotTriggerScaleUp', message, warning: true });
    }
    for (const { group: key, reason: message } of plan.capped) {
      const group = fleet.groups.find((candidate) => candidate.key === key);
      if (!group || !isNews(key, message)) continue;
      events.record(group.resource, { reason: 'CapacityLimitReached', message, warning: true });
    }
  }
}

function asObject({ namespace, name, uid }: Pod): KubeObject {
  return { apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name, uid } };
}
