// The Node that GKE makes of an instance.
import { dump } from 'js-yaml';
import type { DeviceSet } from '../../core/api/device-fields.js';
import { gpuDevices } from '../../providers/gke/core/dra.js';
import type { Host, Resources } from '../node-objects.js';
import type { Taint } from '../objects.js';
import { sharesOf } from './gpus.js';
import {
  diskLabels,
  ephemeralSsdsOf,
  gpuOf,
  osOf,
  platformLabels,
  templateLabels,
  typeOf,
} from './labels.js';
import { localSsdSize } from './machine-types.js';
import { GKE_VERSION, type Instance, type Pool } from './model.js';

/** Up to each limit, this share is reserved. */
type Brackets = [limit: number, share: number][];

const CPU_BRACKETS: Brackets = [
  [1000, 0.06],
  [2000, 0.01],
  [4000, 0.005],
  [Infinity, 0.0025],
];
const MEMORY_BRACKETS: Brackets = [
  [4000, 0.25],
  [8000, 0.2],
  [16_000, 0.1],
  [128_000, 0.06],
  [Infinity, 0.02],
];
const EFFECTS = {
  NO_SCHEDULE: 'NoSchedule',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
  NO_EXECUTE: 'NoExecute',
};

export interface GkeHost extends Host {
  labels: Record<string, string>;
  taints: Taint[];
  /** The keys of the labels that GKE adds only after the Node has registered. */
  lateLabels: string[];
  runsKubeProxy: boolean;
}

export function hostOf({ name, group }: Instance): GkeHost {
  const { pool, zone } = group;
  const { cluster, settings } = pool;
  const type = typeOf(pool);
  const late = { ...settings.config.labels, ...diskLabels(type) };
  return {
    name,
    providerID: `gce://${cluster.project}/${zone}/${name}`,
    kubeletVersion: GKE_VERSION,
    labels: { ...templateLabels(pool), ...late, ...platformLabels(pool, zone) },
    lateLabels: Object.keys(late),
    taints: taintsOf(pool),
    runsKubeProxy: !cluster.features.dataplaneV2 && osOf(pool) === 'linux',
    devices: devicesOf(pool),
    ...resourcesOf(pool),
  };
}

/** With this label, a pool's GPUs are published by NVIDIA's DRA driver, and are no extended resource. */
function devicesOf(pool: Pool): DeviceSet[] | undefined {
  const gpu = gpuOf(pool);
  const label = pool.settings.config.labels?.['cloud.google.com/gke-nvidia-gpu-dra-driver'];
  if (!gpu || label !== 'true') return undefined;
  const [model] = gpuDevices({ type: gpu.type, count: Number(gpu.count) });
  return [{ ...model!, attributes: { ...model!.attributes, productName: { string: gpu.type } } }];
}

/** The `kube-env` of the pool's instance template. It is YAML. */
export function kubeEnvOf(pool: Pool): string {
  const { cpu, memory, disk } = reservedOn(pool);
  const labels = Object.entries(templateLabels(pool)).map(([key, value]) => `${key}=${value}`);
  const taints = taintsOf(pool).map(({ key, value = '', effect }) => `${key}=${value}:${effect}`);
  const ssds = ephemeralSsdsOf(pool);
  const variables = [
    `kube_reserved=cpu=${cpu}m,memory=${memory}Mi,ephemeral-storage=${disk}Gi`,
    `node_labels=${labels.sort().join(',')}`,
    ...(taints.length > 0 ? [`node_taints=${taints.join(',')}`] : []),
    `os=${osOf(pool)}`,
    ...(ssds > 0 ? [`ephemeral_storage_local_ssd_count=${ssds}`] : []),
    'evictionHard=memory.available=100Mi,nodefs.available=10%,nodefs.inodesFree=5%',
  ];
  const env = { ALLOCATE_NODE_CIDRS: 'true', AUTOSCALER_ENV_VARS: variables.join(';') };
  return dump(env, { lineWidth: -1 });
}

function taintsOf(pool: Pool): Taint[] {
  const { config } = pool.settings;
  const own = config.taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] }));
  const isArmTainted =
    typeOf(pool).architecture === 'ARM64' &&
    config.taintConfig?.architectureTaintBehavior !== 'NONE';
  const automatic = [
    ...(gpuOf(pool) ? [{ key: 'nvidia.com/gpu', value: 'present' }] : []),
    ...(isArmTainted ? [{ key: 'kubernetes.io/arch', value: 'arm64' }] : []),
  ].filter(({ key }) => !own.some((taint) => taint.key === key));
  return [...own, ...automatic.map((taint) => ({ ...taint, effect: 'NoSchedule' }))];
}

/** In millicores, MiB and GiB. */
function reservedOn(pool: Pool): { cpu: number; memory: number; disk: number } {
  const { memoryMb, isSharedCpu } = typeOf(pool);
  const { config, maxPodsConstraint } = pool.settings;
  const forPods = +maxPodsConstraint.maxPodsPerNode > 110 ? 400 : 0;
  const forImages = config.gcfsConfig?.enabled ? 1.04 : 1;
  const ssds = ephemeralSsdsOf(pool);
  const onBootDisk = Math.min(config.diskSizeGb / 2, 6 + 0.35 * config.diskSizeGb, 100);
  return {
    cpu: isSharedCpu ? 1060 : Math.round(reserve(cpusOf(pool) * 1000, CPU_BRACKETS)) + forPods,
    memory: memoryMb <= 1000 ? 255 : Math.floor(reserve(memoryMb, MEMORY_BRACKETS) * forImages),
    disk: [Math.floor(onBootDisk), 50, 75][ssds] ?? 100,
  };
}

/** With one thread a core, the kubelet sees half of the vCPUs. */
function cpusOf(pool: Pool): number {
  const hasOneThread = pool.settings.config.advancedMachineFeatures?.threadsPerCore === '1';
  return Math.ceil(typeOf(pool).guestCpus / (hasOneThread ? 2 : 1));
}

function resourcesOf(pool: Pool): { capacity: Resources; allocatable: Resources } {
  const { config, maxPodsConstraint } = pool.settings;
  const { memoryMb } = typeOf(pool);
  const reserved = reservedOn(pool);
  const pods = maxPodsConstraint.maxPodsPerNode;
  const cpu = cpusOf(pool) * 1000;
  const kernel =
    memoryMb / 64 +
    16 +
    Math.min(0.00175 * memoryMb, 248) +
    (memoryMb > 3072 ? 64 : 0) +
    (memoryMb <= 8192 ? 8 : 0);
  const memory = memoryMb - kernel;
  const onSsds = ephemeralSsdsOf(pool) * localSsdSize(typeOf(pool));
  const disk = onSsds ? onSsds * (1 - 0.016) - 1 : config.diskSizeGb * (1 - 0.016) - 4.2;
  const gpu = devicesOf(pool) ? undefined : gpuOf(pool);
  const gpus = gpu && `${Number(gpu.count) * sharesOf(config.accelerators[0])}`;
  const resources = (milliCpu: number, mib: number, gib: number): Resources => ({
    cpu: `${Math.round(milliCpu)}m`,
    memory: `${Math.floor(mib * 1024)}Ki`,
    'ephemeral-storage': `${Math.max(0, Math.floor(gib * 1024))}Mi`,
    pods,
    ...(gpus && { 'nvidia.com/gpu': gpus }),
  });
  return {
    capacity: resources(cpu, memory, disk),
    allocatable: resources(
      cpu - reserved.cpu,
      memory - reserved.memory - 100,
      disk * 0.9 - reserved.disk,
    ),
  };
}

function reserve(amount: number, brackets: Brackets): number {
  return brackets.reduce((sum, [limit, share], index) => {
    const floor = brackets[index - 1]?.[0] ?? 0;
    return sum + Math.max(0, Math.min(amount, limit) - floor) * share;
  }, 0);
}
