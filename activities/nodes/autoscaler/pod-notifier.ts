import type { Fault } from '../../../core/decisions/isolation.js';
import type { PurchasePlan } from '../../../core/scale-up/plan-purchases.js';
import type { KubeObject } from '../../../core/api/object.js';
import { needsNode, type Pod } from '../../../core/scheduling/pod.js';
import type { Dependencies } from '../dependencies.js';
import type { ResolvedWorld } from '../world.js';

const UNBLOCKED = 'A node has room for it, or a machine is on its way';

/** Tells each pending pod why it gets no machine: once, and again when the reason changes or ends. */
export class PodNotifier {
  /** What each pod (by UID) and each group (by key) was last told. */
  private told = new Map<string, string>();

  constructor(
    private readonly dependencies: Pick<Dependencies, 'events' | 'metrics' | 'startedAt'>,
  ) {}

  explain(
    plan: Omit<PurchasePlan, 'monthlyCost' | 'learned'> & { faults: Fault[] },
    { cluster, fleet }: ResolvedWorld,
  ): void {
    const { events, metrics, startedAt } = this.dependencies;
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
      // A pod that has been pending since before this worker started may have been told by the last.
      const wasRefused = before.get(pod.uid) ?? (pod.unschedulableAt ?? Infinity) < startedAt;
      if (wasRefused)
        events.record(asObject(pod), { reason: 'TriggeredScaleUp', message: UNBLOCKED });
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
