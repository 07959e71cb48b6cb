// Whether the simulator is true: the same loads, played through it and through the sandbox.
import { sumOf } from '../../core/collections.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { simulate } from '../../simulator/simulate.js';
import { print, verdict } from '../planning/report.js';
import { percentile } from '../sandbox/rig.js';
import { BOOT_SECONDS, playInSandbox, type Outcome } from './sandbox-run.js';
import { scenarioOf } from './scenario.js';
import { shortLoad } from './short-load.js';

/** The seeds of a round are played at once. More than two would slow each other on two cores. */
const ROUNDS = [
  [1, 2],
  [3, 4],
];
/** One tie that the scheduler breaks differently changes every later move, so one run says little. */
const SIMULATOR_SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const BILL_TARGET = 0.05;
const EVICTIONS_TARGET = 0.25;

interface Pair {
  name: string;
  simulated: Outcome;
  real: Outcome;
  /** The fewest and the most evictions among the simulator's runs. */
  range?: string;
}

export async function runAgreementBenchmark({
  window = 5 * MINUTE,
}: {
  window?: number;
}): Promise<void> {
  const pairs: Pair[] = [];
  for (const seeds of ROUNDS) {
    const loads = seeds.map((seed) => ({ seed, ...shortLoad(seed, window / SECOND) }));
    const outcomes = await playAll(loads.map(playInSandbox));
    // The sandboxes' kubelets and clouds run in this process, so it simulates only once they are gone.
    for (const [index, each] of loads.entries()) {
      const real = outcomes[index]!;
      const runs = SIMULATOR_SEEDS.map((seed) => {
        const options = {
          bootMs: percentile(real.boots, seed / (SIMULATOR_SEEDS.length + 1)),
          seed,
        };
        return simulate(scenarioOf(each), each.load, options).totals;
      });
      const evictions = runs.map((run) => run.evictions);
      const range = `${Math.min(...evictions)} to ${Math.max(...evictions)}`;
      pairs.push({ name: each.name, simulated: total(runs, runs.length), real, range });
      console.error(`Done: ${toRow(pairs.at(-1)!).join('  ')}`);
    }
  }
  const simulated = total(pairs.map((pair) => pair.simulated));
  const real = total(pairs.map((pair) => pair.real));
  print(
    `The same load in the simulator and in the sandbox, with a boot of ${BOOT_SECONDS} s. The ` +
      `simulator's figures are the mean of ${SIMULATOR_SEEDS.length} runs, each with its own seed and ` +
      'one of the times from request to Ready that the sandbox took. Each ' +
      `cell is simulator / sandbox. Targets: bills within ${100 * BILL_TARGET}%, and evictions ` +
      `within ${100 * EVICTIONS_TARGET}%.`,
    ['Load', 'Bill', 'Off by', 'Target', 'Evictions', 'Off by', 'Target', 'Range', 'Launched'],
    [...pairs, { name: 'All', simulated, real }].map(toRow),
  );
}

/** If one run fails, this still waits for the others, so that each stops its sandbox. */
async function playAll<T>(runs: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(runs);
  return Promise.all(runs);
}

function total(outcomes: Outcome[], divisor = 1): Outcome {
  return {
    cost: sumOf(outcomes, ({ cost }) => cost) / divisor,
    evictions: sumOf(outcomes, ({ evictions }) => evictions) / divisor,
    machinesLaunched: sumOf(outcomes, ({ machinesLaunched }) => machinesLaunched) / divisor,
  };
}

function toRow({ name, simulated, real, range = '' }: Pair): string[] {
  return [
    name,
    `${simulated.cost.toFixed(4)} / ${real.cost.toFixed(4)}`,
    ...difference(simulated.cost, real.cost, BILL_TARGET),
    `${simulated.evictions.toFixed(0)} / ${real.evictions}`,
    ...difference(simulated.evictions, real.evictions, EVICTIONS_TARGET),
    range,
    `${simulated.machinesLaunched.toFixed(0)} / ${real.machinesLaunched}`,
  ];
}

function difference(simulated: number, real: number, target: number): string[] {
  const share = simulated === real ? 0 : simulated / real - 1;
  const shown = Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : '-';
  return [shown, verdict(Math.abs(share) <= target)];
}
