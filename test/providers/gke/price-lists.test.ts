// Google's prices, read from the simulator's Cloud Billing Catalog.
import { HOUR, MINUTE } from '../../../core/time.js';
import { machineTypesIn } from '../../../providers/gke/core/machine-types.js';
import { priceOfPool } from '../../../providers/gke/core/prices.js';
import { builtInPrices } from '../../../providers/gke/core/prices/built-in.js';
import { addSkus, skuPage } from '../../../providers/gke/core/prices/skus.js';
import { nodePool } from '../../../providers/gke/core/schemas.js';
import { checkPrices } from '../../../providers/gke/doctor.js';
import { GoogleClient } from '../../../providers/gke/google/client.js';
import { parseKeySecret } from '../../../providers/gke/google/credentials.js';
import { gke as gkeModule } from '../../../providers/gke/module.js';
import { PriceLists } from '../../../providers/gke/price-lists.js';
import { GkeProvider } from '../../../providers/gke/provider.js';
import { GkeSimulator } from '../../../sandbox/gke/simulator.js';
import { until } from '../../../sandbox/until.js';

const REGION = 'us-central1';
let cloud, client, time, failures, prices;
const open = (options = {}) => {
  const clock = { now: () => Date.UTC(2030, 0, 1) + time, monotonic: () => time };
  const onFailure = (message) => failures.push(message);
  return (prices = new PriceLists({ billing: client.billing, clock, onFailure, ...options }));
};
const best = () => prices.in(REGION)[0];
const listings = () => cloud.requestsTo('listSkus').filter(({ query }) => !query.pageToken).length;

beforeAll(async () => {
  cloud = await GkeSimulator.start();
  cloud.addPool({ name: 'web', config: { machineType: 'e2-standard-4' } });
  const credentials = parseKeySecret({ 'key.json': cloud.key() }, { namespace: 'a', name: 'b' });
  client = new GoogleClient({ urls: cloud.urls, credentials: () => credentials });
});
beforeEach(() => {
  [time, failures, cloud.requests.length] = [0, [], 0];
});
afterEach(() => {
  prices?.stop();
  cloud.reset();
});
afterAll(() => cloud.stop());

test('the catalog, over several pages, prices all that the table does, and the newest GPUs', async () => {
  cloud.switches.pageSize = 40;
  await open({ firstWait: MINUTE }).ready();
  expect(best().source).toMatchObject({ kind: 'Live', asOf: '2030-01-01' });
  const differing = machineTypesIn(REGION).filter((type) =>
    [false, true].some((spot) => {
      const pool = nodePool.parse({ name: 'a', config: { machineType: type.name, spot } });
      const [live, table] = [best(), builtInPrices(REGION)[0]].map(
        (list) => priceOfPool(pool, type, [list])?.monthlyPrice,
      );
      return table !== undefined && !(Math.abs(live - table) < 0.02);
    }),
  );
  expect(differing).toEqual([]);
  expect(best().rates).toMatchObject({ 'nvidia-b200': [16.11, 4.9542] });
  for (const item of ['n1.custom-cpu', 'n2d.extended-memory', 'nvidia-tesla-t4']) {
    expect(best().rates[item][1]).toBeCloseTo(builtInPrices(REGION)[0].rates[item][1], 8);
  }
});

test('prices are read once a day, and the last ones outlive an outage', async () => {
  await open({ firstWait: MINUTE }).ready();
  cloud.switches.prices = { 'e2.cpu': [1] };
  time = 23 * HOUR;
  expect([best().source.asOf, listings()]).toEqual(['2030-01-01', 1]);

  cloud.failNext('listSkus', 'unavailable');
  time = 25 * HOUR;
  best();
  await until('the failure', () => failures.length > 0);
  expect(best().source).toMatchObject({ kind: 'Live', asOf: '2030-01-01' });

  time += 10 * MINUTE;
  await until('the new price', () => best().rates['e2.cpu'][0] === 1);
  expect([best().source.asOf, listings()]).toEqual(['2030-01-02', 3]);
});

test('with the API disabled the table is used, and doctor says how to enable it', async () => {
  cloud.switches.billingEnabled = false;
  await open({ firstWait: MINUTE }).ready();
  time = 59 * MINUTE;
  expect([best().source.kind, failures.length, listings()]).toEqual(['BuiltIn', 1, 1]);
  expect(await checkPrices(client)).toEqual({
    result: 'warning',
    message: expect.stringContaining('enable cloudbilling.googleapis.com'),
  });

  cloud.reset();
  prices.retryIfFailed();
  await until("Google's prices", () => best().source.kind === 'Live');
  expect((await checkPrices(client)).result).toBe('ok');
});

test.each([
  ['The worker does not wait for a catalog that hangs', {}, 'hang', 'BuiltIn'],
  ['A command gives up on a catalog that hangs', { firstWait: 10 }, 'hang', 'BuiltIn'],
  ['A command waits for the catalog', { firstWait: MINUTE }, undefined, 'Live'],
])('%s', async (_, options, fault, kind) => {
  if (fault) cloud.failNext('listSkus', fault);
  const provider = new GkeProvider({ client, records: () => [], prices: open(options) });
  const gke = { project: cloud.project, cluster: cloud.clusterName, nodePools: ['web'] };
  const read = () => provider.catalogue({ gke }).catch(() => undefined);
  const { offerings } = await until('the catalogue', read);
  expect(offerings[0].priceSources).toMatchObject([{ kind }]);
  await until('the request', () => listings() === 1);
});

test.each([
  [{}, 'https://cloudbilling.googleapis.com/v1'],
  [{ googleComputeUrl: 'http://127.0.0.1:1/compute' }, undefined],
  [{ googleTokenUrl: 'http://127.0.0.1:1/token' }, undefined],
  [
    { googleTokenUrl: 'http://127.0.0.1:1/token', googleBillingUrl: 'http://127.0.0.1:2' },
    'http://127.0.0.1:2',
  ],
])('with the flags %j, prices are asked of %s', (flags, billing) => {
  const defaults = gkeModule.flags.shared.map(({ usage, default: value }) => [
    /^--(\S+)/.exec(usage)[1].replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    value,
  ]);
  const all = { ...Object.fromEntries(defaults), googleWorkloadIdentity: true, ...flags };
  expect(gkeModule.settings(all).urls.billing).toBe(billing);
});

test.each([
  ['Compute optimized Instance Core running in Madrid', 'h', { 'c2.cpu': [1.5] }],
  [
    'Preemptible Custom Instance Ram running in Japan',
    'GiBy.h',
    { 'n1.custom-memory': [undefined, 1.5] },
  ],
  ['N2D AMD Custom Extended Ram running in Paris', 'GiBy.h', { 'n2d.extended-memory': [1.5] }],
  ['A3Ultra Instance Core running in Americas', 'h', { 'a3ultra.cpu': [1.5] }],
  ['C4D Instance Local SSD running in Iowa', 'GiBy.h', { 'c4d.local-ssd': [1095] }],
  ['Balanced PD Capacity in Hong Kong', 'GiBy.mo', { 'pd-balanced': [1.5] }],
  ['N2 Instance Core running in Americas', 's', undefined],
  ['Sole Tenancy Instance Ram running in Jakarta', 'GiBy.h', undefined],
  ['DWS Defined Duration A3 Core running in Americas', 'h', undefined],
  ['Nvidia L4 Virtual Workstation GPU running in Netherlands', 'h', undefined],
  ['Licensing Fee for Windows Server 2012 BYOL (CPU cost)', 'h', undefined],
])('the SKU "%s", priced by the %s', (description, usageUnit, rates) => {
  const tieredRates = [{ unitPrice: { units: '1', nanos: 5e8 } }];
  const sku = {
    description,
    serviceRegions: ['here'],
    category: { usageType: 'OnDemand' },
    pricingInfo: [{ pricingExpression: { usageUnit, tieredRates } }],
  };
  const regions = new Map();
  addSkus(regions, skuPage.parse({ skus: [sku] }).skus);
  expect(regions.get('here')).toEqual(rates);
});

test.each([
  [{ machineType: 'n2-standard-3' }, /does not exist/],
  [{ machineType: 'n4-standard-4', diskType: 'pd-balanced' }, /pd-balanced disk type cannot/],
  [{ machineType: 'g2-standard-4', diskType: 'pd-standard' }, /pd-standard disk type cannot/],
  [{ machineType: 'm2-ultramem-208', spot: true }, /Spot cannot/],
  [{ machineType: 'e2-standard-4', localSsdCount: 1 }, /local SSDs cannot/],
  [{ machineType: 't2a-standard-4', advancedMachineFeatures: { threadsPerCore: '1' } }, /threads/],
  ...['e2-standard-4', 'n1-standard-64', 'g2-standard-4'].map((machineType) => [
    { machineType, accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '1' }] },
    /accelerator nvidia-tesla-t4 cannot/,
  ]),
  [{ machineType: 'c4-standard-4' }, /c4-standard-4 in zone us-central1-b/],
])('the simulator refuses a pool of %j', (config, words) => {
  cloud.switches.unsold = [{ name: 'c4-standard-4', zone: 'us-central1-b' }];
  expect(() => cloud.addPool({ name: 'refused', config })).toThrow(words);
});
