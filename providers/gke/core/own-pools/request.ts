// The request that creates one of a group's pools.
import type { PoolTemplate } from '../../../../core/api/gke-pool-fields.js';
import type { Taint } from '../../../../core/api/object.js';
import { uniqBy } from '../../../../core/collections.js';
import type { ClusterFeatures, GkeTaint, NodeConfig, NodePool } from '../api.js';
import { builtInGpusOf, USUAL_DISK_GB, usualBootDiskOf } from '../hardware.js';
import { DEFAULT_ACCOUNT, type PoolDefaults } from './defaults.js';
import { GPU_COUNT, type Shape } from './shapes.js';

/** A pool's settings, without the fields that only GKE writes. */
export type PoolRequest = Omit<
  NodePool,
  'version' | 'etag' | 'instanceGroupUrls' | 'conditions' | 'status' | 'updateInfo'
>;

export interface Recipe {
  /** Its taints include the group's start-up taints. */
  template: PoolTemplate;
  defaults: PoolDefaults;
  features: ClusterFeatures;
}

interface Particulars {
  name: string;
  zones: string[];
  marks: Record<string, string>;
}

const EFFECTS: Record<string, string> = {
  NoSchedule: 'NO_SCHEDULE',
  PreferNoSchedule: 'PREFER_NO_SCHEDULE',
  NoExecute: 'NO_EXECUTE',
};

/** The pool starts with no node and without GKE's autoscaler, so creating it buys nothing. */
export function poolRequestOf(shape: Shape, recipe: Recipe, own: Particulars): PoolRequest {
  const { template, defaults } = recipe;
  const { management, maxPodsPerNode, podRange, subnetwork } = template;
  const { strategy = 'SURGE', maxSurge = 1, maxUnavailable = 0 } = template.upgradeSettings ?? {};
  const enablePrivateNodes = template.privateNodes ?? (defaults.privateNodes || undefined);
  const hasNetwork = (enablePrivateNodes ?? podRange ?? subnetwork) !== undefined;
  return {
    name: own.name,
    config: configOf(shape, recipe, own),
    initialNodeCount: 0,
    locations: own.zones,
    autoscaling: { enabled: false },
    management: {
      autoUpgrade: !management?.disableAutoUpgrade,
      autoRepair: !management?.disableAutoRepair,
    },
    upgradeSettings:
      strategy === 'SURGE'
        ? { strategy, maxSurge: maxSurge || Number(maxUnavailable === 0), maxUnavailable }
        : { strategy, maxSurge: 0, maxUnavailable: 0 },
    ...(maxPodsPerNode && { maxPodsConstraint: { maxPodsPerNode: String(maxPodsPerNode) } }),
    ...(hasNetwork && { networkConfig: { enablePrivateNodes, podRange, subnetwork } }),
  };
}

function configOf({ type, spot, gpus }: Shape, recipe: Recipe, { marks }: Particulars): NodeConfig {
  const { template, defaults, features } = recipe;
  const { localSsdCount, sysctls, gpuDriverVersion = 'DEFAULT' } = template;
  const serviceAccount = template.serviceAccount ?? defaults.accounts[0] ?? DEFAULT_ACCOUNT;
  const allGpus = gpus ?? builtInGpusOf(type);
  return {
    machineType: type.name,
    spot,
    preemptible: false,
    imageType: template.imageType?.toUpperCase() ?? 'COS_CONTAINERD',
    diskType: template.diskType ?? usualBootDiskOf(type),
    diskSizeGb: template.diskSizeGb ?? USUAL_DISK_GB,
    bootDiskKmsKey: template.bootDiskKmsKey ?? defaults.bootDiskKmsKey,
    serviceAccount,
    oauthScopes: template.oauthScopes ?? defaults.scopesFor(serviceAccount),
    shieldedInstanceConfig: {
      enableSecureBoot: template.secureBoot ?? defaults.secureBoot,
      enableIntegrityMonitoring: true,
    },
    ...(defaults.confidential && { confidentialNodes: { enabled: true } }),
    ...(features.workloadIdentity && { workloadMetadataConfig: { mode: 'GKE_METADATA' } }),
    metadata: {
      'disable-legacy-endpoints': 'true',
      ...defaults.metadata,
      ...template.metadata,
      ...marks,
    },
    tags: template.networkTags ?? defaults.networkTags,
    resourceLabels: { 'created-by': 'vpsie-autoscaler', ...template.resourceLabels },
    labels: { ...template.nodeLabels, ...(allGpus && { [GPU_COUNT]: String(allGpus.count) }) },
    taints: uniqBy(template.taints ?? [], ({ key, effect }) => `${key}:${effect}`).map(toGkeTaint),
    accelerators: [allGpus ?? []].flat().map((gpu) => ({
      acceleratorType: gpu.type,
      acceleratorCount: String(gpu.count),
      gpuDriverInstallationConfig: { gpuDriverVersion },
    })),
    ...(localSsdCount && { ephemeralStorageLocalSsdConfig: { localSsdCount } }),
    ...(sysctls && { linuxNodeConfig: { sysctls } }),
    kubeletConfig: kubeletConfigOf(recipe),
  };
}

function kubeletConfigOf({ template, defaults }: Recipe): NodeConfig['kubeletConfig'] {
  if (!template.kubeletConfig && !defaults.closesKubeletPort) return undefined;
  const { podPidsLimit, ...settings } = template.kubeletConfig ?? {};
  return {
    ...settings,
    ...(podPidsLimit && { podPidsLimit: String(podPidsLimit) }),
    ...(defaults.closesKubeletPort && { insecureKubeletReadonlyPortEnabled: false }),
  };
}

function toGkeTaint({ key, value = '', effect }: Taint): GkeTaint {
  return { key, value, effect: EFFECTS[effect] ?? effect };
}
