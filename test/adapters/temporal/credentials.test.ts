import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCredentials } from '../../../adapters/temporal/credentials.js';
import { writeCertificates } from '../../support/tls-gateway.js';

const dir = mkdtempSync(join(tmpdir(), 'temporal-credentials-'));
const { files } = await writeCertificates(dir);
const apiKeyFile = join(dir, 'api-key');
writeFileSync(apiKeyFile, 'from-file\n');

beforeEach(() => void delete process.env.TEMPORAL_API_KEY);
afterAll(() => rmSync(dir, { recursive: true }));

const load = (settings: object) => loadCredentials({ namespace: 'default', ...settings });

test('an API key turns TLS on, unless it was turned off by name', () => {
  expect(load({}).tls).toBe(false);
  process.env.TEMPORAL_API_KEY = 'from-env';
  expect(load({})).toEqual({ tls: {}, apiKey: 'from-env' });
  expect(load({ apiKeyFile, tls: false })).toEqual({ tls: false, apiKey: 'from-file' });
});

test.each([
  ['a missing file', { caFile: join(dir, 'absent') }, /Cannot read --temporal-tls-ca/],
  ['a key for a CA', { caFile: files.key }, /is not a PEM certificate/],
  ['the wrong key', { certFile: files.cert, keyFile: files.otherKey }, /is not the plain PEM key/],
  ['a PEM for an API key', { apiKeyFile: files.key }, /must hold one API key and nothing else.$/],
])('refuses %s', (_, settings, message) => {
  expect(() => load(settings)).toThrow(message);
});
