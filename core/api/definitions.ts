import { AUTOSCALER_CONFIG } from './autoscaler-config.js';
import type { ResourceDefinition } from './crd.js';
import { METRIC_QUERY_DEFINITIONS } from './metric-queries.js';
import { GKE_NODE_POOL } from './gke-node-pool.js';
import { API_GROUP } from './names.js';
import { nodeGroupSpec, nodeGroupStatus } from './node-group.js';
import { STATE_MONITOR } from './state-monitor.js';
import { vpsieNodeSpec, vpsieNodeStatus } from './vpsie-node.js';
import { WATERMARK } from './watermark.js';

export const DEFINITIONS: ResourceDefinition[] = [
  {
    group: API_GROUP,
    version: 'v1alpha1',
    kind: 'NodeGroup',
    plural: 'nodegroups',
    shortNames: ['ng', 'ngs'],
    scope: 'Namespaced',
    description: 'A set of machines that grows and shrinks with the pods that need them.',
    spec: nodeGroupSpec,
    status: nodeGroupStatus,
    columns: [
      { name: 'Min', type: 'integer', jsonPath: '.spec.minNodes' },
      { name: 'Max', type: 'integer', jsonPath: '.spec.maxNodes' },
      { name: 'Desired', type: 'integer', jsonPath: '.status.desiredNodes' },
      { name: 'Current', type: 'integer', jsonPath: '.status.currentNodes' },
      { name: 'Ready', type: 'integer', jsonPath: '.status.readyNodes' },
      { name: 'Paused', type: 'boolean', jsonPath: '.spec.paused', priority: 1 },
      { name: 'Monthly Cost', type: 'number', jsonPath: '.status.monthlyCost', priority: 1 },
    ],
    scale: {
      specReplicasPath: '.spec.replicas',
      statusReplicasPath: '.status.currentNodes',
      labelSelectorPath: '.status.selector',
    },
  },
  {
    group: API_GROUP,
    version: 'v1alpha1',
    kind: 'VPSieNode',
    plural: 'vpsienodes',
    shortNames: ['vn', 'vns'],
    scope: 'Namespaced',
    description: 'The record of one machine, from the decision to buy it until it is gone.',
    spec: vpsieNodeSpec,
    status: vpsieNodeStatus,
    columns: [
      { name: 'VPS ID', type: 'integer', jsonPath: '.spec.vpsieInstanceID' },
      { name: 'Node', type: 'string', jsonPath: '.status.nodeName' },
      { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
      { name: 'Instance Type', type: 'string', jsonPath: '.spec.instanceType' },
      { name: 'NodeGroup', type: 'string', jsonPath: '.spec.nodeGroupName' },
      { name: 'Why', type: 'string', jsonPath: '.status.verdict.reason', priority: 1 },
    ],
  },
  GKE_NODE_POOL,
  STATE_MONITOR,
  ...METRIC_QUERY_DEFINITIONS,
  WATERMARK,
  AUTOSCALER_CONFIG,
];
