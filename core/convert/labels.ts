// The labels of a GKE offering that converted requirements name.
import { API_GROUP, Label } from '../api/names.js';
import type { Requirement } from './draft.js';

export const Key = {
  arch: 'kubernetes.io/arch',
  os: 'kubernetes.io/os',
  zone: Label.zone,
  region: 'topology.kubernetes.io/region',
  machineType: Label.instanceType,
  family: 'cloud.google.com/machine-family',
  gpu: 'cloud.google.com/gke-accelerator',
  gpuCount: `${API_GROUP}/gpu-count`,
  cpu: Label.cpu,
  memoryGib: Label.memoryGib,
  capacityType: Label.capacityType,
} as const;

export function oneOf(key: string, values: (string | number)[]): Requirement {
  return { key, operator: 'In', values: [...new Set(values.map(String))] };
}

/** Empty for a minimum that every machine meets. */
export function atLeast(key: string, least = 0): Requirement[] {
  return least > 0 ? [{ key, operator: 'Gt', values: [String(least - 1)] }] : [];
}
