// Runs the manual's commands as they are written. A block is named by its page and heading, as in a
// link: `docs/tour.md#take-the-cloud-down`. The next block under that heading has ` 2` after that.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { projectPath } from '../../sandbox/manifests.js';
import { MAIN } from './cli.js';
import { LEAN_ENV } from './lean-env.js';

type Shell = (script: string) => Promise<string>;
/** What to put in the place of each placeholder. */
type Fill = Record<string, string>;

interface Steps {
  fill?: Fill;
  /** A worker runs until it is stopped, so the test starts it, with the page's flags and variables. */
  startWorker?: (flags: string[], env: Record<string, string>) => unknown;
  /** What to do after each command, by its place in the block. */
  after?: Record<number, () => unknown>;
}

const HEADING_OR_BLOCK = /^#+ ([^\n]*)|^( *)```(\w*)\n(.*?)^ *```/gms;
const SHELLS = ['sh', 'bash', 'shell', 'console'];
const WORKER = /^((?:\w+=\S+ )*)(?:vpsie-autoscaler|npm run autoscaler --)( +--.*?|)(?: &)?$/;

export const PAGES = [
  ...readdirSync(projectPath()),
  ...readdirSync(projectPath('docs'), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));

/** As GitHub makes it from a heading. */
export const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

/** The page's shell blocks, by name. */
export function blocksOf(page: string) {
  const blocks = new Map<string, string>();
  const parts = readFileSync(projectPath(page), 'utf8').matchAll(HEADING_OR_BLOCK);
  let section = page;
  for (const [, heading, indent, language, text] of parts) {
    if (heading) section = `${page}#${anchorOf(heading)}`;
    if (!SHELLS.includes(language)) continue;
    let name = section;
    for (let count = 2; blocks.has(name); count++) name = `${section} ${count}`;
    blocks.set(name, text.replaceAll(new RegExp(`^${indent}`, 'gm'), ''));
  }
  return blocks;
}

function scriptOf(name: string, fill: Fill = {}) {
  let script = blocksOf(name.split('#')[0]).get(name);
  if (!script) throw new Error(`The manual has no commands at ${name}`);
  for (const [placeholder, value] of Object.entries(fill)) {
    if (!script.includes(placeholder)) throw new Error(`${name} does not say "${placeholder}"`);
    script = script.replaceAll(placeholder, () => value);
  }
  return script;
}

/** One line for each command, without its comment. */
export const commandsIn = (script: string) =>
  script
    .replace(/ +# .*/g, '')
    .replace(/(?:\\|(?<=\|))\n/g, '')
    .trim()
    .split('\n');

/** Runs a block in one shell, and resolves to what it printed. */
export const follow = async (name: string, sh: Shell, fill?: Fill) => sh(scriptOf(name, fill));

/** Runs a block one command at a time, and resolves to what each printed. */
export async function followEach(name: string, sh: Shell, steps: Steps = {}) {
  const outputs: string[] = [];
  for (const [index, command] of commandsIn(scriptOf(name, steps.fill)).entries()) {
    const worker = WORKER.exec(command);
    if (worker) {
      const [variables, flags] = worker.slice(1).map((words) => words.match(/\S+/g) ?? []);
      const env = Object.fromEntries(variables.map((variable) => variable.split('=')));
      await steps.startWorker(flags, env);
    }
    outputs.push(worker ? '' : await sh(command));
    await steps.after?.[index]?.();
  }
  return outputs;
}

/** Resolves to what the script printed, on either stream, and rejects with the same. */
export async function shell(script: string, { cwd = projectPath(), env = process.env } = {}) {
  const args = ['-euo', 'pipefail', '-c', `exec 2>&1\n${script}`];
  const running = promisify(execFile)('bash', args, { cwd, env, maxBuffer: Infinity });
  const { stdout } = await running.catch((error) => {
    throw new Error(`A script ended with status ${error.code}:\n${error.stdout}`);
  });
  return stdout;
}

/**
 * A reader's terminal, for a sandbox, a bare cluster or just a folder. It works in `dir`/terminal,
 * which has the project's `deploy` and `examples`, so that no command writes into the checkout.
 */
export function terminalOf({ dir, kubeconfig, temporalAddress, programs = {}, worker }): Shell {
  const cwd = join(dir, 'terminal');
  if (!existsSync(cwd)) {
    mkdirSync(cwd);
    for (const name of ['deploy', 'examples']) symlinkSync(projectPath(name), join(cwd, name));
  }
  const env = {
    ...LEAN_ENV,
    ...worker?.env,
    PATH: [...Object.values<string>(programs).map(dirname), process.env.PATH].join(delimiter),
    HOME: cwd,
    KUBECONFIG: kubeconfig,
    TEMPORAL_ADDRESS: temporalAddress,
    npm_config_update_notifier: 'false',
  };
  const commands = `
    vpsie-autoscaler() { "${process.execPath}" --no-opt "${MAIN}" "$@"; }
    npm() { (cd "${projectPath()}" && command npm "$@"); }`;
  return (script) => shell(`${commands}\n${script}`, { cwd, env });
}
