import { resolve } from 'node:path';
import type { Command } from 'commander';
import { JsonLinesFile } from '../../adapters/files/json-lines.js';
import { PrometheusError } from '../../adapters/prometheus/errors.js';
import { UserError } from '../../core/errors.js';
import { priceSourcesOf, withAges } from '../../core/fleet/price-sources.js';
import { counted } from '../../core/text.js';
import { simulate, type LoadStep } from '../../simulator/simulate.js';
import { print, printError, printNote } from '../print.js';
import type { SimulateFlags } from './command.js';
import { readInputs, type PlannedRun } from './inputs.js';
import { toJson, toTable, type Run } from './output.js';
import { toPage } from './page.js';
import { Progress } from '../progress.js';

export async function runSimulate(command: Command): Promise<void> {
  try {
    await simulateAll(command);
  } catch (error) {
    if (!(error instanceof PrometheusError)) throw error;
    printError(error.message);
    process.exitCode = 1;
  }
}

async function simulateAll(command: Command): Promise<void> {
  const flags = command.opts<SimulateFlags>();
  if (flags.events === '-')
    throw new UserError('--events needs a file: the totals go to standard output.');
  refuseToOverwriteInput(flags);
  const { runs: planned, steps, start, notes } = await readInputs(command);
  notes.forEach(printNote);
  printNotesOf(planned);

  const runs = planned.map((run, index) =>
    play(run, steps, { ...flags, events: index === 0 ? flags.events : undefined }),
  );
  printNotesOf(runs);
  const prices = withAges(priceSourcesOf(planned[0]!.scenario.offerings), Date.now());
  if (flags.output === 'html') return print(await toPage(runs, { ...flags, start, prices }));
  print(flags.output === 'json' ? toJson(runs, prices) : toTable(runs, prices));
}

function play(
  { name, isCompared, scenario }: PlannedRun,
  steps: LoadStep[],
  flags: SimulateFlags,
): Run {
  const events = flags.events === undefined ? undefined : new JsonLinesFile(flags.events);
  const progress = new Progress(isCompared ? `Simulating ${name}` : 'Simulating');
  try {
    const result = simulate(scenario, steps, {
      bootMs: flags.boot,
      seed: flags.seed,
      stockOuts: flags.stockOuts,
      spotLifetimeMs: flags.spotLifetime,
      onEvent: events && ((event) => events.write(event)),
      onProgress: (share) => progress.show(share),
    });
    const notes = [...result.notes, ...notesOnPending(result.totals.podsPending)];
    return { ...result, name, isCompared, notes };
  } finally {
    progress.clear();
    events?.close();
  }
}

function notesOnPending(pods: number): string[] {
  if (pods === 0) return [];
  return [
    `${counted(pods, 'pod')} had no node when the run ended. A pending pod adds nothing to the cost.`,
  ];
}

/** A note that holds for every run is printed once, and any other with the name of its run. */
function printNotesOf(runs: { name: string; notes: string[] }[]): void {
  const lines = runs.flatMap(({ name, notes }) =>
    notes.map((note) => {
      const isShared = runs.every((other) => other.notes.includes(note));
      return isShared ? note : `${name}: ${note}`;
    }),
  );
  new Set(lines).forEach(printNote);
}

function refuseToOverwriteInput({
  events,
  filename,
  offerings,
  load,
  compare = [],
}: SimulateFlags): void {
  const inputs = [...filename, offerings ?? [], load ?? [], ...compare].flat();
  if (events !== undefined && inputs.some((input) => resolve(input) === resolve(events))) {
    throw new UserError(`--events would overwrite ${events}, which is an input.`);
  }
}
