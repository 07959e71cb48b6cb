// The package, installed outside the checkout as docs/install.md says.
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { projectPath } from '../../sandbox/manifests.js';
import { LEAN_NPM } from '../support/lean-env.js';
import { follow, shell } from '../support/manual.js';

const TIMEOUT = 600_000;
/** Under `npm test`, these would point npm back at the checkout. */
const OF_THE_CHECKOUT = /^npm_(package|lifecycle|config_local_prefix)/;
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !OF_THE_CHECKOUT.test(name)),
);

const QUICK_NPM = {
  ...LEAN_NPM,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};

let dir;
beforeAll(async () => void (dir = await mkdtemp(join(tmpdir(), 'package-'))));
afterAll(() => rm(dir, { recursive: true, force: true }));

async function tarball() {
  const name = await shell(`npm pack --silent --ignore-scripts --pack-destination "${dir}"`);
  return join(dir, name.trim().split('\n').at(-1));
}

/** A repository of the working tree, so that uncommitted changes are tested too. */
async function gitUrl() {
  const cwd = join(dir, 'repository');
  const isSource = (path) =>
    !['.git', 'node_modules', 'dist'].includes(relative(projectPath(), path));
  await cp(projectPath(), cwd, { recursive: true, filter: isSource });
  const git = 'git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false';
  await shell(`${git} init -q; ${git} add -A; ${git} commit -qm Snapshot`, { cwd });
  return `git+file://${cwd}`;
}

/** Follows the manual in a project that both tests use, so that the dependencies are resolved once. */
async function install(source, fill?) {
  const cwd = join(dir, 'project');
  for (const earlier of ['vpsie-autoscaler', '.bin/vpsie-autoscaler', '.package-lock.json']) {
    await rm(join(cwd, 'node_modules', earlier), { recursive: true, force: true });
  }
  await mkdir(cwd, { recursive: true });
  await writeFile(join(cwd, 'package.json'), '{}');
  const variables = { ...env, ...QUICK_NPM, TARBALL_OR_GIT_URL: source };
  const sh = (script) => shell(script, { cwd, env: variables });
  return follow('docs/install.md#the-command', sh, fill);
}

test(
  'installed from a git URL, it grows and shrinks a cluster',
  async () => {
    const output = await install(await gitUrl());
    expect(output).toMatch(/30 running, 0 waiting.*0 running, 0 waiting. Machines billed: 0/s);
  },
  TIMEOUT,
);

test(
  'the tarball of npm pack installs the very same files',
  async () => {
    const fromGit = join(dir, 'from-git');
    await cp(join(dir, 'project/node_modules/vpsie-autoscaler'), fromGit, { recursive: true });
    const output = await install(await tarball(), { 'sandbox --once': '--help' });
    expect(output).toContain('sandbox');
    // The workflow bundle's source map names the folder in which it was built.
    expect(
      await shell(
        `diff -r -I '^//# sourceMappingURL=data:' "${fromGit}" "${dir}/project/node_modules/vpsie-autoscaler"`,
      ),
    ).toBe('');
  },
  TIMEOUT,
);
