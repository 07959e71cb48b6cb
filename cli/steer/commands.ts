import { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import type { Command as GroupCommand } from '../../core/groups/command-input.js';
import { flag, integerFrom } from '../../workers/flag-values.js';
import { addClusterFlags, addKubeconfigFlags } from '../../workers/shared-flags.js';
import {
  addExamples,
  groupName,
  namespaceFlag,
  stopSwitchFlag,
  type GroupName,
  type KubectlFlags,
} from '../flags.js';
import { noteIfNoWorker } from '../worker.js';

const MOST_NODES = 1000;

export function pauseCommand(): Command {
  const command = new Command('pause')
    .summary('Stop a group, or everything, from buying and removing')
    .description(
      'Start no purchase or removal. A machine already requested is still brought in, and a drain under way is undone.',
    );
  return addExamples(switchCommand(command, 'Set the stop switch, which holds every group'), [
    ['pause web -n shop', 'Pause one group'],
    ['pause --all', 'Send no purchase, eviction or deletion at all'],
  ]);
}

export function resumeCommand(): Command {
  const command = new Command('resume')
    .summary('Undo pause')
    .description('Let a group buy and remove machines again.');
  return addExamples(switchCommand(command, 'Clear the stop switch; paused groups stay paused'), [
    ['resume web -n shop', 'Resume one group'],
    ['resume --all', 'Undo pause --all'],
  ]);
}

function switchCommand(command: Command, meaningOfAll: string): Command {
  const name = command.name() as 'pause' | 'resume';
  command
    .argument('[groups...]', 'NAME or NAMESPACE/NAME', (text, earlier: GroupName[] = []) => [
      ...earlier,
      groupName(text),
    ])
    .addOption(namespaceFlag())
    .option('--all', meaningOfAll)
    .addOption(stopSwitchFlag());
  return addKubeconfigFlags(command).action(
    async (groups: GroupName[], flags: KubectlFlags & { all?: boolean }) => {
      if (flags.all && (groups.length > 0 || flags.namespace)) {
        throw new UserError('--all is for the whole cluster, and takes no group and no -n.');
      }
      if (!flags.all && groups.length === 0) {
        throw new UserError(`Name the NodeGroups to ${name}, or pass --all.`);
      }
      const { steerEverything, steerGroups } = await import('./steer.js');
      await (flags.all ? steerEverything(name, flags) : steerGroups(groups, [{ name }], flags));
      if (name === 'resume' && !flags.all) noteIfNoWorker(command);
    },
  );
}

export function resizeCommand(): Command {
  const command = new Command('resize')
    .summary("Pin a group's size, unpin it, or change its bounds")
    .description(
      "Pin a group's size, let it follow demand again, or change its bounds. It first shows what that buys and removes.",
    )
    .argument('<group>', 'NAME or NAMESPACE/NAME', groupName)
    .argument('[size]', 'A number of machines, or auto to follow demand', (text) =>
      text === 'auto' ? text : integerFrom(0, MOST_NODES)(text),
    )
    .addOption(flag('--min <count>', 'The new minNodes', integerFrom(0, MOST_NODES)))
    .addOption(flag('--max <count>', 'The new maxNodes', integerFrom(1, MOST_NODES)))
    .option('--dry-run', 'Show what would be bought and removed, and change nothing')
    .addOption(namespaceFlag());
  addExamples(command, [
    ['resize web 5', 'Keep exactly five machines'],
    ['resize web 2 --dry-run', 'See which nodes would go, and what holds the others'],
    ['resize web auto', 'Follow demand again'],
    ['resize web --min 2 --max 20', 'Change the bounds'],
  ]);
  return addClusterFlags(command).action(resize);
}

async function resize(
  group: GroupName,
  size: number | 'auto' | undefined,
  { min, max }: { min?: number; max?: number },
  command: Command,
): Promise<void> {
  const bounds = {
    ...(min !== undefined && { minNodes: min }),
    ...(max !== undefined && { maxNodes: max }),
  };
  // The bounds go first, since the size must lie within them.
  const payloads = [...(Object.keys(bounds).length > 0 ? [bounds] : []), size];
  const commands = payloads.flatMap((payload): GroupCommand[] =>
    payload === undefined ? [] : [{ name: 'resize', payload }],
  );
  if (commands.length === 0) throw new UserError('Give a size, auto, --min or --max.');
  const { resizeGroup } = await import('./resize.js');
  await resizeGroup(group, commands, command);
}
