// What a node that has to stay costs, and what a person can do about it.
import { groupBy, sumOf } from '../collections.js';
import type { BlockerCode } from './verdicts.js';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict=true';

const REMEDIES: Partial<Record<BlockerCode, string>> = {
  LocalStorage:
    'set spec.disruption.drain.deleteEmptyDirData: true on the NodeGroup (for emptyDir), ' +
    `or annotate the pod ${SAFE_TO_EVICT}`,
  BarePod: `delete the pod, or annotate it ${SAFE_TO_EVICT}`,
  ProtectedPod: 'remove that annotation, or let the pod finish',
  ProtectedNode: 'remove that mark, or uncordon the node',
  PodDisruptionBudget: 'add a replica, or loosen the budget',
  Preference: 'set spec.preferencePolicy: Ignore on the NodeGroup, or drop the preference',
  DeviceClaim: 'mend its claim, or move or stop the pod yourself',
  DrainFailed: 'remove the cause, or change spec.disruption.drain on the NodeGroup',
};

/** Undefined for a node that is needed, or that only waits. */
export function remedyFor(code: string): string | undefined {
  return Object.hasOwn(REMEDIES, code) ? REMEDIES[code as BlockerCode] : undefined;
}

/** A sentence to follow the reason why a node stays. */
export function describeCost(code: string, monthlyPrice: number): string {
  const remedy = remedyFor(code);
  return `It costs ${monthlyPrice.toFixed(2)} a month.${remedy ? ` To let it go, ${remedy}.` : ''}`;
}

interface BlockerCost {
  code: string;
  /** How many nodes it keeps, at what cost, and the remedy. */
  reason: string;
  /** The price of those nodes. Their pods may need some of that elsewhere. */
  monthlyCost: number;
}

/** The blockers that a person can lift, the most costly first. */
export function blockerCosts(kept: { code: string; monthlyPrice: number }[]): BlockerCost[] {
  return [...groupBy(kept, ({ code }) => code)]
    .flatMap(([code, same]) => {
      const remedy = remedyFor(code);
      const cost = sumOf(same, ({ monthlyPrice }) => monthlyPrice).toFixed(2);
      const nodes = same.length === 1 ? '1 node' : `${same.length} nodes`;
      const reason = `keeps ${nodes}, at ${cost} a month. To lift it, ${remedy}.`;
      return remedy ? { code, reason, monthlyCost: Number(cost) } : [];
    })
    .sort((first, second) => second.monthlyCost - first.monthlyCost);
}
