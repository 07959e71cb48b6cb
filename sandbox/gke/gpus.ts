// The GPUs of a pool, by the tables in Google's documents and in GKE's own autoscaler.
import type { SoldType } from './machine-types.js';
import { invalid } from './refusals.js';
import type { PoolSettings } from './requests.js';

type Config = PoolSettings['config'];
type Accelerator = Config['accelerators'][number];

/** The GPUs that an N1 can be given: for each number of them, the most vCPUs that it may have. */
const FOR_N1: Record<string, Record<string, number>> = {
  'nvidia-tesla-p4': { 1: 24, 2: 48, 4: 96 },
  'nvidia-tesla-p100': { 1: 16, 2: 32, 4: 96 },
  'nvidia-tesla-t4': { 1: 48, 2: 48, 4: 96 },
  'nvidia-tesla-v100': { 1: 12, 2: 24, 4: 48, 8: 96 },
};
const H100 = { '1g.10gb': 7, '1g.20gb': 4, '2g.20gb': 3, '3g.40gb': 2, '7g.80gb': 1 };
/** How many partitions of each size one GPU gives. */
const PARTITIONS: Record<string, Record<string, number>> = {
  'nvidia-tesla-a100': { '1g.5gb': 7, '2g.10gb': 3, '3g.20gb': 2, '7g.40gb': 1 },
  'nvidia-a100-80gb': { '1g.10gb': 7, '2g.20gb': 3, '3g.40gb': 2, '7g.80gb': 1 },
  'nvidia-h100-80gb': H100,
  'nvidia-h100-mega-80gb': H100,
  'nvidia-h200-141gb': { '1g.18gb': 7, '1g.35gb': 4, '2g.35gb': 3, '3g.71gb': 2, '7g.141gb': 1 },
  'nvidia-b200': { '1g.23gb': 7, '1g.45gb': 4, '2g.45gb': 3, '3g.90gb': 2, '7g.180gb': 1 },
  'nvidia-rtx-pro-6000': { '1g.24gb': 4, '1g.24gb.me': 1, '2g.48gb': 2, '4g.96gb': 1 },
};
const MOST_CLIENTS = 48;

/** How many of `nvidia.com/gpu` the device plugin advertises for each GPU. */
export function sharesOf(gpu: Accelerator | undefined): number {
  const partitions = PARTITIONS[gpu?.acceleratorType ?? '']?.[gpu?.gpuPartitionSize ?? ''] ?? 1;
  return partitions * Number(gpu?.gpuSharingConfig?.maxSharedClientsPerGpu ?? 1);
}

export function checkGpus({ accelerators }: Config, type: SoldType): void {
  const [gpu, second] = accelerators;
  if (!gpu) return;
  if (second) throw invalid('A node pool may have only one type of accelerator.');
  const { acceleratorType: name, acceleratorCount: count, gpuPartitionSize: size } = gpu;
  const [own] = type.accelerators;
  const fits = own
    ? own.guestAcceleratorType === name && own.guestAcceleratorCount === Number(count)
    : type.family === 'n1' && type.guestCpus <= (FOR_N1[name]?.[count] ?? 0);
  if (!fits) {
    throw invalid(`${count} of accelerator ${name} cannot be used by ${type.name} machine type.`);
  }
  if (size && !PARTITIONS[name]?.[size]) {
    throw invalid(`Accelerator ${name} has no partition size ${size}.`);
  }
  const clients = Number(gpu.gpuSharingConfig?.maxSharedClientsPerGpu ?? 2);
  if (clients < 2 || clients > MOST_CLIENTS) {
    throw invalid(`max_shared_clients_per_gpu must be from 2 to ${MOST_CLIENTS}.`);
  }
}
