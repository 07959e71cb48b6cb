import { digest } from '../../../core/digest.js';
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

const gke = { project: 'p', location: 'l', cluster: 'c' };

test.each([
  ['VPSie', { resourceIdentifier: 'ours' }],
  ['GKE', { resourceIdentifier: undefined, gke }],
])('a stored confirmation of a machine at %s still holds', (_, location) => {
  const { metadata, spec } = record('web-1', { spec: location });
  const { nodeGroupName, instanceType, resourceIdentifier, grant } = spec;
  const stored = [metadata.uid, [nodeGroupName, instanceType, resourceIdentifier, spec.gke, grant]];
  const granted = digest(JSON.stringify(stored));
  expect(isConfirmed({ metadata, spec, status: { granted } })).toBe(true);
});

test.each([
  ['a copy, with its status', { metadata: { uid: 'another' } }],
  ['another size', { spec: { instanceType: '3' } }],
  ['another cluster', { spec: { resourceIdentifier: 'theirs' } }],
  ['another provider', { spec: { gke } }],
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
