import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { ProgramError } from '../../programs/errors.js';
import { lastOutput } from '../../programs/process.js';
import type { PoolInput } from '../gke/requests.js';
import { readManifests } from '../manifests.js';
import type { Sandbox } from '../sandbox.js';
import type { Display } from './display.js';
import { observe, type Snapshot } from './snapshot.js';

export interface Step {
  title: string;
  /** How many pods run at its end. */
  pods: number;
  begin(sandbox: Sandbox): unknown;
  /** What must be true of the bill, once every pod is running. */
  isDone(now: Snapshot, before: Snapshot): boolean;
}

export interface Script {
  /** In examples/. They are applied before the first step. */
  files: string[];
  /** What a user applies in addition to `files` when the demo is not played. */
  workloads?: string[];
  steps: Step[];
}

const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
const DB = '/apis/apps/v1/namespaces/default/statefulsets/db';

export const PODS_SCRIPT: Script = {
  files: ['nodegroup.yaml'],
  workloads: ['deployment.yaml'],
  steps: [
    {
      title: 'A StatefulSet with a volume, in a cluster with no machine',
      pods: 1,
      begin: (sandbox) => apply(sandbox, 'statefulset.yaml'),
      isDone: (now) => now.billed === 1,
    },
    {
      title: 'A Deployment of 6 pods beside it',
      pods: 7,
      begin: (sandbox) => apply(sandbox, 'deployment.yaml'),
      isDone: (now) => now.billed > 0,
    },
    {
      title: 'A burst to 30 pods in all',
      pods: 30,
      begin: (sandbox) => scale(sandbox, WEB, 29),
      isDone: (now, before) => now.monthlyCost >= before.monthlyCost,
    },
    {
      title: 'Back to 7 pods: machines that are not needed are drained and released',
      pods: 7,
      begin: (sandbox) => scale(sandbox, WEB, 6),
      isDone: (now, before) => now.monthlyCost < before.monthlyCost || before.billed === 1,
    },
    {
      title: 'No pods, no bill',
      pods: 0,
      begin: (sandbox) => Promise.all([WEB, DB].map((path) => scale(sandbox, path, 0))),
      isDone: (now) => now.billed === 0,
    },
  ],
};

/** The empty pools that examples/gke-nodegroup.yaml names. */
export const GKE_POOLS: PoolInput[] = [
  { name: 'small', config: { machineType: 'e2-standard-2' } },
  { name: 'large', config: { machineType: 'e2-standard-8' } },
  { name: 'spot', config: { machineType: 'e2-standard-2', spot: true } },
];

export function onGke(script: Script): Script {
  const files = script.files.map((file) => (file === 'nodegroup.yaml' ? `gke-${file}` : file));
  return { ...script, files };
}

const FRAME_MS = 250;
const PATIENCE_MS = 90 * SECOND;

interface Stage {
  sandbox: Sandbox;
  display: Display;
  signal: AbortSignal;
}

/** Grows the cluster and shrinks it again, with the manifests in examples/. Fails if it does not. */
export async function runDemo(stage: Stage, { files, steps }: Script): Promise<void> {
  const { sandbox, display } = stage;
  let state = await observe(sandbox);
  for (const file of files) await apply(sandbox, file);
  try {
    for (const [index, step] of steps.entries()) {
      display.heading(`${index + 1}/${steps.length}  ${step.title}`);
      await step.begin(sandbox);
      state = await play(step, state, stage);
    }
  } finally {
    display.close();
  }
}

async function apply({ api }: Sandbox, file: string): Promise<void> {
  for (const manifest of await readManifests('examples', file)) await api.apply(manifest);
}

function scale({ api }: Sandbox, path: string, replicas: number): Promise<unknown> {
  return api.patch(`${path}/scale`, { spec: { replicas } });
}

async function play(step: Step, before: Snapshot, stage: Stage): Promise<Snapshot> {
  const { sandbox, display, signal } = stage;
  const patienceMs = PATIENCE_MS + sandbox.vpsie.switches.joinsAfterMs;
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const state = await observe(sandbox);
    display.show(state);
    if (isSettled(state, step.pods) && step.isDone(state, before)) return state;
    if (performance.now() > deadline) throw stalled(step, patienceMs, sandbox);
    await sleep(FRAME_MS, undefined, { signal });
  }
}

function isSettled({ running, waiting, machines, billed }: Snapshot, pods: number): boolean {
  const allReady = machines.every(({ phase }) => phase === 'Ready') && machines.length === billed;
  return running === pods && waiting === 0 && allReady;
}

function stalled(step: Step, patienceMs: number, { workers }: Sandbox): ProgramError {
  const what = `"${step.title}" was not over after ${patienceMs / SECOND} s`;
  return new ProgramError(`The demo failed: ${what}.${workers[0] ? lastOutput(workers[0]) : ''}`);
}
