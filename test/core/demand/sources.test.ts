import { group, machine, rawNode, rawPod, rawPods } from '../../support/builders.js';
import { granted, inZones, plan, sizes, zonesOf } from '../scale-up/support.js';

const taint = (key) => ({ key, effect: 'NoSchedule' });
const only = (spec, overrides = {}) => ({ groups: [group('web', spec, overrides)] });
const big = rawPod('big', { cpu: 3 });

describe('a minimum size', () => {
  test('is met with the cheapest size, or the preferred one, across zones', () => {
    const { launch } = plan([], { ...only({ minNodes: 3 }), machines: [machine('n')] });
    const each = { offering: { id: 'small' }, reason: 'to reach minNodes 3', hold: false };
    expect(launch).toMatchObject([each, each]);
    expect(sizes(plan([], only({ minNodes: 1, preferredInstanceType: 'large' })))).toEqual([
      'large',
    ]);
    expect(zonesOf(plan([], only({ minNodes: 3 }, inZones('a', 'b'))))).toEqual(['a', 'a', 'b']);
  });

  test('counts machines bought for pods', () => {
    expect(sizes(plan([big], only({ minNodes: 2 })))).toEqual(['medium', 'small']);
  });

  test('buys machines that pending pods can use', () => {
    expect(plan(rawPods('a', 3, { cpu: 2 }), only({ minNodes: 3 })).monthlyCost).toBe(60);
  });

  test('is met while scale-up is off, and not while the group is halted', () => {
    const spec = { minNodes: 1, scaleUpPolicy: { enabled: false } };
    expect(sizes(plan([big], only(spec)))).toEqual(['small']);
    expect(
      plan([big], only(spec, { halted: { code: 'Paused', reason: 'is paused' } })).launch,
    ).toEqual([]);
  });

  test('that is a pin is met exactly, in sizes that suit the pods', () => {
    const result = plan(rawPods('a', 3, { cpu: 7 }), only({ replicas: 2 }));
    expect(sizes(result)).toEqual(['large', 'large']);
    expect(result.unschedulable).toMatchObject([{ code: 'Pinned' }]);
  });
});

describe('headroom', () => {
  const spare = only({
    headroom: { pods: [{ count: 2, requests: { cpu: 2 } }] },
    taints: [taint('k')],
  });

  test('is bought in its own group, once', () => {
    const result = plan([rawNode('foreign')], spare);
    expect(result.launch).toMatchObject([
      { reason: 'to keep headroom', pods: [], offering: { id: 'medium' } },
    ]);
    expect(plan([], { ...spare, machines: granted(result) }).launch).toEqual([]);
  });

  test('gives way to a pod, and is bought back', () => {
    const pod = rawPod('a', { cpu: 2, tolerations: [{ operator: 'Exists' }] });
    const result = plan([pod, rawNode('n')], { ...spare, machines: [machine('n')] });
    expect(result).toMatchObject({
      waiting: [{ on: 'n' }],
      launch: [{ offering: { id: 'small' } }],
    });
  });

  test('can be a share of what the group runs', () => {
    const objects = [rawNode('n'), ...rawPods('a', 4, { cpu: 1, nodeName: 'n' })];
    const result = plan(objects, {
      ...only({ headroom: { percent: 50 } }),
      machines: [machine('n')],
    });
    expect(sizes(result)).toEqual(['small']);
  });

  test('that cannot be had is reported', () => {
    const { capped } = plan([], only({ headroom: { pods: [{ count: 1, requests: { cpu: 9 } }] } }));
    expect(capped[0].reason).toMatch(/headroom is short: needs 9 of cpu/);
  });
});
