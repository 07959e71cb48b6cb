// The package, installed outside the checkout as docs/install.md says.
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { projectPath } from '../../sandbox/manifests.js';
import { commandsOf, shell } from '../support/manual.js';

const TIMEOUT = 600_000;
/** Under `npm test`, these would point npm back at the checkout. */
const OF_THE_CHECKOUT = /^npm_(package|lifecycle|config_local_prefix)/;
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !OF_THE_CHECKOUT.test(name)),
);

const QUICK_NPM = {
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

// One project for both, so that the dependencies are resolved once.
test.each([
  ['npm pack', tarball],
  ['a git URL', gitUrl],
])(
  'it grows and shrinks a cluster, installed from %s',
  async (_, source) => {
    const cwd = join(dir, 'project');
    for (const earlier of ['vpsie-autoscaler', '.bin/vpsie-autoscaler', '.package-lock.json']) {
      await rm(join(cwd, 'node_modules', earlier), { recursive: true, force: true });
    }
    await mkdir(cwd, { recursive: true });
    await writeFile(join(cwd, 'package.json'), '{}');
    const output = await shell(commandsOf('docs/install.md', 'The command'), {
      cwd,
      env: { ...env, ...QUICK_NPM, TARBALL_OR_GIT_URL: await source() },
    });
    expect(output).toMatch(/30 running, 0 waiting.*0 running, 0 waiting. Machines billed: 0/s);
  },
  TIMEOUT,
);
