// What a node of a pool costs, without its disks and before any discount for use.
import type { FamilyRates, GkeSpec } from '../../../core/api/gke-fields.js';
import { HOURS_A_MONTH } from '../../../core/time.js';
import { gpusOf } from './allocatable.js';
import type { MachineType, NodePool } from './api.js';

/**
 * US dollars an hour, the same for every region. Copied on 2026-12-25 from the figures in
 * kubernetes/autoscaler at commit 0372269, cluster-autoscaler/cloudprovider/gce/gce_price_info.go.
 * `spot` is the share of the price that a Spot VM costs.
 */
const FAMILIES = new Map([
  ['c2', { cpu: 0.03398, memory: 0.00455, spot: 0.242 }],
  ['c2d', { cpu: 0.029563, memory: 0.003959, spot: 0.242 }],
  ['c3', { cpu: 0.03398, memory: 0.00456, spot: 0.091 }],
  ['c3d', { cpu: 0.02956, memory: 0.003956, spot: 0.4 }],
  ['e2', { cpu: 0.021811, memory: 0.002923, spot: 0.3 }],
  ['n1', { cpu: 0.031611, memory: 0.004237, spot: 0.211 }],
  ['n2', { cpu: 0.031611, memory: 0.004237, spot: 0.242 }],
  ['n2d', { cpu: 0.027502, memory: 0.003686, spot: 0.101 }],
  ['n4', { cpu: 0.030821, memory: 0.004131, spot: 0.259 }],
  ['t2d', { cpu: 0.027502, memory: 0.003686, spot: 0.242 }],
]);
const GPUS = new Map([
  ['nvidia-tesla-p4', { onDemand: 0.6, spot: 0.216 }],
  ['nvidia-tesla-p100', { onDemand: 1.46, spot: 0.43 }],
  ['nvidia-tesla-t4', { onDemand: 0.35, spot: 0.11 }],
  ['nvidia-tesla-v100', { onDemand: 2.48, spot: 0.74 }],
]);
const CUSTOM_PREMIUM = 1.05;
/** They show two CPUs, and are billed for less. */
const BILLED_CPUS = new Map([
  ['e2-micro', 0.25],
  ['e2-small', 0.5],
  ['e2-medium', 1],
]);

export function isSpot({ config }: NodePool): boolean {
  return config.spot || config.preemptible;
}

/** The oldest family is the one whose custom types have no prefix. */
export function familyOf({ name }: MachineType): string {
  return name.startsWith('custom-') ? 'n1' : name.split('-')[0]!;
}

/** Undefined unless every part of the price is known. */
export function monthlyPriceOf(
  pool: NodePool,
  type: MachineType,
  overrides: GkeSpec['prices'] = {},
): number | undefined {
  const stated = new Map(Object.entries(overrides.nodePools ?? {})).get(pool.name);
  if (stated !== undefined) return stated;
  const spot = isSpot(pool);
  const rates = ratesOf(familyOf(type), spot, overrides.families);
  const gpus = gpusOf(pool, type);
  const gpuRate = gpus ? GPUS.get(gpus.type)?.[spot ? 'spot' : 'onDemand'] : 0;
  if (!rates || gpuRate === undefined) return undefined;
  const cpus = BILLED_CPUS.get(type.name) ?? type.guestCpus;
  const machine = cpus * rates.cpu + (type.memoryMb / 1024) * rates.memory;
  const premium = type.name.includes('custom-') ? CUSTOM_PREMIUM : 1;
  const hourly = machine * premium + (gpus?.count ?? 0) * gpuRate;
  return Math.round(hourly * HOURS_A_MONTH * 100) / 100;
}

function ratesOf(
  family: string,
  spot: boolean,
  overrides: Record<string, FamilyRates> = {},
): { cpu: number; memory: number } | undefined {
  const own = overrides[family];
  const listed = FAMILIES.get(family);
  if (!spot) return own ?? listed;
  const cpu = own?.spotCpu ?? (listed && (own ?? listed).cpu * listed.spot);
  const memory = own?.spotMemory ?? (listed && (own ?? listed).memory * listed.spot);
  return cpu && memory ? { cpu, memory } : undefined;
}
