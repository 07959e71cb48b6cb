import { Auditor } from '../../bench/faults/auditor.js';
import { answerFor } from '../../bench/faults/person.js';

const onVpsie = { spec: {} };
const onGke = { spec: { gke: { nodePools: ['used'] } } };
const UNREPORTED = 'billed, but neither recorded nor reported: stray';

function problemsIn(machine, group, events = []) {
  const machines = () => [{ nodeName: 'stray', ours: false, billed: true, ...machine }];
  const auditor = new Auditor({ list: async () => events }, { machines }, 'preexisting');
  return auditor.problemsIn({ group, records: [], nodes: [], pods: [] });
}

describe("someone else's machine", () => {
  test.each([
    ['on VPSie', {}, onVpsie],
    ["in the group's pool", { pool: 'used' }, onGke],
  ])('must be reported %s', async (_, machine, group) => {
    expect(await problemsIn(machine, group)).toEqual([UNREPORTED]);
    const report = { reason: 'UnmanagedWorkers', message: 'Never deleted: stray.' };
    expect(await problemsIn(machine, group, [report])).toEqual([]);
  });

  test.each([
    ['in another pool', { pool: 'other' }, onGke],
    ['once the group is gone', {}, undefined],
  ])('needs no report %s', async (_, machine, group) => {
    expect(await problemsIn(machine, group)).toEqual([]);
  });
});

test.each([
  ['in another pool', onGke],
  ['once the group is gone', undefined],
])('a machine of ours without a record is a leak %s', async (_, group) => {
  expect(await problemsIn({ ours: true, pool: 'other' }, group)).toEqual([
    UNREPORTED,
    'bought, and then lost track of: stray',
  ]);
});

describe('a record that holds the wrong machine', () => {
  const machines = [
    { nodeName: 'theirs', ours: false, billed: true },
    { nodeName: 'ours', ours: true, billed: true },
  ];
  const holding = (hostname, more = {}) => ({ metadata: {}, status: { hostname, ...more } });
  const asking = holding('theirs', { unproven: true, doubt: { candidates: ['ours'] } });
  const audit = (record) =>
    new Auditor({ list: async () => [] }, { machines: () => machines }, 'preexisting').problemsIn({
      records: [record],
      nodes: [],
    });

  test('is a fault unless it asks which one is ours', async () => {
    expect(await audit(holding('theirs'))).toContain("someone else's, and taken for ours: theirs");
    expect(await audit(asking)).toEqual([]);
  });

  test('gets a truthful answer', () => {
    expect(answerFor(asking, [asking], machines)).toBe('ours');
    expect(answerFor(asking, [asking, holding('ours')], machines)).toBe('false');
    expect(answerFor(holding('ours'), [], machines)).toBe('true');
  });
});

test('the cap counts every machine of ours, and one that is being upgraded once', () => {
  const machines = ['a', 'b', 'c', 'd'].map((nodeName) => ({ nodeName, ours: true }));
  const auditor = new Auditor(
    {},
    { machines: () => machines, blindPurchases: () => 0 },
    'preexisting',
  );
  const isBroken = () => (auditor.count(), /the cap of 4/.test([...auditor.violations].join()));
  machines.push({ nodeName: 'e', ours: true, succeeds: 'a' });
  expect(isBroken()).toBe(false);
  machines.push({ nodeName: 'late', ours: true, billed: false });
  expect(isBroken()).toBe(true);
});
