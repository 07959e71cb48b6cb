import type { RetirementCode } from '../api/phases.js';
import type { Payback } from './payback.js';

/** Every reason for a node to stay or to wait, with its `scale_down_blocked_total` reason. */
const BLOCKED_REASONS = {
  // The node stays.
  Needed: undefined,
  Expected: undefined,
  Halted: 'policy_constraint',
  Disabled: 'policy_constraint',
  MinNodes: 'min_nodes',
  Brake: 'safety_check',
  Unproven: 'safety_check',
  UnknownNode: 'safety_check',
  NotReady: 'safety_check',
  Upgrading: 'safety_check',
  ProtectedNode: 'protected_node',
  ProtectedPod: 'protected_node',
  BarePod: 'safety_check',
  LocalStorage: 'local_storage',
  PodDisruptionBudget: 'pdb',
  DeviceClaim: 'capacity',
  NoRoom: 'capacity',
  Headroom: 'capacity',
  Affinity: 'affinity',
  Preference: 'affinity',
  NoRoomToSurge: 'capacity',
  DrainFailed: 'safety_check',
  // The node will go after a wait.
  Stabilizing: undefined,
  AwaitingScaleIn: undefined,
  Cooldown: 'cooldown',
  Recovering: 'cooldown',
  Budget: 'policy_constraint',
  BillingPeriod: 'policy_constraint',
  AwaitingApproval: 'policy_constraint',
  AwaitingTurn: undefined,
} as const;

export type BlockerCode = keyof typeof BLOCKED_REASONS;

/**
 * Why a node stays or waits. `reason` completes "it stays because ...", and must hold no figure
 * that keeps changing, since every change is written to the record.
 */
export interface Blocker {
  code: BlockerCode;
  reason: string;
  /** When it ends by itself, if it does. */
  until?: number;
  /** The key of the pod that it is about. */
  pod?: string;
  /** An admission webhook or policy refused to let that pod be evicted. */
  refused?: boolean;
  /** It only repeats the drain failure that is already on the machine's record. */
  isOld?: boolean;
}

export interface Verdict {
  /** The machine's key. */
  machine: string;
  removable: boolean;
  /** A retirement code once the removal is granted; until then, the code of its blocker. */
  code: BlockerCode | RetirementCode;
  reason: string;
  /** The removal that `code` holds up. */
  removal?: RetirementCode;
  /** Its pods fit on the other nodes, with no machine bought for them. It is not stored. */
  isSpare?: boolean;
  /** The sum behind a removal that evicts. It is not stored, since it keeps changing. */
  payback?: Payback;
}

/** The `reason` label of `scale_down_blocked_total`; undefined when nothing is being blocked. */
export function blockedReasonOf(code: string): string | undefined {
  return Object.hasOwn(BLOCKED_REASONS, code) ? BLOCKED_REASONS[code as BlockerCode] : undefined;
}
