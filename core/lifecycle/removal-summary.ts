import { toTimestamp } from '../time.js';
import type { MachineView } from './view.js';

/** Why a machine went. It is the result of its workflow. */
export interface RemovalSummary {
  node?: string;
  code: string;
  reason: string;
  requestedBy?: string;
  evicted: string[];
  evictedCount: number;
  monthlySaving?: number;
  payback?: string;
  at: string;
}

export function removalSummaryOf(view: MachineView, now: number): RemovalSummary {
  const ending = view.retained
    ? { code: 'Retained', reason: 'its VPSieNode was deleted, and the machine kept' }
    : (view.retirement ?? {
        code: view.failure ?? view.phase,
        reason: view.note?.replace(/\.$/, '') ?? 'the purchase was called off',
      });
  return {
    node: view.nodeName,
    code: ending.code,
    reason: ending.reason,
    requestedBy: view.retirement?.requestedBy,
    evicted: view.evicted ?? [],
    evictedCount: view.evictedCount ?? 0,
    monthlySaving: view.retirement?.monthlySaving,
    payback: view.retirement?.payback,
    at: toTimestamp(now),
  };
}

export function describeRemoval(summary: RemovalSummary): string {
  const { node, code, reason, requestedBy, evicted, evictedCount, monthlySaving } = summary;
  const more = evictedCount > evicted.length ? ` and ${evictedCount - evicted.length} more` : '';
  const none = code === 'Preempted' ? 'Its pods stopped with it.' : 'No pod was evicted.';
  return [
    `Removed node ${node} (${code}): ${reason}.`,
    requestedBy && `Asked by ${requestedBy}.`,
    evictedCount > 0 ? `Evicted ${evicted.join(', ')}${more}.` : none,
    monthlySaving && describeSaving(monthlySaving),
    summary.payback && `${summary.payback}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function describeSaving(saving: number): string {
  const amount = Math.abs(saving).toFixed(2);
  return saving > 0 ? `Saves ${amount} a month.` : `Its replacement costs ${amount} more a month.`;
}
