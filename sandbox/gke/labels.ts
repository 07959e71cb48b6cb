// The labels of a GKE node, by where each comes from.
import { machineType, type SoldType } from './machine-types.js';
import type { Pool } from './model.js';

type Labels = Record<string, string>;

const PERSISTENT_DISKS = ['pd-balanced', 'pd-extreme', 'pd-ssd', 'pd-standard'];
const HYPERDISKS = ['balanced', 'balanced-high-availability', 'ml', 'throughput'];
/** What each family can attach. One that is not named takes the Persistent Disks alone. */
const DISKS: Record<string, string[]> = {
  e2: [...PERSISTENT_DISKS, ...hyperdisks('balanced-high-availability', 'throughput')],
  n2: [...PERSISTENT_DISKS, ...hyperdisks('throughput')],
  n2d: [...PERSISTENT_DISKS, ...hyperdisks('throughput')],
  t2d: ['pd-balanced', 'pd-ssd', 'pd-standard', ...hyperdisks('throughput')],
  g2: ['pd-balanced', 'pd-ssd', 'pd-standard', ...hyperdisks('ml', 'throughput')],
  n4: hyperdisks(...HYPERDISKS),
  c4: hyperdisks(...HYPERDISKS, 'extreme'),
  c4a: hyperdisks(...HYPERDISKS, 'extreme'),
  n4a: hyperdisks(...HYPERDISKS),
  n4d: hyperdisks(...HYPERDISKS),
  c4d: hyperdisks('balanced', 'balanced-high-availability', 'extreme', 'ml'),
  c4n: hyperdisks(...HYPERDISKS, 'extreme'),
  g4: hyperdisks('balanced', 'balanced-high-availability', 'extreme', 'throughput'),
  a2: [...PERSISTENT_DISKS, ...hyperdisks('ml')],
  a3: ['pd-balanced', 'pd-ssd', ...hyperdisks(...HYPERDISKS, 'extreme')],
  a4: hyperdisks('balanced', 'extreme', 'ml'),
  a4x: hyperdisks('balanced', 'extreme', 'ml'),
  h3: ['pd-balanced', ...hyperdisks('balanced', 'throughput')],
  h4d: hyperdisks('balanced', 'balanced-high-availability'),
  m1: [...PERSISTENT_DISKS, ...hyperdisks('balanced', 'extreme')],
  m2: [...PERSISTENT_DISKS, ...hyperdisks('balanced', 'extreme')],
  m3: [
    ...PERSISTENT_DISKS,
    ...hyperdisks('balanced', 'balanced-high-availability', 'extreme', 'throughput'),
  ],
  m4: hyperdisks('balanced', 'extreme'),
  m4n: hyperdisks('balanced'),
  z3: [
    'pd-balanced',
    'pd-ssd',
    ...hyperdisks('balanced', 'balanced-high-availability', 'extreme', 'throughput'),
  ],
  c3: ['pd-balanced', 'pd-extreme', 'pd-ssd', ...hyperdisks(...HYPERDISKS, 'extreme')],
  c3d: ['pd-balanced', 'pd-ssd', ...hyperdisks(...HYPERDISKS, 'extreme')],
};

export function typeOf({ settings }: Pool): SoldType {
  return machineType(settings.config.machineType) as SoldType;
}

export function osOf({ settings }: Pool): 'linux' | 'windows' {
  return settings.config.imageType.toUpperCase().startsWith('WINDOWS') ? 'windows' : 'linux';
}

export function gpuOf(pool: Pool): { type: string; count: string } | undefined {
  const [added] = pool.settings.config.accelerators;
  if (added) return { type: added.acceleratorType, count: added.acceleratorCount };
  const [own] = typeOf(pool).accelerators;
  return own && { type: own.guestAcceleratorType, count: `${own.guestAcceleratorCount}` };
}

/** How many local SSDs hold the pods' ephemeral storage. */
export function ephemeralSsdsOf(pool: Pool): number {
  const { ephemeralStorageLocalSsdConfig, localNvmeSsdBlockConfig } = pool.settings.config;
  const builtIn = localNvmeSsdBlockConfig ? 0 : typeOf(pool).bundledLocalSsds?.partitionCount;
  return ephemeralStorageLocalSsdConfig?.localSsdCount || (builtIn ?? 0);
}

/** The labels that the pool's instance template names. */
export function templateLabels(pool: Pool): Labels {
  const { name, config, maxPodsConstraint } = pool.settings;
  const type = typeOf(pool);
  const provisioning = (['spot', 'preemptible'] as const).find((key) => config[key]) ?? 'standard';
  const gpu = gpuOf(pool);
  const distribution = config.imageType.toLowerCase().replace('_containerd', '');
  return {
    ...config.labels,
    ...addonLabels(pool),
    ...hardwareLabels(pool),
    'cloud.google.com/gke-nodepool': name,
    'cloud.google.com/machine-family': type.family,
    'cloud.google.com/gke-os-distribution': distribution,
    'cloud.google.com/gke-boot-disk': config.diskType,
    'cloud.google.com/gke-container-runtime': 'containerd',
    'cloud.google.com/gke-cpu-scaling-level': `${type.guestCpus}`,
    'cloud.google.com/gke-memory-gb-scaling-level': `${Math.floor(type.memoryMb / 1000)}`,
    'cloud.google.com/gke-logging-variant': 'DEFAULT',
    'cloud.google.com/gke-max-pods-per-node': maxPodsConstraint.maxPodsPerNode,
    'cloud.google.com/gke-stack-type': 'IPV4',
    'cloud.google.com/private-node': String(
      pool.settings.networkConfig?.enablePrivateNodes ?? false,
    ),
    'cloud.google.com/gke-provisioning': provisioning,
    ...(provisioning !== 'standard' && { [`cloud.google.com/gke-${provisioning}`]: 'true' }),
    ...(gpu && { 'cloud.google.com/gke-accelerator': gpu.type }),
  };
}

/** The labels of the kubelet, the cloud controller and the disk driver. No template names them. */
export function platformLabels(pool: Pool, zone: string): Labels {
  const { name, architecture } = typeOf(pool);
  const arch = architecture === 'ARM64' ? 'arm64' : 'amd64';
  const os = osOf(pool);
  const region = zone.slice(0, zone.lastIndexOf('-'));
  return {
    'kubernetes.io/arch': arch,
    'kubernetes.io/os': os,
    'node.kubernetes.io/instance-type': name,
    'topology.kubernetes.io/zone': zone,
    'topology.kubernetes.io/region': region,
    'topology.gke.io/zone': zone,
    'beta.kubernetes.io/arch': arch,
    'beta.kubernetes.io/os': os,
    'beta.kubernetes.io/instance-type': name,
    'failure-domain.beta.kubernetes.io/zone': zone,
    'failure-domain.beta.kubernetes.io/region': region,
  };
}

export function diskLabels({ family }: SoldType): Labels {
  const disks = DISKS[family] ?? PERSISTENT_DISKS;
  return Object.fromEntries(disks.map((disk) => [`disk-type.gke.io/${disk}`, 'true']));
}

function hardwareLabels(pool: Pool): Labels {
  const { accelerators, localSsdCount, localNvmeSsdBlockConfig, gcfsConfig } = pool.settings.config;
  const { gpuPartitionSize, gpuSharingConfig: sharing } = accelerators[0] ?? {};
  const values = Object.entries({
    'gpu-partition-size': gpuPartitionSize,
    'gpu-sharing-strategy': sharing?.gpuSharingStrategy.toLowerCase().replace('_', '-'),
    'max-shared-clients-per-gpu': sharing?.maxSharedClientsPerGpu,
    'ephemeral-storage-local-ssd': ephemeralSsdsOf(pool) > 0,
    'local-nvme-ssd': Boolean(localNvmeSsdBlockConfig),
    'local-ssd': Boolean(localSsdCount),
    'image-streaming': gcfsConfig?.enabled,
  });
  return Object.fromEntries(
    values.flatMap(([key, value]) => (value ? [[`cloud.google.com/gke-${key}`, `${value}`]] : [])),
  );
}

/** Each lets one of GKE's DaemonSets onto the node. */
function addonLabels(pool: Pool): Labels {
  if (osOf(pool) === 'windows') return {};
  const { workloadIdentity, calico, nodeLocalDns, dataplaneV2 } = pool.cluster.features;
  const { workloadMetadataConfig } = pool.settings.config;
  const gates = {
    'iam.gke.io/gke-metadata-server-enabled':
      workloadIdentity && workloadMetadataConfig?.mode !== 'GCE_METADATA',
    'cloud.google.com/gke-netd-ready': workloadIdentity || dataplaneV2,
    'projectcalico.org/ds-ready': calico,
    'node.kubernetes.io/masq-agent-ds-ready': calico,
    'addon.gke.io/node-local-dns-ds-ready': nodeLocalDns,
  };
  return Object.fromEntries(
    Object.entries(gates).flatMap(([key, on]) => (on ? [[key, 'true']] : [])),
  );
}

function hyperdisks(...kinds: string[]): string[] {
  return kinds.map((kind) => `hyperdisk-${kind}`);
}
