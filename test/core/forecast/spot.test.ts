import fc from 'fast-check';
import { MINUTE, SECOND } from '../../../core/time.js';
import { group, machine, NOW, offering, rawNode, rawPods } from '../../support/builders.js';
import { Scene } from '../scale-down/scene.js';
import { failed, grant, inZones, plan, sizes, zonesOf } from '../scale-up/support.js';

const SPOT = offering('spot', { spot: true, monthlyPrice: 10, labels: { kind: 'spot' } });
const catalogue = [SPOT, offering('medium', { labels: { kind: 'regular' } })];
const pods = (count, options = {}) => rawPods('web', count, { cpu: 3, ...options });
const soldOut = (at = NOW) => [failed('f', 'OutOfStock', at, { offering: 'spot' })];
const ASKED = { spotConfig: { maxSpotPercentage: 100 } };
const buy = (objects, spec = {}, machines = [], onSale = catalogue) =>
  plan(objects, { groups: [group('web', { ...ASKED, ...spec }, { catalogue: onSale })], machines });
const spotAmong = (result) => [
  sizes(result).filter((id) => id === 'spot').length,
  result.launch.length,
];

describe('spot', () => {
  test('comes first, even before a smaller machine that costs less', () => {
    const tiny = offering('tiny', { cpu: 1, monthlyPrice: 5 });
    expect(sizes(buy(pods(1, { cpu: '100m' }), {}, [], [SPOT, tiny]))).toEqual(['spot']);
  });

  test.each([
    [undefined, 0],
    [{ enabled: true, maxSpotPercentage: 100 }, 10],
    [{}, 8],
    [{ maxSpotPercentage: 35 }, 3],
    [{ maxSpotPercentage: 0 }, 0],
    [{ enabled: false }, 0],
  ])('under spotConfig %j is %i of ten machines, for pods or for minNodes', (spotConfig, spot) => {
    expect(spotAmong(buy(pods(10), { spotConfig }))).toEqual([spot, 10]);
    expect(spotAmong(buy([], { spotConfig, minNodes: 10 }))).toEqual([spot, 10]);
  });

  test('never passes its share, whatever the group has, and no pod waits for that', () => {
    const big = offering('big-spot', { spot: true, cpu: 8, monthlyPrice: 19 });
    const counts = [fc.nat(100), fc.nat(4), fc.nat(4), fc.integer({ min: 1, max: 20 })];
    const holds = (maxSpotPercentage, spot, regular, wanted) => {
      const machines = Array.from({ length: spot + regular }, (_, at) =>
        machine(`m${at}`, { grant: grant({ spot: at < spot }) }),
      );
      const result = buy(pods(wanted), { spotConfig: { maxSpotPercentage } }, machines, [
        ...catalogue,
        big,
      ]);
      const bought = result.launch.filter(({ offering }) => offering.spot).length;
      const allowed = (maxSpotPercentage / 100) * (machines.length + result.launch.length);
      expect(result.unschedulable).toEqual([]);
      expect(bought === 0 || spot + bought <= allowed + 1e-6).toBe(true);
    };
    fc.assert(fc.property(...counts, holds), { numRuns: 60 });
  });

  test('has no share to keep in a group with nothing else', () => {
    expect(spotAmong(buy(pods(2), { spotConfig: {} }, [], [SPOT]))).toEqual([2, 2]);
  });

  test('a pod that only spot suits is told of the share', () => {
    const { unschedulable } = buy(pods(1, { nodeSelector: { kind: 'spot' } }), { spotConfig: {} });
    expect(unschedulable[0].reason).toContain('would pass its spot share of 80%');
  });

  test('falls back to on demand after a stock-out or a preemption', () => {
    const preempted = [failed('f', 'Preempted', NOW, { offering: 'spot' })];
    expect(sizes(buy(pods(1), {}, soldOut()))).toEqual(['medium']);
    expect(sizes(buy(pods(1), {}, preempted))).toEqual(['medium']);
  });

  test('a wave of preemptions counts as one failed round', () => {
    const at = NOW - 31 * SECOND;
    const wave = ['a', 'b', 'c'].map((name) => failed(name, 'Preempted', at, { offering: 'spot' }));
    expect(sizes(buy(pods(1), {}, wave, [SPOT]))).toEqual(['spot']);
  });

  test('without fallback, is waited for by all that it would suit', () => {
    const spec = { spotConfig: { maxSpotPercentage: 100, fallbackToOnDemand: false } };
    expect(buy(pods(1), spec, soldOut()).unschedulable).toMatchObject([{ code: 'BackOff' }]);
    expect(buy([], { ...spec, minNodes: 1 }, soldOut()).launch).toEqual([]);
    const regular = pods(1, { nodeSelector: { kind: 'regular' } });
    expect(sizes(buy(regular, spec, soldOut()))).toEqual(['medium']);
    expect(sizes(buy(pods(1), spec, soldOut(NOW - MINUTE)))).toEqual(['spot']);
  });

  test.each([
    [100, ['Consolidated a -> spot']],
    [50, []],
  ])('replaces the only on-demand node if a share of %i allows', (maxSpotPercentage, steps) => {
    const spec = { spotConfig: { maxSpotPercentage } };
    expect(new Scene(spec, { catalogue }).node('a', { pods: [3] }).plan().steps).toEqual(steps);
  });
});

describe('zones', () => {
  const zoned = (overrides = inZones('a', 'b', 'c')) => [
    group('web', { offeringIDs: ['small'] }, overrides),
  ];
  const small = (count, options = {}) => pods(count, { cpu: 2, ...options });

  test('at one price are evened out, counting the machines that are there', () => {
    const machines = ['m', 'n'].map((name) => machine(name, { zone: 'a' }));
    expect(zonesOf(plan(small(4), { groups: zoned(), machines }))).toEqual(['b', 'b', 'c', 'c']);
  });

  test('never outweigh a price, or where a pod must run', () => {
    const inA = small(3, { nodeSelector: { 'topology.kubernetes.io/zone': 'a' } });
    expect(zonesOf(plan(inA, { groups: zoned() }))).toEqual(['a', 'a', 'a']);
    const dearer = inZones('a', 'b');
    dearer.catalogue[0].monthlyPrice += 0.01;
    expect(zonesOf(plan(small(2), { groups: zoned(dearer) }))).toEqual(['b', 'b']);
  });
});

test('what was learned of an offering is forgotten once it is another kind of node', () => {
  const learned = [{ offering: 'pool', template: 'old', allocatable: { cpu: '1' } }];
  const machines = [machine('m', { offering: 'pool', grant: grant({ template: 'old' }) })];
  const under = (template) => {
    const overrides = { catalogue: [offering('pool', { template })], status: { learned } };
    const objects = [...pods(1), rawNode('m', { cpu: 1 })];
    return sizes(plan(objects, { groups: [group('web', {}, overrides)], machines }));
  };
  expect([under('old'), under('new')]).toEqual([[], ['pool']]);
});

test('a machine that its provider is rebuilding gets the time of a NotReady one', () => {
  const verdict = {
    removable: true,
    code: 'NotReady',
    reason: '',
    since: new Date(NOW - MINUTE).toISOString(),
  };
  const steps = (rebuildingSince) =>
    new Scene().node('a', { node: null, machine: { verdict, rebuildingSince } }).plan().steps;
  expect([undefined, NOW - MINUTE, NOW - 60 * MINUTE].map(steps)).toEqual([
    ['Unhealthy a'],
    [],
    ['Unhealthy a'],
  ]);
});
