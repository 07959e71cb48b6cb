// A process that is killed with SIGKILL cannot clean up, but its pipes close. The watchdog is a
// small second process that reads the list of our children from a pipe, and kills them at its end.
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import type { Writable } from 'node:stream';

const SOURCE = `
let groups = [];
require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', (line) => (groups = JSON.parse(line)))
  .on('close', () => groups.forEach((group) => { try { process.kill(-group, 'SIGKILL'); } catch {} }));
`;

const guarded = new Set<number>();
let watchdog: ChildProcessByStdio<Writable, null, null> | undefined;

/** Starts the watchdog first, so that the child is never without one. */
export function spawnGuarded<Child extends { pid?: number }>(spawnChild: () => Child): Child {
  watchdog ??= startWatchdog();
  const child = spawnChild();
  if (child.pid !== undefined) guarded.add(child.pid);
  sendList();
  return child;
}

/** Forgets a child that has ended. The watchdog goes with the last one. */
export async function release(pid: number | undefined): Promise<void> {
  if (pid !== undefined) guarded.delete(pid);
  sendList();
  if (guarded.size > 0 || !watchdog) return;

  const leaving = watchdog;
  watchdog = undefined;
  await new Promise((resolve) => {
    leaving.once('close', resolve).kill('SIGKILL');
  });
}

function sendList(): void {
  watchdog?.stdin.write(`${JSON.stringify([...guarded])}\n`);
}

function startWatchdog(): ChildProcessByStdio<Writable, null, null> {
  const child = spawn(process.execPath, ['--eval', SOURCE], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, NODE_OPTIONS: '' },
  });
  const forget = (): void => {
    if (watchdog === child) watchdog = undefined;
  };
  child.on('error', forget).on('close', forget).stdin.on('error', forget);
  return child;
}
