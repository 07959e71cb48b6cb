import { Command } from 'commander';
import { addTemporalFlags } from '../../workers/options.js';
import { addExamples, namespaceFlag } from '../flags.js';
import { print } from '../print.js';
import { parseSubject, SUBJECT_FORMS } from '../subject.js';
import { addWorldFlags } from '../world-source.js';

export function explainCommand(): Command {
  const command = new Command('explain')
    .summary('Say why pods wait, why a node stays or went, or what holds a group')
    .description(
      'Say why pods wait, why a node stays or went, or what keeps a group from growing and shrinking. Changes nothing.',
    )
    .argument('<subject...>', SUBJECT_FORMS)
    .addOption(namespaceFlag('The namespace of the subject. Unset: the one that has it'));
  addExamples(command, [
    ['explain deployment/shop/web', 'Why its pods are pending, and which nodes they keep'],
    ['explain nodegroup/web', 'Everything that keeps the group from growing or shrinking'],
    ['explain node/worker-3', 'Every reason that a node stays, or why it went'],
  ]);
  return addTemporalFlags(addWorldFlags(command)).action(
    async (words: string[], { namespace }: { namespace?: string }) => {
      const subject = parseSubject(words, namespace, 'explain');
      const { explain } = await import('./explain.js');
      print(await explain(subject, command));
    },
  );
}
