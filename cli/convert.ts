import { Command } from 'commander';
import type { PeerOptions } from '../core/convert/draft.js';
import { UserError } from '../core/errors.js';
import type { Document } from '../core/manifests/document.js';
import type { ConvertOptions } from '../core/planton/convert.js';
import { flag, integerFrom, list, namespaceName } from '../workers/flag-values.js';
import { addExamples } from './flags.js';
import { print, printNote } from './print.js';

type Flags = ConvertOptions & PeerOptions & { filename?: string[] };

const FORMATS =
  "there is no GcpGkeNodePool of Planton's in it, no NodePool of Karpenter's, no ComputeClass, and no flags of Cluster Autoscaler";

export function convertCommand(): Command {
  const command = new Command('convert')
    .summary("Turn another autoscaler's settings into ours")
    .description(
      "Print Karpenter's NodePools, GKE's ComputeClasses, Cluster Autoscaler's flags and priorities, and " +
        "Project Planton's node pools as resources to apply. Notes name what was left out. Needs no cluster.",
    )
    .argument('[flags...]', "Cluster Autoscaler's flags, after --")
    .option(
      '-f, --filename <files...>',
      'Manifests, Helm values or a command line: files, folders, or - for standard input',
    )
    .option('-n, --namespace <name>', 'The namespace of the resources', namespaceName)
    .option('--project <id>', "The cluster's project")
    .option('--cluster <name>', "The cluster's name")
    .option('--location <name>', "The cluster's region or zone")
    .addOption(
      flag(
        '--max-nodes <count>',
        'The maxNodes of groups whose input has no maximum',
        integerFrom(1, 1000),
      ),
    )
    .addOption(
      flag(
        '--node-pools <names>',
        'Comma-separated pools that Cluster Autoscaler discovers by itself',
        list,
      ),
    )
    .option('--adopt', 'Set adoptExisting, for pools that Planton has made already')
    .option(
      '--drop-unsupported',
      "Leave out Planton's fields that have no counterpart, and say which",
    )
    .action(convert);
  return addExamples(command, [
    [
      'convert -f nodepools.yaml --project shop --cluster prod --location us-central1',
      'NodeGroups for NodePools and their node classes',
    ],
    [
      'convert -- --nodes=1:10:web --scale-down-unneeded-time=5m',
      "A NodeGroup for Cluster Autoscaler's flags",
    ],
  ]);
}

async function convert(words: string[], { filename = [], ...options }: Flags): Promise<void> {
  const { parseDocuments } = await import('../adapters/files/parse.js');
  const { dumpYaml } = await import('../adapters/files/yaml.js');
  const { convertPeers } = await import('../core/convert/convert.js');
  const { convertPools, refuseDuplicateNames } = await import('../core/planton/convert.js');
  const documents = await readInput(filename, words);

  const planton = convertPools(documents, options);
  refuseDuplicateNames(planton.pools);
  const peers = convertPeers(
    documents,
    options,
    (text, place) => parseDocuments(text, place)[0]?.value,
  );
  const resources = [...planton.pools.map(({ value }) => value), ...peers.resources];
  if (resources.length === 0) throw new UserError(`${filename.join(', ')}: ${FORMATS}`);
  [...planton.notes, ...peers.notes].forEach(printNote);
  print(
    resources
      .map((one) => dumpYaml(one))
      .join('---\n')
      .trimEnd(),
  );
}

async function readInput(files: string[], words: string[]): Promise<Document[]> {
  const { parseDocuments } = await import('../adapters/files/parse.js');
  const { readAll } = await import('../adapters/files/read.js');
  const { isCommandLine } = await import('../core/convert/cluster-autoscaler/command-line.js');
  const hasFlags = words.some((word) => word.startsWith('--'));
  if (!hasFlags && (files.length === 0 || words.length > 0)) {
    throw new UserError("Give files with -f, or Cluster Autoscaler's flags after --.");
  }
  const parse = (text: string, name: string): Document[] =>
    isCommandLine(text) ? [{ value: text, placeOf: () => name }] : parseDocuments(text, name);
  return [
    ...(files.length > 0 ? await readAll(files, parse) : []),
    ...(hasFlags ? [{ value: words, placeOf: () => 'the command line' }] : []),
  ];
}
