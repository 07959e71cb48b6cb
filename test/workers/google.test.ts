import { Command } from 'commander';
import { googleAccess, googleOptions } from '../../workers/google.js';
import { addClusterFlags } from '../../workers/options.js';

function read(...args) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  return googleOptions(addClusterFlags(command).parse(args, { from: 'user' }));
}

test('GKE is off until credentials are configured', () => {
  expect(read()).toBeUndefined();
  expect(read('--google-secret-name=')).toBeUndefined();
});

test('a key needs its one Secret, and Workload Identity none', () => {
  const google = read('--google-secret-name=key');
  expect(google.urls.container).toBe('https://container.googleapis.com/v1');
  expect(googleAccess({ google })[0]).toMatchObject({ namespace: 'kube-system', name: 'key' });
  expect(read('--google-workload-identity')).toMatchObject({ secret: undefined });
  expect(googleAccess({ google: read('--google-workload-identity') })).toEqual([]);
});

test('two kinds of credentials, or a token in the clear, are refused', () => {
  expect(() => read('--google-secret-name=key', '--google-workload-identity')).toThrow('not both');
  expect(() => read('--google-compute-url=http://example.com')).toThrow('an https address');
});
