import { Auditor } from '../../bench/faults/auditor.js';

const onVpsie = { spec: {} };
const onGke = { spec: { gke: { nodePools: ['used'] } } };
const UNREPORTED = 'billed, but neither recorded nor reported: stray';

function looseEnds(machine, group, events = []) {
  const books = () => [{ nodeName: 'stray', ours: false, billed: true, ...machine }];
  const auditor = new Auditor({ list: async () => events }, { books }, 'elder');
  return auditor.looseEnds({ group, records: [], nodes: [], pods: [] });
}

describe("someone else's machine", () => {
  test.each([
    ['on VPSie', {}, onVpsie],
    ["in the group's pool", { pool: 'used' }, onGke],
  ])('must be reported %s', async (_, machine, group) => {
    expect(await looseEnds(machine, group)).toEqual([UNREPORTED]);
    const report = { reason: 'UnmanagedWorkers', message: 'Never deleted: stray.' };
    expect(await looseEnds(machine, group, [report])).toEqual([]);
  });

  test.each([
    ['in another pool', { pool: 'other' }, onGke],
    ['once the group is gone', {}, undefined],
  ])('needs no report %s', async (_, machine, group) => {
    expect(await looseEnds(machine, group)).toEqual([]);
  });
});

test.each([
  ['in another pool', onGke],
  ['once the group is gone', undefined],
])('a machine of ours without a record is a leak %s', async (_, group) => {
  expect(await looseEnds({ ours: true, pool: 'other' }, group)).toEqual([
    UNREPORTED,
    'bought, and then lost track of: stray',
  ]);
});
