import { isUnproven, phaseOf } from '../fleet/machine.js';
import { findCondition } from '../api/conditions.js';
import type { Phase } from '../api/phases.js';
import type { VpsieNode } from '../api/vpsie-node.js';

/** A stable code for scripts, and words for people. */
export interface StatusSummary {
  code: string;
  reason: string;
}

const USUALLY: Record<Phase, string> = {
  Pending: 'about to be requested',
  Provisioning: 'waiting for the provider to deliver it',
  Provisioned: 'waiting for its Node to register',
  Joining: 'waiting for its Node to become usable',
  Ready: 'serving',
  Terminating: 'being drained',
  Deleting: 'waiting for the provider to delete it',
  Failed: 'it failed',
};

/** What most needs saying about a machine: what is wrong, else why it goes, stays or waits. */
export function statusSummaryOf(record: VpsieNode): StatusSummary {
  const { conditions, failure, lastError, retirement, verdict, request, taintDrain } =
    record.status ?? {};
  const phase = phaseOf(record);
  const [error, drained] = ['Error', 'Drained'].map((type) => findCondition(conditions, type));

  if (isUnproven(record)) {
    return { code: 'Unproven', reason: "it may be someone else's, and is kept until confirmed" };
  }
  if (phase === 'Failed' && drained?.status === 'False' && !record.status?.deletedAt) {
    return { code: failure?.code ?? phase, reason: `${lastError} ${drained.message}` };
  }
  if (phase === 'Failed') return { code: failure?.code ?? phase, reason: lastError ?? 'it failed' };
  if (error?.status === 'True') {
    return { code: error.reason ?? 'Error', reason: error.message ?? '' };
  }
  if (retirement) {
    const progress = phase === 'Terminating' && drained?.reason === 'Draining' && drained.message;
    const next = phase === 'Ready' && retirement.replacements && 'waiting for its replacement';
    const reason = [retirement.reason, progress || next].filter(Boolean).join('; ');
    return { code: retirement.code, reason };
  }
  if (drained?.reason === 'DrainFailed' && record.metadata.deletionTimestamp) {
    return { code: drained.reason, reason: drained.message ?? '' };
  }
  if (taintDrain) return { code: 'Tainting', reason: taintDrain.reason };
  if (phase === 'Ready' && verdict) return { code: verdict.code, reason: verdict.reason };
  if (phase === 'Pending' && record.status?.poolAwaitedSince) {
    const reason = `waiting for the node pool ${record.spec.instanceType} to be created`;
    return { code: 'CreatingPool', reason };
  }
  if (phase === 'Provisioning' && request?.outcome === 'Unresolved') {
    return { code: 'Unresolved', reason: 'the answer was lost, and no machine has shown up' };
  }
  return { code: phase, reason: USUALLY[phase] ?? `its phase ${phase} is unknown` };
}

/** For the machine's workflow, which is not told of verdicts and so must not repeat one. */
export function stepOf(record: VpsieNode): string {
  const drained = findCondition(record.status?.conditions, 'Drained');
  const phase = phaseOf(record);
  if (phase === 'Ready' && drained?.reason === 'DrainFailed' && !record.status?.retirement) {
    return `serving again. ${drained.message}`;
  }
  if (phase === 'Deleting') return USUALLY.Deleting;
  return statusSummaryOf({ ...record, status: { ...record.status, verdict: undefined } }).reason;
}
