import { Command } from 'commander';
import { addClusterFlags, clusterOptions } from '../../workers/options.js';
import { addExamples, groupName, namespaceFlag, type GroupName } from '../flags.js';

export interface HandBackFlags {
  namespace?: string;
  dryRun?: boolean;
  force?: boolean;
}

export function handBackCommand(): Command {
  const command = new Command('hand-back')
    .summary("Stop managing a NodeGroup's nodes, and restore GKE's autoscaling")
    .description(
      "Undo adopt. The group is paused, and its VPSieNodes go. Every machine stays, no pod restarts, and the Nodes lose the group's labels and taints. " +
        "GKE's autoscaling is restored in the pools that were adopted, and turned on in those that the group made. " +
        'It is safe to interrupt and to repeat.',
    )
    .argument('<group>', 'NAME or NAMESPACE/NAME', groupName)
    .addOption(namespaceFlag())
    .option('--dry-run', 'Say what would change, and change nothing')
    .option(
      '--force',
      'Go ahead even if pods would be left without an autoscaler, or machines are still coming or going',
    );
  addExamples(command, [
    ['hand-back web --google-secret-name google --dry-run', 'See what would change'],
    ['hand-back web --google-secret-name google', 'Give the nodes back to GKE'],
  ]);
  return addClusterFlags(command).action(
    async (group: GroupName, { namespace, dryRun, force }: HandBackFlags) => {
      const { handBack } = await import('./hand-back.js');
      await handBack(group, { ...clusterOptions(command), namespace, dryRun, force });
    },
  );
}
