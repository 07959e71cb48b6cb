import { Command } from 'commander';
import { UserError } from '../core/errors.js';
import type { ConvertOptions } from '../core/planton/convert.js';
import { namespaceName } from '../workers/flag-values.js';
import { print, printNote } from './print.js';

export function convertCommand(): Command {
  return new Command('convert')
    .summary("Turn Project Planton's GcpGkeNodePool manifests into ours")
    .description(
      "Print Project Planton's GcpGkeNodePool manifests as resources to apply. Needs no cluster.",
    )
    .requiredOption(
      '-f, --filename <files...>',
      'The pools and whatever they refer to: YAML or JSON files, folders, or - for standard input',
    )
    .option('-n, --namespace <name>', 'The namespace of the resources', namespaceName)
    .option('--project <id>', 'The project, for manifests that name none')
    .option('--adopt', 'Set adoptExisting, for pools that Planton has made already')
    .option('--drop-unsupported', 'Leave out fields that have no counterpart, and say which')
    .action(convert);
}

async function convert(flags: ConvertOptions & { filename: string[] }): Promise<void> {
  const { readAll } = await import('../adapters/files/read.js');
  const { dumpYaml } = await import('../adapters/files/yaml.js');
  const { convertPools, refuseDuplicateNames } = await import('../core/planton/convert.js');
  const { filename, ...options } = flags;
  const { pools, notes } = convertPools(await readAll(filename), options);
  if (pools.length === 0) {
    throw new UserError(`${filename.join(', ')}: there is no GcpGkeNodePool of Planton's in it`);
  }
  refuseDuplicateNames(pools);
  notes.forEach(printNote);
  const documents = pools.map(({ value }) => dumpYaml(value));
  print(documents.join('---\n').trimEnd());
}
