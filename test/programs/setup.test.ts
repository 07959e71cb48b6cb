import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { projectPath } from '../../sandbox/manifests.js';
import { useFolder, writeScript } from './support.js';

const at = useFolder();

function write(file, content) {
  fs.mkdirSync(dirname(at(file)), { recursive: true });
  fs.writeFileSync(at(file), typeof content === 'string' ? content : JSON.stringify(content));
}

const lockWith = (version) => ({ packages: { '': {}, 'node_modules/yaml': { version } } });

/** Runs the script, and returns the npm commands that it ran. */
function setUp(...flags) {
  write('calls', '');
  const env = { PATH: `${at('bin')}:${process.env.PATH}` };
  const { status, stderr } = spawnSync(process.execPath, [at('scripts/setup.js'), ...flags], {
    env,
  });
  const npm = fs.readFileSync(at('calls'), 'utf8').split('\n').filter(Boolean);
  return { status, stderr: String(stderr), npm };
}

beforeEach(() => {
  write('scripts/setup.js', fs.readFileSync(projectPath('scripts/setup.js'), 'utf8'));
  write('package.json', { type: 'module', engines: { node: '>=20.9' } });
  write('package-lock.json', lockWith('1.0.0'));
  write('tsconfig.json', { include: ['core'] });
  write('core/a.ts', 'one');
  write(
    'built/programs/catalogue.js',
    'export const PROGRAM_NAMES = ["etcd", "prometheus"], SANDBOX_PROGRAM_NAMES = ["etcd"];',
  );
  write('built/programs/find.js', 'export const findPrograms = async (names, say) => say(names);');
  writeScript(
    at('bin/npm'),
    `echo "$1" >> calls; test -e broken && exit 1
     test "$1" = run && { cp -R built dist; exit; }
     { mkdir -p node_modules; cp package-lock.json node_modules/.package-lock.json; }`,
  );
});

test('installs, builds and finds the programs, and repeats only what has gone stale', () => {
  expect(setUp()).toEqual({
    status: 0,
    stderr: 'setup: installing packages\nsetup: building\nsetup: etcd\n',
    npm: ['ci', 'run'],
  });
  expect(setUp().npm).toEqual([]);
  write('core/a.ts', 'two');
  write('dist/core/deleted.js', '');
  expect(setUp().npm).toEqual(['run']);
  expect(fs.existsSync(at('dist/core/deleted.js'))).toBe(false);
  write('package-lock.json', lockWith('2.0.0'));
  expect(setUp().npm).toEqual(['ci', 'run']);
});

test('installs the programs that only tests need when it is told to', () => {
  expect(setUp('--for-tests').stderr).toContain('setup: etcd,prometheus\n');
});

test('leaves a linked node_modules alone', () => {
  fs.mkdirSync(at('elsewhere'));
  fs.symlinkSync(at('elsewhere'), at('node_modules'));
  expect(setUp().npm).toEqual(['run']);
});

test('tries a failed build again, even after the edit that broke it is undone', () => {
  setUp();
  write('core/a.ts', 'two');
  write('broken', '');
  expect(setUp()).toMatchObject({ status: 1, stderr: expect.stringContaining('build" failed') });
  write('core/a.ts', 'one');
  expect(setUp().npm).toEqual(['run']);
});

test('refuses an old Node before doing anything', () => {
  write('package.json', { type: 'module', engines: { node: '>=100.1' } });
  const stderr = expect.stringContaining('Install 100.1 or later');
  expect(setUp()).toEqual({ status: 1, stderr, npm: [] });
});
