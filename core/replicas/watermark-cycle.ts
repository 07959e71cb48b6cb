// The whole decision of one WatermarkPodAutoscaler cycle, with its effects as data.
import { findCondition } from '../api/conditions.js';
import type { Watermark, WatermarkStatus } from '../api/watermark.js';
import { decide, isDue, SIDE_CONDITIONS } from './watermark-decision.js';
import { reportOf, type WatermarkReport } from './watermark-report.js';
import { isPaused, type Obstacle, type Rules } from './watermark-rules.js';
import type { Sample } from './watermark-samples.js';
import { scales, statusAfter, type Cycle } from './watermark-status.js';

/** What was read from the cluster. `replicas` is the target's spec, `currentReplicas` its status. */
export type Observation = { currentReplicas?: number } & (
  { rules: Rules; replicas: number; samples: Sample[] } | { obstacle: Obstacle }
);

export interface CyclePlan {
  status: WatermarkStatus;
  /** Set when the target is to be scaled now. */
  scale?: { from: number; to: number };
  event?: { reason: string; message: string; warning?: boolean };
  report: WatermarkReport;
  /** False when only values and times have moved, which the workflow's history leaves out. */
  needsWorkflow: boolean;
}

export function planCycle(watermark: Watermark, observed: Observation, now: number): CyclePlan {
  const cycle = cycleOf(watermark, observed, now);
  const { decision } = cycle;
  const status = statusAfter(watermark, cycle, now);
  const report = reportOf(watermark, cycle);
  const isScaling = decision !== undefined && scales(watermark, decision);
  return {
    status,
    scale: isScaling ? { from: decision.from, to: decision.replicas } : undefined,
    event: eventOf(watermark, cycle, report.summary),
    report,
    needsWorkflow: isScaling || reportedState(status) !== reportedState(watermark.status),
  };
}

function cycleOf({ status }: Watermark, observed: Observation, now: number): Cycle {
  if ('obstacle' in observed) return observed;
  const { rules, replicas, samples, currentReplicas } = observed;
  return { currentReplicas, decision: decide(rules, replicas, samples, status, now) };
}

function eventOf(watermark: Watermark, cycle: Cycle, message: string): CyclePlan['event'] {
  const { decision, obstacle } = cycle;
  if (obstacle) {
    const { reason } = obstacle;
    const isNew = findCondition(watermark.status?.conditions, 'ScalingActive')?.reason !== reason;
    return isNew ? { reason, message, warning: reason !== 'ScalingDisabled' } : undefined;
  }
  if (!isDue(decision) || isPaused(watermark)) return undefined;
  return { reason: watermark.spec.dryRun ? 'DryRun' : 'Scaled', message };
}

/**
 * The part of a status that the workflow's report reflects. Only the workflow writes changes to
 * it, so any leader can tell from the resource alone whether the workflow is up to date.
 */
function reportedState(status: WatermarkStatus = {}): string {
  const reason = (type: string): string | undefined =>
    findCondition(status.conditions, type)?.reason;
  return JSON.stringify([
    status.currentReplicas,
    status.desiredReplicas,
    ['Paused', 'DryRun', 'ScalingActive', SIDE_CONDITIONS.above].map(reason),
    reason('AbleToScale') === 'SucceededRescale',
  ]);
}
