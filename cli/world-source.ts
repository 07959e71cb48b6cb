// Where `plan` and `explain` get their view: files, or a live cluster. Each is loaded only if used.
import type { Command } from 'commander';
import { UserError } from '../core/errors.js';
import type { Document } from '../core/manifests/document.js';
import type { World } from '../core/planning/purchases/outlook.js';
import { addClusterFlags, clusterOptions, limitOptions } from '../workers/options.js';
import { printNote } from './print.js';

interface FileFlags {
  filename?: string[];
  offerings?: string;
}

export function addWorldFlags(command: Command): Command {
  command
    .option(
      '-f, --filename <files...>',
      'Manifests: YAML or JSON files, folders of them, or - for standard input. Unset: a live cluster',
    )
    .option('--offerings <file>', 'The sizes on sale and their prices, to go with -f');
  return addClusterFlags(command);
}

export function isOffline(command: Command): boolean {
  return command.opts<FileFlags>().filename !== undefined;
}

export async function readWorld(command: Command): Promise<World> {
  const { filename, offerings } = command.opts<FileFlags>();
  if (filename) {
    refuseLiveFlags(command);
    return readFiles(filename, offerings, command);
  }
  if (offerings !== undefined) {
    throw new UserError("--offerings goes with -f. A live cluster's sizes come from its provider.");
  }
  const { readLiveWorld } = await import('../workers/live-world.js');
  return readLiveWorld(clusterOptions(command));
}

function refuseLiveFlags(command: Command): void {
  const given = command.options.find(
    (option) =>
      /^(Cluster|VPSie|Temporal):/.test(option.helpGroupHeading ?? '') &&
      command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given) throw new UserError(`${given.long} is for a live cluster: drop it, or drop -f.`);
}

async function readFiles(
  files: string[],
  offeringsFile: string | undefined,
  command: Command,
): Promise<World> {
  const [{ readDocuments, STANDARD_INPUT }, { toOfferings }, { toWorld }] = await Promise.all([
    import('../adapters/files/read.js'),
    import('../core/manifests/offerings.js'),
    import('../core/manifests/world.js'),
  ]);
  if ([...files, offeringsFile].filter((file) => file === STANDARD_INPUT).length > 1) {
    throw new UserError('Standard input (-) can be read only once.');
  }
  // An empty file is what a failed export leaves, and a plan for nothing would hide that.
  const readAll = async (paths: string[]): Promise<Document[]> => {
    const perFile = [];
    for (const path of paths) perFile.push(await readDocuments(path));
    if (perFile.some(({ length }) => length > 0)) return perFile.flat();
    const names = paths.map((path) => (path === STANDARD_INPUT ? 'standard input' : path));
    throw new UserError(`${names.join(', ')}: there are no objects in it`);
  };
  const offerings = offeringsFile === undefined ? [] : toOfferings(await readAll([offeringsFile]));
  const documents = await readAll(files);

  const now = Date.now();
  const { notes, ...world } = toWorld({ documents, offerings, limits: limitOptions(command), now });
  notes.forEach(printNote);
  if (offerings.length === 0)
    printNote('Nothing is on sale. List sizes and prices in --offerings.');
  return { ...world, now };
}
