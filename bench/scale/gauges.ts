// Readings of a running sandbox: the worker's memory and CPU, and the size of its histories.
import { execFile } from 'node:child_process';
import { cpus } from 'node:os';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { sumOf } from '../../core/collections.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { SandboxWorker } from '../../sandbox/workers.js';

/** Resident memory, from outside, so that asking costs the worker nothing. */
export async function megabytesOf({ pid }: SandboxWorker): Promise<number> {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)]);
  return Math.round((Number(stdout) * 1024) / 1e6);
}

async function cpuSecondsOf({ metricsUrl }: SandboxWorker): Promise<number> {
  const metrics = await (await fetch(metricsUrl)).text();
  return Number(/^process_cpu_seconds_total (.+)$/m.exec(metrics)?.[1]);
}

/** Runs the work, and says how long it took, how busy the machine was, and the worker's share. */
export async function timed(
  worker: SandboxWorker,
  work: () => Promise<unknown>,
): Promise<{ seconds: number; busyCores: number; workerCores: number }> {
  const busySeconds = (): number => sumOf(cpus(), ({ times }) => times.user + times.sys) / 1000;
  const before = { worker: await cpuSecondsOf(worker), busy: busySeconds(), at: Date.now() };
  await work();
  const seconds = (Date.now() - before.at) / 1000;
  return {
    seconds,
    busyCores: (busySeconds() - before.busy) / seconds,
    workerCores: ((await cpuSecondsOf(worker)) - before.worker) / seconds,
  };
}

/** The number of events in each running workflow's history. */
export async function historyLengths({ temporalAddress: address }: Sandbox): Promise<number[]> {
  const client = new Client({ connection: await Connection.connect({ address }) });
  const lengths: number[] = [];
  try {
    const running = client.workflow.list({ query: "ExecutionStatus = 'Running'" });
    for await (const { workflowId } of running) {
      lengths.push((await client.workflow.getHandle(workflowId).describe()).historyLength);
    }
  } finally {
    await client.connection.close();
  }
  return lengths;
}
