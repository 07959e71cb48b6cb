// The kinds of pool that a group could create, and which of them need to be asked for.
import type { PoolTemplate } from '../../../../core/api/gke-pool-fields.js';
import { API_GROUP, Label } from '../../../../core/api/names.js';
import { defaultDiskType } from '../../../../core/gke-node-pools/boot-disks.js';
import type { Requirement } from '../../../../core/scheduling/objects.js';
import type { MachineType, NodePool } from '../api.js';
import { diskTypeLabels } from '../disk-types.js';
import { familyOf } from '../families.js';
import { builtInGpusOf, isSpot, tpusOf, usualBootDiskOf } from '../hardware.js';
import { ACCELERATOR } from '../gpu-sharing.js';

/** What tells a group's pools apart. */
export interface Shape {
  type: MachineType;
  spot: boolean;
  /** Set where GPUs are added to a type that has none of its own. */
  gpus?: { type: string; count: number };
}

const FAMILY = 'cloud.google.com/machine-family';
export const GPU_COUNT = `${API_GROUP}/gpu-count`;
const ARCH = 'kubernetes.io/arch';

/** The GPUs that can be added to N1 machines. Each count has the most vCPUs that it may go with. */
const ADDED_GPUS: Record<string, Record<number, number>> = {
  'nvidia-tesla-t4': { 1: 48, 2: 48, 4: 96 },
  'nvidia-tesla-p4': { 1: 24, 2: 48, 4: 96 },
  'nvidia-tesla-p100': { 1: 16, 2: 32, 4: 64 },
  'nvidia-tesla-v100': { 1: 12, 2: 24, 4: 48, 8: 96 },
};
export const ADDED_GPU_TYPES = Object.keys(ADDED_GPUS);

const GENERAL_FAMILIES = /^(e2|n1|n2d?|t2[ad]|c2d?|c3d?|[cen]4[ad]?)$/;
const TAKES_LOCAL_SSDS = /^(n1|n2d?|c2d?|g2|a2|m[13])$/;
const CONFIDENTIAL_FAMILIES = /^(n2d|c[234]d)$/;
/** They need placement or reservations that a template cannot state, or are too small for GKE. */
const NEVER = /^(f1|g1|a4x)-|-metal$/;
const LARGEST_USUAL = { cpus: 32, memoryMb: 256 * 1024 };

interface Settings {
  template: PoolTemplate;
  /** The cluster's nodes are Confidential VMs. */
  confidential: boolean;
}

export function shapesOf(types: MachineType[], gpuTypes: string[], withSpot: boolean): Shape[] {
  const onDemand = types.flatMap((type) =>
    [undefined, ...gpusFor(type, gpuTypes)].map((gpus) => ({ type, gpus })),
  );
  return (withSpot ? [false, true] : [false]).flatMap((spot) =>
    onDemand.map((shape) => ({ ...shape, spot })),
  );
}

export function shapeOf(pool: NodePool, type: MachineType): Shape {
  const [added] = builtInGpusOf(type) ? [] : pool.config.accelerators;
  const gpus = added && { type: added.acceleratorType, count: Number(added.acceleratorCount) };
  return { type, spot: isSpot(pool), gpus };
}

/** The labels that follow from the shape alone, for ruling most shapes out cheaply. */
export function shapeLabelsOf({ type, spot }: Shape): Record<string, string> {
  return {
    [FAMILY]: familyOf(type),
    [Label.instanceType]: type.name,
    [Label.cpu]: String(type.guestCpus),
    [Label.capacityType]: spot ? 'spot' : 'on-demand',
  };
}

/**
 * In how many ways the shape would surprise someone who wrote these requirements. A requirement
 * removes a surprise by naming what it wants, and never by merely not ruling it out.
 */
export function surprisesOf({ type, gpus }: Shape, requirements: Requirement[]): number {
  const uses = (operators: string[], ...keys: string[]): boolean =>
    requirements.some(({ key, operator }) => keys.includes(key) && operators.includes(operator));
  const isTypeNamed = uses(['In'], Label.instanceType);
  const isFamilyNamed = isTypeNamed || uses(['In'], FAMILY);
  const isSizeBounded = isTypeNamed || uses(['In', 'Lt'], Label.cpu, Label.memoryGib);
  const isGpuAsked = uses(['In', 'Exists', 'Gt', 'Lt'], ACCELERATOR, GPU_COUNT);
  const hasGpus = builtInGpusOf(type) !== undefined;
  const isHuge = type.guestCpus > LARGEST_USUAL.cpus || type.memoryMb > LARGEST_USUAL.memoryMb;
  // The newest families cannot attach Persistent Disks, which most clusters' volumes are.
  const isSpecial = !GENERAL_FAMILIES.test(familyOf(type)) || !attaches(type, 'pd-balanced');
  const surprises = [
    (gpus !== undefined || (hasGpus && !isFamilyNamed)) && !isGpuAsked,
    type.architecture === 'ARM64' && !isFamilyNamed && !uses(['In'], ARCH),
    type.isSharedCpu && !isTypeNamed,
    isHuge && !isSizeBounded,
    isSpecial && !hasGpus && !isFamilyNamed,
    Boolean(type.bundledLocalSsds) && !hasGpus && !isTypeNamed,
  ];
  return surprises.filter(Boolean).length;
}

/** Why the group can create no pool of this type, in words that follow the type's name. */
export function whyNotMade(
  type: MachineType,
  { template, confidential }: Settings,
): string | undefined {
  const { diskType, localSsdCount } = template;
  if (NEVER.test(type.name) || tpusOf(type) > 0) {
    return 'needs a pool that you make and name in spec.gke.nodePools';
  }
  if (type.name.includes('custom-') && !isCustomSize(type)) {
    return 'is no size that Google makes. Its memory must be a multiple of 256 MiB, from 0.5 to 8 GiB for each vCPU';
  }
  if (confidential && !CONFIDENTIAL_FAMILIES.test(familyOf(type))) {
    return "cannot be a Confidential VM, as the cluster's nodes are";
  }
  if (diskType && !bootsFrom(type, diskType)) {
    return `cannot boot from ${diskType}, which is spec.gke.poolTemplate.diskType`;
  }
  if (localSsdCount && !takesLocalSsds(type, localSsdCount)) {
    return `cannot have the local SSDs of spec.gke.poolTemplate.localSsdCount`;
  }
  return undefined;
}

/** These are the limits that all families share. Google's refusal tells us of a family's own. */
function isCustomSize({ name, guestCpus, memoryMb }: MachineType): boolean {
  const perCpu = memoryMb / guestCpus;
  return memoryMb % 256 === 0 && perCpu >= 512 && (perCpu <= 8192 || name.endsWith('-ext'));
}

function takesLocalSsds(type: MachineType, count: number): boolean {
  const bundled = type.bundledLocalSsds?.partitionCount;
  return bundled ? bundled === count : TAKES_LOCAL_SSDS.test(familyOf(type));
}

export function bootsFrom(type: Pick<MachineType, 'name'>, disk: string): boolean {
  const usual = usualBootDiskOf(type);
  if (disk === usual || disk === defaultDiskType(type.name)) return true;
  return disk !== 'pd-standard' && usual === 'pd-balanced' && attaches(type, disk);
}

function attaches(type: Pick<MachineType, 'name'>, disk: string): boolean {
  return `disk-type.gke.io/${disk}` in diskTypeLabels(familyOf(type), usualBootDiskOf(type));
}

function gpusFor(type: MachineType, gpuTypes: string[]): Shape['gpus'][] {
  if (!/^n1-(standard|highmem)-/.test(type.name)) return [];
  return gpuTypes.flatMap((gpu) =>
    Object.entries(ADDED_GPUS[gpu] ?? {})
      .filter(([count, mostCpus]) => type.guestCpus <= mostCpus && type.guestCpus > Number(count))
      .map(([count]) => ({ type: gpu, count: Number(count) })),
  );
}
