import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Gives each test of the calling file an empty folder. */
export function useFolder() {
  let folder = '';
  beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'vpsie-test-'))));
  afterEach(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return (...parts: string[]) => join(folder, ...parts);
}

export function writeScript(file: string, body: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

/** Lines of "pid state parent". Slim Linux images have no ps, and macOS has no /proc. */
function processTable() {
  if (process.platform !== 'linux') {
    return execFileSync('ps', ['-A', '-o', 'pid=,stat=,ppid='], { encoding: 'utf8' })
      .trim()
      .split('\n');
  }
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return Number(pid) ? [readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/\(.*\)/s, '')] : [];
    } catch {
      return [];
    }
  });
}

/** Zombies are left out: a container may have nothing that reaps them. */
function liveProcesses() {
  return processTable()
    .map((line) => line.trim().split(/\s+/))
    .filter(([, state]) => !state.startsWith('Z'))
    .map(([pid, , parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export function childrenOf(parent?: number) {
  return liveProcesses()
    .filter((each) => each.parent === parent)
    .map(({ pid }) => pid);
}

export function stillAlive(pids: number[]) {
  const live = new Set(liveProcesses().map(({ pid }) => pid));
  return pids.filter((pid) => live.has(pid));
}
