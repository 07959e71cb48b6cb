import { jest } from '@jest/globals';
import { Authorizer } from '../../../adapters/metrics-api/authorizer.js';

const caller = (user: string) => ({ user, groups: [], extra: {} });
const list = (resource: string) => ({
  namespace: 'shop',
  verb: 'list',
  group: 'g',
  version: 'v',
  resource,
});

function authorizerOf(allows: (user: string, resource: string) => boolean) {
  const create = jest.fn(async (_type, { spec }) => ({
    status: { allowed: allows(spec.user, spec.resourceAttributes.resource) },
  }));
  return { authorizer: new Authorizer({ create }), create };
}

// The cache never expires an entry that was stored at time 0, so the clock starts later.
beforeEach(() => void jest.useFakeTimers().advanceTimersByTime(1));
afterEach(() => void jest.useRealTimers());

test('a caller who may read everything costs one review in 10 s, and is nobody else', async () => {
  let allowed = 'hpa';
  const { authorizer, create } = authorizerOf((user) => user === allowed);
  const ask = (user: string, metric: string) => authorizer.allows(caller(user), list(metric));
  expect(await Promise.all([ask('hpa', 'a'), ask('hpa', 'b')])).toEqual([true, true]);
  expect(create).toHaveBeenCalledTimes(1);
  expect(await ask('other', 'a')).toBe(false);

  allowed = 'nobody';
  jest.advanceTimersByTime(10_001);
  expect(await ask('hpa', 'a')).toBe(false);
});

test('a failed review allows nothing, and is not remembered', async () => {
  const { authorizer, create } = authorizerOf(() => true);
  create.mockRejectedValueOnce(new Error('down'));
  await expect(authorizer.allows(caller('hpa'), list('a'))).rejects.toMatchObject({ code: 503 });
  expect(await authorizer.allows(caller('hpa'), list('a'))).toBe(true);
});
