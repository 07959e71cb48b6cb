export { autoscaler } from './autoscaler.js';
export { nodeGroup } from './node-group.js';
export { stateMonitor } from './state-monitor.js';
export { vpsieCluster } from './vpsie-cluster.js';
export { vpsieNode } from './vpsie-node.js';
