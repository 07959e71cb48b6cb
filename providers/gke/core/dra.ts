// A pool can offer its GPUs through NVIDIA's DRA driver, in place of the device plugin.
import type { DeviceSet } from '../../../core/api/device-fields.js';

/** A pool runs the driver if it has the first label, or both of the others. */
export function usesGpuDriver(labels: Record<string, string>): boolean {
  const isOn = (key: string): boolean => labels[key] === 'true';
  return (
    isOn('cloud.google.com/gke-nvidia-gpu-dra-driver') ||
    (isOn('gke-no-default-nvidia-gpu-device-plugin') && isOn('nvidia.com/gpu.present'))
  );
}

/** The pool tells only how many there are. Their other attributes are declared, or learned. */
export function gpuDevices(count: number): DeviceSet[] {
  return [{ driver: 'gpu.nvidia.com', count, attributes: { type: { string: 'gpu' } } }];
}
