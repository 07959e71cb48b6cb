// The pool that a GcpGkeNodePool declares, in Google's terms.
import type * as api from '../gke/api.js';
import { DEFAULT_SURGE, type GkeNodePoolSpec } from '../resources/gke-node-pool.js';

export interface Declaration {
  metadata: { name: string };
  spec: GkeNodePoolSpec;
}

type Optional = 'diskSizeGb' | 'serviceAccount' | 'preemptible';

export interface DesiredPool extends api.NewNodePool {
  config: Omit<api.NodeConfig, Optional> & Partial<Pick<api.NodeConfig, Optional>>;
  management: api.PoolManagement;
  upgradeSettings: Partial<api.UpgradeSettings>;
}

const SCOPES = ['monitoring', 'logging.write', 'devstorage.read_only'];

export function poolNameOf({ metadata, spec }: Declaration): string {
  return spec.nodePoolName ?? metadata.name;
}

/** @param clusterZones How many zones a pool has that names none. */
export function desiredPool(resource: Declaration, clusterZones = 1): DesiredPool {
  const { spec } = resource;
  const { management = {}, upgradeSettings = {}, nodeLocations } = spec;
  const locations = nodeLocations && [...new Set(nodeLocations)];
  const isSurge = upgradeSettings.strategy !== 'BLUE_GREEN';
  return {
    name: poolNameOf(resource),
    initialNodeCount: initialCount(spec, locations?.length ?? clusterZones),
    locations,
    autoscaling: autoscalingOf(spec),
    management: {
      autoUpgrade: !management.disableAutoUpgrade,
      autoRepair: !management.disableAutoRepair,
    },
    upgradeSettings: { ...(isSurge && DEFAULT_SURGE), ...upgradeSettings },
    config: configOf(resource),
  };
}

function initialCount({ nodeCount, autoscaling = {} }: GkeNodePoolSpec, zones: number): number {
  const { minNodes, totalMinNodes = 0, totalMaxNodes = 0 } = autoscaling;
  const share = Math.min(Math.ceil(totalMinNodes / zones), Math.floor(totalMaxNodes / zones));
  return nodeCount ?? minNodes ?? share;
}

function autoscalingOf({ autoscaling }: GkeNodePoolSpec): api.PoolAutoscaling | undefined {
  if (!autoscaling) return undefined;
  const { minNodes = 0, maxNodes, totalMinNodes = 0, totalMaxNodes } = autoscaling;
  const bounds = maxNodes
    ? { minNodeCount: minNodes, maxNodeCount: maxNodes }
    : { totalMinNodeCount: totalMinNodes, totalMaxNodeCount: totalMaxNodes };
  return { enabled: true, ...bounds, locationPolicy: autoscaling.locationPolicy ?? 'BALANCED' };
}

function configOf(resource: Declaration): DesiredPool['config'] {
  const { spec } = resource;
  const { kubeletConfig: kubelet, sysctls } = spec;
  const standard = standardLabels(resource);
  const forBilling = standard.map(
    ([key, value]) => [key, value.toLowerCase().replaceAll('.', '_')] as const,
  );
  return {
    machineType: spec.machineType ?? 'e2-medium',
    diskSizeGb: spec.diskSizeGb,
    diskType: spec.diskType ?? 'pd-standard',
    imageType: spec.imageType?.toUpperCase() ?? 'COS_CONTAINERD',
    serviceAccount: spec.serviceAccount,
    spot: spec.spot ?? false,
    oauthScopes: SCOPES.map((scope) => `https://www.googleapis.com/auth/${scope}`),
    metadata: { 'disable-legacy-endpoints': 'true' },
    labels: { ...Object.fromEntries(standard), ...spec.nodeLabels },
    resourceLabels: { ...Object.fromEntries(forBilling), ...spec.resourceLabels },
    tags: [...new Set([`gke-${spec.clusterName}`, ...(spec.networkTags ?? [])])],
    taints: (spec.taints ?? []).map(({ key, value = '', effect }) => ({
      key,
      value,
      effect: effect.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase(),
    })),
    accelerators: (spec.guestAccelerators ?? []).map((gpu) => ({
      acceleratorType: gpu.type,
      acceleratorCount: String(gpu.count),
      gpuPartitionSize: gpu.gpuPartitionSize,
      gpuDriverInstallationConfig: gpu.gpuDriverVersion && {
        gpuDriverVersion: gpu.gpuDriverVersion,
      },
    })),
    kubeletConfig: kubelet && { ...kubelet, podPidsLimit: kubelet.podPidsLimit?.toString() },
    linuxNodeConfig: sysctls && { sysctls },
  };
}

function standardLabels({ metadata, spec }: Declaration): [string, string][] {
  const all = {
    resource: 'true',
    resource_kind: 'gcp-gke-node-pool',
    resource_name: metadata.name,
    resource_id: spec.id,
    organization: spec.org,
    environment: spec.env,
  };
  return Object.entries(all).filter((entry): entry is [string, string] => Boolean(entry[1]));
}
