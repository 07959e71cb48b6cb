import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built command, with no cluster or Temporal but those that `args` name. */
export function runCli(args: string[], input = '', variables = {}) {
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const env = { HOME: '/nonexistent', ...variables };
    // The command ends before optimizing its code would pay off.
    const child = execFile(
      process.execPath,
      ['--no-opt', MAIN, ...args],
      { env },
      (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
    );
    // A command that refuses its flags never reads its input.
    child.stdin.on('error', () => {}).end(input);
  });
}
