import { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import { list } from '../../workers/flag-values.js';
import { addClusterFlags, clusterOptions } from '../../workers/options.js';
import { addExamples, groupName, namespaceFlag, type GroupName } from '../flags.js';

export interface AdoptFlags {
  namespace?: string;
  all?: boolean;
  pool?: string[];
  dryRun?: boolean;
  yes?: boolean;
}

export function adoptCommand(): Command {
  const command = new Command('adopt')
    .summary('Put nodes that already exist into a NodeGroup')
    .description(
      'Put nodes that already exist into a NodeGroup. No pod restarts. They get its labels and taints, ' +
        'and from then on may be drained and deleted like any machine of the group. ' +
        'It is safe to interrupt and to repeat, and hand-back undoes it.',
    )
    .argument('<group>', 'NAME or NAMESPACE/NAME', groupName)
    .argument('[nodes...]', 'The Nodes to adopt')
    .addOption(namespaceFlag())
    .option('--all', "Every Ready worker that is in no group. On GKE, only in the group's pools")
    .option(
      '--pool <names>',
      "Every node of these GKE pools. Turns GKE's own autoscaling off in them",
      (names: string, earlier: string[] = []) => [...earlier, ...list(names)],
    )
    .option('--dry-run', 'Say what would change, and change nothing')
    .option('-y, --yes', "Do not ask before turning GKE's autoscaling off");
  addExamples(command, [
    ['adopt kube-system/web --all --dry-run', 'See which workers are in no group'],
    ['adopt kube-system/web worker-1 worker-2', 'Adopt two of them'],
    [
      'adopt web --pool default-pool,batch --google-secret-name google',
      'Take two pools over from GKE',
    ],
  ]);
  return addClusterFlags(command).action(
    async (group: GroupName, nodes: string[], flags: AdoptFlags) => {
      const { namespace, all, pool, dryRun, yes } = flags;
      if (all ? nodes.length > 0 : nodes.length === 0 && !pool?.length) {
        throw new UserError('Name the Nodes to adopt, or pass --all or --pool; one or the other.');
      }
      const names = nodes.map((name) => name.replace(/^(nodes?|no)\//, ''));
      const { adoptInto } = await import('./adopt.js');
      const options = { ...clusterOptions(command), namespace, pool, dryRun, yes };
      await adoptInto(group, all ? 'all' : names, options);
    },
  );
}
