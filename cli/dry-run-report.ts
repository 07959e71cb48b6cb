import { Command } from 'commander';
import type { Side } from '../core/dry-run/entry.js';
import type { DryRunReport } from '../core/dry-run/report.js';
import { UserError } from '../core/errors.js';
import { describePrices } from '../core/fleet/price-sources.js';
import { counted } from '../core/text.js';
import { formatDuration, MONTH, SECOND, toTimestamp } from '../core/time.js';
import { addExamples, outputFlag, type OutputFormat } from './flags.js';
import { money, print, printNote } from './print.js';
import { table } from './table.js';

export function dryRunReportCommand(): Command {
  const command = new Command('dry-run-report')
    .summary('Show what a dry run would have done and cost, beside what happened')
    .description(
      'Read the log of a worker that ran with --dry-run. Show what it would have done and what that would have cost, beside what happened.',
    )
    .argument('<logs...>', 'Log files, or - for standard input')
    .addOption(outputFlag());
  addExamples(command, [
    [
      'dry-run-report <(kubectl logs -n kube-system deployment/vpsie-autoscaler)',
      'From the cluster',
    ],
    ['dry-run-report dry-run.log -o json', 'From a file, for scripts'],
  ]);
  return command.action(async (files: string[], { output }: { output: OutputFormat }) => {
    const report = await readReport(files);
    print(output === 'json' ? JSON.stringify(report, null, 2) : describe(report));
  });
}

async function readReport(files: string[]): Promise<DryRunReport> {
  const { nameOf, readText, refuseSecondStandardInput } = await import('../adapters/files/read.js');
  const { entriesIn, reportOn } = await import('../core/dry-run/report.js');
  refuseSecondStandardInput(files);
  const found = (await Promise.all(files.map(readText))).flatMap(entriesIn);
  const entries = found.filter((one) => one !== undefined);
  const damaged = found.length - entries.length;
  if (damaged > 0) {
    printNote(`The report leaves out ${counted(damaged, 'cut-off or damaged record')} of the log.`);
  }
  const report = reportOn(entries);
  if (report) return report;
  throw new UserError(
    `${files.map(nameOf).join(', ')}: there is no record of a dry run in it. ` +
      'The worker needs --dry-run, the log level info or debug, and a NodeGroup.',
  );
}

function describe(report: DryRunReport): string {
  const { changes, cost, from, to, unpriced, prices, watchedMs } = report;
  const rows = changes.map(({ at, actual, planned, pendingPods }) => ({
    TIME: toTimestamp(at),
    PENDING: pendingPods,
    'WHAT HAPPENED': describeSteps(actual),
    NODES: actual.nodes,
    MONTHLY: money(actual.monthlyCost),
    'WE WOULD': describeSteps(planned),
    'OUR NODES': planned.nodes,
    'OUR MONTHLY': money(planned.monthlyCost),
  }));
  const latest = changes.at(-1)!;
  const monthly = (side: 'actual' | 'planned'): string =>
    money(watchedMs > 0 ? (cost[side] * MONTH) / watchedMs : latest[side].monthlyCost);
  const watched = formatDuration(Math.round(watchedMs / SECOND) * SECOND);
  return [
    table(`The dry run from ${toTimestamp(from)} to ${toTimestamp(to)}:`, rows),
    '',
    `In ${watched} the nodes cost ${money(cost.actual)}, which is ${monthly('actual')} a month.`,
    `With our plans they would have cost ${money(cost.planned)}, which is ${monthly('planned')} a month.`,
    'Each plan is counted as if carried out at once, with no waiting period and no later step.',
    ...[describePrices(prices) ?? []].flat(),
    ...(unpriced.length > 0
      ? [
          `Neither figure includes ${counted(unpriced.length, 'node')} of unknown price: ${unpriced.join(', ')}.`,
        ]
      : []),
  ].join('\n');
}

function describeSteps({ add, remove }: Side): string {
  const steps = (sign: string, counts: Side['add']): string[] =>
    Object.entries(counts).map(([offering, count]) => `${sign}${count} ${offering}`);
  return [...steps('+', add), ...steps('-', remove)].join(', ') || '-';
}
