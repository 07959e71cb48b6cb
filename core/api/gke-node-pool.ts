import { z } from 'zod';
import { parseDuration, SECOND } from '../time.js';
import { conditionPath, type ResourceDefinition } from './crd.js';
import { conditions, count, deletionPolicy, duration, labelValue } from './fields.js';
import { nodeLabels, optional, taints, text, timestamp } from './fields.js';
import { gkeName, gkeSite, GOOGLE_NAME } from './gke-fields.js';
import { API_GROUP } from './names.js';
import type { Stored } from './object.js';
import { keysMatch, notAbove, withRules, type Rule } from './rules.js';

const POOL_NAME = '^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$';
const SYSCTL = '^[a-z][a-z0-9_-]*([.][a-zA-Z0-9_-]+)+$';
const BILLING_KEY = '^[a-z][a-z0-9_-]{0,62}$';
const MOST_PER_ZONE = 1000;

const googleName = (example: string): z.ZodString =>
  text(GOOGLE_NAME, `must be a name such as ${example}`);
const imageType = text(/^[A-Za-z][A-Za-z0-9_]*$/, 'must be an image type such as COS_CONTAINERD');
const email = text(/^(default|[^@\s]+@[^@\s]+)$/, "must be a service account's email", 254);
const perZone = count.max(MOST_PER_ZONE);

function mapOf(values: z.ZodString, keys: Rule<object>): z.ZodRecord<z.ZodString, z.ZodString> {
  return withRules(z.record(z.string(), values).meta({ maxProperties: 56 }), keys);
}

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

export const DEFAULT_SURGE = { maxSurge: 2, maxUnavailable: 1 };

const celSurge = Object.entries(DEFAULT_SURGE)
  .map(([field, fallback]) => `(has(self.${field}) ? self.${field} : ${fallback})`)
  .join(' + ');

const upgradeSettings = withRules(
  z.strictObject({
    maxSurge: optional.count('Extra nodes while GKE replaces nodes. Default 2.'),
    maxUnavailable: optional.count('Nodes that may be down meanwhile. Default 1.'),
    strategy: z.enum(['SURGE', 'BLUE_GREEN']).optional().describe('Default SURGE.'),
  }),
  {
    cel: `${celSurge} >= 1 && ${celSurge} <= 20`,
    holds: (settings) => {
      const { maxSurge, maxUnavailable } = { ...DEFAULT_SURGE, ...settings };
      return maxSurge + maxUnavailable >= 1 && maxSurge + maxUnavailable <= 20;
    },
    message: 'maxSurge and maxUnavailable must add up to between 1 and 20',
  },
  {
    cel: "!has(self.strategy) || self.strategy == 'SURGE' || !has(self.maxSurge) && !has(self.maxUnavailable)",
    holds: ({ strategy, maxSurge, maxUnavailable }) =>
      strategy !== 'BLUE_GREEN' || (maxSurge ?? maxUnavailable) === undefined,
    message: 'maxSurge and maxUnavailable have no meaning under BLUE_GREEN',
  },
);

const accelerator = z.strictObject({
  type: googleName('nvidia-l4').describe('Such as nvidia-l4.'),
  count: count.min(1).max(16).describe('On each node.'),
  gpuPartitionSize: text(/^\d+g\.\d+gb$/, 'must be a size such as 1g.5gb').optional(),
  gpuDriverVersion: z.enum(['DEFAULT', 'LATEST', 'INSTALLATION_DISABLED']).optional(),
});

const kubeletConfig = z.strictObject({
  cpuManagerPolicy: z.enum(['none', 'static']).optional(),
  cpuCfsQuota: optional.boolean(),
  cpuCfsQuotaPeriod: withRules(duration, {
    cel: "duration(self) >= duration('1ms') && duration(self) <= duration('1s')",
    holds: (period) => (parseDuration(period) ?? 0) >= 1 && (parseDuration(period) ?? 0) <= SECOND,
    message: 'must be from 1ms to 1s',
  }).optional(),
  podPidsLimit: z.int32().min(1024).max(4_194_303).optional(),
});

const machineFields = {
  machineType: googleName('e2-standard-4').describe('Default e2-medium.'),
  diskSizeGb: z.int32().min(10).max(65_536).describe("Unset: GKE's choice, which is 100."),
  diskType: z
    .enum(['pd-standard', 'pd-balanced', 'pd-ssd', 'hyperdisk-balanced'])
    .describe('Default pd-standard, or else the cheapest that the machine type can boot from.'),
  imageType: imageType.describe('Default COS_CONTAINERD.'),
  serviceAccount: email.describe(
    "The nodes' identity. Unset: GKE's choice. A change needs a replacement.",
  ),
  spot: z.boolean().describe('Use Spot VMs. A change needs a replacement.'),
  guestAccelerators: z.array(accelerator).max(4).describe('GPUs. A change needs a replacement.'),
  nodeLabels: nodeLabels.describe('They win over the standard labels.'),
  resourceLabels: mapOf(
    text(/^[a-z0-9_-]*$/, 'must be lower-case letters, digits, _ and -'),
    keysMatch(BILLING_KEY, 'lower-case letters, digits, _ and -, starting with a letter'),
  ).describe(
    'On the VMs, for billing. They win over the standard labels. A change recreates every node.',
  ),
  networkTags: z.array(googleName('web')).max(60).describe("Beside the cluster's own tag."),
  taints,
  sysctls: mapOf(
    z.string().max(256),
    keysMatch(SYSCTL, 'a sysctl such as net.core.somaxconn'),
  ).describe('Kernel settings, from those that GKE allows.'),
  kubeletConfig,
};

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
      management: z.strictObject({
        disableAutoUpgrade: optional.boolean(),
        disableAutoRepair: optional.boolean(),
      }),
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
