// From no machine to many and back.
import { SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from '../sandbox/pod-log.js';
import { inSandbox, rest } from '../sandbox/rig.js';
import {
  addFleet,
  needMachines,
  NO_RATE_LIMIT,
  PATIENCE,
  untilNothingIsBilled,
  untilRequests,
} from './fleet.js';
import { megabytesOf, timed } from './gauges.js';

const BURST = { machines: 100, rounds: 3, targetMs: 5 * SECOND };
/** "Flat" allows this much more time per machine at ten times the size. */
const FLAT = 1.25;

export async function runBurstBenchmark(): Promise<void> {
  const rows: string[][] = [];
  // Machines that joined at once would take the processor from the requests still to be sent.
  await inSandbox({ workerArgs: NO_RATE_LIMIT, bootSeconds: 15 }, async (sandbox) => {
    const log = await PodLog.start(sandbox.api);
    await addFleet(sandbox);
    for (let round = 1; round <= BURST.rounds; round++) {
      const name = `burst-${round}`;
      await rest();
      const { busyCores } = await timed(sandbox.workers[0]!, async () => {
        await needMachines(sandbox, BURST.machines, name);
        await untilRequests(sandbox, round * BURST.machines, 0);
      });
      const ms = await untilRequests(sandbox, round * BURST.machines, log.marks(name)[0]!);
      rows.push([String(round), String(ms), busyCores.toFixed(1), verdict(ms <= BURST.targetMs)]);
      await until('the pods to be placed', () => log.placed(name) === BURST.machines, PATIENCE);
    }
  });
  print(
    `A burst that needs ${BURST.machines} machines: from its first Unschedulable mark to the last ` +
      `request. The cluster keeps every earlier burst. Target: ${BURST.targetMs} ms.`,
    ['Round', 'ms', 'Cores busy', 'Target'],
    rows,
  );
}

interface Trip {
  machines: number;
  msPerMachine: number;
  cells: string[];
}

export async function runRoundTripBenchmark(): Promise<void> {
  const trips: Trip[] = [];
  for (const machines of [100, 1000]) {
    const options = { workerArgs: NO_RATE_LIMIT };
    trips.push(await inSandbox(options, (sandbox) => roundTrip(sandbox, machines)));
  }
  const flat = trips[0]!.msPerMachine * FLAT;
  print(
    'Up: from a new Deployment until every pod is placed. Down: from scaling it to zero until ' +
      `nothing is billed. Target: at most ${FLAT} times the time per machine at ten times the size.`,
    [
      'Machines',
      'Bought',
      'Up s',
      'Down s',
      'ms a machine',
      'Cores busy',
      "Worker's",
      'MB',
      'Target',
    ],
    trips.map(({ machines, msPerMachine, cells }) => [
      String(machines),
      ...cells,
      verdict(msPerMachine <= flat),
    ]),
  );
}

async function roundTrip(sandbox: Sandbox, machines: number): Promise<Trip> {
  const worker = sandbox.workers[0]!;
  const log = await PodLog.start(sandbox.api);
  await addFleet(sandbox);
  const up = await timed(worker, async () => {
    await needMachines(sandbox, machines);
    await until('every pod to be placed', () => log.placed() === machines, PATIENCE);
  });
  const megabytes = await megabytesOf(worker);
  const down = await timed(worker, async () => {
    await needMachines(sandbox, 0);
    await untilNothingIsBilled(sandbox);
  });
  const msPerMachine = ((up.seconds + down.seconds) * SECOND) / machines;
  const both = (key: 'busyCores' | 'workerCores'): string =>
    [up, down].map((leg) => leg[key].toFixed(1)).join(', ');
  const cells = [
    ...[sandbox.vpsie.cloud.adds.length, up.seconds, down.seconds, msPerMachine].map((value) =>
      value.toFixed(0),
    ),
    ...[both('busyCores'), both('workerCores'), String(megabytes)],
  ];
  return { machines, msPerMachine, cells };
}
