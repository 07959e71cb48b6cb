// What GKE leaves for pods on a node, by its published rules for Container-Optimized OS.
import { compareVersions } from '../../../core/fleet/version.js';
import { MIB } from '../../../core/scheduling/quantity.js';
import { usesGpuDriver } from './dra.js';
import type { MachineType, NodePool } from './api.js';
import { localSsdSizeGiB } from './families.js';
import { gpuSharingLabels, sharesOfGpu } from './gpu-sharing.js';
import { ephemeralSsdsOf, gpusOf, osOf, tpusOf, USUAL_DISK_GB, visibleCpusOf } from './hardware.js';
import type { KubeEnv } from './kube-env.js';

/** The share that is reserved of the part of an amount below each bound. */
type Brackets = { below: number; share: number }[];

const RESERVED_MILLICORES: Brackets = [
  { below: 1000, share: 0.06 },
  { below: 2000, share: 0.01 },
  { below: 4000, share: 0.005 },
  { below: Infinity, share: 0.0025 },
];
const RESERVED_MEMORY_MB: Brackets = [
  { below: 4000, share: 0.25 },
  { below: 8000, share: 0.2 },
  { below: 16_000, share: 0.1 },
  { below: 128_000, share: 0.06 },
  { below: Infinity, share: 0.02 },
];
/** Image streaming adds this share to the memory that is reserved, for its cache. */
const IMAGE_STREAMING_SHARE = 0.04;
const SHARED_CORE_RESERVE = 1060;
const DENSE_NODE_RESERVE = 400;
const EVICTION_MEMORY_MB = 100;
const USUAL_MAX_PODS = 110;
/** What the operating system takes of the boot disk. */
const SYSTEM_DISK = { gib: 4.2, share: 0.016 };
const KUBE_PROXY_MILLICORES = 100;
/** From this version on, the reservation of a Linux node has a ceiling that follows its pod limit. */
const CAPPED_SINCE = '1.37.0';
const CAP = { millicores: 1000, memoryMBPerPod: 15, memoryMB: 500, ubuntuMemoryMB: 700 };

export const GPU = 'nvidia.com/gpu';
export const TPU = 'google.com/tpu';

interface Known {
  /** What the pool's instance template states wins over the rules. */
  kubeEnv?: KubeEnv;
  /** It is a static pod, so no DaemonSet accounts for it. */
  runsKubeProxy?: boolean;
}

const whole = (amount: number): number => Math.max(0, Math.floor(amount));
const inUnits = (amount: number | undefined, unit: number): number | undefined =>
  amount && amount / unit;

export function predictAllocatable(
  pool: NodePool,
  type: MachineType,
  { kubeEnv, runsKubeProxy = false }: Known = {},
): Record<string, string> {
  const stated = kubeEnv?.reserved ?? {};
  const cpus = visibleCpusOf(pool, type, kubeEnv?.threadsPerCore);
  const millicores =
    cpus * 1000 -
    Math.round(stated.cpu ?? reservedMillicores(pool, { ...type, guestCpus: cpus })) -
    (runsKubeProxy ? KUBE_PROXY_MILLICORES : 0);
  const { hugepageSize2m = 0, hugepageSize1g = 0 } = pool.config.linuxNodeConfig?.hugepages ?? {};
  const memoryMB =
    memoryAfterKernel(type.memoryMb) -
    (inUnits(stated.memory, MIB) ?? reservedMemoryMB(pool, type)) -
    (inUnits(stated.evictionMemory, MIB) ?? EVICTION_MEMORY_MB) -
    (2 * hugepageSize2m + 1024 * hugepageSize1g);
  return {
    cpu: `${whole(millicores)}m`,
    memory: `${whole(memoryMB)}Mi`,
    'ephemeral-storage': `${whole(storageGiB(pool, type, kubeEnv) * 1024)}Mi`,
    pods: String(maxPodsOf(pool) - (runsKubeProxy ? 1 : 0)),
    ...chipsOf(pool, type, {
      ...gpuSharingLabels(pool),
      ...kubeEnv?.labels,
      ...pool.config.labels,
    }),
    ...(hugepageSize2m > 0 && { 'hugepages-2Mi': `${2 * hugepageSize2m}Mi` }),
    ...(hugepageSize1g > 0 && { 'hugepages-1Gi': `${hugepageSize1g}Gi` }),
  };
}

/** With a DRA driver, a node offers its chips as devices and not as a resource. */
function chipsOf(
  pool: NodePool,
  type: MachineType,
  labels: Record<string, string>,
): Record<string, string> {
  const gpus = usesGpuDriver(labels) ? undefined : gpusOf(pool, type);
  const tpus = labels['cloud.google.com/gke-tpu-dra-driver'] !== 'true' && tpusOf(type);
  return {
    ...(gpus?.count && { [GPU]: String(gpus.count * sharesOfGpu(gpus.type, labels)) }),
    ...(tpus && { [TPU]: String(tpus) }),
  };
}

/** The kubelet evicts pods once less than a tenth of the storage is free. */
function storageGiB(pool: NodePool, type: MachineType, kubeEnv?: KubeEnv): number {
  const stated = inUnits(kubeEnv?.reserved.disk, 1024 * MIB);
  const ssds = kubeEnv?.ephemeralSsds ?? ephemeralSsdsOf(pool, type);
  if (ssds > 0) {
    const formatted = ssds * localSsdSizeGiB(type) * (1 - SYSTEM_DISK.share) - 1;
    return 0.9 * formatted - (stated ?? Math.min(25 + 25 * ssds, 100));
  }
  const disk = pool.config.diskSizeGb || USUAL_DISK_GB;
  const formatted = disk - SYSTEM_DISK.gib - SYSTEM_DISK.share * disk;
  return 0.9 * formatted - (stated ?? Math.min(disk / 2, 6 + 0.35 * disk, 100));
}

export function maxPodsOf({ maxPodsConstraint }: NodePool): number {
  return Number(maxPodsConstraint?.maxPodsPerNode) || USUAL_MAX_PODS;
}

/** The size of the boot disk on which a node shows so much ephemeral storage. */
export function bootDiskSizeOf(capacityGiB: number): number {
  return Math.round((capacityGiB + SYSTEM_DISK.gib) / (1 - SYSTEM_DISK.share));
}

function reservedMillicores(pool: NodePool, { guestCpus, isSharedCpu }: MachineType): number {
  if (isSharedCpu) return SHARED_CORE_RESERVE;
  const forPods = maxPodsOf(pool) > USUAL_MAX_PODS ? DENSE_NODE_RESERVE : 0;
  const usual = reserved(guestCpus * 1000, RESERVED_MILLICORES) + forPods;
  return isCapped(pool) ? Math.min(usual, CAP.millicores) : usual;
}

function reservedMemoryMB(pool: NodePool, { memoryMb }: MachineType): number {
  if (memoryMb <= 1000) return 255;
  const usual = reserved(memoryMb, RESERVED_MEMORY_MB);
  const forImages = pool.config.gcfsConfig?.enabled ? usual * IMAGE_STREAMING_SHARE : 0;
  const base = /^ubuntu/i.test(pool.config.imageType) ? CAP.ubuntuMemoryMB : CAP.memoryMB;
  const ceiling = isCapped(pool) ? base + CAP.memoryMBPerPod * maxPodsOf(pool) : Infinity;
  return Math.min(usual, ceiling) + forImages;
}

/**
 * Google turns the ceiling on by a flag that no API shows. To assume it is the lesser risk: the
 * first node corrects an estimate that is too high, while one that is too low buys no first node.
 */
function isCapped(pool: NodePool): boolean {
  return osOf(pool) === 'linux' && compareVersions(pool.version, CAPPED_SINCE) >= 0;
}

function memoryAfterKernel(all: number): number {
  const bounceBuffers = all > 3072 ? 64 : 0;
  const overhead = Math.min(0.00175 * all, 248) + (all <= 8192 ? 8 : 0);
  return all - (all / 64 + 16 + bounceBuffers + overhead);
}

function reserved(amount: number, brackets: Brackets): number {
  let total = 0;
  let from = 0;
  for (const { below, share } of brackets) {
    total += Math.max(0, Math.min(amount, below) - from) * share;
    from = below;
  }
  return total;
}
