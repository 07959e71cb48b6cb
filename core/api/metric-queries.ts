// Two resources that give a query a name, by which HPAs and WatermarkPodAutoscalers ask for it.
import { z } from 'zod';
import { conditionPath, type Column, type ResourceDefinition } from './crd.js';
import { conditions, optional } from './fields.js';
import { API_GROUP } from './names.js';
import type { Stored } from './object.js';

const query = z.string().min(1).max(6000);

const datadogSpec = z.strictObject({
  query: query.describe('One Datadog query that gives one series.'),
  maxAge: optional.duration(
    "An older point is stale. Default: the provider's max_age, or three rollups.",
  ),
  timeWindow: optional.duration(
    'How far back to query. Default: maxAge. Never less than bucket_size or max_age.',
  ),
  externalMetricName: optional.string(
    "No effect. Datadog's agent sets it on the objects that it generates.",
  ),
});

const prometheusSpec = z.strictObject({
  query: query.describe('A PromQL expression that gives a scalar, or a vector of one series.'),
});

const status = z
  .object({
    currentValue: z.string().describe('What is being served. Empty unless Valid.'),
    autoscalerReferences: z.string().describe('Who asks for it, such as hpa:shop/web.'),
    conditions: conditions.describe(
      'Active, Valid, Error, and Updated, whose lastUpdateTime is the time of the point.',
    ),
  })
  .partial();

export type QueryStatus = z.infer<typeof status>;
/** Either kind. Datadog's own CRD does not require a query. */
export type QueryResource = Stored<Partial<z.infer<typeof datadogSpec>>, QueryStatus>;

const columns: Column[] = [
  { name: 'Active', type: 'string', jsonPath: conditionPath('Active') },
  { name: 'Valid', type: 'string', jsonPath: conditionPath('Valid') },
  { name: 'Value', type: 'string', jsonPath: '.status.currentValue' },
  { name: 'References', type: 'string', jsonPath: '.status.autoscalerReferences' },
  { name: 'Updated', type: 'date', jsonPath: conditionPath('Updated', 'lastUpdateTime') },
  { name: 'Error', type: 'string', jsonPath: conditionPath('Error', 'message'), priority: 1 },
];

const shared = {
  version: 'v1alpha1',
  scope: 'Namespaced' as const,
  shortNames: [],
  status,
  columns,
};

export const METRIC_QUERY_DEFINITIONS: ResourceDefinition[] = [
  {
    ...shared,
    group: 'datadoghq.com',
    kind: 'DatadogMetric',
    plural: 'datadogmetrics',
    description: 'A Datadog query, served as the external metric `datadogmetric@namespace:name`.',
    spec: datadogSpec,
  },
  {
    ...shared,
    group: API_GROUP,
    kind: 'PrometheusMetric',
    plural: 'prometheusmetrics',
    description: 'A PromQL query, served as the external metric `prometheusmetric@namespace:name`.',
    spec: prometheusSpec,
  },
];
