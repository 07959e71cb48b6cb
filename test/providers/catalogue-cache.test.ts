import { jest } from '@jest/globals';
import { ProviderError } from '../../core/fleet/provider.js';
import { CatalogueCache } from '../../providers/catalogue-cache.js';

afterEach(() => jest.restoreAllMocks());

class Cache extends CatalogueCache<object> {
  read = jest.fn(async () => ({ offerings: ['first'] }));
  factsKey = () => 'key';
  readFacts = () => this.read();
  toCatalogue = (_, facts) => facts;

  async offerings() {
    return (await this.catalogue({})).offerings;
  }
}

const settled = () => new Promise(setImmediate);
const skipAhead = (ms) => {
  const later = performance.now() + ms;
  jest.spyOn(performance, 'now').mockReturnValue(later);
};

async function afterRefresh(read, options?) {
  const cache = new Cache(options);
  await cache.offerings();
  skipAhead(3_600_000);
  cache.read.mockImplementation(read);
  expect(await cache.offerings()).toEqual(['first']);
  await settled();
  return cache;
}
const failing = (kind) => () => Promise.reject(new ProviderError(kind, 'no'));

test('callers share one read, until the answer is old', async () => {
  const cache = new Cache();
  await Promise.all([cache.offerings(), cache.offerings()]);
  skipAhead(60_000);
  await cache.offerings();
  expect(cache.read).toHaveBeenCalledTimes(1);
});

test('sizes outlast an outage', async () => {
  expect(await (await afterRefresh(failing('Transient'))).offerings()).toEqual(['first']);
});

test('a refusal reaches the caller, and is asked about again after 10 s', async () => {
  const cache = await afterRefresh(failing('Refused'));
  await expect(cache.offerings()).rejects.toThrow('no');
  expect(cache.read).toHaveBeenCalledTimes(2);
  cache.read.mockResolvedValue({ offerings: ['second'] });
  skipAhead(11_000);
  await cache.offerings().catch(() => {});
  await settled();
  expect(await cache.offerings()).toEqual(['second']);
});

test.each([
  ['first', 0],
  ['second', 1],
])('a refresh that finds the %s sizes reports %i changes', async (size, changes) => {
  const onChange = jest.fn();
  await afterRefresh(async () => ({ offerings: [size] }), { onChange });
  await settled();
  expect(onChange).toHaveBeenCalledTimes(changes);
});

test('a first answer that hangs holds up one caller only, and is used when it comes', async () => {
  const cache = new Cache();
  let answer;
  cache.read.mockReturnValue(new Promise((resolve) => (answer = resolve)));
  await expect(cache.offerings()).rejects.toMatchObject({ kind: 'Transient' });
  const next = cache.offerings().catch(({ kind }) => kind);
  expect(await Promise.race([next, settled()])).toBe('Transient');
  answer({ offerings: ['late'] });
  await settled();
  expect(await cache.offerings()).toEqual(['late']);
});

test('what old credentials were still reading is not kept', async () => {
  const cache = new Cache();
  let answer;
  cache.read.mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  const old = cache.offerings();
  cache.forgetCatalogues();
  answer({ offerings: ['old'] });
  await old;
  expect(await cache.offerings()).toEqual(['first']);
});
