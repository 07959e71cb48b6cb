import { parseSecret, secretsOf } from '../../../providers/vpsie/credentials.js';

const parse = (data) => parseSecret(data, 'kube-system/vpsie-secret');

test('reads a Secret of the Go autoscaler, trimming what `echo | base64` adds', () => {
  const data = { clientId: 'id\n', clientSecret: ' key\r\n', url: 'https://api.vpsie.com/v2\n' };
  expect(parse({ ...data, resourceIdentifier: 'c1\n', datacenterId: '', projectId: 'p' })).toEqual({
    url: 'https://api.vpsie.com/apps/v2',
    auth: { clientId: 'id', clientSecret: 'key' },
    secretName: 'kube-system/vpsie-secret',
    resourceIdentifier: 'c1',
  });
});

test('a token wins over a key, unless it is blank', () => {
  const key = { clientId: 'id', clientSecret: 'key' };
  expect(parse({ ...key, token: 't' }).auth).toEqual({ token: 't' });
  expect(parse({ ...key, token: '\n' }).auth).toEqual(key);
});

test('a key that a token has won over is still struck from messages', () => {
  const credentials = parse({ token: 't', clientId: 'id', clientSecret: 'key' });
  expect(secretsOf(credentials).sort()).toEqual(['id', 'key', 't']);
});

test.each([
  ['', 'https://api.vpsie.com/apps/v2'],
  ['https://api.vpsie.com', 'https://api.vpsie.com/apps/v2'],
  ['https://api.vpsie.com/api/v1/', 'https://api.vpsie.com/apps/v2'],
  ['http://127.0.0.1:8000/v2/', 'http://127.0.0.1:8000/apps/v2'],
  ['http://[::1]:8000/apps/v2', 'http://[::1]:8000/apps/v2'],
])('reads the url %j as %s', (url, expected) => {
  expect(parse({ token: 't', url }).url).toBe(expected);
});

test.each([
  [{}, 'has no credentials'],
  [{ clientId: 'hunter2' }, 'no "clientSecret"'],
  [{ clientSecret: 'hunter2' }, 'no "clientId"'],
  [{ token: 'hunter2\nmore' }, 'line break'],
  [{ token: 't', url: 'hunter2' }, 'not an address'],
  [{ token: 't', url: 'http://vpsie.example/v2' }, 'not https'],
  [{ token: 't', url: 'http://127.0.0.1.example/v2' }, 'not https'],
  [{ token: 't', url: 'https://me:hunter2@vpsie.example' }, 'password'],
])('refuses %j without quoting it', (data, problem) => {
  expect(() => parse(data)).toThrow(problem);
  expect(() => parse(data)).toThrow('kube-system/vpsie-secret');
  expect(() => parse(data)).not.toThrow('hunter2');
});
