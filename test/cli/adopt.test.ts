import { jest } from '@jest/globals';

const adoptInto = jest.fn();
jest.unstable_mockModule('../../cli/adopt/adopt.js', () => ({ adoptInto }));
const { adoptCommand } = await import('../../cli/adopt/command.js');

test('adopt takes an empty flag as unset, as the worker does', async () => {
  const line = 'web node/a -n shop --dry-run --resource-identifier= --default-offering-ids=';
  await adoptCommand().parseAsync(line.split(' '), { from: 'user' });
  expect(adoptInto.mock.calls).toMatchObject([
    [
      { name: 'web' },
      ['a'],
      {
        namespace: 'shop',
        dryRun: true,
        providers: { vpsie: { resourceIdentifier: undefined } },
      },
    ],
  ]);
  expect(adoptInto.mock.calls[0][2].defaultSizes).toEqual({});
});

test("the worker's record of what is on sale does not stand in for the provider itself", async () => {
  const { lookAtGroup } = await import('../../cli/adopt/look.js');
  const sources = { recordedCatalogue: () => ({ offerings: [] }) };
  await expect(lookAtGroup(sources, { spec: { gke: {} } })).rejects.toThrow(
    'needs credentials of its own for GKE',
  );
});
