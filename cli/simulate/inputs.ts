// Reads and checks all that the runs need, so that no mistake shows only after a long run.
import type { Command } from 'commander';
import { nameOf, readAll, refuseSecondStandardInput } from '../../adapters/files/read.js';
import { uniqBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { offeringKey } from '../../core/fleet/offering.js';
import { hasNodeGroups, notesOnMissingGroups } from '../../core/load/compared-groups.js';
import { withSettingsOf } from '../../core/load/compared-groups.js';
import type { Step } from '../../core/load/load.js';
import type { Document } from '../../core/manifests/document.js';
import { toScenario, type Scenario } from '../../core/manifests/scenario.js';
import { limitOptions } from '../../workers/options.js';
import { printNote } from '../print.js';
import { readManifests } from '../world-source.js';
import type { SimulateFlags } from './command.js';
import { loadSourceOf } from './load-source.js';

export interface PlannedRun {
  name: string;
  /** Whether its settings come from `--compare`. */
  isCompared: boolean;
  scenario: Scenario;
  notes: string[];
}

interface Inputs {
  runs: PlannedRun[];
  steps: Step[];
  /** When the load began, if it has dates. */
  start?: number;
  /** These hold for every run. */
  notes: string[];
}

interface Settings extends Omit<PlannedRun, 'scenario'> {
  documents: Document[];
}

export async function readInputs(command: Command): Promise<Inputs> {
  const flags = command.opts<SimulateFlags>();
  const { filename, compare = [] } = flags;
  const readLoad = loadSourceOf(command);
  refuseSecondStandardInput([...filename, ...compare, flags.offerings, flags.load]);
  const { documents, notes, ...onSale } = await readManifests(filename, flags.offerings);
  const settings = await settingsOf(documents, compare);
  const load = await readLoad();

  const shared = { ...onSale, limits: limitOptions(command), loadStart: load.start };
  const runs = settings.map(({ documents: own, ...run }): PlannedRun => {
    const read = toScenario({ ...shared, documents: [...own, ...load.documents] });
    const { provisioning, ...fleet } = read.fleet;
    const leftOut = provisioning
      ? ['ProvisioningRequests are not simulated, and are left out.']
      : [];
    const scenario = { ...read, fleet };
    return { ...run, scenario, notes: [...run.notes, ...notesOn(scenario), ...leftOut] };
  });
  if (onSale.builtIn) shareOfferings(runs);
  // The runs differ only in their settings, so they have the same workloads.
  const { steps, notes: loadNotes } = load.stepsFor(runs[0]!.scenario.workloads);
  if (steps.at(-1)?.t === 0) notes.push('The run ends at the last row of its load, which is at 0.');
  return { runs, steps, start: load.start, notes: [...notes, ...loadNotes] };
}

/** With no file, what any run may buy is on sale to all, so that they have the same floor. */
function shareOfferings(runs: PlannedRun[]): void {
  const offerings = uniqBy(
    runs.flatMap(({ scenario }) => scenario.offerings),
    offeringKey,
  );
  if (offerings.length === 0) {
    new Set(runs.flatMap(({ notes }) => notes)).forEach(printNote);
    throw new UserError('Nothing is on sale. List sizes and prices in --offerings.');
  }
  for (const { scenario } of runs) scenario.offerings = offerings;
}

async function settingsOf(documents: Document[], compare: string[]): Promise<Settings[]> {
  const settings: Settings[] = [];
  if (compare.length === 0 || hasNodeGroups(documents)) {
    settings.push({ name: 'baseline', isCompared: false, documents, notes: [] });
  }
  for (const path of compare) {
    const file = { name: nameOf(path), documents: await readAll([path]) };
    settings.push({ name: file.name, isCompared: true, ...withSettingsOf(file, documents) });
  }
  return settings;
}

function notesOn(scenario: Scenario): string[] {
  const notes = [...scenario.notes, ...notesOnMissingGroups(scenario)];
  if (scenario.fleet.groups.length === 0)
    notes.push('There is no NodeGroup, so nothing is bought.');
  return notes;
}
