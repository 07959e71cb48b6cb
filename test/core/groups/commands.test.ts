import { resultOfCommand, journalWith, withSpecPatch } from '../../../core/groups/commands.js';
import { NOW } from '../../support/builders.js';

const spec = { minNodes: 1, maxNodes: 5, replicas: 2 };
const effect = (name, payload, status = {}) =>
  resultOfCommand({ name, payload }, { key: 'default/web', spec, status }, NOW);

test.each([
  ['resize', 5, { ...spec, replicas: 5 }],
  ['resize', 'auto', { minNodes: 1, maxNodes: 5 }],
  ['resize', { maxNodes: 9 }, { ...spec, maxNodes: 9 }],
  ['pause', undefined, { ...spec, paused: true }],
  ['resume', {}, { ...spec, paused: false }],
])('%s with %j', (name, payload, expected) => {
  expect(withSpecPatch(spec, effect(name, payload).spec)).toEqual(expected);
});

test.each([
  ['resize', 6, /outside minNodes 1 and maxNodes 5/],
  ['resize', 2.5, /it got 2.5/],
  ['resize', {}, /it got {}/],
  ['resize', { minNodes: 6 }, /above maxNodes 5/],
  ['resize', { minNodes: 1, max: 3 }, /takes a size/],
  ['pause', false, /takes no input/],
  ['approve', undefined, /no proposal/],
])('%s with %j is refused', (name, payload, message) => {
  expect(() => effect(name, payload)).toThrow(message);
});

test('an approval that names another proposal is refused', () => {
  expect(() => effect('approve', 'old', { proposal: { id: 'new' } })).toThrow('"new"');
  expect(
    effect('approve', 'new', { proposal: { id: 'new' } }).status.proposal.approvedAt,
  ).toBeDefined();
});

describe('the journal', () => {
  const note = (journal, number, chain = 'a', payload = number) =>
    journalWith(journal, { name: 'resize', payload }, { chain, number });
  const twelve = Array.from({ length: 12 }, (_, i) => i + 1).reduce(
    (all, n) => note(all, n),
    'junk',
  );

  test('turns away what a reset delivers again, however old', () => {
    expect([1, 7, 12].map((number) => note(twelve, number))).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('knows the commands that a reset delivers in another order, and counts their repeats', () => {
    const waiting = (journal, number, payload, repeats = 0) =>
      journalWith(
        journal,
        { name: 'resize', payload },
        { chain: 'a', number, among: { first: 1, last: 4, repeats } },
      );
    const journal = waiting(waiting(waiting(undefined, 1, 5), 2, 7), 3, 5, 1);
    expect(JSON.parse(journal).applied).toHaveLength(3);
    const replayed = [waiting(journal, 1, 7), waiting(journal, 2, 5), waiting(journal, 3, 5, 1)];
    expect(replayed).toEqual([undefined, undefined, undefined]);
    expect(waiting(journal, 4, 5, 2)).toBeDefined();
  });

  test('lets in the next command, another one under a used number, and a new workflow', () => {
    expect([note(twelve, 13), note(twelve, 12, 'a', 99), note(twelve, 1, 'b')]).not.toContain(
      undefined,
    );
  });
});
