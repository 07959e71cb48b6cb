// What the lifecycle's decisions return. Activities apply these to the cluster.
import type { Phase } from '../api/phases.js';
import type { DrainFailure } from '../api/removal-fields.js';
import type { Retirement, VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';
import { cancelRemoval, enterPhase, fail, type Problem } from './transitions.js';

/** It applies only while the record is in one of the phases `from`. */
type StatusEffect = { from: readonly Phase[] } & (
  | { kind: 'enterPhase'; phase: Phase }
  | { kind: 'fail'; problem: Problem }
  | { kind: 'startDrain'; retirement: Retirement }
  | { kind: 'cancelRemoval'; message: string; failure?: DrainFailure }
);

export type MachineEffect =
  | StatusEffect
  | { kind: 'warn'; reason: string; message: string }
  /** Deletes a record that has bought nothing. A later plan may grant the machine again. */
  | { kind: 'withdraw' };

export function statusAfter(effect: StatusEffect, record: VpsieNode, now: number): VpsieNodeStatus {
  switch (effect.kind) {
    case 'enterPhase':
      return enterPhase(record, effect.phase, now);
    case 'fail':
      return fail(record, effect.problem, now);
    case 'startDrain':
      return { ...enterPhase(record, 'Terminating', now), retirement: effect.retirement };
    case 'cancelRemoval':
      return cancelRemoval(record, effect, now);
  }
}
