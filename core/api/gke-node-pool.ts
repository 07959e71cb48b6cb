import { z } from 'zod';
import { conditionPath, type ResourceDefinition } from './crd.js';
import { conditions, count, deletionPolicy, labelValue } from './fields.js';
import { optional, timestamp } from './fields.js';
import { gkeName, gkeSite } from './gke-fields.js';
import { googleName, machineFields, management, upgradeSettings } from './gke-pool-fields.js';
import { API_GROUP } from './names.js';
import type { Stored } from './object.js';
import { notAbove, withRules, type Rule } from './rules.js';

const POOL_NAME = '^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$';
const MOST_PER_ZONE = 1000;

const perZone = count.max(MOST_PER_ZONE);

const autoscaling = withRules(
  z.strictObject({
    minNodes: perZone.optional().describe('Per zone. Default 0.'),
    maxNodes: perZone.min(1).optional().describe('Per zone.'),
    totalMinNodes: optional.count('For the whole pool, in place of minNodes.'),
    totalMaxNodes: optional.positive('For the whole pool, in place of maxNodes.'),
    locationPolicy: z.enum(['BALANCED', 'ANY']).optional().describe('Default BALANCED.'),
  }),
  {
    cel: 'has(self.maxNodes) ? !has(self.totalMinNodes) && !has(self.totalMaxNodes) : has(self.totalMaxNodes) && !has(self.minNodes)',
    holds: ({ minNodes, maxNodes, totalMinNodes, totalMaxNodes }) =>
      maxNodes === undefined
        ? totalMaxNodes !== undefined && minNodes === undefined
        : (totalMinNodes ?? totalMaxNodes) === undefined,
    message: 'must have maxNodes or totalMaxNodes, and may not mix bounds per zone with total ones',
  },
  notAbove('minNodes', 'maxNodes'),
  notAbove('totalMinNodes', 'totalMaxNodes'),
);

const policyFields = {
  allowReplacement: z
    .boolean()
    .describe('Drain, delete and create the pool for a change that needs it. Default false.'),
  adoptExisting: z
    .boolean()
    .describe(
      'Take over a pool that exists already. It keeps every setting that the spec leaves out, so the defaults of other fields do not apply. Default false.',
    ),
  deletionPolicy: deletionPolicy.describe(
    'What deleting this resource does to the pool. Default Delete, and Retain for an adopted pool.',
  ),
  drain: z.strictObject({
    timeout: optional.duration(
      'A drain that empties no node for this long is undone. Default 10m.',
    ),
    deleteEmptyDirData: optional.boolean(
      'Evict pods with emptyDir volumes, whose data is lost. Default false.',
    ),
    force: optional.boolean(
      'Go ahead whatever blocks a change, and at the timeout delete the pods that are left, PDB or not. Default false.',
    ),
  }),
};

export const gkeNodePoolSpec = withRules(
  z
    .strictObject({
      clusterProjectId: gkeSite.shape.project,
      clusterName: gkeName.describe('The cluster that the pool belongs to.'),
      clusterLocation: gkeName.describe('Needed only if two clusters of the project share a name.'),
      nodePoolName: gkeName.describe(
        "Default: this resource's name. A change needs a replacement.",
      ),
      id: labelValue.describe('Becomes the label resource_id.'),
      org: labelValue.describe('Becomes the label organization.'),
      env: labelValue.describe('Becomes the label environment.'),
      nodeCount: perZone.describe('Per zone. If a NodeGroup scales the pool, only its first size.'),
      autoscaling: autoscaling.describe("GKE's own autoscaler, in place of nodeCount."),
      nodeLocations: z
        .array(googleName('us-central1-a'))
        .min(1)
        .max(16)
        .describe("The pool's zones. Unset: the cluster's."),
      ...machineFields,
      management,
      upgradeSettings,
      ...policyFields,
    })
    .partial()
    .required({ clusterProjectId: true, clusterName: true }),
  {
    cel: 'has(self.nodeCount) ? !has(self.autoscaling) : has(self.autoscaling) || has(self.adoptExisting) && self.adoptExisting',
    holds: ({ nodeCount, autoscaling, adoptExisting = false }) =>
      nodeCount === undefined ? autoscaling !== undefined || adoptExisting : !autoscaling,
    message: 'must have exactly one of nodeCount and autoscaling, or neither with adoptExisting',
  },
);

/** The resource's name becomes a label, and by default the pool's name. */
const NAME_RULE: Rule<unknown> = {
  cel: `size(self.metadata.name) <= 63 && (has(self.spec.nodePoolName) || self.metadata.name.matches('${POOL_NAME}'))`,
  holds(manifest) {
    const { metadata, spec } = manifest as GkeNodePool;
    const namesPool = spec.nodePoolName !== undefined || new RegExp(POOL_NAME).test(metadata.name);
    return metadata.name.length <= 63 && namesPool;
  },
  message:
    'must be up to 40 lower-case letters, digits and -, starting with a letter (up to 63 with spec.nodePoolName)',
};

/** The same rule for a whole manifest that is checked offline. */
export function withNameRule<S extends z.ZodType>(manifest: S): S {
  const { holds, message } = NAME_RULE;
  return manifest.refine(holds, { message, path: ['metadata', 'name'] });
}

const keys = z.array(z.string());

const retry = z.object({
  at: timestamp,
  failures: count,
  generation: z.int(),
  reason: z.string(),
  message: z.string(),
  step: optional.string('The request that failed.'),
  afterDrain: optional.boolean('Nodes had been drained for it.'),
});

export const gkeNodePoolStatus = z
  .object({
    nodePoolName: z.string(),
    instanceGroupUrls: z.array(z.string()).describe('One managed instance group for each zone.'),
    currentNodeCount: count.describe('In all zones together.'),
    minNodes: count.describe('As in the spec; nodeCount, for a fixed pool.'),
    maxNodes: count.describe('As in the spec; nodeCount, for a fixed pool.'),
    observedGeneration: z.int(),
    conditions,
    claim: z
      .object({
        project: z.string(),
        location: z.string(),
        cluster: z.string(),
        pool: z.string(),
        origin: z.enum(['Created', 'Adopted']).optional().describe('How it became ours.'),
        established: z.boolean().describe('It has been seen running, or was adopted.'),
        madeFrom: optional.string(
          'A digest of the fixed settings that we asked for, until it is seen with them.',
        ),
      })
      .describe('The pool that is ours, recorded before it is created.'),
    applied: z
      .object({
        nodeLabels: keys,
        resourceLabels: keys,
        taints: keys,
        networkTags: keys,
        sysctls: keys,
      })
      .describe('The keys of the entries that we gave the pool. No other entry is ever taken out.'),
    adoptedSettings: z
      .string()
      .describe("An adopted pool's settings as JSON, for a pool that is made in its place."),
    initialNodeCount: count.describe(
      'Set once a NodeGroup has scaled the pool. While nodeCount equals it, the size is left alone.',
    ),
    operation: z
      .object({ name: z.string(), step: optional.string('What we asked of it.') })
      .describe("Google's operation that is being waited for."),
    draining: z.boolean().describe('The autoscaler may have cordoned nodes of the pool.'),
    drain: z
      .object({
        step: z.string().describe('The request that follows it.'),
        instances: optional.strings('Those that a lower nodeCount takes out.'),
      })
      .describe('The drain that is under way.'),
    pausedAutoscaling: z
      .object({
        enabled: z.boolean(),
        minNodeCount: optional.count(),
        maxNodeCount: optional.count(),
        totalMinNodeCount: optional.count(),
        totalMaxNodeCount: optional.count(),
        locationPolicy: optional.string(),
        autoprovisioned: optional.boolean(),
      })
      .describe("The settings of GKE's autoscaler, while it is turned off for a drain."),
    undoneDrains: z
      .array(
        z.object({
          pod: z.string().describe('The UID of the pod that did not leave.'),
          generation: z.int(),
          cause: optional.string(
            "A digest of the pod's protection annotations and PodDisruptionBudgets.",
          ),
          readyNodes: optional.count('How many nodes the cluster had.'),
          until: optional.timestamp('For a refused dry run: when to ask again.'),
          reason: z.string(),
        }),
      )
      .describe('The failed drain. It is not tried again until something recorded here changes.'),
    retry: retry.describe(
      'The last failure. Its request is not sent until its time, unless the spec changes.',
    ),
    earlierRetries: z.array(retry).describe('Other requests that wait for their time.'),
  })
  .partial();

export const GKE_NODE_POOL: ResourceDefinition = {
  group: API_GROUP,
  version: 'v1alpha1',
  kind: 'GcpGkeNodePool',
  plural: 'gcpgkenodepools',
  shortNames: ['gkenp'],
  scope: 'Namespaced',
  description: 'A node pool of a GKE cluster, which is created and then kept as declared.',
  spec: gkeNodePoolSpec,
  status: gkeNodePoolStatus,
  rules: [{ rule: NAME_RULE.cel, message: `metadata.name ${NAME_RULE.message}` }],
  columns: [
    { name: 'Cluster', type: 'string', jsonPath: '.spec.clusterName' },
    { name: 'Pool', type: 'string', jsonPath: '.status.nodePoolName' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.currentNodeCount' },
    { name: 'Ready', type: 'string', jsonPath: conditionPath('Ready') },
    { name: 'State', type: 'string', jsonPath: conditionPath('Synced', 'reason') },
  ],
};

export type GkeNodePoolSpec = z.infer<typeof gkeNodePoolSpec>;
export type GkeNodePoolStatus = z.infer<typeof gkeNodePoolStatus>;
export type GkeNodePool = Stored<GkeNodePoolSpec, GkeNodePoolStatus>;
