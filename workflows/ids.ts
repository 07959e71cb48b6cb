import { locationKey } from '../core/fleet/location.js';
import { keyOf, type ObjectName } from '../core/api/names.js';
import { PROVIDERS } from '../providers/registry.js';

/** A workflow's id is its lock: Temporal runs at most one workflow under each. */
export const WorkflowId = {
  autoscaler: 'autoscaler',
  externalMetrics: 'external-metrics',
  nodeGroup: (group: ObjectName): string => `nodegroup/${keyOf(group)}`,
  gkeNodePool: (pool: ObjectName): string => `gkenodepool/${keyOf(pool)}`,
  provisioningRequest: (request: ObjectName): string => `provisioningrequest/${keyOf(request)}`,
  stateMonitor: (name: string): string => `statemonitor/${name}`,
  vpsieNode: (record: ObjectName): string => `node/${keyOf(record)}`,
  watermark: (watermark: ObjectName): string => `watermark/${keyOf(watermark)}`,
  inventory: locationKey,
};

/** The workflow types of each feature. */
export const WorkflowTypes = {
  nodeScaling: [
    'autoscaler',
    'nodeGroup',
    'vpsieNode',
    ...PROVIDERS.map((provider) => provider.inventoryWorkflowType),
  ],
  nodePools: ['gkeNodePool'],
  provisioningRequests: ['provisioningRequest'],
  stateMonitor: ['stateMonitor'],
  externalMetrics: ['externalMetrics'],
  watermark: ['watermark'],
};
