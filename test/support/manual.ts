// Runs the commands of a docs page as they are written.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { projectPath } from '../../sandbox/manifests.js';

export const commandsOf = (page: string, heading: string) => blocksOf(page, heading).join('');

export function blocksOf(page: string, heading: string) {
  const sections = readFileSync(projectPath(page), 'utf8').split(/^## /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`)) ?? '';
  const blocks = [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
  if (blocks.length === 0) throw new Error(`${page} has no commands under "${heading}"`);
  return blocks;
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
