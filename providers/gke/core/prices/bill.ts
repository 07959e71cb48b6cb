// The items for which Google bills one node, and how much of each the node uses in a month.
import { HOURS_A_MONTH } from '../../../../core/time.js';
import type { MachineType } from '../api.js';
import { familyOf } from '../families.js';

/** All that decides the price of a node, beside its region. */
export interface BilledNode {
  type: MachineType;
  spot: boolean;
  /** Those that come with the type, or that are added to it. */
  gpus?: { type: string; count: number };
  localSsdGiB: number;
  bootDisk: { type: string; sizeGiB: number; iops?: number; throughput?: number };
  windows?: boolean;
}

export interface Line {
  /** The names under which a price list may have the rate, the most exact first. */
  items: string[];
  amount: number;
}

/** These show two vCPUs, and are billed for less. */
const SHARED_CPUS = new Map([
  ['micro', 0.25],
  ['small', 0.5],
  ['medium', 1],
]);
/** A custom type's memory beyond so many GiB for each vCPU costs more. */
const USUAL_MEMORY_A_CPU = { n1: 6.5, other: 8 };
/** The catalog may have rates of their own for these kinds of A3. */
const A3_SERIES = new Map([
  ['a3-megagpu', 'a3plus'],
  ['a3-ultragpu', 'a3ultra'],
]);
const G4_CPUS_A_GPU = 48;

const hourly = (item: string, amount: number): Line => ({
  items: [item],
  amount: amount * HOURS_A_MONTH,
});

/** The vCPUs and the memory. */
export function machineLines(type: MachineType, asPredefined = false): Line[] {
  const { name, guestCpus, memoryMb } = type;
  const family = name === 'm4-ultramem-224' && !asPredefined ? name : familyOf(type);
  // An A4 is billed by its GPUs alone, and the oldest shared-core types have one price each.
  if (family === 'a4' && !asPredefined) return [];
  if (family === 'f1' || family === 'g1') return [hourly(`${family}.cpu`, 1)];
  const cpus = SHARED_CPUS.get(/^e2-(?:custom-)?([a-z]+)/.exec(name)?.[1] ?? '') ?? guestCpus;
  const memory = memoryMb / 1024;
  if (!name.includes('custom-') || asPredefined) {
    const series = [A3_SERIES.get(name.replace(/-[^-]+$/, '')) ?? [], family].flat();
    const line = (part: string, amount: number): Line => ({
      items: series.map((one) => `${one}.${part}`),
      amount: amount * HOURS_A_MONTH,
    });
    return [line('cpu', cpus), line('memory', memory)];
  }
  const limit = guestCpus * USUAL_MEMORY_A_CPU[family === 'n1' ? 'n1' : 'other'];
  const extended = name.endsWith('-ext') ? Math.max(0, memory - limit) : 0;
  return [
    hourly(`${family}.custom-cpu`, cpus),
    hourly(`${family}.custom-memory`, memory - extended),
    hourly(`${family}.extended-memory`, extended),
  ];
}

export function gpuLines({ type, gpus }: BilledNode): Line[] {
  if (!gpus) return [];
  // The smallest G4 types have a part of one GPU.
  const share = familyOf(type) === 'g4' ? Math.min(1, type.guestCpus / G4_CPUS_A_GPU) : 1;
  return [hourly(gpus.type, gpus.count * share)];
}

export function localSsdLines({ type, localSsdGiB }: BilledNode): Line[] {
  return [{ items: [`${familyOf(type)}.local-ssd`, 'local-ssd'], amount: localSsdGiB }];
}

/** Hyperdisk gets more speed as it grows, unless told otherwise, and bills what is over a baseline. */
export function bootDiskLines({ bootDisk }: BilledNode): Line[] {
  const { type, sizeGiB, iops, throughput } = bootDisk;
  const capacity = { items: [type], amount: sizeGiB };
  if (type !== 'hyperdisk-balanced') return [capacity];
  const [freeIops, freeThroughput] = [3000, 140];
  return [
    capacity,
    { items: [`${type}.iops`], amount: (iops ?? freeIops + 6 * sizeGiB) - freeIops },
    {
      items: [`${type}.throughput`],
      amount: (throughput ?? Math.min(2400, freeThroughput + 1.5 * sizeGiB)) - freeThroughput,
    },
  ];
}
