// A filter that is added to the list, with no other change, must be obeyed by every planner.
import { FILTERS } from '../../../core/scheduling/filters.js';
import { group, offering, rawPods } from '../../support/builders.js';
import { HOST, near } from '../../support/constraints.js';

const isNoisy = ({ labels }) => labels.noisy === 'true';

FILTERS.push(
  {
    name: 'Certified',
    scope: 'node',
    check: ({ labels }, { node }) =>
      labels.audited && !node.labels.certified ? 'NotCertified' : undefined,
  },
  {
    name: 'OneNoisyPod',
    scope: 'podsOnNode',
    check: (podClass, { pods }) =>
      isNoisy(podClass) && [...pods].some(isNoisy) ? 'Noisy' : undefined,
  },
);

// The planners read the list when they are loaded.
const { Simulation } = await import('../../../core/scheduling/simulation.js');
const { plan, sizes } = await import('../scale-up/support.js');
const { leaving, Scene } = await import('../scale-down/scene.js');

const certified = { labels: { certified: 'true' } };
const catalogue = [
  offering('small', { cpu: 2 }),
  offering('medium'),
  offering('large', { cpu: 8, ...certified }),
];
const groups = [group('web', {}, { catalogue })];
const plain = { cpu: 1 };
const audited = { cpu: 1, labels: { audited: 'true' } };
const noisy = { cpu: 1, labels: { noisy: 'true' } };

test('a rule still applies where an earlier filter, which depends on order, is skipped', () => {
  const fitsBeside = (other) => {
    const waiting = rawPods('a', 1, { ...noisy, ...near(HOST, 'absent') });
    const { cluster } = new Scene()
      .add(...waiting)
      .foreign('x', { pods: [other] })
      .world();
    const simulation = Simulation.of(cluster);
    return simulation.fitsIgnoringOrder(cluster.pods[0], simulation.nodeOf(cluster.pods[1]));
  };
  expect(fitsBeside(plain)).toBe(true);
  expect(fitsBeside(noisy)).toBe(false);
});

describe('purchases', () => {
  test('buy the size that a rule about nodes allows', () => {
    expect(sizes(plan(rawPods('a', 1, plain), { groups }))).toEqual(['small']);
    expect(sizes(plan(rawPods('a', 1, audited), { groups }))).toEqual(['large']);
  });

  test('pack around the rule, for pods that differ in nothing else', () => {
    const pods = [...rawPods('a', 1, audited), ...rawPods('b', 9, plain)];
    const result = plan(pods, { groups });
    expect(result).toMatchObject({ monthlyCost: 100, unschedulable: [] });
    const launch = result.launch.find((each) => each.pods.some(({ name }) => name === 'a-0'));
    expect(launch.offering.id).toBe('large');
  });

  test('do not count on a node that the rule forbids', () => {
    const scene = new Scene().foreign('x');
    expect(plan([...scene.objects, ...rawPods('a', 1, plain)], { groups }).launch).toEqual([]);
    expect(sizes(plan([...scene.objects, ...rawPods('a', 1, audited)], { groups }))).toEqual([
      'large',
    ]);
  });

  test('name the rule when no size passes it', () => {
    expect(plan(rawPods('a', 1, audited)).unschedulable).toMatchObject([
      {
        code: 'Unsupported',
        reason: 'kube-system/web has no new machine that it fits (NotCertified)',
      },
    ]);
  });

  test('obey a rule between pods that the packer knows nothing of', () => {
    const pods = rawPods('a', 20, noisy);
    const { launch, unschedulable } = plan(pods, { groups });
    expect(launch.map((each) => each.pods.length)).toEqual(Array(20).fill(1));
    expect(unschedulable).toEqual([]);
  });
});

describe('removals', () => {
  const beside = (pod, other) =>
    new Scene({ costOptimization: { enabled: false } })
      .node('a', { pods: [pod] })
      .foreign('x', other);

  test('keep a node whose pods the rules allow nowhere else', () => {
    expect(beside(audited, { node: certified }).plan().steps).toEqual(['Underused a']);
    expect(beside(audited, {}).plan().verdict('a').code).toBe('NoRoom');
    expect(beside(noisy, { pods: [plain] }).plan().steps).toEqual(['Underused a']);
    expect(
      beside(noisy, { pods: [noisy] })
        .plan()
        .verdict('a').code,
    ).toBe('NoRoom');
  });

  test('consolidate only onto a size that the rules allow', () => {
    const stepsFor = (pod) =>
      new Scene({}, { catalogue }).node('a', { pods: [pod], node: certified }).plan().steps;
    expect(stepsFor(plain)).toEqual(['Consolidated a -> small']);
    expect(stepsFor(audited)).toEqual([]);
  });
});

describe('a drain', () => {
  const drainBeside = (pod, other) =>
    new Scene()
      .node('a', { pods: [pod], machine: leaving('Underused') })
      .foreign('x', other)
      .drain('a');

  test('evicts only pods that the rules allow on another node', () => {
    expect(drainBeside(audited, { node: certified })).toMatchObject({ evict: ['a-0'] });
    expect(drainBeside(audited, {})).toMatchObject({ kind: 'abort' });
    expect(drainBeside(noisy, { pods: [plain] })).toMatchObject({ evict: ['a-0'] });
    expect(drainBeside(noisy, { pods: [noisy] })).toMatchObject({ kind: 'abort' });
  });
});
