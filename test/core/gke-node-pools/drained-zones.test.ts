import { group, offering, rawNode, rawPods } from '../../support/builders.js';
import { plan, sizes } from '../scale-up/support.js';

const inPool = (pool) => ({ 'cloud.google.com/gke-nodepool': pool });
const onSale = (pool, monthlyPrice) => offering(pool, { monthlyPrice, labels: inPool(pool) });
const drained = rawNode('old', {
  labels: inPool('cheap'),
  annotations: { 'autoscaler.vpsie.com/pool-drain': 'default/cheap' },
  unschedulable: true,
});
const buy = (catalogue) =>
  plan([drained, ...rawPods('web', 1)], { groups: [group('web', {}, { catalogue })] });

test('a NodeGroup buys from another pool while one is drained', () => {
  expect(sizes(buy([onSale('cheap', 10), onSale('dear', 20)]))).toEqual(['dear']);
});

test('with no other pool it waits, and says why', () => {
  const result = buy([onSale('cheap', 10)]);
  expect(sizes(result)).toEqual([]);
  expect(result.unschedulable[0].reason).toContain('cheap is being drained');
});
