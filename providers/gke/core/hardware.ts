// What a pool's settings make of its machine type: its GPUs, threads and disks.
import { defaultDiskType } from '../../../core/gke-node-pools/boot-disks.js';
import type { MachineType, NodePool } from './api.js';
import { threadsPerCoreOf } from './families.js';

export const USUAL_DISK_GB = 100;

export function isSpot({ config }: NodePool): boolean {
  return config.spot || config.preemptible;
}

export function osOf({ config }: NodePool): 'linux' | 'windows' {
  return /^windows/i.test(config.imageType) ? 'windows' : 'linux';
}

/** The pool's own, or those that come with its machine type. */
export function gpusOf(
  { config }: NodePool,
  type: MachineType,
): { type: string; count: number } | undefined {
  const [added] = config.accelerators;
  if (added) return { type: added.acceleratorType, count: Number(added.acceleratorCount) };
  return builtInGpusOf(type);
}

export function builtInGpusOf(type: MachineType): { type: string; count: number } | undefined {
  const [builtIn] = type.accelerators;
  if (!builtIn || tpusOf(type) > 0) return undefined;
  return { type: builtIn.guestAcceleratorType, count: builtIn.guestAcceleratorCount };
}

/** The name of a TPU machine type ends in its number of chips, as in `ct5lp-hightpu-4t`. */
export function tpusOf({ name }: MachineType): number {
  return Number(/^(?:ct|tpu)\d.*-(\d+)t(?:-|$)/.exec(name)?.[1] ?? 0);
}

/** The CPUs that the kubelet sees. All of the type's vCPUs are billed, whatever this is. */
export function visibleCpusOf({ config }: NodePool, type: MachineType, stated?: number): number {
  const usual = threadsPerCoreOf(type);
  const asked = stated || Number(config.advancedMachineFeatures?.threadsPerCore);
  const threads = Math.min(usual, asked || usual);
  return Math.max(1, Math.floor((type.guestCpus * threads) / usual));
}

export function localSsdsOf({ config }: NodePool, type: MachineType): number {
  const { localSsdCount, ephemeralStorageLocalSsdConfig, localNvmeSsdBlockConfig } = config;
  const added =
    (localSsdCount ?? 0) +
    (ephemeralStorageLocalSsdConfig?.localSsdCount ?? 0) +
    (ephemeralStorageLocalSsdConfig?.dataCacheCount ?? 0) +
    (localNvmeSsdBlockConfig?.localSsdCount ?? 0);
  return type.bundledLocalSsds?.partitionCount || added;
}

/** How many local SSDs hold the pods' ephemeral storage. With none, the boot disk holds it. */
export function ephemeralSsdsOf({ config }: NodePool, type: MachineType): number {
  const asked = config.ephemeralStorageLocalSsdConfig;
  if (asked?.localSsdCount) return asked.localSsdCount;
  // GKE uses the SSDs that come with a type for this, unless the pool gives them another use.
  const hasOtherUse = config.localNvmeSsdBlockConfig || config.localSsdCount;
  const bundled = hasOtherUse ? 0 : (type.bundledLocalSsds?.partitionCount ?? 0);
  return Math.max(0, bundled - (asked?.dataCacheCount ?? 0));
}

/** GKE's choice for a pool that names none: pd-balanced, where the type can boot from that. */
export function usualBootDiskOf({ name }: Pick<MachineType, 'name'>): string {
  return defaultDiskType(name)?.startsWith('pd-') ? 'pd-balanced' : 'hyperdisk-balanced';
}
