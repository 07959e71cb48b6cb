import { z } from 'zod';
import type { ResourceDefinition } from './crd.js';
import { conditions, count, DNS_LABEL, optional, text, timestamp } from './fields.js';
import { API_GROUP } from './names.js';
import { nodeGroupSpec } from './node-group.js';
import type { KubeObject } from './object.js';
import { notAbove, withRules } from './rules.js';

const group = nodeGroupSpec.shape;

const nodeGroupDefaults = withRules(
  z.strictObject({
    namespace: text(`^(${DNS_LABEL})?$`, 'must be the name of a namespace')
      .optional()
      .describe('Where dynamic groups are made. Default kube-system.'),
    minNodes: group.minNodes.optional().describe('For dynamic groups. Default 1.'),
    maxNodes: group.maxNodes.optional().describe('For dynamic groups. Default 10.'),
    notes: group.notes.describe('For dynamic groups.'),
    resourceIdentifier: group.resourceIdentifier,
    datacenterID: group.datacenterID,
    kubeSizeID: optional.count('For groups that name no size. 0 is the same as none.'),
    offeringIDs: group.offeringIDs.describe('For groups that name no size.'),
    labels: group.labels.describe('Each is added to the groups that do not set its key.'),
    taints: group.taints.describe('For groups that have no `taints` field.'),
    scaleUpPolicy: group.scaleUpPolicy,
    scaleDownPolicy: group.scaleDownPolicy,
    costOptimization: group.costOptimization,
    project: group.project,
    osImageID: group.osImageID,
    sshKeyIDs: group.sshKeyIDs,
    tags: group.tags,
    spotConfig: group.spotConfig.describe('No effect.'),
    kubernetesVersion: optional.string("No effect: workers get their cluster's."),
  }),
  notAbove('minNodes', 'maxNodes'),
);

const globalSettings = z.strictObject({
  maxClusterWorkers: optional.count(
    'A cap on all nodes but the control plane, ours or not. Default 0: no cap.',
  ),
  maxConcurrentScaleUps: optional.positive(
    'Buy no more while this many machines are being provisioned. Default: no limit.',
  ),
  maxConcurrentScaleDowns: optional.positive(
    'Start no removal while this many machines are being removed. Default: no limit.',
  ),
  scaleUpCooldownSeconds: optional.count(
    "The pause between a group's rounds of purchases. Default 0.",
  ),
  scaleDownCooldownSeconds: optional.count(
    "The default of every group's scaleDownPolicy.cooldownSeconds, up to 3600.",
  ),
  unschedulablePodGracePeriodSeconds: optional.count(
    'No machine is bought for a younger pod. Default 0.',
  ),
  podEvictionTimeoutSeconds: optional.count(
    "The default of every group's disruption.drain.timeout. 0 is the same as none.",
  ),
  nodeReadyTimeoutSeconds: count
    .min(60)
    .optional()
    .describe('A machine whose Node is not Ready by then is Failed. Default: --join-timeout.'),
  enableDynamicNodeGroupCreation: optional.boolean(
    'Create a NodeGroup for pending pods that no group suits. Default false.',
  ),
  enableRebalancing: optional.boolean("The default of every group's costOptimization.enabled."),
});

const spec = z.strictObject({
  nodeGroupDefaults: nodeGroupDefaults
    .optional()
    .describe('Fills what a NodeGroup leaves out, without writing to it.'),
  globalSettings: globalSettings.optional(),
});

const status = z
  .object({
    active: z.boolean().describe('Only the AutoscalerConfig named `default` is active.'),
    message: z.string(),
    lastUpdated: timestamp,
    observedGeneration: z.int(),
    conditions,
  })
  .partial();

export type GroupDefaults = z.infer<typeof nodeGroupDefaults>;
export type GlobalSettings = z.infer<typeof globalSettings>;

export interface AutoscalerConfig extends KubeObject {
  spec?: z.infer<typeof spec>;
  status?: z.infer<typeof status>;
}

export const AUTOSCALER_CONFIG: ResourceDefinition = {
  group: API_GROUP,
  version: 'v1alpha1',
  kind: 'AutoscalerConfig',
  plural: 'autoscalerconfigs',
  shortNames: ['asc'],
  scope: 'Cluster',
  description: 'Limits for the whole cluster, and defaults for its NodeGroups.',
  spec,
  status,
  columns: [
    { name: 'MaxWorkers', type: 'integer', jsonPath: '.spec.globalSettings.maxClusterWorkers' },
    { name: 'MinNodes', type: 'integer', jsonPath: '.spec.nodeGroupDefaults.minNodes' },
    { name: 'MaxNodes', type: 'integer', jsonPath: '.spec.nodeGroupDefaults.maxNodes' },
    {
      name: 'DynamicCreation',
      type: 'boolean',
      jsonPath: '.spec.globalSettings.enableDynamicNodeGroupCreation',
    },
    { name: 'Active', type: 'boolean', jsonPath: '.status.active' },
  ],
};
