import { Command } from 'commander';
import { addKubeconfigFlags, leaseFlags } from '../workers/shared-flags.js';
import type { ReleaseOptions } from './release-cluster.js';

export function releaseCommand(): Command {
  const command = new Command('release')
    .summary('Remove our finalizers, taints, cordons and deletion costs, after uninstalling')
    .description(
      'Remove our finalizers, taints, cordons and pod deletion costs from the whole cluster, after uninstalling. ' +
        'Every machine stays, and is billed until you delete it at its provider. ' +
        'Refuses while a worker holds the Lease.',
    )
    .option('--dry-run', 'List what would be released, and change nothing');
  addKubeconfigFlags(command);
  for (const option of leaseFlags()) command.addOption(option);
  return command.action(async (given: ReleaseOptions) => {
    const { releaseCluster } = await import('./release-cluster.js');
    await releaseCluster(given);
  });
}
