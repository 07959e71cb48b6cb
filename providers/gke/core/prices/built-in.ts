// The prices that need no credentials: the table, and estimates for the rates that its source lacks.
import { ensure } from '../../../../core/collections.js';
import type { PriceList, Rate, Rates } from './rates.js';
import { TABLE } from './table.js';

/**
 * The GPUs that are added to N1 machines, on demand and on Spot. The figures are Google's, as
 * skypilot-org/skypilot-catalog had them at commit 8427bbf, and for the V100 as kubernetes/autoscaler
 * had them at 0372269. A region that is not named takes the first figures, which are for the US.
 */
const ADDED_GPUS: Record<string, Record<string, Rate> & { usual: Rate }> = {
  'nvidia-tesla-v100': { usual: [2.48, 0.74] },
  'nvidia-tesla-p100': {
    usual: [1.46, 0.6699],
    'asia-east1': [1.6, 0.144],
    'australia-southeast1': [1.6, 0.2839],
    'europe-west1': [1.6, 0.3129],
    'europe-west4': [1.533, 0.2601],
  },
  'nvidia-tesla-p4': {
    usual: [0.6, 0.2484],
    'asia-southeast1': [0.65, 0.0585],
    'australia-southeast1': [0.65, 0.0833],
    'europe-west4': [0.63, 0.12],
    'northamerica-northeast1': [0.65, 0.082],
    'us-east4': [0.6, 0.1734],
    'us-west2': [0.72, 0.0882],
  },
  'nvidia-tesla-t4': {
    usual: [0.35, 0.175],
    'asia-east1': [0.35, 0.1257],
    'asia-east2': [0.44, 0.1822],
    'asia-northeast1': [0.37, 0.1192],
    'asia-northeast3': [0.37, 0.1399],
    'asia-south1': [0.41, 0.189],
    'asia-southeast1': [0.37, 0.1828],
    'asia-southeast2': [0.4033, 0.1766],
    'australia-southeast1': [0.44, 0.194],
    'europe-central2': [0.41, 0.164],
    'europe-west1': [0.35, 0.14],
    'europe-west2': [0.399, 0.1074],
    'europe-west3': [0.41, 0.164],
    'europe-west4': [0.3675, 0.175],
    'me-west1': [0.385, 0.0994],
    'northamerica-northeast1': [0.38538, 0.1698],
    'southamerica-east1': [0.48, 0.2117],
    'us-east4': [0.37, 0.1566],
    'us-west2': [0.42074, 0.164],
    'us-west3': [0.42074, 0.1328],
    'us-west4': [0.37, 0.1258],
  },
};

/** Each of these is a multiple of a rate that the table has, as it is in the United States. */
const MULTIPLES: [item: string, times: number, of: string][] = [
  ['hyperdisk-balanced', 0.8, 'pd-balanced'],
  ['hyperdisk-balanced.iops', 0.05, 'pd-balanced'],
  ['hyperdisk-balanced.throughput', 0.4, 'pd-balanced'],
  ...['e2', 'n1', 'n2', 'n2d', 'n4', 'n4a', 'n4d'].flatMap((family): typeof MULTIPLES => [
    [`${family}.custom-cpu`, 1.05, `${family}.cpu`],
    [`${family}.custom-memory`, 1.05, `${family}.memory`],
    [`${family}.extended-memory`, 2.254, `${family}.memory`],
  ]),
];

/** Working out a region's lists takes a few milliseconds, and each Node of a cluster asks for them. */
const KNOWN = new Map<string, PriceList[]>();
const USUAL_REGION = 'us-central1';
/** Every region has this rate, so it shows how much dearer one region is than another. */
const COMMON_RATE = 'e2.cpu';

/** The region's list prices, and then estimates for what the table does not price there. */
export function builtInPrices(region: string): PriceList[] {
  return ensure(KNOWN, region, () => listsOf(region));
}

function listsOf(region: string): PriceList[] {
  const listOf = (description: string, rates: Rates): PriceList => ({
    source: { kind: 'BuiltIn', description, asOf: TABLE.date },
    rates,
  });
  const listed = Object.hasOwn(TABLE.regions, region) ? ratesIn(region) : {};
  return [
    listOf(`the built-in table of Google's list prices in ${region}`, listed),
    listOf(`estimates for ${region} from other regions' list prices`, estimatesBeside(listed)),
  ];
}

function ratesIn(region: string): Rates {
  const rates = { ...TABLE.regions[region]!.rates };
  for (const [gpu, regions] of Object.entries(ADDED_GPUS)) {
    rates[gpu] ??= regions[region] ?? regions.usual;
  }
  for (const [item, times, of] of MULTIPLES) {
    if (rates[of]) rates[item] ??= scaled(rates[of], times);
  }
  return rates;
}

/** Each rate of the usual region, or else of the first that has it, at this region's price level. */
function estimatesBeside(listed: Rates): Rates {
  const estimates: Rates = {};
  for (const region of [USUAL_REGION, ...Object.keys(TABLE.regions)]) {
    const rates = ratesIn(region);
    const level = (listed[COMMON_RATE]?.[0] ?? NaN) / (rates[COMMON_RATE]?.[0] ?? NaN) || 1;
    for (const [item, rate] of Object.entries(rates)) estimates[item] ??= scaled(rate, level);
  }
  return estimates;
}

function scaled(rate: Rate, times: number): Rate {
  return rate.map((amount) => amount && amount * times) as Rate;
}
