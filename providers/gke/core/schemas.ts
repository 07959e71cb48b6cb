// Google's objects in Google's field names, as far as we read them. Its replies omit every value
// that is zero, false or empty, and these schemas fill those in.
import { z } from 'zod';

export const text = z.string().default('');
const count = z.number().default(0);
const flag = z.boolean().default(false);
const map = z.record(z.string(), z.string()).default({});
export const list = <T>(item: z.ZodType<T>): z.ZodDefault<z.ZodArray<z.ZodType<T>>> =>
  z.array(item).default([]);
export const texts = list(z.string());
const codedMessage = z.object({ code: text, message: text });
const lastPart = z.string().transform((url) => url.slice(url.lastIndexOf('/') + 1));
const word = z.string().optional();
const loggingConfig = z.object({ variantConfig: z.object({ variant: word }).optional() });
const enabled = z.object({ enabled: flag }).prefault({});

const nodeConfig = z.object({
  machineType: z.string(),
  diskSizeGb: count,
  diskType: text,
  imageType: text,
  serviceAccount: text,
  oauthScopes: texts,
  metadata: map,
  labels: map,
  resourceLabels: map,
  tags: texts,
  spot: flag,
  preemptible: flag,
  /** An effect is NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE. */
  taints: list(z.object({ key: z.string(), value: text, effect: text })),
  accelerators: list(
    z.object({
      acceleratorType: z.string(),
      /** A number, in a string. */
      acceleratorCount: z.string().default('0'),
      gpuPartitionSize: word,
      /** The strategy is TIME_SHARING or MPS. The most clients is a number, in a string. */
      gpuSharingConfig: z
        .object({ gpuSharingStrategy: word, maxSharedClientsPerGpu: word })
        .optional(),
      gpuDriverInstallationConfig: z.object({ gpuDriverVersion: word }).optional(),
    }),
  ),
  /** These numbers come in strings. */
  bootDisk: z.object({ provisionedIops: word, provisionedThroughput: word }).optional(),
  advancedMachineFeatures: z.object({ threadsPerCore: word }).optional(),
  /** Each of these three puts local SSDs to another use. */
  localSsdCount: z.number().optional(),
  localNvmeSsdBlockConfig: z.object({ localSsdCount: z.number() }).partial().optional(),
  ephemeralStorageLocalSsdConfig: z
    .object({ localSsdCount: z.number(), dataCacheCount: z.number() })
    .partial()
    .optional(),
  /** Image streaming. */
  gcfsConfig: z.object({ enabled: flag }).optional(),
  // A PUT replaces these two whole, so what we have no name for is kept to be sent back.
  kubeletConfig: z
    .looseObject({
      cpuManagerPolicy: z.string(),
      cpuCfsQuota: z.boolean(),
      cpuCfsQuotaPeriod: z.string(),
      /** A number, in a string. */
      podPidsLimit: z.string(),
      insecureKubeletReadonlyPortEnabled: z.boolean(),
    })
    .partial()
    .optional(),
  linuxNodeConfig: z
    .looseObject({
      sysctls: map,
      /** Each is a number of pages. */
      hugepages: z
        .object({ hugepageSize2m: z.number(), hugepageSize1g: z.number() })
        .partial()
        .optional(),
    })
    .optional(),
  /** The type is GVISOR for GKE Sandbox. */
  sandboxConfig: z.object({ type: word }).optional(),
  /** NONE leaves the architecture taint off Arm nodes. */
  taintConfig: z.object({ architectureTaintBehavior: word }).optional(),
  /** GKE_METADATA for Workload Identity, or GCE_METADATA. */
  workloadMetadataConfig: z.object({ mode: word }).optional(),
  loggingConfig: loggingConfig.optional(),
  bootDiskKmsKey: word,
  shieldedInstanceConfig: z
    .object({ enableSecureBoot: flag, enableIntegrityMonitoring: flag })
    .optional(),
  confidentialNodes: z.object({ enabled: flag }).optional(),
});

/** Present during a blue-green upgrade. The blue groups hold the old nodes. */
const blueGreenInfo = z.object({
  /** Such as CREATING_GREEN_POOL, NODE_POOL_SOAKING, DELETING_BLUE_POOL or ROLLBACK_STARTED. */
  phase: text,
  blueInstanceGroupUrls: texts,
  greenInstanceGroupUrls: texts,
});

export const nodePool = z.object({
  name: z.string(),
  config: nodeConfig,
  /** Per zone. No field holds the current size: that is the sum of the groups' `targetSize`. */
  initialNodeCount: count,
  locations: texts,
  version: text,
  management: z.object({ autoUpgrade: flag, autoRepair: flag }).prefault({}),
  upgradeSettings: z
    .object({ maxSurge: count, maxUnavailable: count, strategy: word })
    .prefault({}),
  maxPodsConstraint: z.object({ maxPodsPerNode: z.string() }).optional(),
  autoscaling: z
    .object({
      enabled: flag,
      minNodeCount: count,
      maxNodeCount: count,
      totalMinNodeCount: count,
      totalMaxNodeCount: count,
      locationPolicy: word,
      autoprovisioned: z.boolean().optional(),
    })
    .prefault({}),
  etag: text,
  instanceGroupUrls: texts,
  networkConfig: z
    .object({ enablePrivateNodes: z.boolean().optional(), podRange: word, subnetwork: word })
    .optional(),
  updateInfo: z.object({ blueGreenInfo: blueGreenInfo.optional() }).optional(),
  conditions: list(codedMessage),
  /** PROVISIONING, RUNNING, RUNNING_WITH_ERROR, RECONCILING, STOPPING or ERROR. */
  status: text,
});

export const cluster = z
  .object({
    name: z.string(),
    location: z.string(),
    locations: texts,
    autopilot: enabled,
    currentMasterVersion: text,
    defaultMaxPodsConstraint: nodePool.shape.maxPodsConstraint,
    nodePools: list(nodePool),
    workloadIdentityConfig: z.object({ workloadPool: text }).prefault({}),
    networkConfig: z
      .object({ datapathProvider: text, defaultEnablePrivateNodes: flag })
      .prefault({}),
    networkPolicy: z.object({ enabled: flag, provider: text }).prefault({}),
    addonsConfig: z.object({ dnsCacheConfig: enabled }).prefault({}),
    privateClusterConfig: z.object({ enablePrivateNodes: flag }).prefault({}),
    ipAllocationPolicy: z.object({ stackType: word }).prefault({}),
    nodePoolDefaults: z
      .object({ nodeConfigDefaults: z.object({ loggingConfig }).partial().prefault({}) })
      .prefault({}),
  })
  .transform(({ name, location, locations, autopilot, nodePools, ...all }) => ({
    name,
    location,
    /** The zones of a pool that names none. */
    locations,
    nodePools,
    autopilot: autopilot.enabled,
    newPools: {
      zones: locations,
      version: all.currentMasterVersion,
      maxPodsConstraint: all.defaultMaxPodsConstraint,
    },
    /** The settings that decide the nodes' labels and system pods, under our own names. */
    features: {
      workloadIdentity: all.workloadIdentityConfig.workloadPool !== '',
      /** Dataplane V2 runs no kube-proxy. */
      dataplaneV2: all.networkConfig.datapathProvider === 'ADVANCED_DATAPATH',
      calico: all.networkPolicy.enabled && all.networkPolicy.provider === 'CALICO',
      nodeLocalDns: all.addonsConfig.dnsCacheConfig.enabled,
      privateNodes:
        all.privateClusterConfig.enablePrivateNodes || all.networkConfig.defaultEnablePrivateNodes,
      /** IPV4 or IPV4_IPV6. */
      stackType: all.ipAllocationPolicy.stackType,
      /** DEFAULT or MAX_THROUGHPUT, for a pool that names none. */
      loggingVariant: all.nodePoolDefaults.nodeConfigDefaults.loggingConfig?.variantConfig?.variant,
    },
  }));

export const operation = z.object({
  name: z.string(),
  operationType: text,
  /** PENDING, RUNNING, DONE or ABORTING. One that failed is DONE, with `error`. */
  status: z.string(),
  targetLink: text,
  startTime: word,
  endTime: word,
  /** The code is gRPC's. */
  error: z.object({ code: count, message: text }).optional(),
});

export const instanceGroup = z.object({
  name: z.string(),
  targetSize: count,
  baseInstanceName: z.string(),
  creationTimestamp: word,
  /** The URL of the template that its new instances are made from. */
  instanceTemplate: word,
});

const errorList = z.object({ errors: list(codedMessage) }).prefault({});

export const managedInstance = z
  .object({
    // A queued instance has a name and no URL yet.
    name: word,
    instance: lastPart.optional(),
    /** Missing, like `instanceStatus`, until the VM exists. */
    id: word,
    instanceStatus: word,
    /** NONE, CREATING, RECREATING, DELETING and others. */
    currentAction: text,
    lastAttempt: z.object({ errors: errorList }).prefault({}),
  })
  .refine(({ name, instance }) => name || instance, { path: ['name'] })
  .transform(({ name, instance, lastAttempt, ...rest }) => ({
    name: instance || name!,
    ...rest,
    /** Why the last attempt failed. The group keeps trying until the instance is deleted. */
    errors: lastAttempt.errors.errors,
  }));

/** DONE means only that the group has taken the work on. */
export const zoneOperation = z
  .object({ name: z.string(), status: z.string(), error: errorList })
  .transform(({ error, ...rest }) => ({ ...rest, ...error }));

export const machineType = z.object({
  name: z.string(),
  guestCpus: z.number(),
  memoryMb: z.number(),
  isSharedCpu: flag,
  /** X86_64 or ARM64. */
  architecture: word,
  accelerators: list(z.object({ guestAcceleratorType: text, guestAcceleratorCount: count })),
  bundledLocalSsds: z.object({ partitionCount: count }).optional(),
});
