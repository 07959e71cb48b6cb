import { pausedForTakeover } from '../../../core/migration/takeover-wait.js';
import { group } from '../../support/builders.js';
import { record } from '../../support/records.js';

const groups = ['web', 'other'].map((name) => group(name, {}, { key: `default/${name}` }));
const theirs = record('a', { phase: 'Ready', spec: { grant: undefined } });

test.each([
  ['no record of theirs holds nothing', [record('a')], {}, 0, []],
  ['at the start, every group waits', [theirs], {}, 0, ['default/web', 'default/other']],
  ['a takeover that is stuck holds its own group', [theirs], {}, 120_000, ['default/web']],
  [
    'and all, where a cap needs its price',
    [theirs],
    { monthlyCost: 500 },
    120_000,
    ['default/web', 'default/other'],
  ],
])('%s', (_, records, limits, uptime, held) => {
  const result = pausedForTakeover({ groups, limits }, records, uptime);
  expect(result.filter(({ halted }) => halted).map(({ key }) => key)).toEqual(held);
});
