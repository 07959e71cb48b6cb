import { externalMetrics } from './external-metrics/module.js';
import type { FeatureModule } from './feature.js';
import { nodePools } from './gke-node-pools/module.js';
import { nodeScaling } from './nodes/module.js';
import { provisioningRequests } from './provisioning-requests/module.js';
import { stateMonitor } from './state-monitor/module.js';
import { watermark } from './watermark/module.js';

/** All that a worker can do. Its flags choose among them. */
export const FEATURES: FeatureModule[] = [
  nodeScaling,
  provisioningRequests,
  nodePools,
  stateMonitor,
  externalMetrics,
  watermark,
];
