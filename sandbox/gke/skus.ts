// The Cloud Billing Catalog's SKUs for Compute Engine, under the descriptions that Google gives them.
import { regionOf } from '../../providers/gke/core/locations.js';
import { priceOfPool } from '../../providers/gke/core/prices.js';
import { builtInPrices } from '../../providers/gke/core/prices/built-in.js';
import type { Rates } from '../../providers/gke/core/prices/rates.js';
import { nodePool } from '../../providers/gke/core/schemas.js';
import { typeOf } from './labels.js';
import type { Pool } from './model.js';
import type { Switches } from './switches.js';

export const COMPUTE_ENGINE = '6F81-5844-456A';

/** The catalog has these, and the built-in table does not. */
const NEWER_RATES: Rates = {
  'nvidia-h100-mega-80gb': [10.344276, 3.0096],
  'nvidia-h200-141gb': [9.31174, 4.6559],
  'nvidia-b200': [16.11, 4.9542],
};
const MAKERS: Record<string, string> = {
  c2: 'Compute optimized',
  c2d: 'C2D AMD Instance',
  c4a: 'C4A Arm Instance',
  m1: 'Memory-optimized Instance',
  m2: 'Memory Optimized Upgrade Premium for Memory-optimized Instance',
  m3: 'M3 Memory-optimized Instance',
  'm4-ultramem-224': 'M4Ultramem224 Instance',
  n1: 'N1 Predefined Instance',
  n2d: 'N2D AMD Instance',
  t2a: 'T2A Arm Instance',
  t2d: 'T2D AMD Instance',
};
const GPUS: Record<string, string> = {
  'nvidia-a100-80gb': 'Nvidia Tesla A100 80GB GPU',
  'nvidia-h100-80gb': 'Nvidia H100 80GB GPU',
  'nvidia-h100-mega-80gb': 'Nvidia H100 80GB Plus GPU',
  'nvidia-h200-141gb': 'H200 141GB GPU',
  'nvidia-l4': 'Nvidia L4 GPU',
  'nvidia-rtx-pro-6000': 'RTX 6000 96GB',
};
const DISKS: Record<string, [description: string, unit: string]> = {
  'pd-standard': ['Storage PD Capacity', 'GiBy.mo'],
  'pd-balanced': ['Balanced PD Capacity', 'GiBy.mo'],
  'pd-ssd': ['SSD backed PD Capacity', 'GiBy.mo'],
  'hyperdisk-balanced': ['Hyperdisk Balanced Capacity', 'GiBy.mo'],
  'hyperdisk-balanced.iops': ['Hyperdisk Balanced IOPS', 'mo'],
  'hyperdisk-balanced.throughput': ['Hyperdisk Balanced Throughput', 'mo'],
  'local-ssd': ['SSD backed Local Storage', 'GiBy.mo'],
};
const WHOLE_MACHINES: Record<string, string> = {
  'f1.cpu': 'Micro Instance with burstable CPU',
  'g1.cpu': 'Small Instance with 1 VCPU',
  'nvidia-b200': 'A4 Nvidia B200 (1 gpu slice)',
};
/** No node is billed for these, though their descriptions are much like those of the others. */
const LOOKALIKES: [description: string, usageType: string, unit: string, price: number][] = [
  ['Commitment v1: N2 Cpu in Americas for 1 Year', 'Commit1Yr', 'h', 0.019915],
  ['N2 Sole Tenancy Instance Core running in Americas', 'OnDemand', 'h', 0.031611],
  [
    'Sole Tenancy Premium for N2 Sole Tenancy Instance Core running in Americas',
    'OnDemand',
    'h',
    0.0031611,
  ],
  ['Reserved Nvidia H100 80GB GPU in Americas in Calendar Mode', 'OnDemand', 'h', 4.602],
  ['Nvidia L4 GPU attached to DWS Defined Duration VMs running in Americas', 'OnDemand', 'h', 0.6],
  ['Regional Balanced PD Capacity', 'OnDemand', 'GiBy.mo', 0.2],
  ['Regional SSD backed PD Capacity', 'OnDemand', 'GiBy.mo', 0.34],
  ['Hyperdisk Balanced High Availability Capacity in Iowa', 'OnDemand', 'GiBy.mo', 0.16],
];

/** What the simulated Google charges in the region now. */
function ratesIn(region: string, { prices }: Switches): Rates {
  const [listed, estimated] = builtInPrices(region);
  return { ...estimated?.rates, ...NEWER_RATES, ...listed?.rates, ...prices };
}

/** What one of the pool's VMs adds to the bill, with its disks. */
export function monthlyPriceOf(pool: Pool, switches: Switches): number {
  const rates = ratesIn(regionOf(pool.cluster.location), switches);
  const list = { source: { kind: 'Live', description: 'the simulator' }, rates };
  return priceOfPool(nodePool.parse(pool.settings), typeOf(pool), [list])?.monthlyPrice ?? NaN;
}

export function skusIn(region: string, switches: Switches): object[] {
  const rates = ratesIn(region, switches);
  const sold = Object.entries(rates).flatMap(([item, prices]) =>
    prices.flatMap((price, isSpot) => {
      if (!price) return [];
      const [description, unit] = describe(item, Boolean(isSpot));
      const base = item.startsWith('m2.') ? rates[item.replace('m2', 'm1')]?.[0] : 0;
      // The B200's Spot SKU is listed as OnDemand at Google too.
      const usageType = isSpot && item !== 'nvidia-b200' ? 'Preemptible' : 'OnDemand';
      return [[description, usageType, unit, price - (base ?? 0)] as (typeof LOOKALIKES)[number]];
    }),
  );
  return [...sold, ...LOOKALIKES].map(([description, usageType, usageUnit, price]) => {
    const tier = (startUsageAmount: number, dollars: number): object => {
      const nanos = Math.round((dollars % 1) * 1e9);
      return {
        startUsageAmount,
        unitPrice: { currencyCode: 'USD', units: `${Math.floor(dollars)}`, nanos },
      };
    };
    const hasFreeTier = description.startsWith('Storage PD Capacity');
    const tieredRates = hasFreeTier ? [tier(0, 0), tier(30, price)] : [tier(0, price)];
    return {
      description,
      category: { serviceDisplayName: 'Compute Engine', usageType },
      serviceRegions: [region],
      pricingInfo: [{ pricingExpression: { usageUnit, displayQuantity: 1, tieredRates } }],
      serviceProviderName: 'Google',
    };
  });
}

function describe(item: string, isSpot: boolean): [description: string, unit: string] {
  const attached = isSpot ? ' attached to Spot Preemptible VMs' : '';
  const disk = DISKS[item];
  if (disk) return [disk[0] + attached, disk[1]];
  const running = (what: string): string =>
    `${isSpot ? 'Spot Preemptible ' : ''}${what} running in Americas`;
  if (WHOLE_MACHINES[item]) return [running(WHOLE_MACHINES[item]), 'h'];
  if (item.startsWith('nvidia-')) {
    const gpu = GPUS[item] ?? `Nvidia Tesla ${item.split('-')[2]!.toUpperCase()} GPU`;
    return [`${gpu}${attached} running in Americas`, 'h'];
  }
  const [family = '', part = ''] = item.split('.');
  const maker = MAKERS[family] ?? `${family.toUpperCase()} Instance`;
  if (part === 'local-ssd')
    return [running(`${family.toUpperCase()} Instance Local SSD`), 'GiBy.mo'];
  const custom = { custom: 'Custom ', extended: 'Custom Extended ' }[part.split('-')[0]!];
  const name = custom ? maker.replace(/(N1 Predefined )?Instance/, `${custom}Instance`) : maker;
  return part.endsWith('cpu') ? [running(`${name} Core`), 'h'] : [running(`${name} Ram`), 'GiBy.h'];
}
