import { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import { addClusterFlags, clusterOptions } from '../../workers/options.js';
import { addExamples, groupName, namespaceFlag, type GroupName } from '../flags.js';

export interface AdoptFlags {
  namespace?: string;
  all?: boolean;
  dryRun?: boolean;
}

export function adoptCommand(): Command {
  const command = new Command('adopt')
    .summary('Put VPSie workers that already exist into a NodeGroup')
    .description(
      'Put VPSie workers that already exist into a NodeGroup. They get its labels and taints, ' +
        'and from then on may be drained and deleted like any machine of the group.',
    )
    .argument('<group>', 'NAME or NAMESPACE/NAME', groupName)
    .argument('[nodes...]', "The workers' Nodes")
    .addOption(namespaceFlag())
    .option('--all', 'Every Ready worker that is in no group')
    .option('--dry-run', 'Say what would be adopted, and change nothing');
  addExamples(command, [
    ['adopt kube-system/web --all --dry-run', 'See which workers are in no group'],
    ['adopt kube-system/web worker-1 worker-2', 'Adopt two of them'],
  ]);
  return addClusterFlags(command).action(
    async (group: GroupName, nodes: string[], { namespace, all, dryRun }: AdoptFlags) => {
      if (nodes.length > 0 === Boolean(all)) {
        throw new UserError('Name the Nodes to adopt, or pass --all; one or the other.');
      }
      const names = nodes.map((name) => name.replace(/^(nodes?|no)\//, ''));
      const { adoptInto } = await import('./adopt.js');
      const options = { ...clusterOptions(command), namespace, dryRun };
      await adoptInto(group, all ? 'all' : names, options);
    },
  );
}
