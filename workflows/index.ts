export { autoscaler } from './nodes/autoscaler.js';
export { externalMetrics } from './external-metrics/external-metrics.js';
export { gkeNodePool } from './gke-node-pools/gke-node-pool.js';
export { nodeGroup } from './nodes/node-group.js';
export { inventory as gkeCluster, inventory as vpsieCluster } from './nodes/inventory.js';
export { provisioningRequest } from './provisioning-requests/provisioning-request.js';
export { stateMonitor } from './state-monitor/state-monitor.js';
export { vpsieNode } from './nodes/vpsie-node.js';
export { watermark } from './watermark/watermark.js';
