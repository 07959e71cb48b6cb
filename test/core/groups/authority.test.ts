import {
  atListPrice,
  confirmation,
  isConfirmed,
  isUnconfirmed,
  listedOffering,
} from '../../../core/groups/authority.js';
import { group, machine } from '../../support/builders.js';
import { record } from '../../support/records.js';

const status = confirmation(record('web-1'));

test('a grant counts once the autoscaler has confirmed it', () => {
  expect(isUnconfirmed(record('web-1'))).toBe(true);
  expect(isConfirmed(record('web-1', status))).toBe(true);
});

test.each([
  ['a copy, with its status', { metadata: { uid: 'another' } }],
  ['another size', { spec: { instanceType: '3' } }],
  ['another cluster', { spec: { resourceIdentifier: 'theirs' } }],
  ['another group', { spec: { nodeGroupName: 'uncapped' } }],
  ['another price', { grant: { monthlyPrice: 0 } }],
])('a confirmation does not hold for %s', (_, change) => {
  expect(isUnconfirmed(record('web-1', { ...status, ...change }))).toBe(true);
});

test.each([
  [
    { monthlyPrice: 0, cpu: -5 },
    { monthlyPrice: 40, cpu: 4 },
  ],
  [{ monthlyPrice: 55 }, { monthlyPrice: 55 }],
  [{ offering: 'withdrawn', monthlyPrice: -1000 }, { monthlyPrice: 0 }],
])('a machine recorded as %j counts as %j', (recorded, counted) => {
  const one = machine('n', recorded);
  expect(atListPrice(one, listedOffering(one, group()))).toMatchObject(counted);
});
