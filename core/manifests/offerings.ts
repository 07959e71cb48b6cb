import { z } from 'zod';
import { offeringKey, type Offering } from '../fleet/offering.js';
import { offeringDevices } from '../api/device-fields.js';
import { Label } from '../api/names.js';
import { priceSource } from '../api/price-fields.js';
import { MIB, toResources } from '../scheduling/quantity.js';
import { inputError, isRecord, partOf, type Document } from './document.js';
import { labels, quantities, taints, text } from './fields.js';
import { validate } from './validate.js';

export const KUBELET_MAX_PODS = '110';

/** A list that was converted from CSV has its numbers in quotes. */
const amount = z.preprocess(
  (value) => (typeof value === 'string' && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value),
  z.number().min(0),
);

const entry = z.strictObject({
  id: z.union([text.min(1), z.int().transform(String)], 'must be text'),
  monthlyPrice: amount,
  allocatable: quantities.refine((given) => 'cpu' in given && 'memory' in given, {
    message: 'must have cpu and memory',
  }),
  zones: z.array(text.min(1)).optional(),
  spot: z.boolean().optional(),
  machineType: text.min(1).optional(),
  labels: labels.optional(),
  taints: taints.optional(),
  attachLimits: z.record(text, z.int().min(0)).optional(),
  devices: offeringDevices.optional(),
  cpu: amount.optional(),
  memoryMB: amount.optional(),
  priceSources: z.array(priceSource).optional(),
  billedAsListed: z.boolean().optional(),
  onlyIfNamed: z.boolean().optional(),
  onlyIfNeeded: z.int().min(0).optional(),
  needsPool: z.boolean().optional(),
});

/** Reads `[{id, monthlyPrice, allocatable, zones?, labels?}]`, giving one offering for each zone. */
export function toOfferings(documents: Document[]): Offering[] {
  const offerings = new Map<string, Offering>();
  for (const document of documents.flatMap(entriesOf)) {
    const { id } = isRecord(document.value) ? document.value : {};
    const subject = typeof id === 'string' ? `offering ${id}` : 'offering';
    for (const offering of expand(validate(entry, document, subject))) {
      const key = offeringKey(offering);
      if (offerings.has(key))
        throw inputError(document, { subject, path: ['id'], cause: 'is used twice' });
      offerings.set(key, offering);
    }
  }
  return [...offerings.values()];
}

function entriesOf(document: Document): Document[] {
  const { value } = document;
  if (Array.isArray(value)) return value.map((item, index) => partOf(document, [index], item));
  // PowerShell's ConvertTo-Json unwraps a list of one.
  if (isRecord(value) && 'id' in value) return [document];
  const cause = 'offerings must be a list of {id, monthlyPrice, allocatable}';
  throw inputError(document, { path: [], cause });
}

function expand({ zones, ...size }: z.infer<typeof entry>): Offering[] {
  const { cpu = 0, memory = 0 } = toResources(size.allocatable);
  const allocatable = Object.entries({ pods: KUBELET_MAX_PODS, ...size.allocatable });
  const offering: Offering = {
    ...size,
    ...(size.labels?.[Label.capacityType] === 'spot' && { spot: true }),
    ...(size.machineType && { labels: { ...size.labels, [Label.instanceType]: size.machineType } }),
    cpu: size.cpu ?? Math.ceil(cpu / 1000),
    memoryMB: size.memoryMB ?? Math.ceil(memory / MIB),
    allocatable: Object.fromEntries(allocatable.map(([name, amount]) => [name, String(amount)])),
  };
  return zones?.length
    ? [...new Set(zones)].map((zone) => inZone(offering, zone, zones))
    : [offering];
}

/** An entry has one set of labels for all its zones, so a label that names one follows the zone. */
function inZone(offering: Offering, zone: string, zones: string[]): Offering {
  if (!offering.labels) return { ...offering, zone };
  const labels = Object.entries(offering.labels).map(([key, value]): [string, string] => [
    key,
    key.endsWith('/zone') && zones.includes(value) ? zone : value,
  ]);
  return { ...offering, zone, labels: Object.fromEntries(labels) };
}
