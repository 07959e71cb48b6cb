// Where commands get their view: files, or a live cluster. Each is loaded only if used.
import type { Command } from 'commander';
import { keyOf } from '../core/api/names.js';
import { pick } from '../core/collections.js';
import { UserError } from '../core/errors.js';
import type { DeclaredPool } from '../core/gke-node-pools/preview.js';
import type { World } from '../core/forecast/cluster-forecast.js';
import type { Offering } from '../core/fleet/offering.js';
import type { Document } from '../core/manifests/document.js';
import type { ProviderModule } from '../providers/provider.js';
import {
  loadBuiltInPrices,
  moduleFor,
  PROVIDERS,
  type BuiltInPrices,
} from '../providers/registry.js';
import { isGiven } from '../workers/inherited-flags.js';
import type { ClusterOptions } from '../workers/options.js';
import { addClusterFlags, clusterOptions, limitOptions } from '../workers/options.js';
import { stopSwitchFlag } from './flags.js';
import { printNote } from './print.js';
import { noteIfNoWorker, workerOf } from './worker.js';

interface FileFlags {
  filename?: string[];
  offerings?: string;
}

/** Only files declare pools; a cluster's are read when they are wanted. */
export type SourcedWorld = World & { nodePools?: DeclaredPool[]; notes?: string[] };

export function addWorldFlags(command: Command): Command {
  command
    .option(
      '-f, --filename <files...>',
      'Manifests: YAML or JSON files, folders of them, or - for standard input. Unset: a live cluster',
    )
    .option(
      '--offerings <file>',
      "The sizes on sale and their prices, to go with -f. Unset: on GKE, Google's list prices",
    );
  return addClusterFlags(command);
}

export function isOffline(command: Command): boolean {
  return command.opts<FileFlags>().filename !== undefined;
}

export async function readWorld(command: Command): Promise<SourcedWorld> {
  const { filename, offerings } = command.opts<FileFlags>();
  if (filename) {
    refuseLiveFlags(command);
    return readFiles(filename, offerings, command);
  }
  if (offerings !== undefined) {
    throw new UserError("--offerings goes with -f. A live cluster's sizes come from its provider.");
  }
  const { readLiveWorld } = await import('../workers/live-world.js');
  noteIfNoWorker(command);
  return withUnknownSizes(await readLiveWorld(liveOptions(command)), groupsOfUnknownSizes(command));
}

export const SIZES_UNKNOWN = 'may be able to buy, but this command cannot see its sizes';

/** Such a group looks broken from here, and may well be scaling. */
function withUnknownSizes(world: World, keys: string[]): World {
  if (keys.length === 0) return world;
  printNote(
    `This command cannot see what ${keys.join(' and ')} can buy, so the worker may do more than it says. ` +
      "There is no worker's status that you may read, so pass the cloud's flags: see --help-all.",
  );
  const groups = world.fleet.groups.map((group) =>
    keys.includes(group.key) && group.halted?.code === 'Broken'
      ? { ...group, halted: { ...group.halted, reason: SIZES_UNKNOWN } }
      : group,
  );
  return { ...world, fleet: { ...world.fleet, groups } };
}

/**
 * Turns off each provider whose catalogues the worker has recorded, so that the command sees what the
 * worker sees and needs no right to its Secret. A provider's flag on the command line keeps it on.
 */
export function liveOptions(command: Command): ClusterOptions {
  const options = clusterOptions(command);
  const { status, state, groups } = workerOf(command);
  if (!status || state === 'Down') return options;
  const isNeeded = (module: ProviderModule): boolean =>
    command.options.some(
      (option) =>
        option.helpGroupHeading === `${module.flags.heading}:` &&
        option.long !== stopSwitchFlag().long &&
        isGiven(command, option.attributeName()),
    ) ||
    groups.some(
      ({ spec, metadata }) => moduleFor(spec) === module && !status.catalogues[keyOf(metadata)],
    );
  const providers = pick(
    options.providers,
    PROVIDERS.filter(isNeeded).map(({ name }) => name),
  );
  return { ...options, providers };
}

/** The groups whose sizes neither this command nor a worker's status knows. */
export function groupsOfUnknownSizes(command: Command): string[] {
  if (isOffline(command)) return [];
  const { providers, catalogues = {} } = clusterOptions(command);
  return workerOf(command)
    .groups.filter(({ spec }) => providers[moduleFor(spec).name] === undefined)
    .map(({ metadata }) => keyOf(metadata))
    .filter((key) => !catalogues[key]);
}

function refuseLiveFlags(command: Command): void {
  const { google } = clusterOptions(command);
  const live = ['Cluster', 'Temporal', ...PROVIDERS.map(({ flags }) => flags.heading)];
  // Google's credentials are in a cluster, and with them `plan` compares pools with the real ones.
  const forPools = google ? ['Cluster', 'Google'] : [];
  const refused = live.filter((name) => !forPools.includes(name)).map((name) => `${name}:`);
  const given = command.options.find(
    (option) =>
      refused.includes(option.helpGroupHeading ?? '') &&
      command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given) throw new UserError(`${given.long} is for a live cluster: drop it, or drop -f.`);
}

/** What `-f` and `--offerings` hold. The notes say what was assumed in converting it. */
export async function readManifests(
  files: string[],
  offeringsFile: string | undefined,
): Promise<{
  documents: Document[];
  offerings: Offering[];
  builtIn?: BuiltInPrices;
  notes: string[];
}> {
  const { readAll, refuseSecondStandardInput } = await import('../adapters/files/read.js');
  const { toOfferings } = await import('../core/manifests/offerings.js');
  const { convertPools } = await import('../core/planton/convert.js');
  refuseSecondStandardInput([...files, offeringsFile]);
  const offerings = offeringsFile === undefined ? [] : toOfferings(await readAll([offeringsFile]));
  const builtIn = offeringsFile === undefined ? await loadBuiltInPrices() : undefined;
  const { documents, notes } = convertPools(await readAll(files));
  return { documents, offerings, builtIn, notes };
}

async function readFiles(
  files: string[],
  offeringsFile: string | undefined,
  command: Command,
): Promise<SourcedWorld> {
  const { toWorld } = await import('../core/manifests/world.js');
  const { notes: conversions, ...input } = await readManifests(files, offeringsFile);

  const now = Date.now();
  const world = toWorld({ ...input, limits: limitOptions(command), now });
  const notes = [...world.notes];
  const isPoolsOnly = world.nodePools.length > 0 && world.fleet.groups.length === 0;
  const hasOfferings =
    input.offerings.length > 0 || world.fleet.groups.some(({ catalogue }) => catalogue.length > 0);
  if (!hasOfferings && !isPoolsOnly)
    notes.push('Nothing is on sale. List sizes and prices in --offerings.');
  [...conversions, ...notes].forEach(printNote);
  return { ...world, notes, now };
}
