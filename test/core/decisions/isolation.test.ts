import { resolveGroup } from '../../../core/groups/resolve.js';
import { blockedCondition } from '../../../core/decisions/blocked-groups.js';
import { preview } from '../../../core/decisions/preview.js';
import { isolatingFaults } from '../../../core/decisions/isolation.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { planRemovals } from '../../../core/scale-down/plan-removals.js';
import { group, machine, offering, rawNode, rawPod, rawPods } from '../../support/builders.js';
import { nodeGroup } from '../../support/records.js';
import { worldOf } from '../scale-up/support.js';

const plan = isolatingFaults(planPurchases);
const buyers = ({ launch }) => launch.map((one) => one.group);
const unreadable = { headroom: { pods: [{ count: 1, requests: { cpu: 'lots' } }] } };

test('a group that the planner fails on is left out, and another takes its pods', () => {
  const groups = [group('a', { priority: 9, ...unreadable }), group('b'), group('c', unreadable)];
  const result = plan(worldOf(rawPods('web', 1), { groups }));
  expect(buyers(result)).toEqual(['kube-system/b']);
  expect(result.faults.map((fault) => fault.group)).toEqual(['kube-system/a', 'kube-system/c']);
  expect(groups.map((one) => blockedCondition(one, { ...result, refusals: [] }))).toMatchObject([
    { holds: true, reason: 'PlanningFailed', message: expect.stringContaining('"lots"') },
    undefined,
    { holds: true },
  ]);
});

test('the machines of such a group stay, and count against the caps', () => {
  const groups = [group('web', unreadable), group('other', { minNodes: 2 })];
  const world = worldOf([rawNode('n')], { groups, machines: [machine('n')], limits: { nodes: 2 } });
  expect(buyers(plan(world))).toEqual(['kube-system/other']);
  expect(isolatingFaults(planRemovals)({ ...world, ignoreWaits: true }).actions).toEqual([]);
});

test('a kind of pod that the planner fails on keeps no other pod waiting', () => {
  const world = worldOf([...rawPods('web', 2), rawPod('odd', { cpu: '123m' })]);
  const result = isolatingFaults((input) => {
    if (input.cluster.pods.some(({ name }) => name === 'odd')) throw new Error('a bug');
    return planPurchases(input);
  })(world);
  expect(result.launch.flatMap(({ pods }) => pods.map(({ name }) => name))).toEqual([
    'web-0',
    'web-1',
  ]);
  expect(result.faults).toEqual([
    { shape: world.cluster.pods[2].shape.id, message: 'Planning for it failed: a bug' },
  ]);
});

test('a failure that no group or pod causes is not hidden', () => {
  const broken = isolatingFaults(() => {
    throw new Error('a bug');
  });
  expect(() => broken(worldOf(rawPods('web', 1)))).toThrow('a bug');
});

test.each(['1e1000', '1e999', '9e30'])('a headroom of %s is an error of its own group', (cpu) => {
  const spec = { priority: 9, headroom: { pods: [{ count: 1, requests: { cpu } }] } };
  const catalogue = { location: {}, offerings: [offering('small')] };
  const bad = resolveGroup(nodeGroup(spec), { catalogue, defaultSizes: {}, stopped: false });
  expect(bad.problem.message).toBe('spec.headroom.pods.0.requests.cpu: is too large');
  expect(buyers(plan(worldOf(rawPods('web', 1), { groups: [bad, group()] })))).toEqual([
    'kube-system/web',
  ]);
});

test.each(['1e999', '9e30'])('a pod that asks for %s cores keeps no other waiting', (cpu) => {
  const result = plan(worldOf([rawPod('huge', { cpu }), ...rawPods('web', 1)]));
  expect(result.launch.flatMap(({ pods }) => pods.map(({ name }) => name))).toEqual(['web-0']);
  expect(result.unschedulable).toMatchObject([{ code: 'TooLarge' }]);
});

test('a group that is no longer blocked says so', () => {
  const status = { conditions: [{ type: 'ScaleUpBlocked', status: 'True' }] };
  const full = group('web', { maxNodes: 1 }, { status });
  const findingFor = (pods) =>
    blockedCondition(full, { ...plan(worldOf(pods, { groups: [full] })), refusals: [] });
  expect(findingFor(rawPods('web', 2, { cpu: 8 }))).toMatchObject({
    holds: true,
    reason: 'CapacityLimitReached',
    message: 'kube-system/web is at its cap of 1 node',
  });
  expect(findingFor([])).toMatchObject({ holds: false });
});

test('a preview of removals counts the purchases that were just planned against the caps', () => {
  const groups = [group('web', { offeringIDs: ['large'], maxNodes: 2 })];
  const objects = [
    rawNode('n'),
    rawPod('db', { nodeName: 'n', cpu: 3 }),
    rawPod('new', { cpu: 8 }),
  ];
  const world = worldOf(objects, { groups, machines: [machine('n')] });
  const { launch, removals } = preview(world);
  expect(planRemovals({ ...world, ignoreWaits: true }).actions[0].launch).toHaveLength(1);
  expect([launch.length, removals.actions]).toEqual([1, []]);
});
