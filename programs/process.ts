import { spawn } from 'node:child_process';
import { createWriteStream, openSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProgramError, ProgramExited } from './errors.js';
import { release, spawnGuarded } from './watchdog.js';

interface ProcessOptions {
  command: string;
  args: string[];
  /** For messages. Default: the command's file name. */
  name?: string;
  env?: NodeJS.ProcessEnv;
  /** Standard output and error are appended here. */
  logFile?: string;
  /** Gets each line of standard output and error. */
  onLine?: (line: string) => void;
}

interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Supervised {
  name: string;
  pid: number | undefined;
  /** Never rejects: a program that could not be run ends with the reason in its logs. */
  exited: Promise<Exit>;
  /** The last few megabytes of standard output and error. */
  logs(): string;
  kill(signal?: NodeJS.Signals): void;
  /** SIGTERM, then SIGKILL once the grace is over. */
  stop(graceMs?: number): Promise<void>;
}

const KEPT_CHARACTERS = 2_000_000;
/** A slow start is polled less often, so that polling does not slow it further. */
const POLL = { soonestMs: 50, latestMs: 500, shareOfWait: 0.05 };
const START_TIMEOUT_MS = 120_000;

const running = new Set<Supervised>();

/** Starts a child that dies with this process, however this process dies. */
export function supervise(options: ProcessOptions): Supervised {
  const { command, args, env = process.env, logFile, onLine, name = basename(command) } = options;
  const file = logFile ? createWriteStream('', { fd: openSync(logFile, 'a') }) : undefined;
  // A full disk must not take the program down with its log.
  file?.on('error', () => {});
  // In a process group of its own, Ctrl-C reaches only us, and we choose the order of stopping.
  const child = spawnGuarded(() =>
    spawn(command, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] }),
  );

  let output = '';
  const record = (text: string): void => {
    file?.write(text);
    output += text;
    if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
  };
  for (const input of [child.stdout, child.stderr]) {
    input.setEncoding('utf8').on('data', record);
    if (onLine) createInterface({ input }).on('line', onLine);
  }
  child.on('error', (error) => record(`${error.message}\n`));
  child.on('exit', () => killGroup(child.pid));

  const exited = new Promise<Exit>((resolve) => {
    child.on('close', (code, signal) => resolve({ code, signal }));
  }).finally(() => {
    file?.end();
    running.delete(supervised);
    return release(child.pid);
  });

  const supervised: Supervised = {
    name,
    pid: child.pid,
    exited,
    logs: () => output,
    kill: (signal = 'SIGTERM') => void child.kill(signal),
    async stop(graceMs = 5000) {
      child.kill(graceMs > 0 ? 'SIGTERM' : 'SIGKILL');
      const deadline = setTimeout(() => child.kill('SIGKILL'), graceMs);
      await exited;
      clearTimeout(deadline);
    },
  };
  running.add(supervised);
  return supervised;
}

/** Kills every supervised child, for a process that is about to exit in the middle of a start. */
export async function killAllSupervised(): Promise<void> {
  while (running.size > 0) await Promise.all([...running].map((child) => child.stop(0)));
}

/** Polls `isReady`, for which an error means "not yet". Fails as soon as the child ends. */
export async function untilReady(
  child: Supervised,
  isReady: () => boolean | Promise<boolean>,
  timeoutMs = START_TIMEOUT_MS,
): Promise<void> {
  let exit: Exit | undefined;
  void child.exited.then((ended) => (exit = ended));
  const began = performance.now();
  const check = async (): Promise<boolean> => isReady();
  while (!(await check().catch(() => false))) {
    if (exit) throw new ProgramExited(describeExit(child, exit), exit.signal !== null);
    const waited = performance.now() - began;
    if (waited > timeoutMs) {
      const seconds = timeoutMs / 1000;
      throw new ProgramError(`${child.name} was not ready after ${seconds} s.${lastOutput(child)}`);
    }
    await sleep(Math.min(POLL.soonestMs + waited * POLL.shareOfWait, POLL.latestMs));
  }
}

export function describeExit(child: Supervised, { code, signal }: Exit): string {
  const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
  return `${child.name} ${how}.${lastOutput(child)}`;
}

export function lastOutput(child: Supervised): string {
  const lines = child.logs().trim().split('\n').slice(-12).join('\n');
  return lines && ` Its last output:\n${lines}`;
}

/** Whatever the child started must not outlive it. */
function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // The group was empty.
  }
}
