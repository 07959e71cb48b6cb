import { describePrices, priceSourcesOf, withAges } from '../../../../core/fleet/price-sources.js';
import { toNode } from '../../../../core/scheduling/node.js';
import { machineTypeNamed, machineTypesIn } from '../../../../providers/gke/core/machine-types.js';
import { offeringOfNode } from '../../../../providers/gke/core/node-offering.js';
import { priceOfPool } from '../../../../providers/gke/core/prices.js';
import { builtInPrices } from '../../../../providers/gke/core/prices/built-in.js';
import { TABLE } from '../../../../providers/gke/core/prices/table.js';
import { nodePool } from '../../../../providers/gke/core/schemas.js';

const LIST = {
  source: { kind: 'Live', description: 'a list', asOf: '2030-01-01' },
  rates: {
    ...{ 'n1.cpu': [0.03, 0.01], 'n1.memory': [0.004, 0.001] },
    ...{ 'n1.custom-cpu': [0.04], 'n1.custom-memory': [0.005], 'n1.extended-memory': [0.01] },
    ...{ 'e2.cpu': [0.02, 0.01], 'e2.memory': [0.003, 0.001] },
    ...{ 'c4.cpu': [0.05], 'c4.memory': [0.002], 'c4.local-ssd': [0.2] },
    ...{ 'g4.cpu': [0.05], 'g4.memory': [0.005], 'nvidia-rtx-pro-6000': [1] },
    ...{ 'nvidia-tesla-t4': [0.4, 0.1], 'nvidia-b200': [16], 'local-ssd': [0.08, 0.04] },
    ...{ 'pd-balanced': [0.1], 'pd-ssd': [0.2], 'hyperdisk-balanced': [0.08] },
    ...{ 'hyperdisk-balanced.iops': [0.005], 'hyperdisk-balanced.throughput': [0.04] },
  },
};
const price = (machineType, config = {}, own = {}, lists = [LIST]) => {
  const pool = nodePool.parse({ name: 'a', config: { machineType, ...config } });
  return priceOfPool(pool, machineTypeNamed(machineType), lists, own);
};
const t4s = (acceleratorType = 'nvidia-tesla-t4') => ({
  accelerators: [{ acceleratorType, acceleratorCount: '2' }],
});
const [N1, N1_SPOT, HYPERDISK] = [0.18 * 730, 0.055 * 730, 8 + 3 + 6];
const rates = { cpu: 0.01, memory: 0.001 };

test.each([
  ['on demand, with the usual boot disk', 'n1-standard-4', {}, N1 + 10],
  ['Spot, whose disk is no cheaper', 'n1-standard-4', { spot: true }, N1_SPOT + 10],
  ['a preemptible VM', 'n1-standard-4', { preemptible: true }, N1_SPOT + 10],
  ['its own boot disk', 'n1-standard-4', { diskType: 'pd-ssd', diskSizeGb: 500 }, N1 + 100],
  ['a shared core', 'e2-small', {}, 0.016 * 730 + 10],
  ['a custom type', 'custom-2-4096', {}, 0.1 * 730 + 10],
  ['extended memory', 'custom-2-15360-ext', {}, (0.08 + 0.065 + 0.02) * 730 + 10],
  ['added GPUs', 'n1-standard-4', t4s(), N1 + 0.8 * 730 + 10],
  ['added Spot GPUs', 'n1-standard-4', { ...t4s(), spot: true }, N1_SPOT + 0.2 * 730 + 10],
  ['a quarter of a GPU', 'g4-standard-12', {}, (0.6 + 0.225 + 0.25) * 730 + HYPERDISK],
  ['a type that is billed by its GPUs', 'a4-highgpu-8g', {}, 128 * 730 + 960 + HYPERDISK],
  ['added local SSDs', 'n1-standard-4', { localSsdCount: 2 }, N1 + 60 + 10],
  ["its family's own SSDs", 'c4-standard-4-lssd', {}, 0.23 * 730 + 75 + HYPERDISK],
  [
    'Hyperdisk at its free speed',
    'c4-standard-4',
    { bootDisk: { provisionedIops: '3000', provisionedThroughput: '140' } },
    0.23 * 730 + 8,
  ],
  ['Windows', 'n1-standard-4', { imageType: 'WINDOWS_LTSC_CONTAINERD' }, N1 + 134.32 + 10],
])('the price of %s', (_, type, config, expected) => {
  expect(price(type, config).monthlyPrice).toBeCloseTo(expected, 1);
});

test.each([
  ['an unknown family', 't2a-standard-4', {}, {}],
  ['an unknown GPU', 'n1-standard-4', t4s('new'), {}],
  ['an unknown disk', 'n1-standard-4', { diskType: 'new' }, {}],
  ['Spot with no rate for it', 'c4-standard-4', { spot: true }, { families: { c4: rates } }],
])('%s has no price', (_, type, config, own) => {
  expect(price(type, config, own)).toBeUndefined();
});

const discounts = [{ percent: 50, families: ['n1'], capacityType: 'on-demand' }, { percent: 10 }];
test.each([
  ['rates', {}, { families: { n1: rates } }, 0.055 * 730 + 10],
  ['rates, on Spot', { spot: true }, { families: { n1: rates } }, (0.055 * 730) / 3 + 10],
  ['price for a pool', t4s('new'), { nodePools: { a: 5 }, discounts }, 5],
  ['first discount', t4s(), { discounts }, (N1 + 584) / 2 + 10],
  ['second discount', { spot: true }, { discounts }, N1_SPOT * 0.9 + 10],
  ['rates, which no discount lowers', {}, { families: { n1: rates }, discounts }, 50.15],
])("the user's %s", (_, config, own, expected) => {
  const { monthlyPrice, priceSources } = price('n1-standard-4', config, own);
  expect(monthlyPrice).toBeCloseTo(expected, 1);
  expect(priceSources.map(({ kind }) => kind)).toContain('Stated');
});

test('a part that the first list lacks comes from the next, and both are named with their ages', () => {
  const table = { ...builtInPrices('us-east1')[0] };
  table.source = { ...table.source, asOf: '2029-12-02' };
  const mixed = price('n1-standard-4', t4s('nvidia-tesla-v100'), {}, [LIST, table]);
  expect(mixed.monthlyPrice).toBeCloseTo(N1 + 2 * 2.48 * 730 + 10, 1);
  expect(describePrices(withAges(priceSourcesOf([mixed, mixed]), Date.UTC(2030, 0, 1, 9)))).toBe(
    "Prices come from a list, of 2030-01-01 (today); and the built-in table of Google's list prices in us-east1, of 2029-12-02 (30 days old).",
  );
});

describe('the built-in table', () => {
  test.each(Object.keys(TABLE.regions))('prices the common families of %s', (region) => {
    const common = machineTypesIn(region).filter(({ name }) => /^(e2|n\d|c[234]a?)-/.test(name));
    const lists = builtInPrices(region);
    const unlikely = common.filter(({ name }) => {
      const [full, spot] = [false, true].map((spot) => price(name, { spot }, {}, lists));
      return !(spot?.monthlyPrice < full?.monthlyPrice);
    });
    expect([common.length > 20, unlikely]).toEqual([true, []]);
  });

  test('estimates the prices of a region that it lacks, and says so', () => {
    const [far, usual] = ['mars-north1', 'us-central1'].map((region) =>
      price('n2-standard-4', {}, {}, builtInPrices(region)),
    );
    expect(far.monthlyPrice).toBe(usual.monthlyPrice);
    expect(far.priceSources[0].description).toMatch(/^estimates for mars-north1/);
    expect(machineTypesIn('mars-north1')).toEqual([]);
  });
});

describe("a Node's price", () => {
  const node = (type, labels = {}, capacity = {}) =>
    toNode({
      metadata: {
        name: 'n',
        labels: {
          'node.kubernetes.io/instance-type': type,
          'topology.kubernetes.io/zone': 'europe-west4-b',
          ...Object.fromEntries(
            Object.entries(labels).map(([key, value]) => [`cloud.google.com/gke-${key}`, value]),
          ),
        },
      },
      status: { capacity: { cpu: '4', 'ephemeral-storage': '98831908Ki', ...capacity } },
    });

  test.each([
    ['a plain node', 'n2-standard-4', {}, {}, {}],
    ['Spot', 'n2d-custom-4-8192', { spot: 'true' }, {}, { spot: true }],
    [
      'a large disk',
      'e2-medium',
      { 'boot-disk': 'pd-ssd' },
      { 'ephemeral-storage': '291Gi' },
      { diskType: 'pd-ssd', diskSizeGb: 300 },
    ],
    [
      'shared GPUs',
      'n1-standard-8',
      { accelerator: 'nvidia-tesla-t4', 'max-shared-clients-per-gpu': '8' },
      { 'nvidia.com/gpu': '16' },
      t4s(),
    ],
    [
      'local SSDs',
      'n2-standard-4',
      { 'ephemeral-storage-local-ssd': 'true' },
      { 'ephemeral-storage': '737Gi' },
      { ephemeralStorageLocalSsdConfig: { localSsdCount: 2 } },
    ],
  ])("is its pool's: %s", (_, type, labels, capacity, config) => {
    const { monthlyPrice } = price(type, config, {}, builtInPrices('europe-west4'));
    expect(offeringOfNode(node(type, labels, capacity))).toMatchObject({
      monthlyPrice,
      machineType: type,
      priceSources: [{ kind: 'BuiltIn', asOf: TABLE.date }],
    });
  });

  test.each(['m5.large', 'constructor', ''])('is unknown for the type "%s"', (type) => {
    expect(offeringOfNode(node(type))).toBeUndefined();
  });
});
