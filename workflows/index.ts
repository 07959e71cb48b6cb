export { autoscaler } from './autoscaler.js';
export { nodeGroup } from './node-group.js';
export { vpsieCluster } from './vpsie-cluster.js';
export { vpsieNode } from './vpsie-node.js';
