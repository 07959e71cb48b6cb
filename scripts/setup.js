// Brings a fresh clone to the point where it runs, and does nothing that is done already.
// It runs before any package is installed, and so uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const say = (message) => console.error(`setup: ${message}`);

function fail(message) {
  say(message);
  process.exit(1);
}

function checkNode() {
  const oldest = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    fail(`this is Node ${process.versions.node}. Install ${oldest} or later: https://nodejs.org`);
  }
  if (process.platform === 'win32') fail('the control plane does not run on Windows. Use WSL.');
}

/** Its output goes to standard error, which leaves standard output to the command that follows. */
function npm(args, advice) {
  const { status, signal, error } = spawnSync('npm', args, { stdio: ['ignore', 2, 2] });
  if (error) fail(`could not run npm (${error.message}). It comes with Node: https://nodejs.org`);
  if (signal) fail(`"npm ${args.join(' ')}" was ended by ${signal}.`);
  if (status !== 0) fail(`"npm ${args.join(' ')}" failed. ${advice}`);
}

/** npm writes its record of node_modules last, so an install that was cut short has none. */
function packagesAreCurrent() {
  const record = 'node_modules/.package-lock.json';
  if (!fs.existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) =>
      path === '' || (installed[path] ? installed[path].version === version : optional),
  );
}

function installPackages() {
  // `npm ci` would empty the folder that a link points to, which belongs to someone else.
  if (fs.lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (packagesAreCurrent()) return;
  say('installing packages');
  npm(
    ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'],
    'Check that your npm registry can be reached, and try again.',
  );
}

function filesUnder(path) {
  if (!fs.existsSync(path)) return [];
  if (!fs.statSync(path).isDirectory()) return [path];
  return fs.readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

function digestOfSources() {
  const settings = [
    'tsconfig.json',
    'package-lock.json',
    'scripts/compile.js',
    'scripts/bundle-workflows.js',
  ];
  const hash = createHash('sha256');
  for (const file of [...readJson('tsconfig.json').include, ...settings].flatMap(filesUnder)) {
    hash.update(`${file}\0`).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

function build() {
  const stamp = 'dist/.built-from';
  const digest = digestOfSources();
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return;
  say('building');
  // What was built from a file that has since been deleted must not end up in the package.
  fs.rmSync('dist', { recursive: true, force: true });
  npm(['run', '--silent', 'build'], 'The errors are above.');
  fs.writeFileSync(stamp, digest);
}

async function installPrograms() {
  const { PROGRAM_NAMES, SANDBOX_PROGRAM_NAMES } = await import('../dist/programs/catalogue.js');
  const { findPrograms } = await import('../dist/programs/find.js');
  const names = process.argv.includes('--for-tests') ? PROGRAM_NAMES : SANDBOX_PROGRAM_NAMES;
  await findPrograms(names, say).catch((error) => fail(error.message));
}

checkNode();
// npm runs `prepare` at the end of an install, which must not start another.
if (!process.argv.includes('--no-packages')) installPackages();
build();
// The worker finds the one program that it may need by itself.
if (!process.argv.includes('--no-programs')) await installPrograms();
