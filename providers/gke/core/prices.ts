// What a node costs in a month: its machine, GPUs, local SSDs, boot disk and Windows licence.
import type { GkePrices } from '../../../core/api/gke-price-fields.js';
import type { PriceSource } from '../../../core/api/price-fields.js';
import { sumOf } from '../../../core/collections.js';
import { toCents, type Offering } from '../../../core/fleet/offering.js';
import { HOURS_A_MONTH } from '../../../core/time.js';
import type { MachineType, NodePool } from './api.js';
import { familyOf, localSsdSizeGiB } from './families.js';
import * as hardware from './hardware.js';
import * as bill from './prices/bill.js';
import type { PriceList, Rate } from './prices/rates.js';

export type Price = Required<Pick<Offering, 'monthlyPrice' | 'priceSources'>>;

interface Part {
  cost: number;
  source?: PriceSource;
}

/** For a vCPU and an hour, in every region, and on Spot too. */
const WINDOWS_LICENCE = 0.046;
const STATED: PriceSource = { kind: 'Stated', description: 'the prices in spec.gke.prices' };
const DISCOUNTED: PriceSource = { kind: 'Stated', description: 'the discounts in spec.gke.prices' };

/** The price of one node of the pool. The pool need not exist yet. */
export function priceOfPool(
  pool: NodePool,
  type: MachineType,
  lists: PriceList[],
  own: GkePrices = {},
): Price | undefined {
  const { diskType, diskSizeGb, bootDisk } = pool.config;
  const node: bill.BilledNode = {
    type,
    spot: hardware.isSpot(pool),
    gpus: hardware.gpusOf(pool, type),
    localSsdGiB: hardware.localSsdsOf(pool, type) * localSsdSizeGiB(type),
    bootDisk: {
      type: diskType || hardware.usualBootDiskOf(type),
      sizeGiB: diskSizeGb || hardware.USUAL_DISK_GB,
      iops: Number(bootDisk?.provisionedIops) || undefined,
      throughput: Number(bootDisk?.provisionedThroughput) || undefined,
    },
    windows: hardware.osOf(pool) === 'windows',
  };
  return statedPriceOf(pool.name, own) ?? priceOf(node, lists, own);
}

export function statedPriceOf(pool: string, own: GkePrices = {}): Price | undefined {
  const monthlyPrice = new Map(Object.entries(own.nodePools ?? {})).get(pool);
  return monthlyPrice === undefined ? undefined : { monthlyPrice, priceSources: [STATED] };
}

/**
 * Each part of the node is priced by the first list that has all of that part's rates. The result
 * is undefined unless every part has a price.
 */
export function priceOf(
  node: bill.BilledNode,
  lists: PriceList[],
  own: GkePrices = {},
): Price | undefined {
  const { type, spot } = node;
  const share = 1 - discountOn(node, own) / 100;
  const listed = (lines: bill.Line[]): Part | undefined => {
    const part = costOf(lines, spot, lists);
    return part && { ...part, cost: part.cost * share };
  };
  const stated = costOf(bill.machineLines(type, true), spot, [statedRates(type, lists, own)]);
  const parts = [
    stated ?? listed(bill.machineLines(type)),
    listed(bill.gpuLines(node)),
    listed(bill.localSsdLines(node)),
    costOf(bill.bootDiskLines(node), false, lists),
    { cost: node.windows ? type.guestCpus * WINDOWS_LICENCE * HOURS_A_MONTH : 0 },
  ];
  if (!parts.every((part) => part !== undefined)) return undefined;
  const sources = parts.flatMap(({ source }: Part) => source ?? []);
  return {
    monthlyPrice: toCents(sumOf(parts, ({ cost }) => cost)),
    priceSources: [...new Set([...sources, ...(share < 1 ? [DISCOUNTED] : [])])],
  };
}

function costOf(lines: bill.Line[], spot: boolean, lists: PriceList[]): Part | undefined {
  const used = lines.filter(({ amount }) => amount > 0);
  if (used.length === 0) return { cost: 0 };
  for (const { rates, source } of lists) {
    const rateOf = (items: string[]): number =>
      items.map((item) => rates[item]?.[spot ? 1 : 0]).find(Boolean) ?? NaN;
    const cost = sumOf(used, ({ items, amount }) => amount * rateOf(items));
    if (!Number.isNaN(cost)) return { cost, source };
  }
  return undefined;
}

/** In percent, by the first discount that covers the node. */
function discountOn({ type, spot }: bill.BilledNode, { discounts = [] }: GkePrices): number {
  const capacity = spot ? 'spot' : 'on-demand';
  const found = discounts.find(
    ({ families, capacityType = capacity }) =>
      capacityType === capacity && (families?.includes(familyOf(type)) ?? true),
  );
  return found?.percent ?? 0;
}

/** A Spot rate that the user leaves out is the same share of the user's rate as Google's is of its own. */
function statedRates(type: MachineType, lists: PriceList[], own: GkePrices): PriceList {
  const family = familyOf(type);
  const stated = new Map(Object.entries(own.families ?? {})).get(family);
  if (!stated) return { source: STATED, rates: {} };
  const [onDemand, onSpot] =
    lists.map(({ rates }) => rates[`${family}.cpu`]).find((rate) => rate?.[0] && rate[1]) ?? [];
  const rate = (usual: number, spot: number | undefined): Rate => [
    usual,
    spot ?? (onDemand && onSpot && (usual * onSpot) / onDemand),
  ];
  const rates = {
    [`${family}.cpu`]: rate(stated.cpu, stated.spotCpu),
    [`${family}.memory`]: rate(stated.memory, stated.spotMemory),
  };
  return { source: STATED, rates };
}
