import type { Watermark } from '../api/watermark.js';
import { isDue, type Decision } from './watermark-decision.js';
import { isPaused } from './watermark-rules.js';
import { describeCause, type Cycle } from './watermark-status.js';

/** The answer to a WatermarkPodAutoscaler's `status` query. */
export interface WatermarkReport {
  phase: 'Steady' | 'Scaled' | 'Waiting' | 'Paused' | 'DryRun' | 'Blocked';
  paused: boolean;
  /** The value's side of the marks, or the obstacle's reason. */
  reason: string;
  replicas?: number;
  desiredReplicas?: number;
  /** The value that it quotes is from the workflow's last cycle, and may have drifted since. */
  summary: string;
}

const VERBS: Partial<Record<WatermarkReport['phase'], string>> = {
  Scaled: 'Scaled',
  Waiting: 'Waiting to scale',
};

export function reportOf(watermark: Watermark, { decision, obstacle }: Cycle): WatermarkReport {
  const paused = isPaused(watermark);
  if (obstacle) {
    return { phase: 'Blocked', paused, reason: obstacle.reason, summary: obstacle.message };
  }
  const { from, replicas, leading } = decision;
  const { kind, name } = watermark.spec.scaleTargetRef;
  const phase = phaseOf(watermark, decision);
  const headline =
    from === replicas
      ? `${kind} ${name} stays at ${from}`
      : `${VERBS[phase] ?? 'Would scale'} ${kind} ${name} from ${from} to ${replicas}`;
  return {
    phase,
    paused,
    reason: leading.position,
    replicas: phase === 'Scaled' ? replicas : from,
    desiredReplicas: replicas,
    summary: `${headline}: ${describeCause(decision)}`,
  };
}

function phaseOf(watermark: Watermark, decision: Decision): WatermarkReport['phase'] {
  if (isPaused(watermark)) return 'Paused';
  if (watermark.spec.dryRun) return 'DryRun';
  if (isDue(decision)) return 'Scaled';
  return decision.from === decision.replicas ? 'Steady' : 'Waiting';
}
