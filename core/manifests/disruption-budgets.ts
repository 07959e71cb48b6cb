import { groupBy } from '../collections.js';
import { toDisruptionBudget, type DisruptionBudget, type Pod } from '../scheduling/cluster.js';
import type { RawDisruptionBudget } from '../scheduling/objects.js';
import { isFinished } from '../scheduling/pod.js';
import { matchesSelector } from '../scheduling/selectors.js';

type Budget = RawDisruptionBudget & {
  status?: { observedGeneration?: number; expectedPods?: number };
};

/** A budget that no controller has seen gets the status that the controller would give it. */
export function disruptionBudgetsOf(budgets: Budget[], pods: Pod[]): DisruptionBudget[] {
  const live = pods.filter((pod) => !isFinished(pod) && pod.terminatingAt === undefined);
  const byNamespace = groupBy(live, ({ namespace }) => namespace);
  return budgets.map((budget) => {
    if (hasStatus(budget)) return toDisruptionBudget(budget);
    const neighbours = byNamespace.get(budget.metadata.namespace ?? '') ?? [];
    const covered = neighbours.filter(({ labels }) =>
      matchesSelector(budget.spec?.selector, labels),
    );
    return toDisruptionBudget({ ...budget, status: statusOf(budget, covered) });
  });
}

/** `kubectl create --dry-run` prints a status of zeros, which says nothing. */
function hasStatus({ status }: Budget): boolean {
  const isBlank = status?.expectedPods === 0 && !status.observedGeneration;
  return status?.disruptionsAllowed !== undefined && !isBlank;
}

function statusOf({ spec }: Budget, covered: Pod[]): Budget['status'] {
  const scaled = (amount: number | string): number =>
    String(amount).endsWith('%')
      ? Math.ceil((parseInt(String(amount)) * covered.length) / 100)
      : Number(amount);
  const desiredHealthy =
    spec?.maxUnavailable === undefined
      ? scaled(spec?.minAvailable ?? 0)
      : Math.max(0, covered.length - scaled(spec.maxUnavailable));
  const currentHealthy = covered.filter(({ ready }) => ready).length;
  const disruptionsAllowed = Math.max(0, currentHealthy - desiredHealthy);
  return { currentHealthy, desiredHealthy, disruptionsAllowed, expectedPods: covered.length };
}
