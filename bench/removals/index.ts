// The offline removal benchmarks: the settled bill, churn on a steady cluster, and speed.
import { sumOf } from '../../core/collections.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { planRemovals } from '../../core/scale-down/plan-removals.js';
import {
  CASE_KINDS,
  packingCase,
  readCases,
  worldOf,
  type PlanningCase,
} from '../planning/cases.js';
import { busyCluster } from '../planning/large-cases.js';
import { measure } from '../planning/measure.js';
import { print, verdict } from '../planning/report.js';
import { settle, shrunkBy } from './settle.js';

export async function runRemovalBenchmarks({
  casesDir,
}: { casesDir?: string } = {}): Promise<void> {
  const given = casesDir ? await readCases(casesDir) : [];
  const cases = [...given, ...CASE_KINDS.map((kind) => packingCase(kind, 1))];
  print(
    'Settled cost after the workloads shrink, against a fresh plan for the same pods, on default ' +
      'settings and a week later in the simulator. Target: at most 1.05.',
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
  const smaller = shrunkBy(each, share);
  const settled = settle(each, smaller);
  const deleteOnly = settle(each, smaller, { costOptimization: { enabled: false } });
  const world = worldOf(smaller);
  const fresh = planPurchases(world).monthlyCost;
  return [
    each.name,
    `${share * 100}%`,
    String(world.cluster.pods.length),
    (settled.monthlyCost / fresh).toFixed(3),
    String(settled.evictions),
    String(settled.stranded),
    (deleteOnly.monthlyCost / fresh).toFixed(3),
    String(deleteOnly.evictions),
    settled.isAtRest ? verdict(settled.monthlyCost <= 1.05 * fresh) : 'NEVER SETTLED',
  ];
}

function steadyRow(each: PlanningCase): string[] {
  const { nodes, replacements, removed, isAtRest } = settle(each, each);
  return [
    each.name,
    ...[nodes, replacements, removed].map(String),
    verdict(isAtRest && replacements === 0),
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
