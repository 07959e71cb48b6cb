// A pool can offer its GPUs through NVIDIA's DRA driver, in place of the device plugin.
import type { DeviceSet } from '../../../core/api/device-fields.js';

/** The memory is rounded down, so that no GPU is bought for a claim that it would not meet. */
const MODELS = new Map<string, [architecture: string, memoryGiB: number]>([
  ['nvidia-tesla-p4', ['Pascal', 7]],
  ['nvidia-tesla-p100', ['Pascal', 15]],
  ['nvidia-tesla-v100', ['Volta', 15]],
  ['nvidia-tesla-t4', ['Turing', 15]],
  ['nvidia-tesla-a100', ['Ampere', 38]],
  ['nvidia-a100-80gb', ['Ampere', 75]],
  ['nvidia-l4', ['Ada Lovelace', 22]],
  ['nvidia-h100-80gb', ['Hopper', 75]],
  ['nvidia-h100-mega-80gb', ['Hopper', 75]],
]);

/** A pool runs the driver if it has the first label, or both of the others. */
export function usesGpuDriver(labels: Record<string, string>): boolean {
  const isOn = (key: string): boolean => labels[key] === 'true';
  return (
    isOn('cloud.google.com/gke-nvidia-gpu-dra-driver') ||
    (isOn('gke-no-default-nvidia-gpu-device-plugin') && isOn('nvidia.com/gpu.present'))
  );
}

/** What follows from the GPUs' model. Their other attributes are declared, or learned. */
export function gpuDevices({ type, count }: { type: string; count: number }): DeviceSet[] {
  const [architecture, memoryGiB] = MODELS.get(type) ?? [];
  const attributes = {
    type: { string: 'gpu' },
    ...(architecture && { architecture: { string: architecture } }),
  };
  const capacity = memoryGiB && { memory: { value: `${memoryGiB}Gi` } };
  return [{ driver: 'gpu.nvidia.com', count, attributes, ...(capacity && { capacity }) }];
}
