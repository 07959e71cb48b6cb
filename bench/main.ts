import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../core/errors.js';
import { formatDuration, parseDuration } from '../core/time.js';
import { readCases } from './planning/cases.js';
import { runPlanningBenchmarks } from './planning/index.js';
import { runRemovalBenchmarks } from './removals/index.js';
import { runActionsBenchmark, SHORTEST_WINDOW } from './sandbox/actions.js';
import { runSandboxCostBenchmark } from './sandbox/cost.js';
import { runExternalMetricsBenchmark } from './sandbox/external-metrics.js';
import { runLatencyBenchmark } from './sandbox/latency.js';
import { runStateMonitorBenchmark } from './sandbox/state-monitor.js';
import { runStockOutBenchmark } from './sandbox/stock-out.js';
import { runChurnBenchmark } from './scale/churn.js';
import { runFailoverBenchmark } from './scale/failover.js';
import { runBurstBenchmark, runRoundTripBenchmark } from './scale/round-trip.js';
import { runSteadyBenchmark } from './scale/steady.js';

const SUITES = {
  planning: runPlanningBenchmarks,
  removals: runRemovalBenchmarks,
  latency: runLatencyBenchmark,
  'sandbox-cost': runSandboxCostBenchmark,
  'stock-out': runStockOutBenchmark,
  'state-monitor': runStateMonitorBenchmark,
  'external-metrics': runExternalMetricsBenchmark,
  actions: runActionsBenchmark,
  burst: runBurstBenchmark,
  failover: runFailoverBenchmark,
  'round-trip': runRoundTripBenchmark,
  steady: runSteadyBenchmark,
  churn: runChurnBenchmark,
} satisfies Record<string, (options: { casesDir?: string; window?: number }) => Promise<void>>;

type Suite = keyof typeof SUITES;
const ALL = Object.keys(SUITES) as Suite[];

const program = new Command('npm run bench --')
  .description('Prints each figure beside its target.')
  .addArgument(
    new Argument('[suites...]', 'Default: all, which takes about two hours').choices(ALL),
  )
  .option('--cases <dir>', 'Packing cases: offerings.json, costs.json and a List for each case')
  .option('--window <duration>', 'How long `actions` counts, twice over. Default: 2m', readWindow)
  .action(async (named: Suite[], options: { cases?: string; window?: number }) => {
    const { cases: casesDir, window } = options;
    if (casesDir) await checkCases(casesDir);
    console.log(`${describeMachine()}\n`);
    for (const suite of named.length > 0 ? named : ALL) {
      console.log(`== ${suite} ==`);
      await SUITES[suite]({ casesDir, window });
    }
  });

await program.parseAsync();

function readWindow(text: string): number {
  const window = parseDuration(text) ?? 0;
  if (window >= SHORTEST_WINDOW) return window;
  throw new InvalidArgumentError(
    `Expected a duration of at least ${formatDuration(SHORTEST_WINDOW)}.`,
  );
}

/** Runs before any suite, since the one that reads them may come minutes later. */
async function checkCases(folder: string): Promise<void> {
  await readCases(folder).catch((error: unknown) => {
    program.error(`error: cannot read the cases in ${folder}: ${messageOf(error)}`, {
      exitCode: 2,
    });
  });
}

function describeMachine(): string {
  return [
    `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}`,
    `${(totalmem() / 2 ** 30).toFixed(0)} GiB`,
    `${process.platform} ${process.arch}`,
    `Node ${process.version}`,
    `load ${loadavg()[0]?.toFixed(1)} at the start`,
  ].join(', ');
}
