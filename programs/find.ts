import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describeNeed, PROGRAMS, versionSuits, type ProgramName } from './catalogue.js';
import { ProgramError } from './errors.js';
import { downloadMicromamba, MICROMAMBA_RELEASE } from './micromamba.js';
import { describeExit, supervise } from './process.js';

export type { ProgramName };
export type OnProgress = (message: string) => void;

/** Where to look, and where to install. */
interface Places {
  path: string;
  cache: string;
  micromambaRelease: string;
}

const VERSION_TIMEOUT_MS = 30_000;
const PROGRESS_EVERY_MS = 10_000;

/** Takes each program from PATH if its version suits, and else from a cache that it fills. */
export async function findPrograms<Name extends ProgramName>(
  names: readonly Name[],
  onProgress: OnProgress = () => {},
  places: Places = usualPlaces(),
): Promise<Record<Name, string>> {
  const onPath = await Promise.all(names.map((name) => suitableOnPath(name, places)));
  const paths = Object.fromEntries(
    names.map((name, index) => [name, onPath[index] ?? join(prefixOf(name, places), 'bin', name)]),
  ) as Record<Name, string>;

  const isMissing = (name: Name): boolean => !isExecutable(paths[name]);
  try {
    for (const name of names) {
      if (isMissing(name)) await install(name, places, onProgress);
    }
  } catch (error) {
    throw new ProgramError(installByHand(names.filter(isMissing), (error as Error).message));
  }
  return paths;
}

function usualPlaces(): Places {
  const { PATH, VPSIE_AUTOSCALER_CACHE, XDG_CACHE_HOME } = process.env;
  const caches = XDG_CACHE_HOME || join(homedir(), '.cache');
  return {
    path: PATH ?? '',
    cache: resolve(VPSIE_AUTOSCALER_CACHE || join(caches, 'vpsie-autoscaler')),
    micromambaRelease: MICROMAMBA_RELEASE,
  };
}

async function suitableOnPath(name: ProgramName, places: Places): Promise<string | undefined> {
  const program = PROGRAMS[name];
  for (const file of allOnPath(name, places)) {
    const printed = await promisify(execFile)(file, program.versionArgs, {
      timeout: VERSION_TIMEOUT_MS,
    }).catch(() => undefined);
    if (printed && versionSuits(program, printed.stdout + printed.stderr)) return file;
  }
  return undefined;
}

function allOnPath(name: string, { path }: Places): string[] {
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).filter(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function prefixOf(name: ProgramName, { cache }: Places): string {
  const { conda } = PROGRAMS[name];
  return join(cache, 'programs', `${conda.name}-${conda.version}`);
}

function specOf(name: ProgramName): string {
  const { conda } = PROGRAMS[name];
  return `${conda.name}=${conda.version}`;
}

/** Installs under a private name and renames, so that no caller ever sees half a package. */
async function install(name: ProgramName, places: Places, onProgress: OnProgress): Promise<void> {
  const prefix = prefixOf(name, places);
  const draft = `${prefix}.${randomUUID()}`;
  await mkdir(dirname(prefix), { recursive: true });
  const installer = await findInstaller(places, onProgress);

  onProgress(`Installing ${specOf(name)} from conda-forge into ${prefix}`);
  const ticker = setInterval(() => onProgress(`Still installing ${name}`), PROGRESS_EVERY_MS);
  try {
    const channel = ['--override-channels', '-c', 'conda-forge'];
    const child = supervise({
      command: installer,
      args: ['create', '--yes', '-p', draft, ...channel, specOf(name)],
      env: { MAMBA_ROOT_PREFIX: join(places.cache, 'mamba'), ...process.env },
    });
    const exit = await child.exited;
    if (exit.code !== 0) throw new Error(describeExit(child, exit));
    if (!isExecutable(join(draft, 'bin', name))) throw new Error(`the package has no ${name}`);
    if (existsSync(prefix) && !isExecutable(join(prefix, 'bin', name))) {
      await rm(prefix, { recursive: true, force: true });
    }
    await rename(draft, prefix);
  } catch (error) {
    const anotherCallerWon = isExecutable(join(prefix, 'bin', name));
    if (!anotherCallerWon) throw error;
  } finally {
    clearInterval(ticker);
    await rm(draft, { recursive: true, force: true });
  }
}

async function findInstaller(places: Places, onProgress: OnProgress): Promise<string> {
  const [installed] = ['micromamba', 'mamba', 'conda'].flatMap((name) => allOnPath(name, places));
  if (installed) return installed;

  const ours = join(places.cache, 'micromamba');
  if (!isExecutable(ours)) {
    onProgress(`Downloading micromamba from ${places.micromambaRelease}`);
    await downloadMicromamba(places.micromambaRelease, ours);
  }
  return ours;
}

function installByHand(missing: ProgramName[], cause: string): string {
  const specs = [...new Set(missing.map(specOf))].join(' ');
  return [
    `Could not install ${missing.join(', ')}: ${cause}`,
    '',
    'Put these on PATH and try again:',
    ...missing.map((name) => `  ${describeNeed(name)}`),
    'With micromamba, mamba or conda, this installs them in ./tools/bin:',
    `  micromamba create -p ./tools -c conda-forge ${specs}`,
  ].join('\n');
}
