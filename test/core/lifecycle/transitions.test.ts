import { asBought, recoverClaim } from '../../../core/lifecycle/transitions.js';
import { NOW } from '../../support/builders.js';
import { record } from '../../support/records.js';

test('a record that is restored without its status finds the machine that it had claimed', () => {
  const claimed = asBought(record('r', { phase: 'Provisioned' }), { nodeName: 'n1' });
  expect(recoverClaim({ ...claimed, status: undefined }, NOW)).toMatchObject({
    phase: 'Provisioned',
    hostname: 'n1',
  });
});

test('naming a Node in a new record claims nothing', () => {
  expect(recoverClaim(record('r', { spec: { nodeName: 'n1' } }), NOW)).toBeUndefined();
});
