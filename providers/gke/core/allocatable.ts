// What GKE leaves for pods on a node, by its published rules for Container-Optimized OS.
import { compareVersions } from '../../../core/fleet/version.js';
import { MIB } from '../../../core/scheduling/quantity.js';
import { usesGpuDriver } from './dra.js';
import type { MachineType, NodePool } from './api.js';
import { gpusOf, osOf, tpusOf, USUAL_DISK_GB } from './hardware.js';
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
  /** As the pool's instance template states it, which wins over the rules. */
  reserved?: KubeEnv['reserved'];
  /** It is a static pod, so no DaemonSet accounts for it. */
  runsKubeProxy?: boolean;
}

export function predictAllocatable(
  pool: NodePool,
  type: MachineType,
  { reserved: stated = {}, runsKubeProxy = false }: Known = {},
): Record<string, string> {
  const inUnits = (amount: number | undefined, unit: number): number | undefined =>
    amount && amount / unit;
  const disk = pool.config.diskSizeGb || USUAL_DISK_GB;
  const millicores =
    type.guestCpus * 1000 -
    Math.round(stated.cpu ?? reservedMillicores(pool, type)) -
    (runsKubeProxy ? KUBE_PROXY_MILLICORES : 0);
  const memoryMB =
    memoryAfterKernel(type.memoryMb) -
    (inUnits(stated.memory, MIB) ?? reservedMemoryMB(pool, type)) -
    (inUnits(stated.evictionMemory, MIB) ?? EVICTION_MEMORY_MB);
  const diskGB =
    0.9 * (disk - SYSTEM_DISK.gib - SYSTEM_DISK.share * disk) -
    (inUnits(stated.disk, 1024 * MIB) ?? Math.min(disk / 2, 6 + 0.35 * disk, 100));
  // With a DRA driver, a node offers its chips as devices and not as a resource.
  const gpus = !usesGpuDriver(pool.config.labels) && gpusOf(pool, type)?.count;
  const tpus = pool.config.labels['cloud.google.com/gke-tpu-dra-driver'] !== 'true' && tpusOf(type);
  const whole = (amount: number): number => Math.max(0, Math.floor(amount));
  return {
    cpu: `${whole(millicores)}m`,
    memory: `${whole(memoryMB)}Mi`,
    'ephemeral-storage': `${whole(diskGB * 1024)}Mi`,
    pods: String(maxPodsOf(pool) - (runsKubeProxy ? 1 : 0)),
    ...(gpus && { [GPU]: String(gpus) }),
    ...(tpus && { [TPU]: String(tpus) }),
  };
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
  const usual = memoryMb <= 1000 ? 255 : reserved(memoryMb, RESERVED_MEMORY_MB);
  const base = /^ubuntu/i.test(pool.config.imageType) ? CAP.ubuntuMemoryMB : CAP.memoryMB;
  return isCapped(pool) ? Math.min(usual, base + CAP.memoryMBPerPod * maxPodsOf(pool)) : usual;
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
