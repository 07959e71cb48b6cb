// The bill and the evictions under a load that keeps changing, in the simulator.
import type { NodeGroupSpec } from '../../core/api/node-group.js';
import { SECOND } from '../../core/time.js';
import { simulate } from '../../simulator/simulate.js';
import { print } from '../planning/report.js';
import { readLoadCases, seededLoadCases, type LoadCase } from './cases.js';
import { withGroupSpec } from './scenario.js';

const BOOT = 90 * SECOND;
const TRADE_OFFS = ['Cost', 'Balanced', 'Latency'] as const;

export async function runChangingLoadBenchmark({ casesDir }: { casesDir?: string }): Promise<void> {
  const cases = casesDir ? await readLoadCases(casesDir) : seededLoadCases(1);
  print(
    `Simulated, with a boot of ${BOOT / SECOND} s. The floor is what the pods' CPU and memory ` +
      'would cost if machines and pods could be cut up freely.',
    ['Case', 'optimizeFor', 'Bill / floor', 'Evictions a pod a day', 'Launched', 'Waited', 's'],
    cases.flatMap((each) => TRADE_OFFS.map((optimizeFor) => toRow(each, optimizeFor))),
  );
}

function toRow(
  { name, scenario, load }: LoadCase,
  optimizeFor: NonNullable<NodeGroupSpec['optimizeFor']>,
): string[] {
  const start = performance.now();
  const options = { bootMs: BOOT, seed: 1 };
  const { totals, notes } = simulate(withGroupSpec(scenario, { optimizeFor }), load, options);
  for (const note of notes) console.error(`${name}: ${note}`);
  return [
    name,
    optimizeFor,
    (totals.cost / totals.floorCost).toFixed(3),
    totals.evictionsPerPodDay.toFixed(2),
    String(totals.machinesLaunched),
    `${((100 * totals.podsWaited) / totals.podsCreated).toFixed(1)}%`,
    ((performance.now() - start) / SECOND).toFixed(1),
  ];
}
