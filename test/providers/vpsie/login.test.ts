import { MINUTE } from '../../../core/time.js';
import { json, refusal, scriptedApi } from './scripted-api.js';

const key = { clientId: 'the-id', clientSecret: 'p@ss w/rd' };

/** Twenty calls at once, then twenty in turn. Resolves to the distinct results. */
async function hammer({ client }) {
  const call = () =>
    client.listClusters().then(
      () => 'ok',
      (error) => error.kind,
    );
  const results = await Promise.all(Array.from({ length: 20 }, call));
  for (let count = 0; count < 20; count++) results.push(await call());
  return [...new Set(results)];
}

test('one login serves every call until five minutes before it expires', async () => {
  const api = await scriptedApi(key);
  await hammer(api);
  api.now += 54 * MINUTE;
  expect(await hammer(api)).toEqual(['ok']);
  expect(api.logins).toHaveLength(1);
  api.now += 2 * MINUTE;
  await hammer(api);
  expect(api.logins).toHaveLength(2);
});

test('a failed renewal leaves the old token in use while it lasts', async () => {
  const api = await scriptedApi(key);
  await api.client.listClusters();
  api.onLogin = refusal('Something broke');
  api.now += 56 * MINUTE;
  expect(await hammer(api)).toEqual(['ok']);
  api.now += 5 * MINUTE;
  expect(await hammer(api)).toEqual(['Transient']);
  expect(api.logins).toHaveLength(3);
});

test('takes the other encoding, the other reply shape and a clock that is off', async () => {
  const api = await scriptedApi(key);
  const reply = json(200, { token: { access: { token: 'sdk', expires: '2001-01-01T00:00:00Z' } } });
  api.onLogin = (response, { body }) => (body.startsWith('{') ? reply : refusal('No'))(response);
  expect(await hammer(api)).toEqual(['ok']);
  expect(api.logins).toHaveLength(2);
  expect(api.calls[0].headers.authorization).toBe('Bearer sdk');
});

test('wrong credentials are tried ever more rarely, and a changed Secret at once', async () => {
  const api = await scriptedApi(key);
  const accept = api.onLogin;
  api.onLogin = refusal('Invalid credentials');
  const loginsByMinute = [];
  for (let minute = 0; minute < 4; minute++) {
    expect(await hammer(api)).toEqual(['Refused']);
    loginsByMinute.push(api.logins.length);
    api.now += MINUTE;
  }
  expect(loginsByMinute).toEqual([2, 4, 4, 6]);
  api.onLogin = accept;
  api.secret = { ...key, clientSecret: 'corrected' };
  expect(await hammer(api)).toEqual(['ok']);
});

test('a lock-out is sat out', async () => {
  const api = await scriptedApi(key);
  const accept = api.onLogin;
  api.onLogin = refusal('Too many request, please try again after an hour');
  await hammer(api);
  api.onLogin = accept;
  api.now += 59 * MINUTE;
  expect(await hammer(api)).toEqual(['Transient']);
  expect(api.logins).toHaveLength(1);
  api.now += MINUTE;
  expect(await hammer(api)).toEqual(['ok']);
});

test('tokens that are all turned down do not cause a run of logins', async () => {
  const api = await scriptedApi(key);
  api.onCall = refusal('Unauthorized', 401);
  expect(await hammer(api)).toEqual(['Refused']);
  expect(api.logins).toHaveLength(2);
});

test('an echoed key is struck from the message, however it is encoded', async () => {
  const api = await scriptedApi(key);
  api.onLogin = (response) => refusal(api.logins.map(({ body }) => body).join(' '))(response);
  const { message } = await api.client.listClusters().catch((error) => error);
  expect(message).toContain('clientSecret=[redacted] {"clientId":"[redacted]"');
  expect(message).not.toMatch(/p(@|%40)ss/);
});
