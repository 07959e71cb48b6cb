import { jest } from '@jest/globals';
import { CatalogueCache } from '../../providers/catalogues.js';
import { ProviderError } from '../../core/fleet/provider.js';

const catalogue = { site: { resourceIdentifier: 'c' }, offerings: [] };
afterEach(() => jest.restoreAllMocks());

async function afterFailedRefresh(kind) {
  const cache = new CatalogueCache();
  await cache.get('k', async () => catalogue);
  jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 3_600_000);
  const fail = () => Promise.reject(new ProviderError(kind, 'no'));
  await cache.get('k', fail);
  await new Promise(setImmediate);
  return cache.get('k', fail);
}

test('sizes outlast an outage', async () => {
  expect(await afterFailedRefresh('Transient')).toBe(catalogue);
});

test('a refusal reaches the caller', async () => {
  await expect(afterFailedRefresh('Refused')).rejects.toThrow('no');
});
