import type { Watermark } from '../api/watermark.js';
import { isPaused } from './watermark-rules.js';
import { describeCause, scales, type Cycle } from './watermark-status.js';

/** What a WatermarkPodAutoscaler's workflow knows. */
export interface WatermarkReport {
  phase: 'Steady' | 'Scaled' | 'Waiting' | 'Paused' | 'DryRun' | 'Blocked';
  paused: boolean;
  /** The value's side of the marks, or the obstacle's reason. */
  reason: string;
  replicas?: number;
  desiredReplicas?: number;
  /** As of the last change to the fields above. */
  summary: string;
}

export function reportOf(watermark: Watermark, { decision, obstacle }: Cycle): WatermarkReport {
  const paused = isPaused(watermark);
  if (obstacle) {
    return { phase: 'Blocked', paused, reason: obstacle.reason, summary: obstacle.message };
  }
  const { from, replicas, leading } = decision;
  const { kind, name } = watermark.spec.scaleTargetRef;
  const scaled = scales(watermark, decision);
  const settled = from === replicas;
  const mode = paused ? 'Paused' : watermark.spec.dryRun && 'DryRun';
  const verb = scaled ? 'Scaled' : mode ? 'Would scale' : 'Waiting to scale';
  const headline = settled
    ? `${kind} ${name} stays at ${from}`
    : `${verb} ${kind} ${name} from ${from} to ${replicas}`;
  return {
    phase: mode || (scaled ? 'Scaled' : settled ? 'Steady' : 'Waiting'),
    paused,
    reason: leading.position,
    replicas: scaled ? replicas : from,
    desiredReplicas: replicas,
    summary: `${headline}: ${describeCause(decision)}`,
  };
}

/** A value that only drifts is no news, or it would fill the workflow's history. */
export function isNews(report: WatermarkReport, last: WatermarkReport | undefined): boolean {
  const fields = ['phase', 'paused', 'reason', 'replicas', 'desiredReplicas'] as const;
  return fields.some((field) => report[field] !== last?.[field]);
}
