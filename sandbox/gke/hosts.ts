// The Node that GKE makes of an instance.
import type { Host, Resources } from '../node-objects.js';
import type { Taint } from '../objects.js';
import { machineType, type MachineType } from './machine-types.js';
import { GKE_VERSION, type Instance } from './model.js';
import type { PoolSettings } from './requests.js';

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

export function hostOf({ name, group }: Instance): Host {
  const { cluster, settings } = group.pool;
  const type = machineType(settings.config.machineType) as MachineType;
  return {
    name,
    providerID: `gce://${cluster.project}/${group.zone}/${name}`,
    kubeletVersion: GKE_VERSION,
    labels: labelsOf(settings, type, group.zone),
    taints: taintsOf(settings, type),
    ...resourcesOf(settings, type),
  };
}

function labelsOf({ name, config }: PoolSettings, type: MachineType, zone: string): Host['labels'] {
  const provisioning = config.spot ? 'spot' : config.preemptible ? 'preemptible' : 'standard';
  const arch = type.architecture === 'ARM64' ? 'arm64' : 'amd64';
  const [gpu] = config.accelerators;
  return {
    ...config.labels,
    'cloud.google.com/gke-nodepool': name,
    'cloud.google.com/machine-family': type.family,
    'cloud.google.com/gke-os-distribution': config.imageType.startsWith('COS') ? 'cos' : 'ubuntu',
    'cloud.google.com/gke-boot-disk': config.diskType,
    'cloud.google.com/gke-provisioning': provisioning,
    ...(provisioning !== 'standard' && { [`cloud.google.com/gke-${provisioning}`]: 'true' }),
    ...(gpu && { 'cloud.google.com/gke-accelerator': gpu.acceleratorType }),
    'topology.kubernetes.io/zone': zone,
    'topology.kubernetes.io/region': zone.slice(0, zone.lastIndexOf('-')),
    'node.kubernetes.io/instance-type': type.name,
    'kubernetes.io/arch': arch,
    'beta.kubernetes.io/arch': arch,
  };
}

function taintsOf({ config }: PoolSettings, type: MachineType): Taint[] {
  const own = config.taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] }));
  const automatic = [
    ...(config.accelerators.length > 0 ? [{ key: 'nvidia.com/gpu', value: 'present' }] : []),
    ...(type.architecture === 'ARM64' ? [{ key: 'kubernetes.io/arch', value: 'arm64' }] : []),
  ].filter(({ key }) => !own.some((taint) => taint.key === key));
  return [...own, ...automatic.map((taint) => ({ ...taint, effect: 'NoSchedule' }))];
}

function resourcesOf(
  { config, maxPodsConstraint }: PoolSettings,
  { guestCpus, memoryMb, isSharedCpu }: MachineType,
): { capacity: Resources; allocatable: Resources } {
  const pods = maxPodsConstraint.maxPodsPerNode;
  const cpu = guestCpus * 1000;
  const reservedCpu = isSharedCpu ? 1060 : reserve(cpu, CPU_BRACKETS) + (+pods > 110 ? 400 : 0);
  const kernel =
    memoryMb / 64 +
    16 +
    Math.min(0.00175 * memoryMb, 248) +
    (memoryMb > 3072 ? 64 : 0) +
    (memoryMb <= 8192 ? 8 : 0);
  const memory = memoryMb - kernel;
  const reservedMemory = (memoryMb <= 1000 ? 255 : reserve(memoryMb, MEMORY_BRACKETS)) + 100;
  const disk = config.diskSizeGb * (1 - 0.016) - 4.2;
  const reservedDisk = Math.min(config.diskSizeGb / 2, 6 + 0.35 * config.diskSizeGb, 100);
  const gpus = config.accelerators[0]?.acceleratorCount;
  const resources = (milliCpu: number, mib: number, gib: number): Resources => ({
    cpu: `${Math.round(milliCpu)}m`,
    memory: `${Math.floor(mib * 1024)}Ki`,
    'ephemeral-storage': `${Math.max(0, Math.floor(gib * 1024))}Mi`,
    pods,
    ...(gpus && { 'nvidia.com/gpu': gpus }),
  });
  return {
    capacity: resources(cpu, memory, disk),
    allocatable: resources(cpu - reservedCpu, memory - reservedMemory, disk * 0.9 - reservedDisk),
  };
}

function reserve(amount: number, brackets: Brackets): number {
  return brackets.reduce((sum, [limit, share], index) => {
    const floor = brackets[index - 1]?.[0] ?? 0;
    return sum + Math.max(0, Math.min(amount, limit) - floor) * share;
  }, 0);
}
