// Plays a load in real time against the worker, the real scheduler and the real controllers.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { nameFromKey } from '../../core/api/names.js';
import { ensure, groupBy, sumOf } from '../../core/collections.js';
import { MONTH, SECOND } from '../../core/time.js';
import type { Api } from '../../sandbox/api.js';
import { isTrue, Path, type KubeObject, type Manifest, type Node } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { Totals } from '../../simulator/meter.js';
import type { LoadStep } from '../../simulator/simulate.js';
import { inSandbox, rest, untilGroupsAreSeen } from '../sandbox/rig.js';
import type { ShortLoad } from './short-load.js';

export type Outcome = Pick<Totals, 'cost' | 'evictions' | 'machinesLaunched'>;

type Pod = KubeObject<unknown, { conditions?: { type: string; reason?: string }[] }>;

interface SandboxOutcome extends Outcome {
  /** The milliseconds that it took from each machine's request until its Node was Ready. */
  boots: number[];
}

/** From a request until its Node registers. */
export const BOOT_SECONDS = 10;

export async function playInSandbox(each: ShortLoad): Promise<SandboxOutcome> {
  const folder = await mkdtemp(join(tmpdir(), 'vpsie-autoscaler-bench-'));
  try {
    const offerings = join(folder, 'offerings.json');
    await writeFile(offerings, JSON.stringify(each.sizes));
    const options = { offerings, bootSeconds: BOOT_SECONDS };
    return await inSandbox(options, (sandbox) => play(sandbox, each));
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function play(
  sandbox: Sandbox,
  { manifests, sizes, load }: ShortLoad,
): Promise<SandboxOutcome> {
  const { api, vpsie } = sandbox;
  const readyAt = await watchReadiness(api);
  const evicted = await watchEvictions(api);
  for (const manifest of manifests) await api.apply(manifest as Manifest);
  await untilGroupsAreSeen(sandbox);
  await rest();

  const start = Date.now();
  for (const [t, steps] of groupBy(load, (step) => step.t)) {
    await sleep(Math.max(start + t * SECOND - Date.now(), 0));
    await Promise.all(steps.map((step) => scale(api, step)));
  }

  const end = Date.now();
  const { adds, deletes } = vpsie.cloud;
  if (adds.length === 0) throw new Error('The worker bought no machine.');
  const deletedAt = new Map(deletes.map(({ identifier, at }) => [identifier, at]));
  const prices = new Map(sizes.map(({ id, monthlyPrice }) => [id, monthlyPrice]));
  const cost = sumOf(adds, ({ identifier, offering, at }) => {
    return (prices.get(offering)! * ((deletedAt.get(identifier) ?? end) - at)) / MONTH;
  });
  const boots = adds.map(({ nodeName, at }) => (readyAt.get(nodeName) ?? end) - at);
  return { cost, evictions: evicted.size, machinesLaunched: adds.length, boots };
}

/** Returns a map that gains the time at which each Node is first seen Ready. */
async function watchReadiness(api: Api): Promise<Map<string, number>> {
  const readyAt = new Map<string, number>();
  await api.watch<Node>(Path.nodes, (_, { metadata: { name }, status }) => {
    if (isTrue(status?.conditions, 'Ready')) ensure(readyAt, name, Date.now);
  }).synced;
  return readyAt;
}

/** Returns a set that gains the uid of each pod that is evicted. The simulator counts no DaemonSet's. */
async function watchEvictions(api: Api): Promise<Set<string | undefined>> {
  const evicted = new Set<string | undefined>();
  await api.watch<Pod>(Path.pods, (_, { metadata, status }) => {
    const isEvicted = status?.conditions?.some(({ reason }) => reason === 'EvictionByEvictionAPI');
    if (isEvicted && metadata.labels?.['pod-template-hash']) evicted.add(metadata.uid);
  }).synced;
  return evicted;
}

function scale(api: Api, { workload, replicas }: LoadStep): Promise<unknown> {
  const { namespace, name } = nameFromKey(workload);
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/${name}`;
  return api.patch(path, { spec: { replicas } });
}
