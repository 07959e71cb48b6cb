// What one cycle of a WatermarkPodAutoscaler leaves on its status.
import { findCondition, mergeConditions, type ConditionUpdate } from '../api/conditions.js';
import type { Watermark, WatermarkStatus } from '../api/watermark.js';
import { toTimestamp } from '../time.js';
import { isDue, SIDE_CONDITIONS, type Decision } from './watermark-decision.js';
import type { Proposal } from './watermark-proposal.js';
import { isPaused, type Obstacle } from './watermark-rules.js';

/** A cycle ends in a decision or at an obstacle. `currentReplicas` is unknown without a target. */
export type Cycle = { currentReplicas?: number } & (
  { decision: Decision; obstacle?: undefined } | { decision?: undefined; obstacle: Obstacle }
);

type CurrentMetric = NonNullable<WatermarkStatus['currentMetrics']>[number];

/** Datadog's features that are asked for by annotation, and that we do not have. */
const IGNORED_ANNOTATIONS = /^wpa\.datadoghq\.com\/(?!skip-owner-check$)/;

const POSITIONS: Record<Proposal['position'], string> = {
  above: 'above the high watermark',
  below: 'below the low watermark',
  within: 'between the watermarks',
  zero: '0, which is believed only with tolerateZero',
};

/** Whether the target is to be scaled now. */
export function scales(watermark: Watermark, decision: Decision): boolean {
  return isDue(decision) && !isPaused(watermark) && !watermark.spec.dryRun;
}

export function statusAfter(watermark: Watermark, cycle: Cycle, now: number): WatermarkStatus {
  const { status: old = {}, metadata } = watermark;
  const { decision, currentReplicas = old.currentReplicas ?? 0 } = cycle;
  const updates = [...modeConditions(watermark), ...cycleConditions(watermark, cycle)];
  const conditions = mergeConditions(old.conditions, updates, now);
  const changed = conditions.findLast(
    ({ type, status }) => (findCondition(old.conditions, type)?.status ?? 'False') !== status,
  );
  // A dry run starts the windows too, so that it steps at the pace that a real one would.
  const startsWindows = decision && !isPaused(watermark) && (isDue(decision) || !old.lastScaleTime);
  const steps = Number(decision !== undefined && scales(watermark, decision));
  return {
    observedGeneration: metadata.generation,
    currentReplicas,
    desiredReplicas: decision?.replicas ?? currentReplicas,
    currentMetrics: decision?.proposals.map(currentMetric),
    lastScaleTime: startsWindows ? toTimestamp(now) : old.lastScaleTime,
    scalingEventsCount: (old.scalingEventsCount ?? 0) + steps,
    lastConditionType: changed?.type ?? old.lastConditionType,
    lastConditionState: changed?.status ?? old.lastConditionState,
    conditions,
  };
}

/** Such as "queue.depth is 8.6, above the high watermark". */
export function describeCause({ from, replicas, limitedBy, leading }: Decision): string {
  if (limitedBy === 'TooManyReplicas' && replicas < from) return `maxReplicas is ${replicas}`;
  if (limitedBy === 'TooFewReplicas' && replicas > from) return `minReplicas is ${replicas}`;
  const { sample, value, position } = leading;
  const amount = position === 'zero' ? '' : `${Math.trunc(value) / 1000}, `;
  return `${sample.metric.name} is ${amount}${POSITIONS[position]}`;
}

function currentMetric({ sample, value }: Proposal): CurrentMetric {
  const { type, name, selector } = sample.metric;
  const whole = BigInt(Math.trunc(value));
  const quantity = whole % 1000n === 0n ? `${whole / 1000n}` : `${whole}m`;
  if (type === 'Resource') return { type, resource: { name, currentAverageValue: quantity } };
  const metricSelector = selector as { matchLabels?: Record<string, string> };
  return { type, external: { metricName: name, metricSelector, currentValue: quantity } };
}

function modeConditions(watermark: Watermark): ConditionUpdate[] {
  const flag = (type: string, holds: boolean, message: string): ConditionUpdate =>
    holds ? { type, holds, reason: type, message } : { type, holds, reason: `Not${type}` };
  const annotations = Object.keys(watermark.metadata.annotations ?? {});
  const ignored = annotations.filter((key) => IGNORED_ANNOTATIONS.test(key)).join(', ');
  return [
    flag('DryRun', Boolean(watermark.spec?.dryRun), 'Steps are reported, and not taken'),
    flag('Paused', isPaused(watermark), 'No step is taken until it is resumed'),
    flag('FieldsIgnored', ignored !== '', `These annotations have no effect: ${ignored}`),
  ];
}

function cycleConditions(watermark: Watermark, { decision, obstacle }: Cycle): ConditionUpdate[] {
  if (obstacle) {
    // Above and Below are cleared too, so that a delay counts only time in which the value was known.
    const sides = Object.values(SIDE_CONDITIONS);
    const types = ['AbleToScale', 'ScalingLimited', 'ConvergeToWatermark', ...sides];
    const { reason, message } = obstacle;
    const cleared = types.map((type) => ({ type, holds: false, reason }));
    return [...cleared, { type: 'ScalingActive', holds: false, reason, message }];
  }
  const { leading, limitedBy, from, replicas } = decision;
  const { position, sample } = leading;
  const message = `${sample.metric.name} is ${POSITIONS[position]}`;
  const reason = { above: 'Above', below: 'Below', within: 'Within', zero: 'Zero' }[position];
  const converging = position === 'within' && leading.replicas !== from;
  return [
    { type: 'ScalingActive', holds: true, reason: 'ValidMetricFound', message },
    ableToScale(watermark, decision),
    {
      type: 'ScalingLimited',
      holds: limitedBy !== undefined,
      reason: limitedBy ?? 'DesiredWithinRange',
      message: limitedBy && `The step ends at ${replicas} replicas`,
    },
    { type: 'ConvergeToWatermark', holds: converging, reason },
    { type: SIDE_CONDITIONS.above, holds: position === 'above', reason },
    { type: SIDE_CONDITIONS.below, holds: position === 'below', reason },
  ];
}

function ableToScale(watermark: Watermark, decision: Decision): ConditionUpdate {
  const { wait, replicas } = decision;
  const type = 'AbleToScale';
  if (isPaused(watermark)) return { type, holds: false, reason: 'Paused' };
  if (wait) {
    const message = `Not before ${toTimestamp(wait.until)}`;
    return { type, holds: false, reason: wait.reason, message };
  }
  if (!scales(watermark, decision)) return { type, holds: true, reason: 'ReadyForScale' };
  return { type, holds: true, reason: 'SucceededRescale', message: `Scaled to ${replicas}` };
}
