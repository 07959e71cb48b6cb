// Everything that a run can do to a worker, to Temporal, to the API server or to any cloud.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { Random } from '../planning/random.js';
import type { FaultyCloud } from './cloud.js';
import type { Crew } from './crew.js';
import { kubeStatus, type Answer, type Tap } from './tap.js';
import { FREEZE } from './timings.js';
import type { Harm, Tripwires } from './tripwires.js';

export interface Battlefield {
  sandbox: Sandbox;
  cloud: FaultyCloud;
  crew: Crew;
  kubeTap: Tap;
  tripwires: Tripwires;
  /** Outages go one after another, since a server cannot be restarted twice at once. */
  alone: LimitFunction;
  /** Logs a fault that has struck. The run is not judged until `lasting` has ended. */
  struck(fault: string, lasting?: Promise<unknown>): void;
}

/** Arms one fault, for an act that makes these writes. */
type Fault = (field: Battlefield, random: Random, writes: string[]) => void;

const isCloudWrite = (name: string): boolean => name === 'cloud buy' || name === 'cloud delete';
const isKubeWrite = (name: string): boolean => !/^(GET|cloud) /.test(name);

/** Just before or just after one write. The rarer the write, the sooner it must be caught. */
function aroundWrite(
  what: string,
  act: (field: Battlefield) => Promise<void>,
  cut: boolean,
): Fault {
  return (field, random, writes) => {
    const [write, side] = [random.pick(writes), random.pick(['before', 'after'])];
    const harm: Harm = async (pass) => {
      const answer = side === 'after' ? await pass() : undefined;
      const lasting = act(field);
      field.struck(`${what} ${side} ${write}`, lasting);
      await lasting;
      return cut ? undefined : (answer ?? pass());
    };
    const skip = random.between(0, write === 'PUT vpsienodes/status' ? 12 : 1);
    field.tripwires.set({ at: (name) => name === write, skip, harm: () => harm });
  };
}

/** A moment after one of the act's first calls, reads included. */
function atRandom(what: string, act: (field: Battlefield) => unknown, within = 60): Fault {
  return (field, random) => {
    const delay = random.between(0, 300);
    const harm: Harm = (pass) => {
      field.struck(
        what,
        sleep(delay).then(() => act(field)),
      );
      return pass();
    };
    field.tripwires.set({ at: () => true, skip: random.between(0, within), harm: () => harm });
  };
}

function outage(what: string, act: (sandbox: Sandbox) => Promise<void>): Fault {
  return atRandom(what, ({ sandbox, alone }) => alone(act, sandbox));
}

function inPlaceOf(what: string, at: (name: string) => boolean, harm: Harm, most = 2): Fault {
  return (field, random) => {
    const [skip, times] = [random.between(0, most - 1), random.between(1, most)];
    field.tripwires.set({ at, skip, times, harm: () => (field.struck(what), harm) });
  };
}

function refusal(code: number, reason: string): Harm {
  const headers = { 'content-type': 'application/json', 'retry-after': '1' };
  const answer: Answer = { status: code, headers, body: JSON.stringify(kubeStatus(code, reason)) };
  return () => Promise.resolve(answer);
}

const loseReply: Harm = (pass) => pass().then(() => undefined);
const badGateway: Harm = (pass) => pass().then(() => ({ status: 502, body: 'Bad Gateway' }));
const hang = (): Promise<never> => new Promise(() => {});

const killAtWrite = aroundWrite('kill -9', ({ crew }) => crew.kill(), true);

const COMMON: Fault[] = [
  ...Array<Fault>(8).fill(killAtWrite),
  atRandom('kill -9 at random', ({ crew }) => crew.kill()),
  ...Array<Fault>(2).fill(aroundWrite('frozen', ({ crew }) => crew.freeze(FREEZE), false)),
  atRandom('a second worker', ({ crew }) => crew.hire()),

  outage('Temporal restarted', ({ temporalServer }) => temporalServer.restart()),
  outage('Temporal unreachable', ({ temporalServer }) => temporalServer.freeze(12 * SECOND)),
  outage("Temporal's database deleted", ({ temporalServer }) =>
    temporalServer.restart({ loseData: true }),
  ),

  outage('the API server restarted', (sandbox) => sandbox.restartApiServer()),
  atRandom('watches cut', ({ kubeTap }) => kubeTap.cutWatches()),
  atRandom('410 on every watch', ({ kubeTap }) => kubeTap.cutWatches({ expire: true })),
  inPlaceOf('409', (name) => name.startsWith('PUT '), refusal(409, 'Conflict'), 12),
  inPlaceOf('429', (name) => !name.startsWith('cloud '), refusal(429, 'TooManyRequests'), 20),
  inPlaceOf("the API server's reply lost", isKubeWrite, loseReply, 12),

  inPlaceOf("the cloud's reply lost", isCloudWrite, loseReply),
  inPlaceOf('a request to the cloud lost', isCloudWrite, () => Promise.resolve(undefined)),
  inPlaceOf('502 after success', isCloudWrite, badGateway),
  inPlaceOf('the cloud hangs after success', isCloudWrite, (pass) => pass().then(hang), 1),
  inPlaceOf('the cloud hangs', (name) => name.startsWith('cloud '), hang, 1),
];

export function armRandomFault(field: Battlefield, random: Random, writes: string[]): void {
  const own = Object.entries(field.cloud.faults).map(([what, fault]) =>
    atRandom(what, () => fault(random, field.tripwires), 8),
  );
  random.pick([...COMMON, ...own])(field, random, writes);
}
