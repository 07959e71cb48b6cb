import { Command } from 'commander';
import * as read from '../workers/flag-values.js';
import { flag } from '../workers/flag-values.js';
import { addKubeconfigFlags } from './flags.js';
import type { ReleaseOptions } from './release-cluster.js';

export function releaseCommand(): Command {
  const options = [
    flag(
      '--leader-election-id <name>',
      'The Lease that shows whether a worker runs',
      read.objectName,
      'vpsie-autoscaler-leader',
    ),
    flag(
      '--leader-election-namespace <name>',
      "That Lease's namespace",
      read.namespaceName,
      'kube-system',
    ),
  ];
  const command = new Command('release')
    .summary('Remove our finalizers, taints and cordons, after uninstalling')
    .description(
      'Remove our finalizers, taints and cordons from the whole cluster, after uninstalling. ' +
        'Every machine stays, and is billed until you delete it at its provider.',
    )
    .option('--dry-run', 'List what would be released, and change nothing');
  addKubeconfigFlags(command);
  for (const option of options) command.addOption(option);
  return command.action(async (given: ReleaseOptions) => {
    const { releaseCluster } = await import('./release-cluster.js');
    await releaseCluster(given);
  });
}
