// Turns the SKUs of Google's Cloud Billing Catalog into rates. Only its description says what a SKU is.
import { z } from 'zod';
import { ensure } from '../../../../core/collections.js';
import { HOURS_A_MONTH } from '../../../../core/time.js';
import { list, text, texts } from '../schemas.js';
import type { Rates } from './rates.js';

/** Whole dollars come in a string, and the rest in billionths. */
const money = z.object({ units: text, nanos: z.number().default(0) });
const pricing = z.object({
  usageUnit: text,
  tieredRates: list(z.object({ unitPrice: money.prefault({}) })),
});
const sku = z.object({
  description: text,
  serviceRegions: texts,
  category: z.object({ usageType: text }).prefault({}),
  /** In order of time. */
  pricingInfo: list(z.object({ pricingExpression: pricing.prefault({}) })),
});
export const skuPage = z.object({ skus: list(sku), nextPageToken: text });

type Sku = z.infer<typeof sku>;

const GPUS = new Map([
  ['Nvidia Tesla P4 GPU', 'nvidia-tesla-p4'],
  ['Nvidia Tesla P100 GPU', 'nvidia-tesla-p100'],
  ['Nvidia Tesla T4 GPU', 'nvidia-tesla-t4'],
  ['Nvidia Tesla V100 GPU', 'nvidia-tesla-v100'],
  ['Nvidia Tesla A100 GPU', 'nvidia-tesla-a100'],
  ['Nvidia Tesla A100 80GB GPU', 'nvidia-a100-80gb'],
  ['Nvidia L4 GPU', 'nvidia-l4'],
  ['Nvidia H100 80GB GPU', 'nvidia-h100-80gb'],
  ['Nvidia H100 80GB Mega GPU', 'nvidia-h100-mega-80gb'],
  ['Nvidia H100 80GB Plus GPU', 'nvidia-h100-mega-80gb'],
  ['H200 141GB GPU', 'nvidia-h200-141gb'],
  ['A4 Nvidia B200 (1 gpu slice)', 'nvidia-b200'],
  ['RTX 6000 96GB', 'nvidia-rtx-pro-6000'],
]);
const STORAGE = new Map([
  ['Storage PD Capacity', 'pd-standard'],
  ['Balanced PD Capacity', 'pd-balanced'],
  ['SSD backed PD Capacity', 'pd-ssd'],
  ['Hyperdisk Balanced Capacity', 'hyperdisk-balanced'],
  ['Hyperdisk Balanced IOPS', 'hyperdisk-balanced.iops'],
  ['Hyperdisk Balanced Throughput', 'hyperdisk-balanced.throughput'],
  ['SSD backed Local Storage', 'local-ssd'],
]);
const WHOLE_MACHINES = new Map([
  ['Micro Instance with burstable CPU', 'f1.cpu'],
  ['Small Instance with 1 VCPU', 'g1.cpu'],
]);
/** The families that descriptions call by another name, or by none. */
const FAMILIES = new Map([
  ['', 'n1'],
  ['Compute optimized', 'c2'],
  ['Memory-optimized', 'm1'],
  ['Memory Optimized Upgrade Premium for Memory-optimized', 'm2-premium'],
  ['M4Ultramem224', 'm4-ultramem-224'],
]);

const SPOT = /^(Spot )?Preemptible | attached to (Spot )?Preemptible VMs/;
const PLACE = /( running)? in .*$/;
const MACHINE_PART = /^(.*?) ?(Custom )?(Extended )?(?:Instance )?(Core|Ram|Local SSD)$/;
const FAMILY = /^([A-Z]\d[A-Z]?|A3Plus|A3Ultra)(?: AMD| Arm| Predefined| Memory-optimized)?$/;

/** Adds the SKUs that a node can be billed for to each region's rates. */
export function addSkus(regions: Map<string, Rates>, skus: Sku[]): void {
  for (const { description, serviceRegions, category, pricingInfo } of skus) {
    if (!['OnDemand', 'Preemptible'].includes(category.usageType)) continue;
    const item = itemOf(description.replace(SPOT, '').replace(PLACE, ''));
    const rate = item && rateOf(item, pricingInfo.at(-1)?.pricingExpression);
    if (!item || !rate) continue;
    // Some Spot SKUs have the usage type OnDemand.
    const at = SPOT.test(description) || category.usageType === 'Preemptible' ? 1 : 0;
    for (const region of serviceRegions) {
      const known = (ensure(regions, region, (): Rates => ({}))[item] ??= []);
      // A few items have two SKUs in one region. With the higher price, a cost cap still holds.
      known[at] = Math.max(known[at] ?? 0, rate);
    }
  }
}

/** Google bills an M2 as an M1 and a premium. */
export function withM2Rates(rates: Rates): Rates {
  const sums = ['cpu', 'memory'].flatMap((part): [string, [number]][] => {
    const [[base] = [], [premium] = []] = [rates[`m1.${part}`], rates[`m2-premium.${part}`]];
    return base && premium ? [[`m2.${part}`, [base + premium]]] : [];
  });
  return { ...rates, ...Object.fromEntries(sums) };
}

function itemOf(name: string): string | undefined {
  const listed = GPUS.get(name) ?? STORAGE.get(name) ?? WHOLE_MACHINES.get(name);
  const [, prefix = '', custom, extended, part] = MACHINE_PART.exec(name) ?? [];
  if (listed || !part || (!prefix && !custom)) return listed;
  const family = FAMILIES.get(prefix) ?? FAMILY.exec(prefix)?.[1]?.toLowerCase();
  const kind = extended ? 'extended-' : custom ? 'custom-' : '';
  const noun = { Core: 'cpu', Ram: 'memory' }[part] ?? 'local-ssd';
  return family && `${family}.${kind}${noun}`;
}

/** A free first tier is used up at once by a cluster, so the dearest tier counts. */
function rateOf(item: string, expression?: z.infer<typeof pricing>): number | undefined {
  const { usageUnit = '', tieredRates = [] } = expression ?? {};
  const prices = tieredRates.map(
    ({ unitPrice }) => Number(unitPrice.units) + unitPrice.nanos / 1e9,
  );
  const hoursQuoted = { h: 1, mo: HOURS_A_MONTH }[usageUnit.split('.').at(-1)!];
  const hoursKept = /^(pd-|hyperdisk-)|local-ssd$/.test(item) ? HOURS_A_MONTH : 1;
  return hoursQuoted && Math.max(0, ...prices) * (hoursKept / hoursQuoted);
}
