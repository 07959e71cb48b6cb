import { Command } from 'commander';
import { addClusterFlags, clusterOptions } from '../../workers/options.js';
import { addExamples, groupName, namespaceFlag, outputFlag } from '../flags.js';
import type { GroupName, KubectlFlags, OutputFormat } from '../flags.js';
import { print } from '../print.js';

export function offeringsCommand(): Command {
  const command = new Command('offerings')
    .summary('List the sizes on sale and their prices')
    .description('List the sizes on sale, cheapest first, and the groups that may buy each.')
    .argument('[group]', 'Only what this group may buy: NAME or NAMESPACE/NAME', groupName)
    .addOption(
      namespaceFlag("Only this namespace's groups. Unset: all, or for a NAME the context's"),
    )
    .addOption(outputFlag());
  addExamples(command, [
    ['offerings', 'Choose sizes for a NodeGroup'],
    ['offerings -o json > offerings.json', 'Save them for plan --offerings'],
  ]);
  return addClusterFlags(command).action(
    async (group: GroupName | undefined, flags: KubectlFlags & { output: OutputFormat }) => {
      const { readListings } = await import('./listings.js');
      const { toJson, toTable } = await import('./output.js');
      const listings = await readListings(clusterOptions(command), group, flags.namespace);
      print(flags.output === 'json' ? toJson(listings) : toTable(listings, Date.now()));
    },
  );
}
