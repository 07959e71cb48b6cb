import { whyDrainCannotFinish } from '../../../core/drain/can-finish.js';
import { candidatesOf } from '../../../core/scale-down/candidates.js';
import { drainSettings } from '../../../core/scale-down/settings.js';
import { simulateWorkloads } from '../../../core/forecast/cluster-forecast.js';
import { NOW, offering } from '../../support/builders.js';
import { allocated, claim, deviceClass, DRIVER, fromTemplate } from '../../support/devices.js';
import { sharing, slice, template, want } from '../../support/devices.js';
import { podBudget, Scene } from '../scale-down/scene.js';

const ONLY_MEDIUM = { catalogue: [offering('medium')] };
const own = (name) => ({
  ...fromTemplate('gpu'),
  status: { resourceClaimStatuses: [{ name: 'gpu', resourceClaimName: name }] },
});

/** Node a runs one pod with a device of its own. */
const oneOnA = (devices: number | object[] = 4, overrides = ONLY_MEDIUM) =>
  new Scene({}, overrides)
    .node('a', { pods: [own('a-0')] })
    .add(deviceClass(), template('gpu'), slice('a', devices))
    .add(claim('a-0', [want()], allocated('a', [0], ['a-0'])));

/** Node a runs two pods that share a device, and b has a free one. */
const sharedOnA = (holders = ['a-0', 'a-1']) =>
  new Scene({}, ONLY_MEDIUM)
    .node('a', { pods: Array(2).fill({ labels: { app: 'team' }, ...sharing('team') }) })
    .foreign('b')
    .add(deviceClass(), slice('a', 4), slice('b', 1))
    .add(claim('team', [want()], allocated('a', [0], holders)));

test('a pod moves only to a node that has a free device for it', () => {
  expect(oneOnA().foreign('b').add(slice('b', 1)).plan().steps).toEqual([
    expect.stringMatching(/ a$/),
  ]);
  const taken = claim('other', [want()], allocated('b', [0]));
  for (const objects of [[], [slice('b', 1), taken]]) {
    const plan = oneOnA()
      .foreign('b')
      .add(...objects)
      .plan();
    expect(plan.steps).toEqual([]);
    expect(plan.verdict('a').reason).toContain('no other node has free devices');
  }
});

test('a node is replaced by a cheaper size only if that has the devices', () => {
  const catalogue = [
    offering('tiny', { cpu: 1 }),
    offering('small', { cpu: 2, devices: [{ driver: DRIVER }] }),
    offering('medium'),
  ];
  expect(oneOnA(4, { catalogue }).plan().steps).toEqual([expect.stringMatching(/ a -> small$/)]);
});

test('a shared claim moves with all of its pods, and needs its devices once', () => {
  expect(sharedOnA().plan().steps).toEqual([expect.stringMatching(/ a$/)]);
});

test('a shared claim that something else holds keeps its pods where they are', () => {
  const plan = sharedOnA(['a-0', 'a-1', 'stranger']).plan();
  expect(plan.steps).toEqual([]);
  expect(plan.verdict('a').reason).toContain(
    'its ResourceClaim default/team has devices on node a',
  );
});

test('pods that share a claim stay if their budget would let only one of them go', () => {
  const scene = sharedOnA().add(podBudget('team', 1));
  expect(scene.plan().steps).toEqual([]);
  const { cluster } = scene.world();
  const rules = { now: NOW, settings: drainSettings({}), needsRoom: true };
  expect(whyDrainCannotFinish(cluster, [cluster.nodes[0]], rules)?.reason).toContain(
    'cannot all be evicted at once',
  );
});

test.each([
  [{ consumesCounters: [{ counterSet: 'gpu' }] }, 'partitionable devices'],
  [{ allowMultipleAllocations: true }, 'consumable capacity'],
  [{ bindingConditions: ['attached'] }, 'binding conditions'],
])('a device with %j keeps its node, and is named', (fields, words) => {
  const plan = oneOnA([fields, {}, {}, {}]).foreign('b').add(slice('b', 4)).plan();
  expect(plan.steps).toEqual([]);
  expect(plan.verdict('a')).toMatchObject({
    code: 'DeviceClaim',
    reason: expect.stringContaining(words),
  });
});

test('a pod whose template is gone could not come back, so its node is kept', () => {
  const scene = oneOnA().foreign('b').add(slice('b', 4));
  scene.objects = scene.objects.filter(({ kind }) => kind !== 'ResourceClaimTemplate');
  expect(scene.plan().verdict('a').reason).toContain(
    'ResourceClaimTemplate default/gpu does not exist',
  );
});

test("a node's utilization is that of its devices", () => {
  const loadWith = (count) => candidatesOf(simulateWorkloads(oneOnA(count).world()))[0].load;
  expect([loadWith(1), loadWith(4)]).toEqual([
    { cpu: 1, memory: 1 },
    { cpu: 0.25, memory: 0.25 },
  ]);
});
