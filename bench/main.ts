import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Argument, Command } from 'commander';
import { messageOf } from '../core/errors.js';
import { readCases } from './planning/cases.js';
import { runPlanningBenchmarks } from './planning/index.js';
import { runRemovalBenchmarks } from './removals/index.js';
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
  burst: runBurstBenchmark,
  failover: runFailoverBenchmark,
  'round-trip': runRoundTripBenchmark,
  steady: runSteadyBenchmark,
  churn: runChurnBenchmark,
} satisfies Record<string, (options: { casesDir?: string }) => Promise<void>>;

type Suite = keyof typeof SUITES;
const ALL = Object.keys(SUITES) as Suite[];

const program = new Command('npm run bench --')
  .description('Prints each figure beside its target.')
  .addArgument(
    new Argument('[suites...]', 'Default: all, which takes about two hours').choices(ALL),
  )
  .option('--cases <dir>', 'Packing cases: offerings.json, costs.json and a List for each case')
  .action(async (named: Suite[], { cases: casesDir }: { cases?: string }) => {
    if (casesDir) await checkCases(casesDir);
    console.log(`${describeMachine()}\n`);
    for (const suite of named.length > 0 ? named : ALL) {
      console.log(`== ${suite} ==`);
      await SUITES[suite]({ casesDir });
    }
  });

await program.parseAsync();

/** Before any suite, since the one that reads them may come minutes later. */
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
