import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { PROGRAMS, SANDBOX_PROGRAM_NAMES, versionSuits } from '../../programs/catalogue.js';
import { findPrograms } from '../../programs/find.js';
import { useFolder, writeScript } from './support.js';

const at = useFolder();

let served = {};
const release = createServer((request, response) => {
  const body = served[request.url.endsWith('.sha256') ? 'checksum' : 'program'];
  response.writeHead(body ? 200 : 404).end(body);
});
beforeAll(() => once(release.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => void (served = {}));
afterAll(() => new Promise((resolve) => release.close(resolve).closeAllConnections()));

const find = (names, onProgress?) =>
  findPrograms(names, onProgress, {
    path: at('bin'),
    cache: at('cache'),
    micromambaRelease: `http://127.0.0.1:${release.address().port}`,
  });
const installer = () =>
  `echo "$*" >> ${at('calls')}; mkdir -p "$4/bin"; cd "$4/bin"
   touch etcd kube-apiserver kube-scheduler; chmod +x *`;
const calls = () => readFileSync(at('calls'), 'utf8').trim().split('\n');
const cachedEtcd = () => at('cache/programs/etcd-3.4.16/bin/etcd');
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

test.each([
  ['etcd', 'etcd Version: 3.5.21', true],
  ['etcd', 'etcd Version: 3.3.25', false],
  ['kube-apiserver', 'Kubernetes v1.34.0', true],
  ['kube-apiserver', 'Kubernetes v1.35.0', false],
  ['kubectl', 'Client Version: v1.33.4-gke.100', true],
  ['kubectl', 'Client Version: v2.34.0', false],
  ['temporal', 'temporal version 0.0.0-DEV (Server 1.31.0, UI 2.49.1)', true],
  ['temporal', 'temporal version 1.30.0', false],
  ['prometheus', 'prometheus, version 2.53.1 (branch: HEAD)', true],
])('%s that prints "%s" suits: %s', (name, printed, suits) => {
  expect(versionSuits(PROGRAMS[name], printed)).toBe(suits);
});

test('the sandbox does without the programs that only tests need', () => {
  expect(SANDBOX_PROGRAM_NAMES).toContain('etcd');
  expect(SANDBOX_PROGRAM_NAMES).not.toContain('prometheus');
});

test('takes a program from PATH when its version suits', async () => {
  const etcd = writeScript(at('bin/etcd'), 'echo etcd Version: 3.5.1');
  expect(await find(['etcd'])).toEqual({ etcd });
  expect(existsSync(at('cache'))).toBe(false);
});

test.each(['micromamba', 'mamba', 'conda'])('installs the pinned build with %s', async (name) => {
  writeScript(at('bin/etcd'), 'echo etcd Version: 3.2.0');
  writeScript(at('bin', name), installer());
  const progress = [];
  expect(await find(['etcd'], (line) => progress.push(line))).toEqual({ etcd: cachedEtcd() });
  expect(calls()).toEqual([expect.stringMatching(/-c conda-forge etcd=3\.4\.16$/)]);
  expect(progress[0]).toContain('Installing etcd=3.4.16');
});

test('installs a package once, however many of its programs are wanted and how often', async () => {
  writeScript(at('bin/micromamba'), installer());
  await find(['kube-apiserver', 'kube-scheduler']);
  await find(['kube-scheduler']);
  expect(calls()).toHaveLength(1);
});

test('callers that install at once all get the one copy', async () => {
  writeScript(at('bin/micromamba'), installer());
  const found = await Promise.all([1, 2, 3, 4].map(() => find(['etcd'])));
  expect(found).toEqual(Array(4).fill({ etcd: cachedEtcd() }));
  expect(readdirSync(at('cache/programs'))).toEqual(['etcd-3.4.16']);
  expect(existsSync(cachedEtcd())).toBe(true);
});

test('mends a cache that has lost a program', async () => {
  writeScript(at('bin/micromamba'), installer());
  await find(['etcd']);
  rmSync(cachedEtcd());
  await find(['etcd']);
  expect(existsSync(cachedEtcd())).toBe(true);
});

test('a failed install leaves nothing, and says why and what to install', async () => {
  writeScript(at('bin/micromamba'), `${installer()}; echo no space left >&2; exit 1`);
  await expect(find(['etcd', 'temporal'])).rejects.toThrow(
    /no space left.*etcd 3.4 to 3.6.*temporal with server 1.29 or later.*etcd=3.4.16 temporalio-cli=1.7.0/s,
  );
  expect(readdirSync(at('cache/programs'))).toEqual([]);
});

describe('with no installer on PATH', () => {
  const program = () => `#!/bin/sh\n${installer()}\n`;

  test('downloads micromamba and uses it', async () => {
    served = { program: program(), checksum: `${sha256(program())}\n` };
    expect(await find(['etcd'])).toEqual({ etcd: cachedEtcd() });
    expect(calls()).toHaveLength(1);
  });

  test('neither keeps nor runs a download with the wrong checksum', async () => {
    served = { program: program(), checksum: sha256('something else') };
    await expect(find(['etcd'])).rejects.toThrow('does not match its published checksum');
    expect([at('calls'), at('cache/micromamba')].filter(existsSync)).toEqual([]);
  });

  test('names the download that failed', async () => {
    await expect(find(['etcd'])).rejects.toThrow(/micromamba-\S+: HTTP 404.*Put these on PATH/s);
  });
});
