import { Command, Option } from 'commander';
import { addKubeconfigFlags } from '../../workers/shared-flags.js';
import {
  addExamples,
  groupName,
  namespaceFlag,
  outputFlag,
  stopSwitchFlag,
  type GroupName,
  type KubectlFlags,
  type OutputFormat,
} from '../flags.js';
import { workerOf } from '../worker.js';

export interface StatusFlags extends KubectlFlags {
  output: OutputFormat;
  watch?: boolean;
}

export function statusCommand(): Command {
  const command = new Command('status')
    .summary('Show the groups, their machines, the cost and what is blocked')
    .description('Show the groups, their machines, the cost and what is blocked. Changes nothing.')
    .argument('[group]', 'NAME or NAMESPACE/NAME. Unset: every group', groupName)
    .addOption(namespaceFlag("Only this namespace. Unset: all, or for a NAME the context's"))
    .addOption(new Option('-A, --all-namespaces', 'The default').conflicts('namespace'))
    .addOption(outputFlag())
    .option('-w, --watch', 'Show it again on every change, until Ctrl-C')
    .addOption(stopSwitchFlag());
  addExamples(command, [
    ['status --watch', 'Follow a scale-up'],
    ['status -o json | jq .monthlyCost', 'What the machines cost'],
  ]);
  return addKubeconfigFlags(command).action(
    async (group: GroupName | undefined, flags: StatusFlags) => {
      const { showStatus } = await import('./show.js');
      await showStatus(group, flags, workerOf(command));
    },
  );
}
