import { findCondition, mergeConditions, type ConditionUpdate } from '../api/conditions.js';
import type { QueryResource, QueryStatus } from '../api/metric-queries.js';
import { keyOf } from '../api/names.js';
import type { Condition, KubeObject } from '../api/object.js';
import { SECOND, toTimestamp } from '../time.js';
import { errorOf } from './overview.js';
import type { Answer, Point } from './query.js';

interface Use {
  /** Empty when nothing asks for the metric. */
  owners: KubeObject[];
  /** Undefined when a valid query is not being sent. */
  reading?: Answer;
}

const PREFIXES: Record<string, string> = {
  HorizontalPodAutoscaler: 'hpa',
  WatermarkPodAutoscaler: 'wpa',
};

const NAME_IGNORED: ConditionUpdate = {
  type: 'FieldsIgnored',
  holds: true,
  reason: 'NoEffect',
  message: 'spec.externalMetricName has no effect: a plain name needs no DatadogMetric',
};

/** The status of a DatadogMetric or a PrometheusMetric, in the form that Datadog's agent writes. */
export function statusOf(resource: QueryResource, use: Use, now: number): QueryStatus {
  const { owners, reading } = use;
  const point = reading && 'value' in reading ? reading : undefined;
  const error = errorOf(reading);
  const active = owners.length > 0;
  const whyNoValue = error ? 'Failed' : 'Unused';
  const reason = point ? 'Fresh' : whyNoValue;
  const updates: ConditionUpdate[] = [
    { type: 'Active', holds: active, reason: active ? 'InUse' : 'Unused' },
    { type: 'Valid', holds: point !== undefined, reason },
    { type: 'Error', holds: error !== undefined, reason, message: error },
    ...(resource.spec.externalMetricName ? [NAME_IGNORED] : []),
  ];
  const lasting = resource.status?.conditions?.filter(
    ({ type }) => type === 'Updated' || updates.some((update) => update.type === type),
  );
  const conditions = mergeConditions(lasting, updates, now);
  const references = owners.flatMap(({ kind = '', metadata }) =>
    PREFIXES[kind] ? `${PREFIXES[kind]}:${keyOf(metadata)}` : [],
  );
  return {
    currentValue: point ? String(point.value) : '',
    autoscalerReferences: [...new Set(references)].sort().join(','),
    conditions: point ? withPointTime(conditions, point) : conditions,
  };
}

function withPointTime(conditions: Condition[], { at }: Point): Condition[] {
  const lastUpdateTime = toTimestamp(at - (at % SECOND));
  const { lastTransitionTime = lastUpdateTime } = findCondition(conditions, 'Updated') ?? {};
  return [
    ...conditions.filter(({ type }) => type !== 'Updated'),
    { type: 'Updated', status: 'True', lastTransitionTime, lastUpdateTime },
  ];
}
