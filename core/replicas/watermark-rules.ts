// A WatermarkPodAutoscaler's spec with its defaults filled in. Amounts are in thousandths.
import { watermarkSpec, type Watermark, type WatermarkSpec } from '../api/watermark.js';
import type { LabelSelector, Quantity } from '../scheduling/objects.js';
import { parseQuantity } from '../scheduling/quantity.js';
import { SECOND } from '../time.js';

/** This is an annotation, since Datadog's CRD would drop a field of ours. */
export const PAUSED = 'autoscaler.vpsie.com/paused';

export interface MetricRule {
  type: 'External' | 'Resource';
  name: string;
  selector: LabelSelector;
  low: number;
  high: number;
}

interface DirectionRules {
  /** In thousandths of a percent. */
  limit: number;
  /** In milliseconds, like `delay`. */
  window: number;
  delay: number;
}

export interface Rules {
  metrics: MetricRule[];
  min: number;
  max: number;
  average: boolean;
  tolerance: number;
  tolerateZero: boolean;
  modulo: number;
  converge: WatermarkSpec['convergeTowardsWatermark'];
  up: DirectionRules;
  down: DirectionRules;
  readinessDelay: number;
  minReadyPercent: number;
}

/** Why a cycle ends without a decision. The reason goes on the ScalingActive condition. */
export class Obstacle extends Error {
  override name = 'Obstacle';

  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function isPaused({ metadata }: Watermark): boolean {
  return metadata.annotations?.[PAUSED] === 'true';
}

export function rulesOf(unchecked: unknown): Rules {
  const spec = checked(unchecked);
  return {
    metrics: (spec.metrics ?? []).map(metricRule),
    min: spec.minReplicas ?? 1,
    max: spec.maxReplicas,
    average: spec.algorithm === 'average',
    tolerance: thousandths(spec.tolerance ?? 0) || 100,
    tolerateZero: spec.tolerateZero ?? false,
    modulo: spec.replicaScalingAbsoluteModulo ?? 1,
    converge: spec.convergeTowardsWatermark,
    up: {
      limit: thousandths(spec.scaleUpLimitFactor ?? 50),
      window: (spec.upscaleForbiddenWindowSeconds || 60) * SECOND,
      delay: (spec.upscaleDelayAboveWatermarkSeconds ?? 0) * SECOND,
    },
    down: {
      limit: thousandths(spec.scaleDownLimitFactor ?? 20),
      window: (spec.downscaleForbiddenWindowSeconds || 300) * SECOND,
      delay: (spec.downscaleDelayBelowWatermarkSeconds ?? 0) * SECOND,
    },
    readinessDelay: (spec.readinessDelaySeconds ?? 0) * SECOND,
    minReadyPercent: spec.minAvailableReplicaPercentage ?? 0,
  };
}

function checked(unchecked: unknown): WatermarkSpec {
  const { data: spec, error } = watermarkSpec.safeParse(unchecked);
  if (error) {
    const problems = error.issues.map(
      ({ path, message }) => `${['spec', ...path].join('.')}: ${message}`,
    );
    throw new Obstacle('FailedSpecCheck', problems.join('; '));
  }
  if (!spec.recommender) return spec;
  throw new Obstacle('RecommenderNotSupported', 'spec.recommender is not supported: use metrics');
}

function metricRule(metric: NonNullable<WatermarkSpec['metrics']>[number]): MetricRule {
  const { type, external, resource } = metric;
  const { highWatermark, lowWatermark, metricSelector = {} } = external ?? resource ?? {};
  return {
    type,
    name: external?.metricName ?? resource?.name ?? '',
    selector: metricSelector,
    low: thousandths(lowWatermark ?? highWatermark ?? 0),
    high: thousandths(highWatermark ?? lowWatermark ?? 0),
  };
}

function thousandths(quantity: Quantity): number {
  const amount = parseQuantity(quantity, 3);
  if (amount !== undefined) return amount;
  throw new Obstacle('FailedSpecCheck', `${quantity} is not a quantity such as 500m, 2 or 4Gi`);
}
