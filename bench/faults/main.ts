import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import pLimit from 'p-limit';
import { compareText, groupBy } from '../../core/collections.js';
import { toTimestamp } from '../../core/time.js';
import { flag, integerFrom, toggle } from '../../workers/flag-values.js';
import { print } from '../planning/report.js';
import { runSeed, type Outcome } from './run.js';

type Flags = Record<'seed' | 'runs' | 'parallel', number> & { trace?: boolean };

const LOGS = join(tmpdir(), 'vpsie-autoscaler-faults');

await new Command('npm run faults --')
  .description(
    "Drives real workers through faults, and checks the simulators' machines after each stage.",
  )
  .addOption(flag('--seed <number>', 'The first seed', integerFrom(0), '1'))
  .addOption(flag('--runs <count>', 'How many seeds, counting up', integerFrom(1), '1'))
  .addOption(flag('--parallel <count>', 'Runs at once; each takes 1.5 GB', integerFrom(1), '4'))
  .addOption(toggle('--trace', 'Print each fault and each change as it happens'))
  .action(async ({ seed: first, runs, parallel, trace }: Flags) => {
    // Side by side, the Go programs would spend much of their time looking for an idle core.
    if (Math.min(runs, parallel) > 1) process.env.GOMAXPROCS ??= '1';
    const seeds = Array.from({ length: runs }, (_, index) => first + index);
    const outcomes = await pLimit(parallel).map(seeds, async (seed) => {
      const tell = (news: string): void =>
        console.log(`${toTimestamp(Date.now())} seed ${seed}: ${news}`);
      const outcome = await runSeed({ seed, keepLogsIn: LOGS, trace: trace ? tell : undefined });
      console.log(describe(outcome));
      return outcome;
    });
    summarize(outcomes);
  })
  .parseAsync();

function describe({ seed, provider, seconds, struck, violations }: Outcome): string {
  const faults = [...groupBy(struck, ({ stage }) => stage)].map(
    ([stage, all]) => `${stage}: ${[...new Set(all.map(({ fault }) => fault))].join(', ')}`,
  );
  const verdict = violations.length > 0 ? 'FAILED' : 'clean';
  const headline = `seed ${seed} ${verdict} on ${provider} in ${seconds} s (${faults.join('; ')})`;
  return [headline, ...violations].join('\n  ');
}

function summarize(outcomes: Outcome[]): void {
  const strikes = outcomes.flatMap(({ struck }) => [...new Set(struck.map(({ fault }) => fault))]);
  const rows = [...groupBy(strikes, (fault) => fault)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([fault, runs]) => [fault, String(runs.length)]);
  print('\nThe faults that struck.', ['Fault', 'Runs'], rows);
  const failed = outcomes.filter(({ violations }) => violations.length > 0).map(({ seed }) => seed);
  console.log(`${outcomes.length - failed.length} of ${outcomes.length} runs were clean.`);
  if (failed.length === 0) return;
  console.log(`Failed seeds: ${failed.join(', ')}. Their logs are in ${LOGS}.`);
  process.exitCode = 1;
}
