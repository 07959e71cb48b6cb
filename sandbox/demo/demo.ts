import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { ProgramError } from '../../programs/errors.js';
import { lastWords } from '../../programs/process.js';
import { readManifests } from '../manifests.js';
import type { Sandbox } from '../sandbox.js';
import type { Display } from './display.js';
import { observe, type Scene } from './scene.js';

export interface Act {
  title: string;
  replicas: number;
  /** What brings the replicas about. Default: scaling the Deployment. */
  begin?(sandbox: Sandbox): void;
  /** What must become of the bill, beside every pod running. */
  isDone(now: Scene, before: Scene): boolean;
}

export interface Script {
  /** In examples/. */
  files: string[];
  acts: Act[];
}

const ACTS: Act[] = [
  {
    title: 'A NodeGroup, and 6 pods with nowhere to run',
    replicas: 6,
    isDone: (now) => now.billed > 0,
  },
  {
    title: 'A burst to 30 pods',
    replicas: 30,
    isDone: (now, before) => now.monthlyCost >= before.monthlyCost,
  },
  {
    title: 'Back to 6 pods: machines that are not needed are drained and released',
    replicas: 6,
    isDone: (now, before) => now.monthlyCost < before.monthlyCost || before.billed === 1,
  },
  {
    title: 'No pods, no bill',
    replicas: 0,
    isDone: (now) => now.billed === 0,
  },
];

export const PODS_SCRIPT: Script = { files: ['nodegroup.yaml', 'deployment.yaml'], acts: ACTS };

const SCALE_PATH = '/apis/apps/v1/namespaces/default/deployments/web/scale';
const FRAME_MS = 250;
const PATIENCE_MS = 90 * SECOND;

interface Stage {
  sandbox: Sandbox;
  display: Display;
  signal: AbortSignal;
}

/** Grows the cluster and shrinks it again, with the manifests in examples/. Fails if it does not. */
export async function runDemo(stage: Stage, { files, acts }: Script): Promise<void> {
  const { sandbox, display } = stage;
  let scene = await observe(sandbox);
  for (const file of files) {
    for (const manifest of await readManifests('examples', file)) await sandbox.api.apply(manifest);
  }
  try {
    for (const [index, act] of acts.entries()) {
      display.heading(`${index + 1}/${acts.length}  ${act.title}`);
      if (act.begin) act.begin(sandbox);
      else await sandbox.api.patch(SCALE_PATH, { spec: { replicas: act.replicas } });
      scene = await play(act, scene, stage);
    }
  } finally {
    display.close();
  }
}

async function play(act: Act, before: Scene, { sandbox, display, signal }: Stage): Promise<Scene> {
  const patienceMs = PATIENCE_MS + sandbox.vpsie.switches.joinsAfterMs;
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const scene = await observe(sandbox);
    display.show(scene);
    if (isSettled(scene, act.replicas) && act.isDone(scene, before)) return scene;
    if (Date.now() > deadline) throw stalled(act, patienceMs, sandbox);
    await sleep(FRAME_MS, undefined, { signal });
  }
}

function isSettled({ running, waiting, machines, billed }: Scene, replicas: number): boolean {
  const allReady = machines.every(({ phase }) => phase === 'Ready') && machines.length === billed;
  return running === replicas && waiting === 0 && allReady;
}

function stalled(act: Act, patienceMs: number, { workers }: Sandbox): ProgramError {
  const what = `"${act.title}" was not over after ${patienceMs / SECOND} s`;
  return new ProgramError(`The demo failed: ${what}.${workers[0] ? lastWords(workers[0]) : ''}`);
}
