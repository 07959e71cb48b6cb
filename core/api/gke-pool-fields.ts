// The settings of a GKE node pool, for a GcpGkeNodePool and for the pools that a NodeGroup creates.
import { z } from 'zod';
import { parseDuration, SECOND } from '../time.js';
import { count, duration, nodeLabels, optional, taints, text } from './fields.js';
import { keysMatch, withRules, type Rule } from './rules.js';

export const GOOGLE_NAME = /^[a-z]([a-z0-9-]*[a-z0-9])?$/;
const SYSCTL = '^[a-z][a-z0-9_-]*([.][a-zA-Z0-9_-]+)+$';
const BILLING_KEY = '^[a-z][a-z0-9_-]{0,62}$';

export const googleName = (example: string): z.ZodString =>
  text(GOOGLE_NAME, `must be a name such as ${example}`);
const imageType = text(/^[A-Za-z][A-Za-z0-9_]*$/, 'must be an image type such as COS_CONTAINERD');
const email = text(/^(default|[^@\s]+@[^@\s]+)$/, "must be a service account's email", 254);

function mapOf(values: z.ZodString, keys: Rule<object>): z.ZodRecord<z.ZodString, z.ZodString> {
  return withRules(z.record(z.string(), values).meta({ maxProperties: 56 }), keys);
}

export const DEFAULT_SURGE = { maxSurge: 2, maxUnavailable: 1 };

const celSurge = Object.entries(DEFAULT_SURGE)
  .map(([field, fallback]) => `(has(self.${field}) ? self.${field} : ${fallback})`)
  .join(' + ');

export const upgradeSettings = withRules(
  z.strictObject({
    maxSurge: optional.count(
      'Extra nodes while GKE replaces nodes. Default 2, or 1 in a poolTemplate.',
    ),
    maxUnavailable: optional.count(
      'Nodes that may be down meanwhile. Default 1, or 0 in a poolTemplate.',
    ),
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

export const machineFields = {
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

export const management = z.strictObject({
  disableAutoUpgrade: optional.boolean(),
  disableAutoRepair: optional.boolean(),
});

const KMS_KEY = '^projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+$';
const SCOPE = '^https://www[.]googleapis[.]com/auth/[a-z0-9._-]+$';

export const poolTemplate = z
  .strictObject({
    serviceAccount: email.describe("The nodes' identity. Default: that of the cluster's pools."),
    oauthScopes: z
      .array(text(SCOPE, 'must be a URL such as https://www.googleapis.com/auth/monitoring', 128))
      .min(1)
      .max(32)
      .describe("Default: the scopes that the cluster's pools with that account all have."),
    imageType: machineFields.imageType,
    diskSizeGb: machineFields.diskSizeGb,
    diskType: machineFields.diskType.describe(
      'Machine types that cannot boot from it are not bought. Default pd-balanced, or hyperdisk-balanced where the type needs it.',
    ),
    localSsdCount: count
      .min(1)
      .max(24)
      .describe('Local SSDs that hold ephemeral storage. Types that take none are not bought.'),
    bootDiskKmsKey: text(KMS_KEY, 'must be the full name of a Cloud KMS key', 512).describe(
      "Encrypts the boot disks. Default: the key of the cluster's pools, if any has one.",
    ),
    secureBoot: z.boolean().describe("Default: true if any of the cluster's pools has it."),
    privateNodes: z
      .boolean()
      .describe('No external IP address. Default: true if the cluster or any of its pools has it.'),
    subnetwork: googleName('nodes').describe(
      "One of the cluster's subnets. Default: GKE's choice among them.",
    ),
    podRange: googleName('pods').describe(
      "The subnet's secondary range for pod addresses. Default: the cluster's.",
    ),
    maxPodsPerNode: z.int32().min(8).max(256).describe("Default: the cluster's."),
    networkTags: machineFields.networkTags.describe(
      "For firewall rules and routes. Default: the tags that all of the cluster's pools have.",
    ),
    resourceLabels: machineFields.resourceLabels.describe('On the VMs, for billing.'),
    nodeLabels: nodeLabels.describe(
      'Labels that a node must have from its first moment. Others belong in spec.labels.',
    ),
    taints: taints.describe(
      'Taints that a node must have from its first moment. Others belong in spec.taints.',
    ),
    metadata: mapOf(
      z.string().max(4096),
      keysMatch('^[a-zA-Z0-9_-]{1,127}$', 'letters, digits, _ and -'),
    ).describe("The VMs' metadata."),
    gpuDriverVersion: accelerator.shape.gpuDriverVersion.describe(
      'The driver that GKE installs on nodes with GPUs. Default DEFAULT.',
    ),
    sysctls: machineFields.sysctls,
    kubeletConfig,
    management: management.describe('Auto-upgrade and auto-repair are on by default.'),
    upgradeSettings,
  })
  .partial();

export type PoolTemplate = z.infer<typeof poolTemplate>;
