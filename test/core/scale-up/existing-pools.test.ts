import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { HOUR, SECOND } from '../../../core/time.js';
import { fleet, group, machine, NOW, offering, rawPods } from '../../support/builders.js';
import { Scene } from '../scale-down/scene.js';

const existing = (id, fields) => offering(id, { ownPool: true, ...fields });
const unmade = (id, fields) => existing(id, { needsPool: true, ...fields });

function bought(catalogue, pods, { spec = {}, machines = [], now = NOW } = {}) {
  const groups = [group('web', spec, { catalogue })];
  const world = { cluster: toCluster(pods), fleet: fleet({ groups, machines }), now };
  return planPurchases(world).launch.map((one) => one.offering.id);
}

const onePod = rawPods('web', 1, { cpu: '3' });

test.each([
  [44, 'old'],
  [50, 'new'],
])('beside a new pool at 40, an existing one at %i leaves the choice at %s', (price, id) => {
  const catalogue = [existing('old', { monthlyPrice: price }), unmade('new', { monthlyPrice: 40 })];
  expect(bought(catalogue, onePod)).toEqual([id]);
  expect(bought(catalogue, [], { spec: { minNodes: 1 } })).toEqual([id]);
});

test('a pod that no existing pool can run gets a new one', () => {
  expect(bought([existing('old', { cpu: 2 }), unmade('new', {})], onePod)).toEqual(['new']);
});

test('an existing on-demand pool does not displace the Spot that the group asks for', () => {
  const catalogue = [existing('old', {}), unmade('new', { monthlyPrice: 39, spot: true })];
  const spec = { spotConfig: { maxSpotPercentage: 100 } };
  expect(bought(catalogue, onePod, { spec })).toEqual(['new']);
});

test('a burst does not open a second pool to save a little', () => {
  const catalogue = [unmade('small', { cpu: 4, monthlyPrice: 41 }), unmade('large', { cpu: 8 })];
  const ids = bought(catalogue, rawPods('web', 21, { cpu: '4' }));
  expect(new Set(ids)).toEqual(new Set(['large']));
});

test('a pool that another machine is waiting for counts as existing', () => {
  const catalogue = [unmade('begun', { monthlyPrice: 44 }), unmade('new', { monthlyPrice: 40 })];
  const machines = [machine('first', { offering: 'begun', state: 'arriving' })];
  expect(bought(catalogue, rawPods('web', 2, { cpu: '3' }), { machines })).toEqual(['begun']);
});

test('a family that is over its quota gets no new pool while another family will do', () => {
  const catalogue = ['a', 'b'].flatMap((zone) => [
    existing('n2-4', { zone, machineType: 'n2-4' }),
    unmade('n2-8', { zone, machineType: 'n2-8', monthlyPrice: 41 }),
    unmade('e2-4', { zone, machineType: 'e2-4', monthlyPrice: 60 }),
  ]);
  const failure = { code: 'OverQuota', at: NOW - SECOND };
  const failed = {
    offering: 'n2-4',
    zone: 'a',
    state: 'gone',
    createdAt: NOW - 2 * SECOND,
    failure,
  };
  const machines = [machine('failed', failed)];
  expect(bought(catalogue, onePod, { machines })).toEqual(['e2-4']);
  expect(bought(catalogue, onePod, { machines, now: NOW + 2 * HOUR })).toEqual(['n2-4']);
});

test('consolidation later moves the pods to the cheaper pool that they did not wait for', () => {
  const catalogue = [
    existing('medium', { monthlyPrice: 400 }),
    unmade('new', { monthlyPrice: 340 }),
  ];
  expect(bought(catalogue, onePod)).toEqual(['medium']);
  const scene = new Scene({}, { catalogue }).node('a', {
    pods: [3],
    machine: { monthlyPrice: 400 },
  });
  expect(scene.plan().steps).toEqual(['Consolidated a -> new']);
});
