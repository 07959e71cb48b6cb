import { Command, Option } from 'commander';
import { HOUR, MINUTE, parseDuration } from '../../core/time.js';
import { addGroup, durationFrom, flag, integerFrom, refuse } from '../../workers/flag-values.js';
import { addCapFlags } from '../../workers/shared-flags.js';
import { addExamples } from '../flags.js';

export interface SimulateFlags {
  filename: string[];
  offerings?: string;
  load?: string;
  compare?: string[];
  events?: string;
  output: 'table' | 'json' | 'html';
  /** Durations are in milliseconds, and `stockOuts` is a share from 0 to 1. */
  boot: number;
  seed: number;
  stockOuts?: number;
  spotLifetime?: number;
  prometheus?: string;
  since?: number;
  prometheusLabel?: Record<string, string>;
  prometheusBearerTokenFile?: string;
  prometheusHeadersDir?: string;
  prometheusTlsCa?: string;
}

export function simulateCommand(): Command {
  const command = new Command('simulate')
    .summary('Show what a changing load would cost')
    .description(
      "Play a load against the autoscaler's own decisions, on a cluster in memory, and show the bill, the evictions and the waiting. Changes nothing.",
    )
    .requiredOption(
      '-f, --filename <files...>',
      'Manifests: YAML or JSON files, folders of them, or - for standard input',
    )
    .option(
      '--offerings <file>',
      'The sizes on sale and their prices, as for `plan`. Not needed on GKE',
    )
    .option('--load <file>', 'CSV: time_s,workload,replicas, or a trace of single pods')
    .option('--compare <files...>', "One more run for each file, with its NodeGroups for -f's")
    .option('--events <file>', "Write the first run's events there, one JSON object a line")
    .addOption(
      new Option('-o, --output <format>', 'json is for scripts, and html has charts')
        .choices(['table', 'json', 'html'])
        .default('table'),
    );
  addGroup(command, 'The simulated cloud', [
    flag(
      '--boot <duration>',
      'From a launch until the Node is Ready',
      durationFrom(0, 24 * HOUR),
      '90s',
    ),
    flag('--stock-outs <percent>', 'The share of hours in which a size is sold out', share),
    flag(
      '--spot-lifetime <duration>',
      'How long a Spot machine lasts on average. Unset: none is preempted',
      longDuration,
    ),
    flag('--seed <number>', 'Decides all that is left to chance', integerFrom(0), '1'),
  ]);
  addGroup(command, 'The load from Prometheus', [
    flag('--prometheus <url>', "Read kube-state-metrics' replica counts, in place of --load"),
    flag('--since <duration>', 'How far back to read. Unset: 7d', longDuration),
    new Option(
      '--prometheus-label <name=value>',
      'Read only series with this label, such as cluster=prod. May be repeated',
    ).argParser(withLabel),
    flag('--prometheus-bearer-token-file <file>', 'Holds a bearer token'),
    flag('--prometheus-headers-dir <folder>', 'Holds a file for each extra header'),
    flag('--prometheus-tls-ca <file>', "The CA of the server's certificate. Unset: the system's"),
  ]);
  addExamples(addCapFlags(command), [
    ['simulate -f shop.yaml --offerings sizes.yaml --load load.csv', 'What would this load cost?'],
    [
      'simulate -f dump.json --offerings sizes.yaml --prometheus http://localhost:9090 --compare spot.yaml -o html > week.html',
      'What would last week have cost with other NodeGroups?',
    ],
  ]);
  return command.action(async () => {
    const { runSimulate } = await import('./run.js');
    await runSimulate(command);
  });
}

/** Go's durations have no days, which are the natural unit here. */
function longDuration(text: string): number {
  const inHours = text.replace(/^(\d+(?:\.\d+)?)d/, (_, days) => `${Number(days) * 24}h`);
  const ms = parseDuration(inHours) ?? refuse('a duration such as 7d, 12h or 1d12h');
  return ms >= MINUTE ? ms : refuse('at least 1m');
}

function share(text: string): number {
  const percent = /^\d+(\.\d+)?%?$/.test(text) ? parseFloat(text) : NaN;
  return percent <= 100 ? percent / 100 : refuse('a percentage from 0 to 100');
}

function withLabel(text: string, earlier?: Record<string, string>): Record<string, string> {
  const [, name, value = ''] = /^([a-zA-Z_]\w*)=(.*)$/s.exec(text) ?? [];
  return name
    ? { ...earlier, [name]: value }
    : refuse('a label and its value, such as cluster=prod');
}
