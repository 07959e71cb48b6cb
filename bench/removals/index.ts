// The offline removal benchmarks: the settled bill, churn on a steady cluster, and speed.
import { groupBy, sumOf } from '../../core/collections.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { planRemovals } from '../../core/scale-down/plan-removals.js';
import type { Pod } from '../../core/scheduling/pod.js';
import {
  CASE_KINDS,
  packingCase,
  readCases,
  worldOf,
  type PlanningCase,
} from '../planning/cases.js';
import { busyCluster } from '../planning/large-cases.js';
import { measure } from '../planning/measure.js';
import { Random } from '../planning/random.js';
import { print, verdict } from '../planning/report.js';
import { PaperCluster } from './paper-cluster.js';

export async function runRemovalBenchmarks({
  casesDir,
}: { casesDir?: string } = {}): Promise<void> {
  const given = casesDir ? await readCases(casesDir) : [];
  const cases = [...given, ...CASE_KINDS.map((kind) => packingCase(kind, 1))];
  print(
    'Settled cost after the workloads shrink, against a fresh plan for the same pods, on default ' +
      'settings and with a stand-in for the scheduler. Target: at most 1.05.',
    [
      'Case',
      'Shrink',
      'Pods',
      '/ fresh',
      'Evictions',
      'Stranded',
      'Delete-only / fresh',
      'Its evictions',
      'Target',
    ],
    cases.flatMap((each) => [0.3, 0.7].map((share) => shrinkRow(each, share))),
  );
  print(
    'A steady cluster, left alone after its purchase. Target: no replacement.',
    ['Case', 'Nodes', 'Replacements', 'Removed', 'Target'],
    cases.map(steadyRow),
  );
  print(
    'Time to decide on 1,000 nodes holding 30,000 pods, as the median of three. Target: 2 s.',
    ['Nodes are', 'Removable', 'ms', 'Target'],
    [1, 0.7, 0.3].map(speedRow),
  );
}

function shrinkRow(each: PlanningCase, share: number): string[] {
  const world = worldOf(each);
  const gone = scaledAway(world.cluster.pods, share);
  const shrink = ({ cluster }: World): void => {
    cluster.pods = cluster.pods.filter(({ key }) => !gone.has(key));
  };
  const settled = (consolidate: boolean): { paper: PaperCluster; quiet: boolean } => {
    const paper = new PaperCluster(world);
    for (const { spec } of paper.world.fleet.groups)
      spec.costOptimization = { enabled: consolidate };
    paper.grow();
    shrink(paper.world);
    return { paper, quiet: paper.settle() };
  };
  const { paper, quiet } = settled(true);
  const { paper: deleteOnly } = settled(false);
  shrink(world);
  const fresh = planPurchases(world).monthlyCost;
  return [
    each.name,
    `${share * 100}%`,
    String(world.cluster.pods.length),
    (paper.monthlyCost / fresh).toFixed(3),
    String(paper.counts.evictions),
    String(paper.counts.stranded),
    (deleteOnly.monthlyCost / fresh).toFixed(3),
    String(deleteOnly.counts.evictions),
    quiet ? verdict(paper.monthlyCost <= 1.05 * fresh) : 'NEVER SETTLED',
  ];
}

/** The keys of that share of each workload's pods, chosen at random. */
function scaledAway(pods: Pod[], share: number): Set<string> {
  const random = new Random(7);
  const victims = [...groupBy(pods, ({ owner }) => owner?.name).values()].flatMap((replicas) =>
    replicas
      .map(({ key }) => ({ key, lot: random.between(0, 1e9) }))
      .sort((first, second) => first.lot - second.lot)
      .slice(0, Math.round(replicas.length * share)),
  );
  return new Set(victims.map(({ key }) => key));
}

function steadyRow(each: PlanningCase): string[] {
  const paper = new PaperCluster(worldOf(each));
  paper.grow();
  const nodes = paper.world.fleet.machines.length;
  const quiet = paper.settle();
  const { replacements, removed } = paper.counts;
  return [
    each.name,
    ...[nodes, replacements, removed].map(String),
    verdict(quiet && replacements === 0),
  ];
}

/** The pods stay as many, and ask for this share of what fills their nodes. */
function speedRow(fill: number): string[] {
  const world = worldOf(busyCluster(1000, 0));
  for (const shape of new Set(world.cluster.pods.map((pod) => pod.shape))) {
    const { cpu = 0, memory = 0 } = shape.requests;
    shape.requests = { cpu: Math.round(cpu * fill), memory: Math.round(memory * fill) };
  }
  for (const pod of world.cluster.pods) pod.owner ??= { kind: 'ReplicaSet', name: pod.shape.id };
  for (const machine of world.fleet.machines) machine.readyAt = 0;
  for (const { spec } of world.fleet.groups)
    spec.scaleDownPolicy = { stabilizationWindowSeconds: 0 };
  const { ms, result } = measure(() => planRemovals(world), 3);
  const removable = sumOf(result.verdicts, (one) => Number(one.removable));
  const state = fill === 1 ? 'nearly full' : `at ${fill * 100}% of that`;
  return [state, String(removable), ms.toFixed(0), verdict(ms <= 2000)];
}
