import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../core/errors.js';
import { formatDuration, parseDuration } from '../core/time.js';
import { readLoadCases } from './changing-load/cases.js';
import { runChangingLoadBenchmark, runWaitingCurveBenchmark } from './changing-load/index.js';
import { runAgreementBenchmark } from './changing-load/agreement.js';
import { readCases } from './planning/cases.js';
import { runPlanningBenchmarks } from './planning/index.js';
import { runRemovalBenchmarks } from './removals/index.js';
import { runActionsBenchmark, SHORTEST_WINDOW } from './sandbox/actions.js';
import { runSandboxCostBenchmark } from './sandbox/cost.js';
import { runExternalMetricsBenchmark } from './sandbox/external-metrics.js';
import { runLatencyBenchmark } from './sandbox/latency.js';
import { runStateMonitorBenchmark } from './sandbox/state-monitor.js';
import { runStockOutBenchmark } from './sandbox/stock-out.js';
import { runSavingsBenchmark } from './savings/index.js';
import { runChurnBenchmark } from './scale/churn.js';
import { runFailoverBenchmark } from './scale/failover.js';
import { runBurstBenchmark, runRoundTripBenchmark } from './scale/round-trip.js';
import { runShrinkingBenchmark, runSteadyBenchmark } from './scale/steady.js';

const SUITES = {
  planning: runPlanningBenchmarks,
  removals: runRemovalBenchmarks,
  savings: runSavingsBenchmark,
  'changing-load': runChangingLoadBenchmark,
  'waiting-curve': runWaitingCurveBenchmark,
  'simulator-agreement': runAgreementBenchmark,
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
  shrinking: runShrinkingBenchmark,
  churn: runChurnBenchmark,
} satisfies Record<string, (options: { casesDir?: string; window?: number }) => Promise<void>>;

type Suite = keyof typeof SUITES;
const ALL = Object.keys(SUITES) as Suite[];

/** The suites that use `--cases`, each with what reads its kind of folder. */
const CASE_READERS: Partial<Record<Suite, (folder: string) => Promise<unknown>>> = {
  planning: readCases,
  removals: readCases,
  'sandbox-cost': readCases,
  'changing-load': readLoadCases,
  'waiting-curve': readLoadCases,
};

const program = new Command('npm run bench --')
  .description('Prints each figure beside its target.')
  .addArgument(
    new Argument('[suites...]', 'Default: all, which takes about two hours').choices(ALL),
  )
  .option(
    '--cases <dir>',
    'Cases, with their offerings.json. Packing cases are costs.json and a List for each. ' +
      'For `changing-load` and `waiting-curve`, each is a folder with cluster.json and load.csv',
  )
  .option(
    '--window <duration>',
    'How long `actions` counts, twice over (default 2m), or the load of `simulator-agreement` changes (default 5m)',
    readWindow,
  )
  .action(async (named: Suite[], options: { cases?: string; window?: number }) => {
    const { cases: casesDir, window } = options;
    const suites = named.length > 0 ? named : ALL;
    // One folder holds one kind of case, and with no suite named it is a folder of packing cases.
    const readers = suites.filter(
      (suite) => named.length > 0 || CASE_READERS[suite] !== readLoadCases,
    );
    if (casesDir) await checkCases(casesDir, readers);
    console.log(`${describeMachine()}\n`);
    for (const suite of suites) {
      console.log(`== ${suite} ==`);
      await SUITES[suite]({ casesDir: readers.includes(suite) ? casesDir : undefined, window });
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
async function checkCases(folder: string, suites: Suite[]): Promise<void> {
  for (const read of new Set(suites.flatMap((suite) => CASE_READERS[suite] ?? []))) {
    await read(folder).catch((error: unknown) => {
      program.error(`error: cannot read the cases in ${folder}: ${messageOf(error)}`, {
        exitCode: 2,
      });
    });
  }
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
