// Everything that a run can do to a worker, to Temporal, to the API server or to any cloud.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { Random } from '../planning/random.js';
import type { FaultyCloud } from './cloud.js';
import type { WorkerPool } from './worker-pool.js';
import { kubeStatus, type Answer, type FaultProxy } from './proxy.js';
import { FREEZE } from './settings.js';
import type { CallFault, Injector } from './injector.js';

export interface Environment {
  sandbox: Sandbox;
  cloud: FaultyCloud;
  workerPool: WorkerPool;
  kubeProxy: FaultProxy;
  injector: Injector;
  /** Outages go one after another, since a server cannot be restarted twice at once. */
  alone: LimitFunction;
  /** Logs a fault that has struck. The run is not judged until `lasting` has ended. */
  struck(fault: string, lasting?: Promise<unknown>): void;
}

/** Arms one fault, for a stage that makes these writes. */
type Fault = (environment: Environment, random: Random, writes: string[]) => void;

const isCloudWrite = (name: string): boolean => name === 'cloud buy' || name === 'cloud delete';
const isKubeWrite = (name: string): boolean => !/^(GET|cloud) /.test(name);

/** Acts just before or just after one write. Only a frequent write is skipped many times first. */
function aroundWrite(
  what: string,
  action: (environment: Environment) => Promise<void>,
  cut: boolean,
): Fault {
  return (environment, random, writes) => {
    const write = random.pick(writes);
    const side = random.pick(['before', 'after']);
    const fault: CallFault = async (pass) => {
      const answer = side === 'after' ? await pass() : undefined;
      const lasting = action(environment);
      environment.struck(`${what} ${side} ${write}`, lasting);
      await lasting;
      return cut ? undefined : (answer ?? pass());
    };
    const most = write === 'PUT vpsienodes/status' ? 12 : write.endsWith(' pool') ? 0 : 1;
    const skip = random.between(0, most);
    environment.injector.once(write, fault, skip);
  };
}

/** Acts a moment after one of the stage's first calls, reads included. */
function atRandom(what: string, action: (environment: Environment) => unknown, within = 60): Fault {
  return (environment, random) => {
    const delay = random.between(0, 300);
    const fault: CallFault = (pass) => {
      const lasting = sleep(delay).then(() => action(environment));
      environment.struck(what, lasting);
      return pass();
    };
    const skip = random.between(0, within);
    environment.injector.set({ at: () => true, skip, fault: () => fault });
  };
}

function outage(what: string, action: (sandbox: Sandbox) => Promise<void>): Fault {
  return atRandom(what, ({ sandbox, alone }) => alone(action, sandbox));
}

function inPlaceOf(what: string, at: (name: string) => boolean, fault: CallFault, most = 2): Fault {
  return (environment, random) => {
    const skip = random.between(0, most - 1);
    const times = random.between(1, most);
    environment.injector.set({ at, skip, times, fault: () => (environment.struck(what), fault) });
  };
}

function refusal(code: number, reason: string): CallFault {
  const headers = { 'content-type': 'application/json', 'retry-after': '1' };
  const answer: Answer = { status: code, headers, body: JSON.stringify(kubeStatus(code, reason)) };
  return () => Promise.resolve(answer);
}

const loseReply: CallFault = (pass) => pass().then(() => undefined);
const badGateway: CallFault = (pass) => pass().then(() => ({ status: 502, body: 'Bad Gateway' }));
const hang = (): Promise<never> => new Promise(() => {});

const killAtWrite = aroundWrite('kill -9', ({ workerPool }) => workerPool.kill(), true);
const frozenAtWrite = aroundWrite('frozen', ({ workerPool }) => workerPool.freeze(FREEZE), false);

const COMMON: Fault[] = [
  ...Array<Fault>(8).fill(killAtWrite),
  atRandom('kill -9 at random', ({ workerPool }) => workerPool.kill()),
  ...Array<Fault>(2).fill(frozenAtWrite),
  atRandom('a second worker', ({ workerPool }) => workerPool.start()),

  outage('Temporal restarted', ({ temporalServer }) => temporalServer.restart()),
  outage('Temporal unreachable', ({ temporalServer }) => temporalServer.freeze(12 * SECOND)),
  outage("Temporal's database deleted", ({ temporalServer }) =>
    temporalServer.restart({ loseData: true }),
  ),

  outage('the API server restarted', (sandbox) => sandbox.restartApiServer()),
  atRandom('watches cut', ({ kubeProxy }) => kubeProxy.cutWatches()),
  atRandom('410 on every watch', ({ kubeProxy }) => kubeProxy.cutWatches({ expire: true })),
  inPlaceOf('409', (name) => name.startsWith('PUT '), refusal(409, 'Conflict'), 12),
  inPlaceOf('429', (name) => !name.startsWith('cloud '), refusal(429, 'TooManyRequests'), 20),
  inPlaceOf("the API server's reply lost", isKubeWrite, loseReply, 12),

  inPlaceOf("the cloud's reply lost", isCloudWrite, loseReply),
  inPlaceOf('a request to the cloud lost', isCloudWrite, () => Promise.resolve(undefined)),
  inPlaceOf('502 after success', isCloudWrite, badGateway),
  inPlaceOf('the cloud hangs after success', isCloudWrite, (pass) => pass().then(hang), 1),
  inPlaceOf('the cloud hangs', (name) => name.startsWith('cloud '), hang, 1),
];

export function armRandomFault(environment: Environment, random: Random, writes: string[]): void {
  const own = Object.entries(environment.cloud.faults).map(([what, fault]) =>
    atRandom(what, () => fault(random, environment.injector), 8),
  );
  random.pick([...COMMON, ...own])(environment, random, writes);
}

/** A pool is written so seldom that a random fault would miss it, so each such write gets one. */
export function armPoolFaults(environment: Environment, random: Random, writes: string[]): void {
  for (const write of writes) {
    const at = (name: string): boolean => name === write;
    const loseHistories = ({ sandbox, workerPool, alone }: Environment): Promise<void> =>
      alone(async () => {
        await Promise.all([workerPool.kill(), sandbox.temporalServer.restart({ loseData: true })]);
      });
    const faults = [
      killAtWrite,
      frozenAtWrite,
      aroundWrite("kill -9 and Temporal's database deleted", loseHistories, true),
      inPlaceOf(`the reply to ${write} lost`, at, loseReply, 1),
      inPlaceOf(`502 after ${write}`, at, badGateway, 1),
    ];
    random.pick(faults)(environment, random, [write]);
  }
}
