import { toOfferings } from '../../../core/manifests/offerings.js';
import { toScenario } from '../../../core/manifests/scenario.js';
import { toWorld } from '../../../core/manifests/world.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { NOW, rawNode, rawPod } from '../../support/builders.js';
import { allocated, claim, deviceClass, DRIVER, fromTemplate } from '../../support/devices.js';
import { slice, template, want } from '../../support/devices.js';
import { sizes } from '../scale-up/support.js';

const toDocument = (value) => ({ value, placeOf: () => 'input' });
const sizeWith = (devices) => ({
  id: 'gpu',
  monthlyPrice: 100,
  allocatable: { cpu: 8, memory: '32Gi' },
  devices,
});
const offerings = toOfferings([toDocument([sizeWith([{ driver: DRIVER, count: 2 }])])]);
const GROUP = {
  apiVersion: 'autoscaler.vpsie.com/v1alpha1',
  kind: 'NodeGroup',
  metadata: { name: 'gpus' },
  spec: { minNodes: 0, maxNodes: 10 },
};
const workload = (kind, name, spec, claims = 'gpu') => ({
  apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
  kind,
  metadata: { name },
  spec: { ...spec, template: { spec: { containers: [{ name: 'app' }], ...fromTemplate(claims) } } },
});
const inputOf = (objects) => ({
  documents: [GROUP, deviceClass(), template('gpu'), ...objects].map(toDocument),
  offerings,
});
const worldOf = (...objects) => ({ ...toWorld({ ...inputOf(objects), now: NOW }), now: NOW });

test('the templates of Deployments and Jobs are priced, and a bad one stops only its own pods', () => {
  const plan = planPurchases(
    worldOf(
      workload('Deployment', 'serve', { replicas: 3 }),
      workload('Job', 'train', { parallelism: 3 }),
      template('bad', [want(1, 'device.driver ==')]),
      workload('Deployment', 'broken', {}, 'bad'),
    ),
  );
  expect(sizes(plan)).toEqual(['gpu', 'gpu', 'gpu']);
  expect(plan.unschedulable).toMatchObject([{ pod: { name: 'broken-0' }, code: 'DeviceSelector' }]);
});

describe('a dump', () => {
  const status = { resourceClaimStatuses: [{ name: 'gpu', resourceClaimName: 'old-gpu' }] };
  const dump = (phase) => [
    rawNode('n'),
    slice('n', 2),
    rawPod('old', { nodeName: 'n', ...fromTemplate('gpu'), status: { ...status, phase } }),
    claim('old-gpu', [want()], allocated('n', [0], ['old'])),
    workload('Deployment', 'serve', { replicas: 2 }),
  ];

  test('has the devices of its running pods in use, and no others', () => {
    expect(sizes(planPurchases(worldOf(...dump('Running'))))).toEqual(['gpu']);
    expect(sizes(planPurchases(worldOf(...dump('Succeeded'))))).toEqual([]);
  });

  test('is said to lack its slices', () => {
    const objects = dump('Running').filter(({ kind }) => kind !== 'ResourceSlice');
    expect(worldOf(...objects).notes).toContainEqual(expect.stringContaining('no ResourceSlices'));
  });

  test("does not lend a pod's claim to the copies that a simulation makes of it", () => {
    const { workloads } = toScenario(inputOf(dump('Running')));
    const { pod } = workloads.find(({ key }) => key === 'default/old').create(1);
    expect(pod.generatedClaims).toBeUndefined();
  });
});

test('a mistake in the form of a claim or of declared devices names its place', () => {
  const misplaced = { ...template('a'), spec: { spec: { requests: [] } } };
  expect(() => worldOf(misplaced)).toThrow(
    /ResourceClaimTemplate default\/a.*spec\.spec\.requests/,
  );
  const untyped = sizeWith([{ driver: DRIVER, attributes: { model: {} } }]);
  expect(() => toOfferings([toDocument([untyped])])).toThrow(/model.*exactly one of int, bool/);
});
