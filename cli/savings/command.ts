import { Command, Option } from 'commander';
import { addExamples } from '../flags.js';

export interface SavingsFlags {
  filename?: string[];
  offerings?: string;
  kubeconfig?: string;
  context?: string;
  output: 'table' | 'json' | 'html';
}

export function savingsCommand(): Command {
  const live = (usage: string, help: string): Option =>
    new Option(usage, help).conflicts('filename');
  const command = new Command('savings')
    .summary('Show what a cluster costs now, and what it would cost with the autoscaler')
    .description(
      'Show what a cluster costs now, who spends it, what the same pods would cost with the autoscaler, and what stands in the way. It only reads, and needs nothing installed and no cloud credentials.',
    )
    .option(
      '-f, --filename <files...>',
      'A dump from `kubectl get -o json`, or - for standard input. Unset: the live cluster',
    )
    .option('--offerings <file>', 'The sizes on sale and their prices. Unset: the built-in prices')
    .addOption(live('--kubeconfig <file>', 'Unset: $KUBECONFIG, then ~/.kube/config'))
    .addOption(live('--context <name>', "Unset: the kubeconfig's current context"))
    .addOption(
      new Option('-o, --output <format>', 'json is for scripts, and html is a page to forward')
        .choices(['table', 'json', 'html'])
        .default('table'),
    );
  addExamples(command, [
    ['savings', "What would the current context's cluster save?"],
    ['savings -f dump.json -o html > savings.html', 'The same for a dump, as a page with charts'],
  ]);
  return command.action(async (flags: SavingsFlags) => {
    const { runSavings } = await import('./run.js');
    await runSavings(flags);
  });
}
