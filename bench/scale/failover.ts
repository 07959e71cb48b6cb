// How long pods wait when the leading worker goes.
import { SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from '../sandbox/pod-log.js';
import { inSandbox, rest } from '../sandbox/rig.js';
import { addFleet, needMachines, untilRequests } from './fleet.js';

const ROUNDS = 3;
const TARGETS = [
  { signal: 'SIGKILL', targetMs: 15 * SECOND },
  { signal: 'SIGTERM', targetMs: 2 * SECOND },
] as const;

export async function runFailoverBenchmark(): Promise<void> {
  const rows = await inSandbox({}, async (sandbox) => {
    const log = await PodLog.start(sandbox.api);
    await addFleet(sandbox);
    const measured: string[][] = [];
    for (const { signal, targetMs } of TARGETS) {
      const times: number[] = [];
      while (times.length < ROUNDS) times.push(await failOver(sandbox, log, signal));
      const met = Math.max(...times) <= targetMs;
      measured.push([signal, times.join(', '), String(targetMs), verdict(met)]);
    }
    return measured;
  });
  print(
    'Two workers share one Temporal. The leader gets a signal just as a new pod is made: from ' +
      "the signal to the other worker's request for a machine.",
    ['Signal', 'ms', 'At most', 'Target'],
    rows,
  );
}

async function failOver(sandbox: Sandbox, log: PodLog, signal: NodeJS.Signals): Promise<number> {
  const leader = sandbox.workers.at(-1)!;
  await (
    await sandbox.startWorker()
  ).ready;
  await rest();
  const pods = log.placed() + 1;
  const signalledAt = Date.now();
  leader.kill(signal);
  await needMachines(sandbox, pods);
  const ms = await untilRequests(sandbox, pods, signalledAt);
  await until('the pod to be placed', () => log.placed() === pods);
  return ms;
}
