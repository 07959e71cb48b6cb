export { autoscaler } from './autoscaler.js';
export { externalMetrics } from './external-metrics.js';
export { gkeNodePool } from './gke-node-pool.js';
export { nodeGroup } from './node-group.js';
export { ledger as gkeCluster, ledger as vpsieCluster } from './ledger.js';
export { stateMonitor } from './state-monitor.js';
export { vpsieNode } from './vpsie-node.js';
export { watermark } from './watermark.js';
