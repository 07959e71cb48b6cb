// What GKE leaves for pods on a node, by its published rules for Container-Optimized OS.
import type { MachineType, NodePool } from './api.js';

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
const USUAL_DISK_GB = 100;

export const GPU = 'nvidia.com/gpu';

export function predictAllocatable(pool: NodePool, type: MachineType): Record<string, string> {
  const pods = Number(pool.maxPodsConstraint?.maxPodsPerNode) || USUAL_MAX_PODS;
  const gpus = gpusOf(pool, type)?.count;
  const whole = (amount: number): number => Math.max(0, Math.floor(amount));
  return {
    cpu: `${whole(millicores(type, pods))}m`,
    memory: `${whole(memoryMB(type.memoryMb))}Mi`,
    'ephemeral-storage': `${whole(diskGB(pool.config.diskSizeGb || USUAL_DISK_GB) * 1024)}Mi`,
    pods: String(pods),
    ...(gpus && { [GPU]: String(gpus) }),
  };
}

/** The pool's own, or those that come with its machine type. */
export function gpusOf(
  { config }: NodePool,
  { accelerators: [builtIn] }: MachineType,
): { type: string; count: number } | undefined {
  const [added] = config.accelerators;
  if (added) return { type: added.acceleratorType, count: Number(added.acceleratorCount) };
  return builtIn && { type: builtIn.guestAcceleratorType, count: builtIn.guestAcceleratorCount };
}

function millicores({ guestCpus, isSharedCpu }: MachineType, pods: number): number {
  const all = guestCpus * 1000;
  if (isSharedCpu) return all - SHARED_CORE_RESERVE;
  const forPods = pods > USUAL_MAX_PODS ? DENSE_NODE_RESERVE : 0;
  return all - Math.round(reserved(all, RESERVED_MILLICORES)) - forPods;
}

function memoryMB(all: number): number {
  const bounceBuffers = all > 3072 ? 64 : 0;
  const overhead = Math.min(0.00175 * all, 248) + (all <= 8192 ? 8 : 0);
  const kernel = all / 64 + 16 + bounceBuffers + overhead;
  const kubelet = all <= 1000 ? 255 : reserved(all, RESERVED_MEMORY_MB);
  return all - kernel - kubelet - EVICTION_MEMORY_MB;
}

function diskGB(all: number): number {
  const afterSystem = all - 4.2 - 0.016 * all;
  return 0.9 * afterSystem - Math.min(all / 2, 6 + 0.35 * all, 100);
}

function reserved(amount: number, brackets: Brackets): number {
  let [total, from] = [0, 0];
  for (const { below, share } of brackets) {
    total += Math.max(0, Math.min(amount, below) - from) * share;
    from = below;
  }
  return total;
}
