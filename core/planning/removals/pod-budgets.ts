import { ensure, tally } from '../../collections.js';
import type { DisruptionBudget } from '../../scheduling/cluster.js';
import type { Labels } from '../../scheduling/objects.js';
import type { Pod } from '../../scheduling/pod.js';
import { matchesSelector } from '../../scheduling/selectors.js';
import type { Blocker } from './verdicts.js';

/** PodDisruptionBudgets, whose allowances are shared by all the nodes that are being drained. */
export class PodBudgets {
  private readonly byNamespace = new Map<string, DisruptionBudget[]>();
  /** Replicas share their labels, so each workload is matched once. */
  private readonly byLabels = new Map<Labels, DisruptionBudget[]>();
  private readonly reserved = new Map<DisruptionBudget, number>();

  constructor(budgets: DisruptionBudget[]) {
    for (const budget of budgets) ensure(this.byNamespace, budget.namespace, () => []).push(budget);
  }

  /** Why the API server would refuse to evict the pod now. */
  refusal(pod: Pod): Blocker | undefined {
    const [first, second] = this.covering(pod);
    if (!first) return undefined;
    if (second) {
      const reason = `pod ${pod.key} has two PodDisruptionBudgets, ${first.key} and ${second.key}, so it cannot be evicted`;
      return { code: 'PodDisruptionBudget', reason };
    }
    if (first.disruptionsAllowed > 0 || isExempt(pod, first)) return undefined;
    const reason = `PodDisruptionBudget ${first.key} allows no eviction of pod ${pod.key}`;
    return { code: 'PodDisruptionBudget', reason };
  }

  /** A drain may start while some allowance is left; it then waits for its pods to come back. */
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

function isExempt(pod: Pod, budget: DisruptionBudget): boolean {
  if (pod.ready) return false;
  const healthy = budget.desiredHealthy > 0 && budget.currentHealthy >= budget.desiredHealthy;
  return healthy || budget.unhealthyPodEvictionPolicy === 'AlwaysAllow';
}
