// The pool that a GcpGkeNodePool declares, in Google's terms.
import type * as api from '../../providers/gke/core/api.js';
import type { GkeNodePoolSpec } from '../api/gke-node-pool.js';
import { DEFAULT_SURGE } from '../api/gke-pool-fields.js';
import { defaultDiskType } from './boot-disks.js';

interface Declaration {
  metadata: { name: string };
  spec: GkeNodePoolSpec;
}

type Optional = 'diskSizeGb' | 'diskType' | 'serviceAccount' | 'preemptible';

export interface DesiredPool extends api.NewNodePool {
  config: Omit<api.NodeConfig, Optional> & Partial<Pick<api.NodeConfig, Optional>>;
  management: api.PoolManagement;
  upgradeSettings: Partial<api.UpgradeSettings>;
}

export type Entries = Pick<
  DesiredPool['config'],
  'labels' | 'resourceLabels' | 'taints' | 'tags' | 'linuxNodeConfig'
>;

const SCOPES = ['monitoring', 'logging.write', 'devstorage.read_only'].map(
  (scope) => `https://www.googleapis.com/auth/${scope}`,
);

export function hasOurScopes({ config }: DesiredPool): boolean {
  return config.oauthScopes.toSorted().join(' ') === SCOPES.toSorted().join(' ');
}

export function poolNameOf({ metadata, spec }: Declaration): string {
  return spec.nodePoolName ?? metadata.name;
}

/**
 * The pool as we would create it, with a default for each field that is left out.
 *
 * @param clusterZones How many zones a pool has that names none.
 */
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
  const { kubeletConfig: kubelet, machineType = 'e2-medium' } = spec;
  return {
    machineType,
    diskSizeGb: spec.diskSizeGb,
    diskType: spec.diskType ?? defaultDiskType(machineType),
    imageType: spec.imageType?.toUpperCase() ?? 'COS_CONTAINERD',
    serviceAccount: spec.serviceAccount,
    spot: spec.spot ?? false,
    oauthScopes: SCOPES,
    metadata: { 'disable-legacy-endpoints': 'true' },
    ...declaredEntries(resource, { adopted: false }),
    accelerators: (spec.guestAccelerators ?? []).map((gpu) => ({
      acceleratorType: gpu.type,
      acceleratorCount: String(gpu.count),
      gpuPartitionSize: gpu.gpuPartitionSize,
      gpuDriverInstallationConfig: gpu.gpuDriverVersion && {
        gpuDriverVersion: gpu.gpuDriverVersion,
      },
    })),
    kubeletConfig: kubelet && { ...kubelet, podPidsLimit: kubelet.podPidsLimit?.toString() },
  };
}

/**
 * An adopted pool gets only what its spec names: a new resource label would recreate its nodes, and
 * a new tag could bring it under other firewall rules.
 */
export function declaredEntries(resource: Declaration, { adopted }: { adopted: boolean }): Entries {
  const { metadata, spec } = resource;
  const { sysctls } = spec;
  const ours = {
    resource: 'true',
    resource_kind: 'gcp-gke-node-pool',
    resource_name: metadata.name,
  };
  const named = { resource_id: spec.id, organization: spec.org, environment: spec.env };
  const standard = Object.entries({ ...(!adopted && ours), ...named }).filter(
    (entry): entry is [string, string] => Boolean(entry[1]),
  );
  const forBilling = (adopted ? [] : standard).map(
    ([key, value]) => [key, value.toLowerCase().replaceAll('.', '_')] as const,
  );
  const clusterTag = adopted ? [] : [`gke-${spec.clusterName}`];
  return {
    labels: { ...Object.fromEntries(standard), ...spec.nodeLabels },
    resourceLabels: { ...Object.fromEntries(forBilling), ...spec.resourceLabels },
    tags: [...new Set([...clusterTag, ...(spec.networkTags ?? [])])],
    taints: (spec.taints ?? []).map(({ key, value = '', effect }) => ({
      key,
      value,
      effect: effect.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase(),
    })),
    linuxNodeConfig: sysctls && { sysctls },
  };
}

/** The resource labels by which we know a pool that we asked for. */
export function identityLabels(resource: Declaration): Record<string, string> {
  const all = Object.entries(declaredEntries(resource, { adopted: false }).resourceLabels);
  return Object.fromEntries(all.filter(([key]) => /^resource_(kind|name)$/.test(key)));
}
