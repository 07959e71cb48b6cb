// From the provider's "out of stock" to the request for the next best size or zone.
import { groupBy } from '../../core/collections.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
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
  await onVpsie();
  await onGke();
}

async function onVpsie(): Promise<void> {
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
    "VPSie: every size but the dearest is sold out. From a plan's first refusal to the next plan's " +
      `first request. Target: at most ${TARGET_MS} ms.`,
    ['Pods', 'Sizes refused', 'Sizes asked for next', 'ms', 'Target'],
    rows,
  );
}

async function onGke(): Promise<void> {
  const rows = await inSandbox({ gke: true }, async (sandbox) => {
    const { gke } = sandbox;
    gke.switches.shortages = [{ zone: gke.zones[0], code: 'ZONE_RESOURCE_POOL_EXHAUSTED' }];
    const all: string[][] = [];
    for (const pods of BURSTS) all.push(await zoneFallBack(sandbox, pods));
    return all;
  });
  print(
    "GKE: one zone of three is sold out. From the first error in Google's listing to the first " +
      `request for a machine in its place. Target: at most ${TARGET_MS} ms.`,
    ['Pods', 'Instances asked for', 'Failed', 'Calls to add them', 'ms', 'Target'],
    rows,
  );
}

async function zoneFallBack(sandbox: Sandbox, pods: number): Promise<string[]> {
  const { gke } = sandbox;
  const name = `burst-${pods}`;
  const pool = gke.addPool({ name, config: { machineType: 'e2-standard-2' } });
  const earlier = gke.requestsTo('createInstances').length;
  const spec = { gke: { project: gke.project, cluster: gke.clusterName, nodePools: [name] } };
  await placeBurst(sandbox, pods, spec);
  const records = await requestedBy(sandbox, name);
  const firstPlan = records[0]?.spec.grant?.plan;
  const standIn = records.find(({ spec }) => spec.grant?.plan !== firstPlan)?.status?.hostname;
  const calls = gke.requestsTo('createInstances').slice(earlier);
  const requestedAt = calls.find(({ body }) => JSON.stringify(body).includes(`"${standIn}"`))?.at;
  const ms = (requestedAt ?? Infinity) - (pool.groups[0]?.errors[0]?.at ?? NaN);
  const failed = records.filter(({ status }) => status?.failure);
  return [
    ...[pods, records.length, failed.length, calls.length, ms].map(String),
    verdict(ms <= TARGET_MS),
  ];
}

/** In a group of its own, named for its size. */
async function placeBurst(sandbox: Sandbox, pods: number, spec = {}): Promise<void> {
  const name = `burst-${pods}`;
  const log = await PodLog.start(sandbox.api);
  await addGroup(sandbox, name, spec);
  await untilGroupsAreSeen(sandbox);
  await rest();
  await sandbox.api.apply(burst(name, pods));
  await until(`the pods of ${name} to be placed`, () => log.placed(name) === pods);
}

/** Every request that it takes to place a burst, in order. */
async function requestsFor(sandbox: Sandbox, pods: number): Promise<Request[]> {
  const { vpsie } = sandbox;
  const earlier = vpsie.requestsTo('addWorker').length;
  await placeBurst(sandbox, pods);
  const arrivals = vpsie.requestsTo('addWorker').slice(earlier);
  const records = await requestedBy(sandbox, `burst-${pods}`);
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
