import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { supervise, untilReady } from '../../programs/process.js';
import { projectPath } from '../../sandbox/manifests.js';
import { until } from '../../sandbox/until.js';
import { childrenOf, stillAlive, useFolder } from './support.js';

const at = useFolder();
const shell = (script, more = {}) => supervise({ command: 'sh', args: ['-c', script], ...more });

test('reports the exit, and keeps the output in memory and in the log file', async () => {
  const child = shell('echo problem >&2; exit 3', { logFile: at('log') });
  expect(await child.exited).toEqual({ code: 3, signal: null });
  expect(child.logs()).toBe('problem\n');
  expect(await until('the log', () => readFileSync(at('log'), 'utf8'))).toBe('problem\n');
});

test('waiting for a child that ends fails with its last output', async () => {
  const child = shell('echo port in use; exit 1', { name: 'etcd' });
  await expect(untilReady(child, () => false)).rejects.toThrow(
    'etcd exited with status 1. Its last output:\nport in use',
  );
});

test('a program that does not exist ends with the reason', async () => {
  const child = supervise({ command: at('absent'), args: [] });
  await expect(untilReady(child, () => false)).rejects.toThrow('ENOENT');
});

test('stop kills a child that ignores SIGTERM, and what that child started', async () => {
  const child = shell('trap "" TERM; sleep 600 & echo $!; wait');
  const grandchild = Number(await until('the child to start', () => child.logs()));
  await child.stop(20);
  expect(await child.exited).toEqual({ code: null, signal: 'SIGKILL' });
  await until('the grandchild to end', () => stillAlive([grandchild]).length === 0);
});

test('children die with a parent that gets SIGKILL', async () => {
  const source = `
    import { supervise } from '${pathToFileURL(projectPath('dist/programs/process.js'))}';
    for (const _ of [1, 2]) supervise({ command: 'sleep', args: ['600'] });
    console.log('started');`;
  const parent = spawn(process.execPath, ['--input-type=module', '--eval', source]);
  await once(parent.stdout, 'data');
  const childrenAndWatchdog = childrenOf(parent.pid);
  parent.kill('SIGKILL');

  expect(childrenAndWatchdog).toHaveLength(3);
  await until('all to end', () => stillAlive(childrenAndWatchdog).length === 0);
});
