import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, UserError } from '../core/errors.js';

export const STATE_FOLDER = 'sandbox-state';

/** A sandbox's folder. It touches only `sandbox.json` and `sandbox-state/` there. */
export interface Directory {
  path: string;
  state: string;
  /** Writes sandbox.json, atomically. */
  publish(description: object): Promise<void>;
  /** Takes sandbox.json away again; a temporary folder goes altogether. */
  release(): Promise<void>;
}

/** Without a path, makes a temporary folder. */
export async function claimDirectory(wanted: string | undefined): Promise<Directory> {
  const path = wanted ? resolve(wanted) : await mkdtemp(join(tmpdir(), 'vpsie-sandbox-'));
  const state = join(path, STATE_FOLDER);
  const description = join(path, 'sandbox.json');
  const pidFile = join(state, 'pid');

  const owner = await ownerOf(state);
  if (isRunning(owner)) {
    throw new UserError(
      `Another sandbox (process ${owner}) is using ${path}. Stop it, or choose another --dir. ` +
        `If that process is no sandbox, delete ${pidFile}.`,
    );
  }
  try {
    await rm(description, { force: true });
    await rm(state, { recursive: true, force: true });
    await mkdir(join(state, 'logs'), { recursive: true, mode: 0o700 });
    await writeFile(pidFile, String(process.pid));
  } catch (error) {
    throw new UserError(`Cannot use ${path} (${messageOf(error)}). Choose another --dir.`);
  }

  return {
    path,
    state,
    async publish(content) {
      const draft = join(state, 'sandbox.json');
      await writeFile(draft, `${JSON.stringify(content, null, 2)}\n`);
      await rename(draft, description);
    },
    async release() {
      for (const each of wanted ? [description, pidFile] : [path]) {
        await rm(each, { recursive: true, force: true, maxRetries: 3 });
      }
    },
  };
}

export async function isInUse(stateDir: string): Promise<boolean> {
  return isRunning(await ownerOf(stateDir));
}

async function ownerOf(stateDir: string): Promise<number> {
  return Number(await readFile(join(stateDir, 'pid'), 'utf8').catch(() => 0));
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}
