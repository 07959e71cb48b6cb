import { Annotation, TaintKey } from '../../../core/api/names.js';
import { planHoldRelease } from '../../../core/scale-up/hold-release.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { group, NOW, offering, rawNode, rawPod, rawPods } from '../../support/builders.js';
import {
  HOST,
  prefersAway,
  prefersNear,
  prefersNodes,
  prefersSpread,
  spreadOver,
  ZONE,
} from '../../support/constraints.js';
import { failed, granted, inZones, plan, sizes, worldOf, zonesOf } from './support.js';

const zoned = (spec = {}) => ({ groups: [group('web', spec, inZones('a', 'b', 'c'))] });
const podCounts = ({ launch }) => launch.map(({ pods }) => pods.length).sort();
const spread = rawPods('web', 3, prefersSpread(ZONE, 'web'));

describe('a preference about other pods', () => {
  test('a soft spread gets a machine in each zone, and the plan says what that costs', () => {
    const result = plan(spread, zoned());
    expect(zonesOf(result)).toEqual(['a', 'b', 'c']);
    expect(result.launch[0].reason).toBe(
      'bought for 1 pod of default/web; ScheduleAnyway spread added 40.00 a month to the plan',
    );
    expect(result.launch.every(({ hold }) => hold)).toBe(true);
  });

  test('a group that opts out buys the cheapest', () => {
    expect(sizes(plan(spread, zoned({ preferencePolicy: 'Ignore' })))).toEqual(['small']);
  });

  test('machines on their way are not bought again', () => {
    const machines = granted(plan(spread, zoned()));
    const again = plan(spread, { ...zoned(), machines });
    expect(again.launch).toEqual([]);
    expect(new Set(again.waiting.map(({ on }) => on)).size).toBe(3);
  });

  test('replicas that come later do not settle for the machine that is on its way', () => {
    const machines = granted(plan(spread.slice(0, 1), zoned()));
    expect(zonesOf(plan(spread, { ...zoned(), machines }))).toEqual(['b', 'c']);
  });

  test('nothing is bought for a pod that the scheduler will put on a ready node', () => {
    expect(plan([rawNode('n1', { zone: 'a' }), ...spread], zoned()).launch).toEqual([]);
  });

  test('only the preference that cannot be met is relaxed', () => {
    const [byZone, byHost] = [ZONE, HOST].map(
      (key) => prefersAway(key, 'web').affinity.podAntiAffinity,
    );
    const terms = [byZone, byHost].flatMap(
      (one) => one.preferredDuringSchedulingIgnoredDuringExecution,
    );
    const affinity = {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms },
    };
    const result = plan(rawPods('web', 5, { affinity }), zoned());
    expect(podCounts(result)).toEqual([1, 1, 1, 1, 1]);
    expect(new Set(zonesOf(result)).size).toBe(3);
  });

  test('a pod is bought for beside the pending pod that it prefers', () => {
    const cache = rawPods('cache', 1, { cpu: 2, nodeSelector: { [ZONE]: 'c' } });
    const web = rawPods('web', 1, { cpu: 2, ...prefersNear(ZONE, 'cache') });
    expect(zonesOf(plan([...cache, ...web], zoned()))).toEqual(['c', 'c']);
  });

  test('a preference for pods that do not exist is dropped', () => {
    const result = plan(rawPods('web', 2, prefersNear(HOST, 'nobody')));
    expect([sizes(result), result.unschedulable]).toEqual([['small'], []]);
  });

  test('under a cap, no pod goes without a machine for the sake of a preference', () => {
    const pods = rawPods('web', 8, { cpu: 2, ...prefersAway(HOST, 'web') });
    const result = plan(pods, { groups: [group('web', { maxNodes: 2 })] });
    expect([sizes(result), result.unschedulable]).toEqual([['large', 'large'], []]);
  });

  test('under a cap, pods that prefer a node each share the machines evenly', () => {
    const pods = rawPods('web', 9, { cpu: 1, ...prefersAway(HOST, 'web') });
    expect(podCounts(plan(pods, { groups: [group('web', { maxNodes: 3 })] }))).toEqual([3, 3, 3]);
  });

  test('a node stays held while a pod that prefers another machine could take its room', () => {
    const [first, ...rest] = granted(plan(spread, zoned()));
    const node = rawNode('n1', {
      zone: first.zone,
      taints: [{ key: TaintKey.hold, value: 'n1', effect: 'NoSchedule' }],
      annotations: { [Annotation.holdUntil]: toTimestamp(NOW + MINUTE) },
    });
    const machines = [{ ...first, state: 'serving', nodeName: 'n1' }, ...rest];
    const bound = rawPod('web-0', {
      labels: { app: 'web' },
      nodeName: 'n1',
      ...prefersSpread(ZONE, 'web'),
    });
    const released = (pods) =>
      planHoldRelease(worldOf([node, bound, ...pods], { ...zoned(), machines })).release;
    expect(released(spread.slice(1))).toEqual([]);
    expect(released([])).toEqual([{ node: 'n1', nominate: [] }]);
  });
});

describe('a preference about nodes', () => {
  const catalogue = ['plain', 'fast', 'faster'].map((id, at) =>
    offering(id, { monthlyPrice: 40 + at, labels: { disk: id } }),
  );
  const groups = [group('web', {}, { catalogue })];
  const choice = (terms, overrides = {}) =>
    sizes(plan([rawPod('web', prefersNodes(...terms))], { groups, ...overrides }));

  test('the heaviest term that can be met wins', () => {
    expect(
      choice([
        [10, 'disk', 'fast'],
        [90, 'disk', 'faster'],
      ]),
    ).toEqual(['faster']);
    expect(
      choice([
        [10, 'disk', 'fast'],
        [90, 'disk', 'unsold'],
      ]),
    ).toEqual(['fast']);
    expect(choice([[90, 'disk', 'unsold']])).toEqual(['plain']);
  });

  test('a size that has just failed is not tried again for it', () => {
    const machines = [failed('m1', 'OutOfStock', NOW - 2 * MINUTE, { offering: 'fast' })];
    expect(choice([[10, 'disk', 'fast']], { machines })).toEqual(['plain']);
  });

  test('it does not narrow the zones that a required spread counts', () => {
    const pods = rawPods('web', 3, { ...prefersNodes([1, ZONE, 'a']), ...spreadOver(ZONE, 'web') });
    const full = ['a', 'b', 'c'].map((zone) => rawNode(zone, { zone, cpu: 0 }));
    expect(zonesOf(plan([...full, ...pods], zoned()))).toEqual(['a', 'b', 'c']);
  });

  test.each([prefersSpread, spreadOver])(
    'it holds in the zones that sell it, and yields to a spread in the others',
    (rule) => {
      const fast = offering('fast', {
        cpu: 2,
        zone: 'b',
        monthlyPrice: 30,
        labels: { disk: 'fast' },
      });
      const all = [group('web', {}, { catalogue: [...inZones('a', 'b', 'c').catalogue, fast] })];
      const pods = rawPods('web', 6, {
        cpu: 1,
        ...prefersNodes([1, 'disk', 'fast']),
        ...rule(ZONE, 'web'),
      });
      const bought = plan(pods, { groups: all }).launch.map(
        ({ offering: { id, zone } }) => `${id} ${zone}`,
      );
      expect(bought.sort()).toEqual(['fast b', 'small a', 'small c']);
    },
  );

  test('a PreferNoSchedule taint is avoided, unless it is tolerated or there is nothing else', () => {
    const taints = [{ key: 'batch', effect: 'PreferNoSchedule' }];
    const tainted = group(
      'batch',
      { taints },
      { catalogue: [offering('cheap', { monthlyPrice: 5 })] },
    );
    const groupOf = (options, all) =>
      plan([rawPod('web', options)], { groups: all }).launch[0].group;
    expect(groupOf({}, [tainted, group()])).toBe('kube-system/web');
    expect(groupOf({ tolerations: [{ key: 'batch' }] }, [tainted, group()])).toBe(tainted.key);
    expect(groupOf({}, [tainted])).toBe(tainted.key);
  });
});
