// When a serving machine may start to leave, and whether it is deleted at all.
import type { Group } from '../fleet/group.js';
import { isUnproven, phaseOf } from '../fleet/machine.js';
import { unprovenMessage } from '../inventory/questions.js';
import { Finalizer, keyOf } from '../api/names.js';
import type { NodeGroup, NodeGroupSpec } from '../api/node-group.js';
import type { RetirementCode } from '../api/phases.js';
import type { Retirement, VpsieNode } from '../api/vpsie-node.js';
import { toTimestamp } from '../time.js';
import type { MachineEffect } from './effects.js';

type RetirementStep =
  | { kind: 'serve'; note?: string; until?: number }
  | { kind: 'drain'; retirement: Retirement }
  /** With a `cause`, something else paces the next attempt, so it needs no wait of its own. */
  | { kind: 'cancel'; reason: string; cause?: 'ReplacementFailed' };

interface Circumstances {
  halted: Group['halted'];
  /** The record of each replacement, or undefined where it is gone. */
  replacements: (VpsieNode | undefined)[];
  now: number;
}

export function retirementStep(record: VpsieNode, around: Circumstances): RetirementStep {
  const { halted, replacements } = around;
  if (record.metadata.deletionTimestamp) return deletionStep(record, around);
  const retirement = record.status?.retirement;
  if (!retirement) return { kind: 'serve' };
  if (isUnproven(record)) return { kind: 'cancel', reason: "it may be someone else's" };
  if (halted) return { kind: 'cancel', reason: `the group ${halted.reason}` };

  for (const replacement of replacements) {
    if (!replacement || !isComingOrServing(replacement)) {
      const cause = replacement?.status?.failure ? 'ReplacementFailed' : undefined;
      return { kind: 'cancel', reason: 'its replacement did not become usable', cause };
    }
  }
  const awaited = replacements.find((other) => other && phaseOf(other) !== 'Ready');
  if (awaited) return { kind: 'serve', note: `waits for ${keyOf(awaited.metadata)} to be usable` };
  return { kind: 'drain', retirement };
}

export function retirementEffects(
  record: VpsieNode,
  step: RetirementStep,
  isHalted: boolean,
): MachineEffect[] {
  const from = ['Joining', 'Ready'] as const;
  switch (step.kind) {
    case 'serve':
      if (!step.note || !record.metadata.deletionTimestamp) return [];
      return [{ kind: 'warn', reason: 'NodeTerminationFailed', message: step.note }];
    case 'drain':
      return [{ kind: 'startDrain', from, retirement: step.retirement }];
    case 'cancel': {
      const { reason } = step;
      // The planner sees for itself when a pause has ended, so that cause needs no back-off.
      const code = isHalted ? 'Halted' : step.cause;
      return [
        {
          kind: 'warn',
          reason: 'NodeDrainFailed',
          message: `The removal was called off: ${reason}`,
        },
        { kind: 'cancelRemoval', from, message: reason, failure: code && { code, reason } },
      ];
    }
  }
}

function isComingOrServing(record: VpsieNode): boolean {
  const leaving = record.metadata.deletionTimestamp ?? record.status?.retirement;
  return !leaving && phaseOf(record) !== 'Failed';
}

function deletionStep(record: VpsieNode, { halted, now }: Circumstances): RetirementStep {
  if (halted?.code === 'Stopped') return { kind: 'serve', note: STOP_SWITCH_MESSAGE };
  if (isUnproven(record)) return { kind: 'serve', note: unprovenMessage(record) };
  return { kind: 'drain', retirement: deletionOf(record, now) };
}

/** Why a failed machine goes. Nobody asked, so any pods that it took need somewhere to go. */
export function impliedRetirement(record: VpsieNode, now: number): Retirement {
  if (record.metadata.deletionTimestamp) return deletionOf(record, now);
  const requestedAt = record.status?.failure?.at ?? toTimestamp(now);
  return { code: 'Unhealthy', reason: 'it failed', requestedBy: 'the autoscaler', requestedAt };
}

function deletionOf({ metadata }: VpsieNode, now: number): Retirement {
  return {
    code: 'Deleted',
    reason: 'its VPSieNode or its NodeGroup was deleted',
    requestedBy: 'a user',
    requestedAt: metadata.deletionTimestamp ?? toTimestamp(now),
  };
}

/** Who is behind a removal that a plan has granted. */
export function requesterOf(code: RetirementCode, { rollout }: Group['status'] = {}): string {
  if (code === 'Drifted' && rollout?.rollback) return 'a rollback';
  if (code === 'Drifted' && rollout?.requestedAt) return 'the roll signal';
  return code === 'Resized' || code === 'Drifted' ? 'a change to the NodeGroup' : 'the autoscaler';
}

export const STOP_SWITCH_MESSAGE = 'Nothing is deleted while the stop switch is set.';

/** Whether the record was deleted with the wish to keep its machine. */
export function isRetained(record: VpsieNode, group: NodeGroupSpec | undefined): boolean {
  const { metadata, spec, status } = record;
  if (!metadata.deletionTimestamp || status?.deletionSentAt) return false;
  if (metadata.finalizers?.includes(Finalizer.orphan)) return true;
  // The group's policy does not apply to a Failed machine, which has never served.
  const inherited = phaseOf(record) === 'Failed' ? undefined : group?.deletionPolicy;
  return (spec.deletionPolicy ?? inherited) === 'Retain';
}

/**
 * A restored record names its owner by a UID that is gone, so the garbage collector deletes it.
 * Nobody asked for its machine to go.
 */
export function wasCollectedAfterRestore(record: VpsieNode, group: NodeGroup | undefined): boolean {
  const { metadata, status } = record;
  const owners = metadata.ownerReferences ?? [];
  const hasLostOwner = owners.length > 0 && owners.every(({ uid }) => uid !== group?.metadata.uid);
  return Boolean(status?.claim?.restored) && !status?.deletionSentAt && hasLostOwner;
}
