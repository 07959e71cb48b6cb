import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { CORE_SCHEMA, load } from 'js-yaml';
import type { DeviceSet } from '../../core/api/device-fields.js';
import { messageOf, UserError } from '../../core/errors.js';
import type { Document } from '../../core/manifests/document.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { MIB, toResources } from '../../core/scheduling/quantity.js';
import type { Host, Resources } from '../node-objects.js';
import type { Taint } from '../objects.js';

export interface Size {
  /** The `KubeSizeID`. */
  id: number;
  name: string;
  cpu: number;
  /** In MB. */
  ram: number;
  /** In GB. */
  ssd: number;
  /** The price for a month. */
  price: number;
  /** Exactly what its nodes offer to pods. Without it, that follows from the size. */
  allocatable?: Resources;
  labels?: Record<string, string>;
  taints?: Taint[];
  /** Its offer states them only if it also states `allocatable`. */
  devices?: DeviceSet[];
}

const TWO_GPUS: DeviceSet = {
  driver: 'gpu.example.com',
  count: 2,
  attributes: { model: { string: 'sim-24' }, driverVersion: { version: '1.2.0' } },
  capacity: { memory: { value: '24Gi' } },
};

/** Made-up sizes and prices, not VPSie's. */
export const DEFAULT_SIZES: Size[] = [
  { id: 1, name: 'small', cpu: 2, ram: 4096, ssd: 40, price: 20 },
  { id: 2, name: 'medium', cpu: 4, ram: 8192, ssd: 80, price: 38 },
  { id: 3, name: 'large', cpu: 8, ram: 16384, ssd: 160, price: 74 },
  { id: 4, name: 'xlarge', cpu: 16, ram: 32768, ssd: 320, price: 152 },
  { id: 5, name: 'compute', cpu: 8, ram: 8192, ssd: 80, price: 58 },
  { id: 6, name: 'memory', cpu: 4, ram: 32768, ssd: 160, price: 86 },
  { id: 10, name: 'gpu', cpu: 12, ram: 24576, ssd: 160, price: 600, devices: [TWO_GPUS] },
];

const RESERVED_MILLICORES = 80;
const RESERVED_MIB = 200;
const USUAL_DISK_GB = 100;

/** What the kubelet of such a machine reports. */
export function resourcesOf(
  size: Size,
  visibleMemory: number,
): Pick<Host, 'capacity' | 'allocatable'> {
  const visibleMib = Math.floor(size.ram * visibleMemory);
  const allocatable = size.allocatable ?? {
    cpu: `${size.cpu * 1000 - RESERVED_MILLICORES}m`,
    memory: `${visibleMib - RESERVED_MIB}Mi`,
    'ephemeral-storage': `${Math.floor(size.ssd * 0.9)}G`,
  };
  const memoryMib = Math.max(visibleMib, Math.ceil((toResources(allocatable).memory ?? 0) / MIB));
  const capacity: Resources = { ...allocatable, cpu: `${size.cpu}`, memory: `${memoryMib}Mi` };
  if (!size.allocatable) capacity['ephemeral-storage'] = `${size.ssd}G`;
  return { capacity, allocatable };
}

/** Entry i of a file of offerings is sold as size i + 1, under the entry's id as its name. */
export async function readSizes(file: string): Promise<Size[]> {
  const offerings = toOfferings([await readDocument(file)]);
  if (offerings.length === 0) throw new UserError(`${file} has no offerings; give at least one.`);
  // A VPSie cluster lives in one datacenter, so zones make no difference.
  const onePerId = new Map(offerings.map((offering) => [offering.id, offering]));
  return [...onePerId.values()].map((offering, index) => {
    const { id, cpu, memoryMB, monthlyPrice, allocatable, labels, taints, devices } = offering;
    const diskBytes = toResources(allocatable)['ephemeral-storage'] ?? 0;
    const ram = Math.ceil(memoryMB / 1024) * 1024;
    const ssd = Math.ceil(diskBytes / 1e9) || USUAL_DISK_GB;
    const size = { id: index + 1, name: id, cpu, ram, ssd, price: monthlyPrice };
    return { ...size, allocatable, labels, taints, devices };
  });
}

async function readDocument(file: string): Promise<Document> {
  try {
    const text = legacyHookDecode(await readFile(file));
    return { value: load(text, { schema: CORE_SCHEMA }), placeOf: () => file };
  } catch (error) {
    throw new UserError(`Cannot read the offerings in ${file}: ${messageOf(error)}`);
  }
}
