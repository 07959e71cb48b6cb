// The offline planning benchmarks: cost, speed and growth, each beside first-fit decreasing.
import type { World } from '../../core/forecast/cluster-forecast.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { needsNode } from '../../core/scheduling/pod.js';
import { bestKnownCost } from './best-known.js';
import { CASE_KINDS, packingCase, readCases, worldOf, type PlanningCase } from './cases.js';
import { withClaims } from './device-cases.js';
import { firstFitDecreasing, type Outcome } from './first-fit.js';
import { busyCluster, constrainedMix, manyShapes, softlySpread } from './large-cases.js';
import { lowerBound } from './lower-bound.js';
import { measure } from './measure.js';
import { print, verdict } from './report.js';

const SEEDS = [1, 2, 3, 4];

export async function runPlanningBenchmarks({
  casesDir,
}: { casesDir?: string } = {}): Promise<void> {
  const given = casesDir ? await readCases(casesDir) : [];
  const seeded = CASE_KINDS.flatMap((kind) => SEEDS.map((seed) => packingCase(kind, seed)));
  print(
    'Planned cost. Target: at most 1.02 x best known, in 1 s. Best known comes with the case, ' +
      "or (*) is the planner's own after a long search. The lower bound is proven.",
    ['Case', 'Pods', 'Cost', '/ best', '/ bound', 'ms', 'FFD / best', 'FFD ms', 'Target'],
    [...given, ...seeded].map(costRow),
  );
  print(
    'Speed, as the median of three plans.',
    ['Case', 'ms', 'Pods/s', 'Cost', 'Left', 'FFD ms', 'FFD cost', 'FFD left', 'Target'],
    [
      speedRow(manyShapes(30_000, 300), 2000),
      speedRow(softlySpread(30_000, 300), 3000),
      speedRow(withClaims(5000), 3000),
      speedRow(busyCluster(1000, 1000), 200),
      speedRow(constrainedMix(20_000), 2000),
    ],
  );
  print(
    'Ten times the pods. Target: at most 15 times the time and the memory allocated.',
    ['Case', 'Time', 'Memory', 'FFD time', 'FFD memory', 'Target'],
    [growthRow((pods) => manyShapes(pods, 300), 3000), growthRow(constrainedMix, 2000)],
  );
}

function plan(world: World): Outcome {
  const { monthlyCost, unschedulable } = planPurchases(world);
  return { monthlyCost, left: unschedulable.length };
}

function costRow(each: PlanningCase): string[] {
  const world = worldOf(each);
  const ours = measure(() => plan(world));
  const baseline = measure(() => firstFitDecreasing(world));
  const cost = ours.result.monthlyCost;
  const best = bestKnownCost(each);
  return [
    each.bestKnown ? each.name : `${each.name} *`,
    String(world.cluster.pods.length),
    cost.toFixed(2),
    (cost / best).toFixed(3),
    (cost / lowerBound(world)).toFixed(3),
    ours.ms.toFixed(0),
    (baseline.result.monthlyCost / best).toFixed(3),
    baseline.ms.toFixed(0),
    verdict(cost <= 1.02 * best && ours.ms <= 1000 && ours.result.left === 0),
  ];
}

function speedRow(each: PlanningCase, targetMs: number): string[] {
  const world = worldOf(each);
  const { ms, result } = measure(() => plan(world), 3);
  const baseline = measure(() => firstFitDecreasing(world));
  const describe = ({ monthlyCost, left }: Outcome): string[] => [
    monthlyCost.toFixed(0),
    `${left}`,
  ];
  return [
    each.name,
    ms.toFixed(0),
    ((1000 * world.cluster.pods.filter(needsNode).length) / ms).toFixed(0),
    ...describe(result),
    baseline.ms.toFixed(0),
    ...describe(baseline.result),
    `${targetMs} ms: ${verdict(ms <= targetMs && result.left === 0)}`,
  ];
}

function growthRow(make: (pods: number) => PlanningCase, pods: number): string[] {
  const larger = make(10 * pods);
  const small = worldOf(make(pods));
  const large = worldOf(larger);
  const growth = (planner: (world: World) => Outcome, runs: number): number[] => {
    const before = measure(() => planner(small), runs);
    const after = measure(() => planner(large), runs);
    return [after.ms / before.ms, after.allocatedMiB / before.allocatedMiB];
  };
  const ours = growth(plan, 3);
  const factors = [...ours, ...growth(firstFitDecreasing, 1)];
  const met = ours.every((factor) => factor <= 15);
  return [larger.name, ...factors.map((factor) => `${factor.toFixed(1)} x`), verdict(met)];
}
