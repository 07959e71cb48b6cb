import { group, offering } from '../../support/builders.js';
import {
  HOST,
  prefersAway,
  prefersNear,
  prefersNodes,
  prefersSpread,
  ZONE,
} from '../../support/constraints.js';
import { inZones } from '../scale-up/support.js';
import { leaving, Scene, sized } from './scene.js';

const web = (rule) => ({ labels: { app: 'web' }, cpu: '300m', ...rule });
const small = (zone) => ({ ...sized('small'), zone });
const pinned = { cpu: '200m', annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };

/** One small node for each entry, which is its zone and how many replicas it runs. */
function replicasOn(nodes, rule, spec = {}) {
  const scene = new Scene(spec, inZones('a', 'b', 'c'));
  nodes.forEach(([zone, count], at) =>
    scene.node(`n${at}`, {
      pods: Array(count).fill(web(rule)),
      machine: small(zone),
      node: { zone },
    }),
  );
  return scene;
}
const THREE_ZONES = [
  ['a', 1],
  ['b', 1],
  ['c', 1],
];

test.each([
  ['ScheduleAnyway spread', prefersSpread(ZONE, 'web')],
  ['ScheduleAnyway spread', prefersSpread(HOST, 'web')],
  ['preferred anti-affinity', prefersAway(ZONE, 'web')],
  ['preferred anti-affinity', prefersAway(HOST, 'web')],
])('a %s is not undone, and its cost is named', (words, rule) => {
  const { steps, verdicts } = replicasOn(THREE_ZONES, rule).plan({ ignoreWaits: true });
  expect(steps).toEqual([]);
  const reasons = verdicts.filter(({ code }) => code === 'Preference').map(({ reason }) => reason);
  const cost = expect.stringMatching(`^saving 20.00 a month would undo the ${words} of pod`);
  expect(reasons).toEqual([cost, cost]);
});

test('a group that opts out takes the saving', () => {
  const scene = replicasOn(THREE_ZONES, prefersSpread(ZONE, 'web'), { preferencePolicy: 'Ignore' });
  expect(scene.plan({ ignoreWaits: true }).steps).toHaveLength(2);
});

test('a move within a zone keeps a spread over zones', () => {
  const nodes = [
    ['a', 1],
    ['a', 1],
    ['b', 2],
    ['c', 2],
  ];
  expect(replicasOn(nodes, prefersSpread(ZONE, 'web')).plan().steps).toEqual(['Underused n0']);
});

test('an anti-affinity that is broken already gets no worse, but does not keep a node', () => {
  const scene = replicasOn(
    [
      ['a', 2],
      ['a', 2],
    ],
    prefersAway(HOST, 'web'),
  );
  expect(scene.plan().steps).toEqual([]);
  scene.node('other', { pods: [pinned], machine: small('a'), node: { zone: 'a' } });
  expect(scene.plan().steps).toEqual(['Underused n0']);
});

test('a pod is not moved beside one that prefers to avoid it', () => {
  const scene = new Scene()
    .node('n0', { pods: [web({})], machine: sized('small') })
    .node('n1', { pods: [{ ...pinned, ...prefersAway(HOST, 'web') }], machine: sized('small') });
  expect(scene.plan().steps).toEqual([]);
});

test('a pod is not moved away from one that prefers to be near it', () => {
  const follower = { ...pinned, cpu: '1900m', ...prefersNear(ZONE, 'web') };
  const scene = replicasOn([['a', 1]], {})
    .node('full', { pods: [follower], machine: small('a'), node: { zone: 'a' } })
    .node('roomy', { pods: [pinned], machine: small('b'), node: { zone: 'b' } });
  const { steps, verdict } = scene.plan();
  expect([steps, verdict('n0').code]).toEqual([[], 'Preference']);
});

describe('a preferred node affinity', () => {
  const catalogue = [
    offering('small', { cpu: 2 }),
    offering('fast', { cpu: 2, monthlyPrice: 35, labels: { disk: 'fast' } }),
    offering('medium', { monthlyPrice: 70, labels: { disk: 'fast' } }),
  ];
  const replaced = (labels) =>
    new Scene({}, { catalogue })
      .node('n0', {
        pods: [prefersNodes([1, 'disk', 'fast'])],
        machine: { monthlyPrice: 70 },
        node: { labels },
      })
      .plan({ ignoreWaits: true }).steps;

  test('is kept by a replacement', () => {
    expect(replaced({ disk: 'fast' })).toEqual(['Consolidated n0 -> fast']);
  });

  test('is not paid for if it does not hold now', () => {
    expect(replaced({})).toEqual(['Consolidated n0 -> small']);
  });
});

test("a pod is not moved under someone else's PreferNoSchedule taint", () => {
  const steps = (key) =>
    new Scene()
      .node('n0', { pods: [0.2], machine: sized('small') })
      .foreign('other', { node: { taints: [{ key, effect: 'PreferNoSchedule' }] } })
      .plan().steps;
  expect(steps('batch')).toEqual([]);
  expect(steps('autoscaler.vpsie.com/scale-in')).toEqual(['Underused n0']);
});

test('an expired node is replaced in its own zone, or in another if that is all there is', () => {
  const zonesBought = (...onSale) => {
    const scene = replicasOn(THREE_ZONES.toReversed(), prefersSpread(ZONE, 'web'));
    const spec = { disruption: { maxNodeAge: '1h' } };
    scene.fleet.groups = [group('web', spec, inZones(...onSale))];
    const [{ machines, launch }] = scene.plan().actions;
    return [machines[0].zone, ...launch.map(({ offering: { zone } }) => zone)];
  };
  expect(zonesBought('a', 'b', 'c')).toEqual(['c', 'c']);
  expect(zonesBought('a', 'b')).toEqual(['c', expect.stringMatching(/a|b/)]);
});

test('a drain evicts a pod with a preference before one that could take the room that it prefers', () => {
  const evictedUnder = (preferencePolicy) => {
    const pods = [{ cpu: 1, ...prefersNodes([1, ZONE, 'a']) }, { cpu: 1.5 }];
    return new Scene({ preferencePolicy })
      .node('n0', { pods, machine: leaving('Underused'), node: { zone: 'a' } })
      .foreign('near', { node: { zone: 'a', cpu: 2 } })
      .foreign('far', { node: { zone: 'b', cpu: 8 } })
      .drain('n0').evict;
  };
  expect(evictedUnder('Respect')).toEqual(['n0-0']);
  expect(evictedUnder('Ignore')).toEqual(['n0-1', 'n0-0']);
});
