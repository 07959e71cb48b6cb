// The bodies that the GKE API accepts. Like Google, they refuse a field that they do not know.
import { z } from 'zod';
import { bootDisksOf, machineType } from './machine-types.js';
import { invalid } from './refusals.js';

export const RFC_1035 = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

const count = z.int().min(0);
const int64 = z.string().regex(/^\d+$/);
const map = z.record(z.string(), z.string());
const MANAGED_LABEL = /^(node-role\.kubernetes\.io\/|cloud\.google\.com\/gke-nodepool$)/;
const labels = map.refine((all) => !Object.keys(all).some((key) => MANAGED_LABEL.test(key)), {
  error: 'Node labels with this key are managed by GKE or Kubernetes and must not be specified',
});
const resourceLabels = z.record(
  z.string().regex(/^[a-z][a-z0-9_-]{0,62}$/),
  z.string().regex(/^[a-z0-9_-]{0,63}$/),
);
const tags = z.array(z.string().regex(RFC_1035));
const taints = z.array(
  z.strictObject({
    key: z.string(),
    value: z.string().optional(),
    effect: z.enum(['NO_SCHEDULE', 'PREFER_NO_SCHEDULE', 'NO_EXECUTE']),
  }),
);
const kubeletConfig = z.strictObject({
  cpuManagerPolicy: z.enum(['none', 'static']).optional(),
  cpuCfsQuota: z.boolean().optional(),
  cpuCfsQuotaPeriod: z.string().optional(),
  podPidsLimit: int64.optional(),
  insecureKubeletReadonlyPortEnabled: z.boolean().optional(),
});
const linuxNodeConfig = z.strictObject({
  sysctls: z.record(z.string().regex(/^(net|kernel|vm|fs)\./), z.string()).optional(),
});
const knownMachineType = z.string().refine(machineType, { error: 'Machine type does not exist' });
const upgradeSettings = z
  .strictObject({
    maxSurge: count.default(0),
    maxUnavailable: count.default(0),
    strategy: z.enum(['SURGE', 'BLUE_GREEN']).default('SURGE'),
  })
  .refine(({ maxSurge, maxUnavailable, strategy }) => {
    const sum = maxSurge + maxUnavailable;
    return strategy !== 'SURGE' || (sum >= 1 && sum <= 20);
  }, 'The sum of max_surge and max_unavailable must be from 1 to 20');

export const management = z.strictObject({
  autoUpgrade: z.boolean().default(false),
  autoRepair: z.boolean().default(false),
});

export const autoscaling = z.strictObject({
  enabled: z.boolean().default(false),
  minNodeCount: count.optional(),
  maxNodeCount: count.optional(),
  totalMinNodeCount: count.optional(),
  totalMaxNodeCount: count.optional(),
  locationPolicy: z.enum(['BALANCED', 'ANY']).optional(),
  autoprovisioned: z.boolean().optional(),
});

const accelerator = z.strictObject({
  acceleratorType: z.string(),
  acceleratorCount: int64,
  gpuPartitionSize: z.string().optional(),
  gpuSharingConfig: z
    .strictObject({
      gpuSharingStrategy: z.enum(['TIME_SHARING', 'MPS']),
      maxSharedClientsPerGpu: int64,
    })
    .optional(),
  gpuDriverInstallationConfig: z
    .strictObject({ gpuDriverVersion: z.enum(['DEFAULT', 'LATEST', 'INSTALLATION_DISABLED']) })
    .optional(),
});

const localSsds = z.strictObject({ localSsdCount: count.optional() });

const config = z.strictObject({
  machineType: knownMachineType.default('e2-medium'),
  diskSizeGb: z.int().min(10).default(100),
  diskType: z.string().optional(),
  imageType: z.string().default('COS_CONTAINERD'),
  serviceAccount: z.string().default('default'),
  oauthScopes: z.array(z.string()).default([]),
  metadata: map.default({}),
  labels: labels.default({}),
  resourceLabels: resourceLabels.default({}),
  tags: tags.default([]),
  spot: z.boolean().default(false),
  preemptible: z.boolean().default(false),
  taints: taints.default([]),
  accelerators: z.array(accelerator).default([]),
  advancedMachineFeatures: z.strictObject({ threadsPerCore: z.enum(['1', '2']) }).optional(),
  localSsdCount: count.optional(),
  localNvmeSsdBlockConfig: localSsds.optional(),
  ephemeralStorageLocalSsdConfig: localSsds.optional(),
  gcfsConfig: z.strictObject({ enabled: z.boolean().default(false) }).optional(),
  kubeletConfig: kubeletConfig.optional(),
  linuxNodeConfig: linuxNodeConfig.optional(),
  sandboxConfig: z.strictObject({ type: z.enum(['GVISOR']) }).optional(),
  workloadMetadataConfig: z
    .strictObject({ mode: z.enum(['GCE_METADATA', 'GKE_METADATA']) })
    .optional(),
  taintConfig: z.strictObject({ architectureTaintBehavior: z.enum(['NONE', 'ARM']) }).optional(),
  bootDiskKmsKey: z.string().optional(),
  confidentialNodes: z.strictObject({ enabled: z.boolean() }).optional(),
  shieldedInstanceConfig: z
    .strictObject({ enableSecureBoot: z.boolean(), enableIntegrityMonitoring: z.boolean() })
    .partial()
    .optional(),
});

export const nodePool = z.strictObject({
  name: z.string().regex(RFC_1035).max(40),
  config: config
    .transform((given) => ({
      ...given,
      diskType: given.diskType ?? bootDisksOf(given.machineType)[0],
    }))
    .prefault({}),
  initialNodeCount: count.default(0),
  locations: z.array(z.string()).min(1).optional(),
  management: management.prefault({ autoUpgrade: true, autoRepair: true }),
  upgradeSettings: upgradeSettings.prefault({ maxSurge: 1 }),
  maxPodsConstraint: z.strictObject({ maxPodsPerNode: int64 }).prefault({ maxPodsPerNode: '110' }),
  autoscaling: autoscaling.prefault({}),
  networkConfig: z
    .strictObject({ enablePrivateNodes: z.boolean(), podRange: z.string(), subnetwork: z.string() })
    .partial()
    .optional(),
});

export type PoolSettings = z.output<typeof nodePool>;
export type PoolInput = z.input<typeof nodePool>;

export const update = z
  .strictObject({
    etag: z.string(),
    labels: z.strictObject({ labels }).transform((set) => set.labels),
    resourceLabels: z.strictObject({ labels: resourceLabels }).transform((set) => set.labels),
    taints: z.strictObject({ taints }).transform((set) => set.taints),
    tags: z.strictObject({ tags }).transform((set) => set.tags),
    machineType: knownMachineType,
    diskType: z.string(),
    diskSizeGb: int64.transform(Number).pipe(z.int().min(10)),
    imageType: z.string(),
    kubeletConfig,
    linuxNodeConfig,
    upgradeSettings,
    locations: z.array(z.string()).min(1),
  })
  .partial();

export type Update = z.output<typeof update>;

export function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(`Invalid value for field '${issue?.path.join('.')}': ${issue?.message}.`);
}
