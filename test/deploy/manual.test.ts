// Every block of commands in the manual is run by a test, or is listed here with the reason why not.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { projectPath } from '../../sandbox/manifests.js';
import { blocksOf, commandsIn, PAGES, shell } from '../support/manual.js';

const NOT_RUN = {
  'README.md#vpsie-autoscaler': 'It runs these tests, and the demo that e2e/sandbox.test.ts starts',
  'docs/benchmarks.md#benchmarks': 'The benchmarks take two hours',
  'docs/install.md#build-the-image': 'It needs Docker and a registry',
  'docs/prices.md#googles-catalog': 'It needs a Google Cloud project',
  'docs/prices.md#the-built-in-table': 'It clones a repository from the internet',
  'docs/testing.md#fault-runs': 'They take 20 minutes, and e2e/faults.test.ts runs two seeds',
  'docs/testing.md#agreement-with-kube-scheduler': 'It runs one of these tests',
};

const read = (file) => readFileSync(projectPath(file), 'utf8');
const blocks = new Map(PAGES.flatMap((page) => [...blocksOf(page)]));
const testFiles = readdirSync(projectPath('test'), { recursive: true })
  .filter((name) => name.endsWith('.test.ts'))
  .map((name) => `test/${name}`);

test('each block is given to follow() or followEach() by a test, or is listed as not run', () => {
  const followed = testFiles.flatMap((file) =>
    [...read(file).matchAll(/\bfollow(?:Each)?\(\s*'(\S+\.md#.*?)'/g)].map(([, name]) => name),
  );
  const accountedFor = [...new Set(followed), ...Object.keys(NOT_RUN)];
  expect(accountedFor.sort()).toEqual([...blocks.keys()].sort());
});

describe('in the blocks that are not run', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const commands = Object.keys(NOT_RUN).flatMap((name) => commandsIn(blocks.get(name) ?? ''));
  const matches = (pattern) =>
    commands.flatMap((command) => [...command.matchAll(pattern)].map((match) => match.slice(1)));

  test.each(matches(/ ((?:deploy|scripts)\/\S+)/g))('%s exists', (path) => {
    expect(existsSync(projectPath(path))).toBe(true);
  });

  test('npm start leads to the sandbox', async () => {
    expect(await shell('npm start --no-update-notifier -- --help')).toContain(
      'Usage: vpsie-autoscaler sandbox',
    );
  });

  test.each(matches(/^npm run (\S+) -- (.*)/g))('%s accepts %s', async (script, words) => {
    // The program refuses the extra word only after it has accepted all the others.
    const program = scripts[script].split(' && ').at(-1);
    await expect(shell(`${program} ${words} -- extra`)).rejects.toThrow(
      /value 'extra' is invalid|too many arguments. Expected 0 arguments but got 1/,
    );
  });

  test.each(matches(/^(.*)npm test -- (\S+)/g))('%snpm test finds %s', (variables, pattern) => {
    const files = testFiles.filter((file) => file.includes(pattern));
    expect(files).toHaveLength(1);
    for (const name of variables.match(/\w+(?==)/g) ?? []) expect(read(files[0])).toContain(name);
  });
});
