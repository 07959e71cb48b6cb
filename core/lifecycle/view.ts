import { groupKeyOf, phaseOf } from '../fleet/machine.js';
import { samplePods } from '../history/pod-names.js';
import { isUnchecked } from '../inventory/claims.js';
import { hasOpenAdd } from '../inventory/requests.js';
import type { Phase } from '../api/phases.js';
import type { Retirement, VpsieNode } from '../api/vpsie-node.js';
import { fromTimestamp } from '../time.js';
import { stepOf } from './status-summary.js';
import type { Timings } from './timings.js';

/** The little that a machine's workflow knows of its VPSieNode, and keeps in its history. */
export interface MachineView {
  phase: Phase;
  group: string;
  offering: string;
  zone?: string;
  monthlyPrice?: number;
  boughtFor?: string;
  /** The workloads that it is for, if several. Only while it is Pending, to keep the history small. */
  workloads?: string[];
  createdAt?: number;
  adoptedAt?: number;
  deletedAt?: number;
  /** The code of its failure. */
  failure?: string;
  nodeName?: string;
  /** The phase in words. */
  step?: string;
  /** When the phase began. */
  since: number;
  /** When the phase runs out, or should be looked at again. */
  deadline?: number;
  /** What it waits for, or what went wrong. */
  note?: string;
  /** A machine has been claimed and not yet seen to go. */
  billed: boolean;
  /** The record was deleted, and the machine is to be kept. */
  retained?: boolean;
  /** It names a machine that it has not been shown to own, so no step may act on it yet. */
  unchecked?: boolean;
  retirement?: Retirement;
  /** Only a few pods, and one of each workload, to keep the history small. */
  evicted?: string[];
  evictedCount?: number;
  /** When the worker that read the record started, which tells one worker from the next. */
  workerStartedAt?: number;
}

/** A machine whose pool must be created first may be Pending for this many provisioning timeouts. */
const WITH_POOL = 3;

export function phaseBegan(record: VpsieNode): number {
  const { metadata, status = {} } = record;
  const began: Record<Phase, string | undefined> = {
    Pending: status.turnAt,
    Provisioning: status.request?.sentAt,
    Provisioned: status.provisionedAt,
    Joining: status.provisionedAt,
    Ready: status.readyAt,
    Terminating: status.terminatingAt,
    Deleting: status.terminatingAt,
    Failed: status.failure?.at,
  };
  return Date.parse(began[phaseOf(record)] ?? metadata.creationTimestamp);
}

/** Without the worker's timings, it has no deadline. */
export function viewOf(record: VpsieNode, timings?: Timings): MachineView {
  const { spec, status = {} } = record;
  const phase = phaseOf(record);
  const since = phaseBegan(record);
  return {
    phase,
    group: groupKeyOf(record),
    offering: spec.instanceType,
    zone: spec.grant?.zone,
    monthlyPrice: spec.grant?.monthlyPrice,
    boughtFor: spec.grant?.reason,
    workloads: phase === 'Pending' ? spec.grant?.workloads : undefined,
    createdAt: Date.parse(status.createdAt ?? record.metadata.creationTimestamp),
    adoptedAt: fromTimestamp(status.adoptedAt),
    deletedAt: fromTimestamp(status.deletedAt),
    failure: status.failure?.code,
    nodeName: status.nodeName,
    step: stepOf(record),
    since,
    deadline: timings && deadlineOf(record, since, timings),
    note: phase === 'Failed' ? status.lastError : undefined,
    billed: isBilled(record),
    unchecked: isUnchecked(record) || undefined,
    retirement: status.retirement,
    evicted: status.evictedPods && samplePods(status.evictedPods),
    evictedCount: status.evictedPods?.length,
  };
}

export function isBilled({ status }: VpsieNode): boolean {
  return Boolean(status?.hostname) && !status?.deletedAt;
}

function deadlineOf(record: VpsieNode, since: number, timings: Timings): number | undefined {
  switch (phaseOf(record)) {
    case 'Pending':
      if (record.status?.turn === 'Waiting') return undefined;
      return since + timings.provisionTimeout * (record.status?.poolAwaitedSince ? WITH_POOL : 1);
    case 'Provisioning':
      return since + timings.provisionTimeout;
    case 'Provisioned':
    case 'Joining':
      return since + timings.joinTimeout;
    case 'Failed':
      return failedRecordExpiry(record, timings);
    default:
      return undefined;
  }
}

/** The record of an open request outlives its TTL, so that a late machine still has an owner. */
function failedRecordExpiry(record: VpsieNode, timings: Timings): number | undefined {
  const deleted = record.metadata.deletionTimestamp !== undefined;
  if (hasOpenAdd(record) || (!deleted && timings.failedVpsienodeTtl === 0)) return undefined;
  const failedAt = fromTimestamp(record.status?.failure?.at) ?? 0;
  return failedAt + (deleted ? 0 : timings.failedVpsienodeTtl);
}
