// Clusters with a load that keeps changing: from a folder, or seeded.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { parseTable } from '../../adapters/files/csv.js';
import { readDocuments, readText } from '../../adapters/files/read.js';
import { fromReplicaCounts, REPLICA_COUNTS } from '../../core/load/replica-counts.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { toScenario, type Scenario } from '../../core/manifests/scenario.js';
import type { LoadStep } from '../../simulator/simulate.js';
import { base, e2Sizes, workload } from '../planning/cases.js';
import { Random } from '../planning/random.js';
import { seededApps } from './apps.js';
import { scenarioOf } from './scenario.js';

export interface LoadCase {
  name: string;
  scenario: Scenario;
  load: LoadStep[];
}

const STEP_SECONDS = 300;
const STEPS_A_DAY = 288;
const STEPS = 2 * STEPS_A_DAY;
/** As with an HPA, the replicas stay as they are while they are within this share of the need. */
const TOLERANCE = 0.1;

/** Each gives the load of a step, as a multiple of the usual one. */
const LEVELS: Record<string, (step: number, previous: number, random: Random) => number> = {
  'daily-wave': (step) => 1 - 0.6 * Math.cos((2 * Math.PI * step) / STEPS_A_DAY),
  spikes: (_, previous, random) =>
    random.between(1, 60) === 1 ? random.between(2, 4) : 0.3 + 0.6 * previous,
  noise: (_, previous, random) => 0.5 * previous + random.between(15, 85) / 100,
  'nearly-flat': (_, previous, random) => 0.8 * previous + random.between(16, 24) / 100,
};

export function seededLoadCases(seed: number): LoadCase[] {
  return Object.entries(LEVELS).map(([kind, levelAt]) => {
    const random = new Random(seed);
    const apps = seededApps(12, random).map((app) => ({
      ...app,
      usual: random.between(5, 20),
      replicas: 0,
    }));
    const deployments = apps.map((app) => workload(app.name, app));
    const load: LoadStep[] = [];
    for (let step = 0, level = 1; step <= STEPS; step++) {
      level = levelAt(step, level, random);
      for (const app of apps) {
        const need = app.usual * level;
        if (Math.abs(need - app.replicas) > TOLERANCE * app.replicas)
          app.replicas = Math.max(2, Math.ceil(need));
        const { name, replicas } = app;
        load.push({ t: step * STEP_SECONDS, workload: `default/${name}`, replicas });
      }
    }
    const name = `${kind}/${seed}`;
    const manifests = [...base(), ...deployments];
    return { name, scenario: scenarioOf({ name, manifests, sizes: e2Sizes() }), load };
  });
}

/** The folder holds `offerings.json`, and for each case a folder with `cluster.json` and `load.csv`. */
export async function readLoadCases(folder: string): Promise<LoadCase[]> {
  const offerings = toOfferings(await readDocuments(join(folder, 'offerings.json')));
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  if (names.length === 0) throw new Error('it has no folder with a cluster.json and a load.csv');
  return Promise.all(
    names.sort().map(async (name) => {
      const documents = await readDocuments(join(folder, name, 'cluster.json'));
      const path = join(folder, name, 'load.csv');
      const load = fromReplicaCounts(parseTable(await readText(path), path, [REPLICA_COUNTS]));
      const scenario = toScenario({ documents, offerings, loadStart: load.start });
      return { name, scenario, load: load.stepsFor(scenario.workloads).steps };
    }),
  );
}
