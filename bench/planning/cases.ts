// Packing cases: bursts of Deployments on an empty cluster, as the `plan` command reads them.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Document } from '../../core/manifests/document.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { toWorld } from '../../core/manifests/world.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import type { DeviceSet } from '../../core/api/device-fields.js';
import { API_VERSION } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import type { Labels, RawPodSpec } from '../../core/scheduling/objects.js';
import { Random } from './random.js';

/** One entry of an `--offerings` file. */
export interface Size {
  id: string;
  monthlyPrice: number;
  allocatable: Record<string, string>;
  zones?: string[];
  devices?: DeviceSet[];
}

export interface PlanningCase {
  name: string;
  /** One NodeGroup, and the workloads. */
  manifests: KubeObject[];
  sizes: Size[];
  /** The cheapest monthly cost that anyone has found, for a case that comes with one. */
  bestKnown?: number;
}

const NOW = Date.parse('2026-01-01T00:00:00Z');

/** A Deployment's replicas, millicores and MiB. */
type Demand = [replicas: number, cpu: number, memory: number];

const times = <T>(length: number, make: () => T): T[] => Array.from({ length }, make);
const CPUS = [100, 250, 500, 1000, 1500, 2000];
const MEMORIES = [128, 256, 512, 1024, 2048, 4096];

const KINDS = {
  'small-burst': (random) =>
    times(5, () => [random.between(2, 7), random.pick(CPUS), random.pick([512, 2048, 4096, 6144])]),
  microservices: (random) =>
    times(24, () => [
      random.pick([2, 2, 3, 3, 5, 5, 10, random.between(20, 40)]),
      random.pick(CPUS),
      random.pick(MEMORIES),
    ]),
  'cpu-and-memory': (random) =>
    times(4, (): Demand[] => [
      [random.between(15, 40), random.pick([1500, 2000, 3000]), random.pick([1024, 2048])],
      [random.between(5, 20), random.pick([250, 500, 1000]), random.pick([8192, 12288, 16384])],
    ]).flat(),
  'large-pods': (random) =>
    times(7, () => [
      random.between(4, 16),
      random.pick([2000, 4000, 6000, 8000]),
      random.pick([8192, 16384, 32768]),
    ]),
  'two-sizes': (random) => [
    [500, 100 * random.between(5, 12), 100 * random.between(10, 40)],
    [500, 500 * random.between(5, 9), 1024 * random.between(12, 30)],
  ],
} satisfies Record<string, (random: Random) => Demand[]>;

type CaseKind = keyof typeof KINDS;
export const CASE_KINDS = Object.keys(KINDS) as CaseKind[];

export function packingCase(kind: CaseKind, seed: number): PlanningCase {
  const demands: Demand[] = KINDS[kind](new Random(seed));
  const deployments = demands.map(([replicas, cpu, memory], index) =>
    workload(`app-${index}`, { replicas, spec: requesting(cpu, memory) }),
  );
  return { name: `${kind}/${seed}`, manifests: [...base(), ...deployments], sizes: e2Sizes() };
}

/** The folder holds `offerings.json`, `costs.json`, and a `kind: List` for each name in that. */
export async function readCases(folder: string): Promise<PlanningCase[]> {
  const read = async <T>(name: string): Promise<T> =>
    JSON.parse(await readFile(join(folder, `${name}.json`), 'utf8')) as T;
  const sizes = await read<Size[]>('offerings');
  const costs = await read<Record<string, { bestKnown: number }>>('costs');
  return Promise.all(
    Object.entries(costs).map(async ([name, { bestKnown }]) => {
      const { items } = await read<{ items: KubeObject[] }>(name);
      return { name, manifests: items, sizes, bestKnown };
    }),
  );
}

export function worldOf({ name, manifests, sizes }: PlanningCase): World {
  const toDocument = (value: unknown): Document => {
    return { value, placeOf: () => name };
  };
  const offerings = toOfferings([toDocument(sizes)]);
  const { cluster, fleet } = toWorld({ documents: manifests.map(toDocument), offerings, now: NOW });
  return { cluster, fleet, now: NOW };
}

/** Three families of four sizes, priced and reserved from as GKE does its e2 machines. */
export function e2Sizes(): Size[] {
  const families = { highcpu: [1, 18.056], standard: [4, 24.457], highmem: [8, 32.992] } as const;
  return Object.entries(families).flatMap(([family, [gibPerCore, pricePerCore]]) =>
    [2, 4, 8, 16].map((cores) => {
      const gib = cores * gibPerCore;
      const above = (from: number): number => Math.max(0, gib - from);
      const reserved = 0.25 * gib - 0.05 * above(4) - 0.1 * above(8) - 0.04 * above(16);
      const cpu = 1000 * cores - (cores > 2 ? 70 + 2.5 * cores : 70);
      const memory = Math.floor((gib - reserved) * 1024) - 100;
      return {
        id: `e2-${family}-${cores}`,
        monthlyPrice: Number((cores * pricePerCore).toFixed(2)),
        allocatable: { cpu: `${cpu}m`, memory: `${memory}Mi`, pods: '110' },
      };
    }),
  );
}

/** Groups of 1,000 nodes, which is the most that one may have, and a small DaemonSet. */
export function base(groups = 1): KubeObject[] {
  const nodeGroups = Array.from({ length: groups }, (_, index) => ({
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { name: index === 0 ? 'any' : `any-${index}`, namespace: 'kube-system' },
    spec: { minNodes: 0, maxNodes: 1000 },
  }));
  return [...nodeGroups, workload('agent', { spec: requesting(100, 200) })];
}

export function requesting(millicores: number, mebibytes: number): RawPodSpec {
  const requests = { cpu: `${millicores}m`, memory: `${mebibytes}Mi` };
  const container = { name: 'app', image: 'example/app', resources: { requests } };
  return { containers: [container] };
}

/** A Deployment, or with no `replicas` a DaemonSet. */
export function workload(
  name: string,
  {
    replicas,
    spec,
    labels = { app: name },
  }: { replicas?: number; spec: RawPodSpec; labels?: Labels },
): KubeObject & { spec: object } {
  return {
    apiVersion: 'apps/v1',
    kind: replicas === undefined ? 'DaemonSet' : 'Deployment',
    metadata: { name, namespace: 'default' },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
