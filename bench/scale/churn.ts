// Whether memory and histories level off while machines come and go.
import { MINUTE, SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { Random } from '../planning/random.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from '../sandbox/pod-log.js';
import { inSandbox } from '../sandbox/rig.js';
import { addFleet, needMachines } from './fleet.js';
import { historyLengths, megabytesOf } from './gauges.js';

const PERIODS = 6;
const PERIOD = 5 * MINUTE;
const MOST_MACHINES = 20;
/** "Level" allows the last third's peak this much over the middle third's. */
const LEVEL = 1.1;

interface Period {
  bought: number;
  megabytes: number;
  longestHistory: number;
}

export async function runChurnBenchmark(): Promise<void> {
  const periods = await inSandbox({ workerArgs: [`--drain-settle=${SECOND}ms`] }, churn);
  const levels = (key: keyof Period): string => {
    const peak = (from: number): number =>
      Math.max(...periods.slice(from, from + PERIODS / 3).map((period) => period[key]));
    return verdict(peak((2 * PERIODS) / 3) <= LEVEL * peak(PERIODS / 3));
  };
  print(
    `A Deployment is resized without pause, to between 1 and ${MOST_MACHINES} machines. Peaks in ` +
      `each period. Target: the last third's at most ${LEVEL} times the middle third's.`,
    ['Minutes', 'Bought so far', 'Worker MB', 'Longest history, events'],
    [
      ...periods.map((period, index) =>
        [
          ((index + 1) * PERIOD) / MINUTE,
          period.bought,
          period.megabytes,
          period.longestHistory,
        ].map(String),
      ),
      ['Target', '', levels('megabytes'), levels('longestHistory')],
    ],
  );
}

async function churn(sandbox: Sandbox): Promise<Period[]> {
  const { cloud } = sandbox.vpsie;
  const log = await PodLog.start(sandbox.api);
  const random = new Random(1);
  await addFleet(sandbox);
  const periods: Period[] = [];
  while (periods.length < PERIODS) {
    let megabytes = 0;
    let longestHistory = 0;
    for (const end = Date.now() + PERIOD; Date.now() < end;) {
      const machines = random.between(1, MOST_MACHINES);
      await needMachines(sandbox, machines);
      const fits = (): boolean => log.placed() === machines && cloud.machines.length === machines;
      await until(`${machines} machines`, fits, PERIOD);
      megabytes = Math.max(megabytes, await megabytesOf(sandbox.workers[0]!));
      longestHistory = Math.max(longestHistory, ...(await historyLengths(sandbox)));
    }
    periods.push({ bought: cloud.adds.length, megabytes, longestHistory });
  }
  return periods;
}
