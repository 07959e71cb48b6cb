import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { folderSource, issue } from '../../../adapters/metrics-api/certificates.js';
import { isTrusted, unexpired } from '../../../adapters/metrics-api/certificates.js';
import { OwnCertificate } from '../../../adapters/metrics-api/own-certificate.js';
import { HOUR } from '../../../core/time.js';
import { recordingLogger } from '../../support/logs.js';

const day = (count: number) => Date.now() + count * 24 * HOUR;

function replicaOf() {
  const service = { namespace: 'ns', name: 'api' };
  const held = { secret: { metadata: {} }, apiService: { metadata: {}, spec: { service } } };
  const kube = {
    get: async (type) => (type === Resource.secrets ? held.secret : held.apiService),
    replace: async (_type, secret) => (held.secret = secret),
    patch: async (_type, _ref, { spec }) => Object.assign(held.apiService.spec, spec),
  };
  const own = new OwnCertificate(kube, service, recordingLogger().log);
  return { own, held, bundle: () => atob(held.apiService.spec.caBundle) };
}

test('a renewal comes after eight months, and is trusted a round before it is presented', async () => {
  const { own, bundle } = replicaOf();
  const first = await own.current(day(0));
  expect(await own.current(day(240))).toEqual(first);
  expect(await own.current(day(245))).toEqual(first);
  const second = await own.current(day(245));
  expect(second).not.toEqual(first);
  expect([first, second].map((pair) => isTrusted(pair, bundle(), day(245)))).toEqual([true, true]);

  await own.current(day(490));
  expect(unexpired(bundle(), 0)).toHaveLength(2);
});

test.each([
  ['emptied', undefined],
  ['damaged', { 'tls.crt': btoa('junk'), 'ca.crt': btoa('junk') }],
])('a Secret that is %s is filled again, and the old key distrusted', async (_, data) => {
  const { own, held, bundle } = replicaOf();
  const old = await own.current();
  held.secret = { metadata: {}, data };
  const fresh = await own.current();
  expect([old, fresh].map((pair) => isTrusted(pair, bundle(), day(0)))).toEqual([false, true]);
});

test('a missing Secret is named', async () => {
  const { own, held } = replicaOf();
  held.secret = undefined;
  await expect(own.current()).rejects.toThrow('The Secret ns/api-tls');
});

test('files saved on Windows can be served', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'certificates-'));
  const { cert, key } = await issue('api.ns.svc', day(0));
  const saved = (pem: string) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`;
  await writeFile(join(folder, 'tls.crt'), saved(cert));
  await writeFile(join(folder, 'tls.key'), saved(key));
  const pair = await folderSource(folder)().finally(() => rm(folder, { recursive: true }));
  expect(() => createSecureContext(pair)).not.toThrow();
});
