// From the provider's "out of stock" to the request for the next best size.
import { groupBy } from '../../core/collections.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from './pod-log.js';
import { addGroup, burst, inSandbox, requestedBy, rest, untilGroupsAreSeen } from './rig.js';

const BURSTS = [1, 50];
const TARGET_MS = 5000;

interface Request {
  /** When it reached the provider, which answers at once. */
  at: number;
  record: VpsieNode;
}

export async function runStockOutBenchmark(): Promise<void> {
  const rows = await inSandbox({}, async (sandbox) => {
    const { cloud, switches } = sandbox.vpsie;
    const [, ...cheaper] = cloud.sizes.toSorted((a, b) => b.price - a.price);
    for (const { id } of cheaper) switches.sizes[id] = { outOfStock: true };
    const all: string[][] = [];
    for (const pods of BURSTS) {
      const steps = fallBacks(await requestsFor(sandbox, pods));
      all.push(...steps.map((step) => [String(pods), ...step]));
    }
    return all;
  });
  print(
    "Every size but the dearest is sold out. From a plan's first refusal to the next plan's " +
      `first request. Target: at most ${TARGET_MS} ms.`,
    ['Pods', 'Sizes refused', 'Sizes asked for next', 'ms', 'Target'],
    rows,
  );
}

/** Every request that it takes to place a burst, in order. */
async function requestsFor(sandbox: Sandbox, pods: number): Promise<Request[]> {
  const { api, vpsie } = sandbox;
  const name = `burst-${pods}`;
  const log = await PodLog.start(api);
  await addGroup(sandbox, name);
  await untilGroupsAreSeen(sandbox);
  await rest();
  const earlier = vpsie.requestsTo('addWorker').length;
  await api.apply(burst(name, pods));
  await until(`the pods of ${name} to be placed`, () => log.placed(name) === pods);
  const arrivals = vpsie.requestsTo('addWorker').slice(earlier);
  const records = await requestedBy(sandbox, name);
  return records.map((record, index) => ({ record, at: arrivals[index]?.at ?? NaN }));
}

function fallBacks(requests: Request[]): string[][] {
  const plans = [...groupBy(requests, ({ record }) => record.spec.grant?.plan).values()];
  const sizes = (some: Request[]): string =>
    [...new Set(some.map(({ record }) => record.spec.instanceType))].join(', ');
  return plans.flatMap((plan, index) => {
    const refused = plan.filter(({ record }) => record.status?.request?.outcome === 'Refused');
    const next = plans[index + 1] ?? [];
    if (!refused[0]) return [];
    const ms = (next[0]?.at ?? Infinity) - refused[0].at;
    return [[sizes(refused), sizes(next), String(ms), verdict(ms <= TARGET_MS)]];
  });
}
