// Datadog's WatermarkPodAutoscaler, field for field. A cluster may have Datadog's own CRD in place
// of ours, so nothing is added to the spec, and the worker checks every spec again.
import { z } from 'zod';
import { parseQuantity } from '../scheduling/quantity.js';
import { conditionPath, type ResourceDefinition } from './crd.js';
import { conditions, count, optional, quantity } from './fields.js';
import { requirement, stringMap, text, timestamp } from './fields.js';
import type { Stored } from './object.js';
import { withRules } from './rules.js';

/** These names become part of a URL's path. */
const pathSegment = text(/^[^/%]+$/, 'must not be empty, or contain / or %', 253);

/** Manifests write 0.01, "0.01" and 10m alike, and no one type of a CRD takes all three. */
function decimal(range: string, allows: (value: number) => boolean): z.ZodType<string | number> {
  const isValid = (value: unknown): boolean =>
    ['string', 'number'].includes(typeof value) &&
    allows((parseQuantity(value as string | number, 3) ?? NaN) / 1000);
  return z
    .any()
    .refine(isValid, `must be a number ${range}`)
    .meta({ 'x-kubernetes-preserve-unknown-fields': true });
}

const selector = z.strictObject({
  matchLabels: stringMap.optional(),
  matchExpressions: z.array(requirement).optional(),
});

const marks = z.strictObject({
  highWatermark: quantity.optional().describe('Scale up above this value. Unset: lowWatermark.'),
  lowWatermark: quantity.optional().describe('Scale down below this value. Unset: highWatermark.'),
});

function withMarkRules<S extends z.ZodType<z.output<typeof marks>>>(source: S): S {
  return withRules(
    source,
    {
      cel: 'has(self.highWatermark) || has(self.lowWatermark)',
      holds: ({ highWatermark, lowWatermark }) => (highWatermark ?? lowWatermark) !== undefined,
      message: 'set highWatermark, lowWatermark or both',
    },
    {
      field: 'lowWatermark',
      cel: '!has(self.highWatermark) || !has(self.lowWatermark) || !quantity(string(self.lowWatermark)).isGreaterThan(quantity(string(self.highWatermark)))',
      holds: ({ highWatermark = '', lowWatermark = '' }) =>
        (parseQuantity(lowWatermark, 3) ?? 0) <= (parseQuantity(highWatermark, 3) ?? Infinity),
      message: 'lowWatermark must not be above highWatermark',
    },
  );
}

const metric = withRules(
  z.strictObject({
    type: z.enum(['External', 'Resource']),
    external: withMarkRules(marks.extend({ metricName: pathSegment, metricSelector: selector }))
      .optional()
      .describe('A value from external.metrics.k8s.io.'),
    resource: withMarkRules(
      marks.extend({
        name: z.string().describe('cpu or memory.'),
        metricSelector: selector.describe("Which of the target's pods count."),
      }),
    )
      .optional()
      .describe("The pods' usage, from metrics.k8s.io, in cores or bytes."),
  }),
  {
    field: 'type',
    cel: "has(self.external) == (self.type == 'External') && has(self.resource) == (self.type == 'Resource')",
    holds: ({ type, external, resource }) =>
      Boolean(external) === (type === 'External') && Boolean(resource) === (type === 'Resource'),
    message: 'type External goes with external, and type Resource with resource',
  },
);

const fields = z.strictObject({
  scaleTargetRef: z
    .strictObject({
      apiVersion: z
        .string()
        .regex(/^([a-z0-9][-a-z0-9.]*[/])?[a-z0-9]*$/, 'must be such as apps/v1')
        .optional()
        .describe('Unset: apps/v1.'),
      kind: z.string().min(1),
      name: pathSegment,
    })
    .describe('Anything in this namespace that has a scale subresource.'),
  minReplicas: optional.positive('Unset: 1.'),
  maxReplicas: z.int32().min(1),
  metrics: z.array(metric).max(32).optional().describe('The one that asks for most replicas wins.'),
  recommender: z
    .record(z.string(), z.unknown())
    .meta({ 'x-kubernetes-preserve-unknown-fields': true, additionalProperties: undefined })
    .optional()
    .describe('Not supported: ScalingActive is False, and says so.'),
  algorithm: z
    .enum(['absolute', 'average'])
    .optional()
    .describe('average divides the value by the ready replicas. Unset: absolute.'),
  tolerance: decimal('from 0 to 1', (value) => value >= 0 && value <= 1)
    .optional()
    .describe('Widens both watermarks by this fraction. Unset or 0: 0.1.'),
  scaleUpLimitFactor: decimal('of 0 or more', (value) => value >= 0)
    .optional()
    .describe('The percentage of replicas that one step may add; 0 forbids any. Unset: 50.'),
  scaleDownLimitFactor: decimal('from 0 to under 100', (value) => value >= 0 && value < 100)
    .optional()
    .describe('The percentage that one step may remove; 0 forbids any. Unset: 20.'),
  upscaleForbiddenWindowSeconds: optional.count('Scale-up cooldown. Unset or 0: 60.'),
  downscaleForbiddenWindowSeconds: optional.count('Scale-down cooldown. Unset or 0: 300.'),
  upscaleDelayAboveWatermarkSeconds: optional.count(
    'How long the value must stay above the high mark.',
  ),
  downscaleDelayBelowWatermarkSeconds: optional.count('How long it must stay below the low mark.'),
  readinessDelaySeconds: optional.count(
    'How long a pod that is starting on a node counts as ready.',
  ),
  minAvailableReplicaPercentage: optional.percentage(
    'With a smaller share of the pods ready, nothing is scaled.',
  ),
  replicaScalingAbsoluteModulo: optional.positive(
    'Proposals are rounded up to a multiple of this.',
  ),
  convergeTowardsWatermark: z
    .enum(['', 'highwatermark', 'lowwatermark'])
    .optional()
    .describe('Between the watermarks, keep scaling towards this one.'),
  dryRun: optional.boolean('Report each scaling decision without applying it.'),
  tolerateZero: optional.boolean('Scale on an external value of 0. Unset: false.'),
});

export const watermarkSpec = withRules(
  fields,
  {
    field: 'minReplicas',
    cel: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas',
    holds: ({ minReplicas = 1, maxReplicas }) => minReplicas <= maxReplicas,
    message: 'minReplicas must not be above maxReplicas',
  },
  {
    field: 'metrics',
    cel: '(has(self.metrics) && size(self.metrics) > 0) != has(self.recommender)',
    holds: ({ metrics = [], recommender }) => metrics.length > 0 !== Boolean(recommender),
    message: 'give at least one metric, and no recommender beside it',
  },
);

const currentMetric = z.object({
  type: z.string(),
  external: z
    .object({
      metricName: z.string(),
      metricSelector: selector.optional(),
      currentValue: z.string(),
    })
    .optional(),
  resource: z.object({ name: z.string(), currentAverageValue: z.string() }).optional(),
});

export const watermarkStatus = z
  .object({
    observedGeneration: z.int(),
    currentReplicas: count,
    desiredReplicas: count.describe('The next count, even while a window or a delay prevents it.'),
    currentMetrics: z.array(currentMetric).describe('The values compared to the watermarks.'),
    lastScaleTime: timestamp.describe('Both forbidden windows are counted from here.'),
    scalingEventsCount: count,
    lastConditionType: z.string().describe('The condition that changed last.'),
    lastConditionState: z.string(),
    conditions,
  })
  .partial();

export type WatermarkSpec = z.output<typeof watermarkSpec>;
export type WatermarkStatus = z.output<typeof watermarkStatus>;
export type Watermark = Stored<WatermarkSpec, WatermarkStatus>;

export const WATERMARK: ResourceDefinition = {
  group: 'datadoghq.com',
  version: 'v1alpha1',
  kind: 'WatermarkPodAutoscaler',
  plural: 'watermarkpodautoscalers',
  shortNames: ['wpa'],
  scope: 'Namespaced',
  description: 'Scales a workload to keep a metric between two watermarks.',
  spec: watermarkSpec,
  status: watermarkStatus,
  columns: [
    { name: 'Active', type: 'string', jsonPath: conditionPath('ScalingActive') },
    {
      name: 'Value',
      type: 'string',
      jsonPath: ".status.currentMetrics[0].*['currentValue','currentAverageValue']",
    },
    { name: 'Low', type: 'string', jsonPath: '.spec..lowWatermark' },
    { name: 'High', type: 'string', jsonPath: '.spec..highWatermark' },
    { name: 'Min', type: 'integer', jsonPath: '.spec.minReplicas' },
    { name: 'Max', type: 'integer', jsonPath: '.spec.maxReplicas' },
    { name: 'Replicas', type: 'integer', jsonPath: '.status.currentReplicas' },
    { name: 'Desired', type: 'integer', jsonPath: '.status.desiredReplicas' },
    { name: 'Dry Run', type: 'string', jsonPath: conditionPath('DryRun'), priority: 1 },
    { name: 'Last Scale', type: 'date', jsonPath: '.status.lastScaleTime' },
  ],
};
