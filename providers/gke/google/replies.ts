// What we read of Google's replies. They omit every value that is zero, false or empty.
import { load } from 'js-yaml';
import { z } from 'zod';
import type * as api from '../core/api.js';

const text = z.string().default('');
const count = z.number().default(0);
const flag = z.boolean().default(false);
const map = z.record(z.string(), z.string()).default({});
const list = <T>(item: z.ZodType<T>): z.ZodDefault<z.ZodArray<z.ZodType<T>>> =>
  z.array(item).default([]);
const texts = list(z.string());
const codedMessage = z.object({ code: text, message: text });
const lastPart = z.string().transform((url) => url.slice(url.lastIndexOf('/') + 1));
const word = z.string().optional();
const nextPageToken = word;
const loggingConfig = z.object({ variantConfig: z.object({ variant: word }).optional() });
const enabled = z.object({ enabled: flag }).prefault({});

const nodeConfig: z.ZodType<api.NodeConfig> = z.object({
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
  taints: list(z.object({ key: z.string(), value: text, effect: text })),
  accelerators: list(
    z.object({
      acceleratorType: z.string(),
      acceleratorCount: z.string().default('0'),
      gpuPartitionSize: z.string().optional(),
      gpuDriverInstallationConfig: z.object({ gpuDriverVersion: z.string().optional() }).optional(),
    }),
  ),
  // A PUT replaces these two whole, so what we have no name for is kept to be sent back.
  kubeletConfig: z
    .looseObject({
      cpuManagerPolicy: z.string(),
      cpuCfsQuota: z.boolean(),
      cpuCfsQuotaPeriod: z.string(),
      podPidsLimit: z.string(),
    })
    .partial()
    .optional(),
  linuxNodeConfig: z.looseObject({ sysctls: map }).optional(),
  sandboxConfig: z.object({ type: word }).optional(),
  taintConfig: z.object({ architectureTaintBehavior: word }).optional(),
  workloadMetadataConfig: z.object({ mode: word }).optional(),
  loggingConfig: loggingConfig.optional(),
});

export const nodePool: z.ZodType<api.NodePool> = z.object({
  name: z.string(),
  config: nodeConfig,
  initialNodeCount: count,
  locations: texts,
  version: text,
  management: z.object({ autoUpgrade: flag, autoRepair: flag }).prefault({}),
  upgradeSettings: z
    .object({ maxSurge: count, maxUnavailable: count, strategy: z.string().optional() })
    .prefault({}),
  maxPodsConstraint: z.object({ maxPodsPerNode: z.string() }).optional(),
  autoscaling: z
    .object({
      enabled: flag,
      minNodeCount: count,
      maxNodeCount: count,
      totalMinNodeCount: count,
      totalMaxNodeCount: count,
      locationPolicy: z.string().optional(),
    })
    .prefault({}),
  etag: text,
  instanceGroupUrls: texts,
  networkConfig: z.object({ enablePrivateNodes: z.boolean().optional() }).optional(),
  updateInfo: z
    .object({
      blueGreenInfo: z
        .object({ phase: text, blueInstanceGroupUrls: texts, greenInstanceGroupUrls: texts })
        .optional(),
    })
    .optional(),
  conditions: list(codedMessage),
  status: text,
});

export const nodePools = z.object({ nodePools: list(nodePool) });

const cluster: z.ZodType<api.GkeCluster> = z
  .object({
    name: z.string(),
    location: z.string(),
    locations: texts,
    status: text,
    autopilot: enabled,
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
  .transform(({ name, location, locations, status, autopilot, nodePools, ...all }) => ({
    name,
    location,
    locations,
    status,
    nodePools,
    autopilot: autopilot.enabled,
    features: {
      workloadIdentity: all.workloadIdentityConfig.workloadPool !== '',
      dataplaneV2: all.networkConfig.datapathProvider === 'ADVANCED_DATAPATH',
      calico: all.networkPolicy.enabled && all.networkPolicy.provider === 'CALICO',
      nodeLocalDns: all.addonsConfig.dnsCacheConfig.enabled,
      privateNodes:
        all.privateClusterConfig.enablePrivateNodes || all.networkConfig.defaultEnablePrivateNodes,
      stackType: all.ipAllocationPolicy.stackType,
      loggingVariant: all.nodePoolDefaults.nodeConfigDefaults.loggingConfig?.variantConfig?.variant,
    },
  }));

export const clusters = z.object({ clusters: list(cluster), missingZones: texts });

export const operation: z.ZodType<api.Operation> = z.object({
  name: z.string(),
  operationType: text,
  status: z.string(),
  targetLink: text,
  detail: text,
  startTime: z.string().optional(),
  endTime: z.string().optional(),
  error: z.object({ code: count, message: text }).optional(),
});

export const operations = z.object({ operations: list(operation) });

export const instanceGroup: z.ZodType<api.InstanceGroup> = z.object({
  name: z.string(),
  targetSize: count,
  baseInstanceName: z.string(),
  creationTimestamp: word,
  instanceTemplate: word,
});

/** The rest of `kube-env` holds the node's credentials, so it goes no further than this. */
export const instanceTemplate: z.ZodType<api.InstanceTemplate> = z
  .object({
    properties: z.object({
      machineType: text,
      metadata: z.object({ items: list(z.object({ key: text, value: text })) }).prefault({}),
    }),
  })
  .transform(({ properties: { machineType, metadata } }) => {
    const kubeEnv = metadata.items.find(({ key }) => key === 'kube-env')?.value ?? '';
    const line = readKubeEnv(kubeEnv)?.AUTOSCALER_ENV_VARS;
    return { machineType, autoscalerEnvVars: typeof line === 'string' ? line : '' };
  });

const errorList = z.object({ errors: list(codedMessage) }).prefault({});

const managedInstance: z.ZodType<api.ManagedInstance> = z
  .object({
    // A queued instance has a name and no URL yet.
    name: word,
    instance: lastPart.optional(),
    id: z.string().optional(),
    instanceStatus: z.string().optional(),
    currentAction: text,
    lastAttempt: z.object({ errors: errorList }).prefault({}),
  })
  .refine(({ name, instance }) => name || instance, { path: ['name'] })
  .transform(({ name, instance, lastAttempt, ...rest }) => ({
    name: instance || name!,
    ...rest,
    ...lastAttempt.errors,
  }));

export interface Page<T> {
  items: T[];
  nextPageToken?: string;
}

export const managedInstances: z.ZodType<Page<api.ManagedInstance>> = z
  .object({ managedInstances: list(managedInstance), nextPageToken })
  .transform((page) => ({ items: page.managedInstances, nextPageToken: page.nextPageToken }));

export const zoneOperation: z.ZodType<api.ZoneOperation> = z
  .object({ name: z.string(), status: z.string(), error: errorList })
  .transform(({ error, ...rest }) => ({ ...rest, ...error }));

export const machineType: z.ZodType<api.MachineType> = z.object({
  name: z.string(),
  guestCpus: z.number(),
  memoryMb: z.number(),
  isSharedCpu: flag,
  architecture: z.string().optional(),
  accelerators: list(z.object({ guestAcceleratorType: text, guestAcceleratorCount: count })),
});

export const permissions = z.object({ permissions: texts });

const reasons = list(z.object({ reason: text }));

export const refusal = z.object({
  error: z.object({ message: text, status: text, errors: reasons, details: reasons }),
});

/** A kube-env that is not YAML counts as empty, and the node is then predicted from its pool. */
function readKubeEnv(text: string): Record<string, unknown> | undefined {
  try {
    return load(text, { json: true }) as Record<string, unknown> | undefined;
  } catch {
    return undefined;
  }
}
