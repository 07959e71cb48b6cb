import { ensure, groupBy, tally } from '../collections.js';
import type { DisruptionBudget } from '../scheduling/cluster.js';
import type { Labels } from '../scheduling/objects.js';
import type { Pod } from '../scheduling/pod.js';
import { matchesSelector } from '../scheduling/selectors.js';
import type { Blocker } from './verdicts.js';

/** PodDisruptionBudgets, whose allowances are shared by all the nodes that are being drained. */
export class PodBudgets {
  private readonly byNamespace: Map<string, DisruptionBudget[]>;
  /** Replicas share their labels, so each workload is matched once. */
  private readonly byLabels = new Map<Labels, DisruptionBudget[]>();
  private readonly reserved = new Map<DisruptionBudget, number>();

  constructor(budgets: DisruptionBudget[]) {
    this.byNamespace = groupBy(budgets, ({ namespace }) => namespace);
  }

  /** Why the API server would refuse to evict the pod now. */
  refusal(pod: Pod): Blocker | undefined {
    const [first, second] = this.covering(pod);
    if (!first) return undefined;
    if (second) {
      const reason = `pod ${pod.key} has two PodDisruptionBudgets, ${first.key} and ${second.key}, so it cannot be evicted`;
      return blocker(pod, reason);
    }
    if (first.disruptionsAllowed > 0 || isExempt(pod, first)) return undefined;
    const reason = `PodDisruptionBudget ${first.key} allows no eviction of pod ${pod.key}`;
    return blocker(pod, reason);
  }

  covers(pod: Pod): boolean {
    return this.covering(pod).length > 0;
  }

  /** Whether the pod's PDB would allow an eviction if all the pods that it covers were Ready. */
  isUsedUp(pod: Pod): boolean {
    const [budget, second] = this.covering(pod);
    return budget !== undefined && !second && fullAllowance(budget) > 0;
  }

  /** What its budgets demand, without the counts that every eviction changes. */
  termsOf(pod: Pod): unknown {
    return this.covering(pod).map(({ key, desiredHealthy, unhealthyPodEvictionPolicy }) => [
      key,
      desiredHealthy,
      unhealthyPodEvictionPolicy,
    ]);
  }

  /** Those of the pods that a drain could evict together, while the pods in `down` have no node. */
  evictable(pods: Pod[], down: Pod[]): Pod[] {
    const used = new Map<DisruptionBudget, number>();
    const takes = (pod: Pod): boolean =>
      this.covering(pod).every(
        (budget) =>
          isExempt(pod, budget) ||
          // Assume at least one eviction is allowed, since `refusal` already reports a PDB at zero.
          tally(used, budget, 1) <= Math.max(budget.disruptionsAllowed, 1),
      );
    for (const pod of down) takes(pod);
    return pods.filter(takes);
  }

  /** Why a drain would stall, if these pods of it stayed Pending once evicted. */
  exhaustion(leftOver: Pod[]): Blocker | undefined {
    const evictable = new Set(this.evictable(leftOver, []));
    const pod = leftOver.find((one) => !evictable.has(one));
    if (!pod) return undefined;
    const key = this.covering(pod)[0]?.key;
    const reason = `pods that would run nowhere else would use up PodDisruptionBudget ${key}, which would then hold pod ${pod.key}`;
    return blocker(pod, reason);
  }

  /**
   * Why these pods may not all stop together with their node. It is for pods that are not evicted,
   * such as those of DaemonSets.
   */
  lossOf(pods: Pod[], { atFullHealth = false, alsoLost = [] as Pod[] } = {}): Blocker | undefined {
    if (pods.length === 0) return undefined;
    const lost = new Map<DisruptionBudget, number>();
    for (const pod of alsoLost.filter(({ ready }) => ready)) {
      for (const budget of this.covering(pod)) tally(lost, budget, 1);
    }
    for (const pod of pods) {
      for (const budget of this.covering(pod)) {
        // Kubernetes cannot work out maxUnavailable for a DaemonSet, and then demands no pod.
        if (!pod.ready || (pod.daemon && budget.desiredHealthy === 0)) continue;
        const allowed = atFullHealth ? fullAllowance(budget) : budget.disruptionsAllowed;
        if (tally(lost, budget, 1) <= allowed) continue;
        const reason = `no eviction keeps pod ${pod.key} off the node, and PodDisruptionBudget ${budget.key} cannot spare it`;
        return blocker(pod, reason);
      }
    }
    return undefined;
  }

  /**
   * Blocks a drain if other drains have reserved all that a PDB allows. One eviction is enough to
   * start, as the drain then waits for its pods to be Ready again.
   */
  contention(pods: Pod[]): Blocker | undefined {
    for (const pod of pods) {
      const [budget] = this.covering(pod);
      if (!budget || isExempt(pod, budget)) continue;
      if (budget.disruptionsAllowed > (this.reserved.get(budget) ?? 0)) continue;
      const reason = `other drains are using PodDisruptionBudget ${budget.key}`;
      return { code: 'PodDisruptionBudget', reason };
    }
    return undefined;
  }

  reserve(pods: Pod[]): void {
    for (const pod of pods) {
      for (const budget of this.covering(pod)) tally(this.reserved, budget, 1);
    }
  }

  private covering({ namespace, labels, phase }: Pod): DisruptionBudget[] {
    const budgets = this.byNamespace.get(namespace);
    if (!budgets || phase === 'Pending') return [];
    return ensure(this.byLabels, labels, () =>
      budgets.filter(({ selector }) => matchesSelector(selector, labels)),
    );
  }
}

/** The budgets as they will stand once these pending pods are Ready. */
export function onceReady(budgets: DisruptionBudget[], pods: Pod[]): DisruptionBudget[] {
  return budgets.map((budget) => {
    const gained = pods.filter(
      ({ namespace, labels }) =>
        namespace === budget.namespace && matchesSelector(budget.selector, labels),
    ).length;
    if (gained === 0) return budget;
    const currentHealthy = budget.currentHealthy + gained;
    const spare = Math.min(currentHealthy - budget.desiredHealthy, fullAllowance(budget));
    return {
      ...budget,
      currentHealthy,
      disruptionsAllowed: Math.max(budget.disruptionsAllowed, spare),
    };
  });
}

function blocker({ key }: Pod, reason: string): Blocker {
  return { code: 'PodDisruptionBudget', reason, pod: key };
}

function fullAllowance(budget: DisruptionBudget): number {
  const { disruptionsAllowed, desiredHealthy, expectedPods } = budget;
  return Math.max(disruptionsAllowed, (expectedPods ?? 0) - desiredHealthy);
}

function isExempt(pod: Pod, budget: DisruptionBudget): boolean {
  if (pod.ready) return false;
  const healthy = budget.desiredHealthy > 0 && budget.currentHealthy >= budget.desiredHealthy;
  return healthy || budget.unhealthyPodEvictionPolicy === 'AlwaysAllow';
}
