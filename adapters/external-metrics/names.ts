import type { SourceName } from '../../core/external-metrics/query.js';
import { Resource, type ResourceType } from '../kubernetes/paths.js';

export const QUERY_RESOURCES: Record<SourceName, ResourceType> = {
  Datadog: Resource.datadogMetrics,
  Prometheus: Resource.prometheusMetrics,
};

/** The number is fixed, so that RBAC can name the ConfigMaps that the worker may write. */
const SHARDS = 8;

export function shardNames(storeName: string): string[] {
  return Array.from({ length: SHARDS }, (_, index) => `${storeName}-${index}`);
}
