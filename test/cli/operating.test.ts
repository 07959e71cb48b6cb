// What the operator's commands say with no cluster at all.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { MAIN, runCli } from '../support/cli.js';

const run = (line) => runCli(line.split(' '));

test.each([
  ['pause', 'Name the NodeGroups to pause, or pass --all'],
  ['pause web --all', '--all is for the whole cluster'],
  ['resume --all -n shop', '--all is for the whole cluster'],
  ['pause ../secrets', 'Expected a namespace'],
  ['resize web', 'Give a size, auto, --min or --max'],
  ['resize web 2.5', 'Expected a whole number from 0 to 1000'],
  ['status -A -n shop', 'cannot be used with'],
  ['status', 'pass --kubeconfig, set KUBECONFIG'],
])('"%s" is refused', async (line, cause) => {
  expect(await run(line)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test.each(['status', 'pause', 'resume', 'resize', 'offerings', 'doctor', 'history', 'explain'])(
  'the help of %s has --context, -n and examples',
  async (name) => {
    const { stdout } = await run(`${name} --help`);
    for (const part of ['--context', '-n, --namespace', `\n  vpsie-autoscaler ${name}`]) {
      expect(stdout).toContain(part);
    }
  },
);

test('doctor reports a missing kubeconfig as a failed check', async () => {
  const { status, stdout } = await run('doctor');
  expect(status).toBe(1);
  expect(stdout).toMatch(/Kubeconfig +failed +No cluster to connect to: pass --kubeconfig/);
  expect(stdout).toContain('1 failure, 0 warnings.');
});

test('an error cannot steer the terminal with a name that it quotes', async () => {
  const { stderr } = await runCli(['explain', 'a\u001b[2Jb\tc']);
  expect(stderr).toContain('error: Cannot explain "a\uFFFD[2Jb c"');
});

test('a reader that stops early, such as head, causes no error', async () => {
  const child = spawn(process.execPath, [MAIN, 'doctor', '--help']);
  child.stdout.destroy();
  const [errors, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect([errors, status]).toEqual(['', 0]);
});

test('--help shows a dozen flags in groups, and --help-all every one', async () => {
  const [short, all, plan] = await Promise.all(['--help', '--help-all', 'plan --help'].map(run));
  const flagsIn = ({ stdout }) => stdout.match(/^ {2}--(?!help|version)[\w-]+/gm);
  expect(flagsIn(short)).toHaveLength(12);
  expect(short.stdout).toMatch(/^Temporal:\n {2}--temporal-address/m);
  expect(short.stdout).toContain(`the other ${flagsIn(all).length - 12} flags`);
  expect(all).toMatchObject({ status: 0, stdout: expect.stringContaining('--join-timeout') });
  expect(plan.stdout).toContain('--max-monthly-cost');
  expect(plan.stdout).not.toContain('--google-token-url');
});

test('a command that hides no flag takes --help-all too', async () => {
  const { status, stdout } = await run('convert --help-all');
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining('--filename') });
  expect(stdout).not.toContain('--help-all');
});
