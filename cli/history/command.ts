import { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import { HOUR } from '../../core/time.js';
import { flag } from '../../workers/flag-values.js';
import { addKubeconfigFlags, addTemporalFlags } from '../../workers/shared-flags.js';
import { addExamples, namespaceFlag, outputFlag, stopSwitchFlag } from '../flags.js';
import type { OutputFormat } from '../flags.js';
import { parseSubject } from '../subject.js';
import { moment } from './moment.js';

interface HistoryFlags {
  namespace?: string;
  since?: number;
  until?: number;
  output: OutputFormat;
}

const USUAL_SPAN = 24 * HOUR;

export function historyCommand(): Command {
  const now = Date.now();
  const time = (text: string): number => moment(text, now);
  const command = new Command('history')
    .summary('List what was bought and removed, and why')
    .description(
      'List each purchase and removal with its reason, its price and the pods that it moved. Changes nothing.',
    )
    .argument('[subject...]', 'nodegroup/NAME, node/NAME or deployment/NAME. Unset: everything')
    .addOption(namespaceFlag('The namespace of the group or workload. Unset: any'))
    .addOption(
      flag(
        '--since <time>',
        'An age such as 12h or 7d, or a time such as 2026-03-01T02:00. Unset: 24h, or for a node its whole life',
        time,
      ),
    )
    .addOption(flag('--until <time>', 'The same. Unset: now', time))
    .addOption(outputFlag())
    .addOption(stopSwitchFlag());
  addExamples(command, [
    ['history --since 12h', 'What happened last night'],
    ['history deployment/shop/web --since 7d', 'What was bought for a workload, and what moved it'],
    ['history node/worker-3', 'The life of one machine, even if it is gone'],
  ]);
  return addTemporalFlags(addKubeconfigFlags(command)).action(
    async (words: string[], flags: HistoryFlags) => {
      const { namespace, until = Infinity, output } = flags;
      const subject =
        words.length > 0 ? parseSubject(words, namespace, 'tell the history of') : undefined;
      if (namespace && !subject) throw new UserError('-n goes with a group, a workload or a pod.');
      const since =
        flags.since ?? (subject?.kind === 'Node' ? 0 : Math.min(until, now) - USUAL_SPAN);
      if (since > now) throw new UserError('--since is in the future.');
      if (since >= until) throw new UserError('--since must be earlier than --until.');
      const { showHistory } = await import('./show.js');
      await showHistory(command, { subject, span: { since, until }, output });
    },
  );
}
