// A GPU can be cut into partitions, and each shared by several pods. A node counts every share.
import type { NodePool } from './api.js';

type Labels = Record<string, string>;

const PARTITION_SIZE = 'cloud.google.com/gke-gpu-partition-size';
const STRATEGY = 'cloud.google.com/gke-gpu-sharing-strategy';
const CLIENTS = 'cloud.google.com/gke-max-shared-clients-per-gpu';
export const ACCELERATOR = 'cloud.google.com/gke-accelerator';

/** These GPUs have seven slices. A one-slice size with twice the usual memory fits only four times. */
const DOUBLE_MEMORY = ['1g.20gb', '1g.35gb', '1g.45gb', '1g.47gb'];

export function gpuSharingLabels({ config }: NodePool): Labels {
  const { gpuPartitionSize, gpuSharingConfig } = config.accelerators[0] ?? {};
  const { gpuSharingStrategy, maxSharedClientsPerGpu } = gpuSharingConfig ?? {};
  return {
    ...(gpuPartitionSize && { [PARTITION_SIZE]: gpuPartitionSize }),
    ...(maxSharedClientsPerGpu && {
      [STRATEGY]: gpuSharingStrategy === 'MPS' ? 'mps' : 'time-sharing',
      [CLIENTS]: maxSharedClientsPerGpu,
    }),
  };
}

/** How many of `nvidia.com/gpu` a node with these labels advertises for each GPU of the type. */
export function sharesOfGpu(gpu: string, labels: Labels): number {
  return partitionsOf(gpu, labels[PARTITION_SIZE] ?? '') * (Number(labels[CLIENTS]) || 1);
}

/** A size such as `2g.10gb` begins with the number of the GPU's slices that it takes. */
function partitionsOf(gpu: string, size: string): number {
  const slices = Number(/^(\d)g\./.exec(size)?.[1]);
  // A size that ends so takes the media engines, of which a GPU has one set.
  if (!slices || /\.me(\.all)?$/.test(size)) return 1;
  if (DOUBLE_MEMORY.includes(size)) return 4;
  return Math.max(1, Math.floor((gpu === 'nvidia-rtx-pro-6000' ? 4 : 7) / slices));
}
