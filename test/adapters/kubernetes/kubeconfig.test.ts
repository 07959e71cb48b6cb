import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { loadKubeconfig } from '../../../adapters/kubernetes/kubeconfig.js';

const dir = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(dir, { recursive: true }));

function file(path: string, text: string) {
  writeFileSync(join(dir, path), text);
  return join(dir, path);
}

function kubeconfig(path: string, name: string) {
  const config = {
    clusters: [{ name, cluster: { server: `https://${name}.test` } }],
    users: [{ name: 'me', user: { token: name } }],
    contexts: [{ name, context: { cluster: name, user: 'me' } }],
    'current-context': name,
  };
  return file(path, JSON.stringify(config));
}

mkdirSync(join(dir, '.kube'));
kubeconfig('.kube/config', 'home');
const [one, two] = [kubeconfig('one', 'one'), kubeconfig('two', 'two')];
const home = { HOME: dir };
const inPod = { ...home, KUBERNETES_SERVICE_HOST: 'pod.test' };

test('prefers the flag, then KUBECONFIG, then the pod, then the home folder', () => {
  const env = { ...inPod, KUBECONFIG: two };
  const found = [
    loadKubeconfig({ path: one }, env),
    loadKubeconfig({}, env),
    loadKubeconfig({}, { ...inPod, KUBERNETES_SERVICE_PORT: '443' }),
    loadKubeconfig({}, home),
  ];
  expect(found.map(({ source, server }) => `${source} ${server}`)).toEqual([
    'flag https://one.test',
    'KUBECONFIG https://two.test',
    'in-cluster https://pod.test:443',
    '~/.kube/config https://home.test',
  ]);
});

test('merges the files of KUBECONFIG as kubectl does', async () => {
  const env = { KUBECONFIG: [join(dir, 'absent'), one, two].join(delimiter) };
  expect(loadKubeconfig({}, env).context).toBe('one');
  const config = loadKubeconfig({ context: 'two' }, env);
  expect(config.server).toBe('https://two.test');
  expect((await config.credentials()).headers).toEqual({ Authorization: 'Bearer one' });
});

test.each([
  [
    { 'client-certificate': 'me.crt', 'client-key-data': btoa('key') },
    { cert: Buffer.from('cert'), key: Buffer.from('key') },
  ],
  [
    { exec: { command: 'echo', args: ['{"status":{"token":"from-plugin"}}'] } },
    { headers: { Authorization: 'Bearer from-plugin' } },
  ],
  [{ exec: { command: './plugin' } }, { headers: { Authorization: 'Bearer from-script' } }],
  [{ tokenFile: 'me.token' }, { headers: { Authorization: 'Bearer from-file' } }],
  [
    { tokenFile: 'me.token', as: 'you' },
    { headers: { Authorization: 'Bearer from-file', 'Impersonate-User': 'you' } },
  ],
])(
  'logs in with files beside the kubeconfig, or with a plugin: case %#',
  async (user, expected) => {
    file('me.crt', 'cert');
    file('ca.crt', 'ca');
    file('me.token', 'from-file\n');
    chmodSync(file('plugin', `#!/bin/sh\necho '{"status":{"token":"from-script"}}'\n`), 0o700);
    const cluster = {
      server: 'https://one.test',
      'certificate-authority': 'ca.crt',
      'tls-server-name': 'api',
    };
    const config = {
      clusters: [{ name: 'c', cluster }],
      users: [{ name: 'me', user }],
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'me' } }],
    };
    const path = file('login', JSON.stringify(config));
    expect(await loadKubeconfig({ path, context: 'c' }).credentials()).toMatchObject({
      ...{ ca: Buffer.from('ca'), servername: 'api' },
      ...expected,
    });
  },
);

test.each([
  [{}, /^No cluster to connect to/],
  [{ path: join(dir, 'absent') }, /Cannot read the kubeconfig .*no such file/],
  [{ path: file('empty', '') }, /it is empty/],
  [{ path: file('other', 'kind: Pod') }, /no current context/],
  [{ path: one, context: 'prod' }, /no context "prod" .* one of: one/],
])('says what is wrong: case %#', (choice, message) => {
  expect(() => loadKubeconfig(choice, { HOME: join(dir, 'absent') })).toThrow(message);
});
