import { adoptedPoolsOf, remembering } from '../../../core/migration/adopted-pools.js';
import { outlookOf, planAdoption, whyNotBought } from '../../../core/migration/adoption-plan.js';
import { idlePodsOf } from '../../../core/migration/idle-workloads.js';
import { FAMILY, PER_ZONE, pool, POOL_LABEL, scene } from '../../support/adoption.js';
import { rawDaemonSet, rawPod } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const ONLY_E2 = { requirements: [{ key: FAMILY, operator: 'In', values: ['e2'] }] };
const plan = ({ candidates, world }, pools = ['old'], nodes = []) =>
  planAdoption({ nodes, pools }, candidates, world);
const adopted = ({ adoptions }) => adoptions.map(({ spec }) => spec.nodeName);
const fates = (given) => Object.fromEntries(outlookOf(plan(given), given.world).nodes);
const on = (nodeName, options = {}) =>
  rawPod(`web-${nodeName}`, { nodeName, cpu: '1', ...options });

test("a pool's Ready nodes get records at its price, and other pools are left alone", () => {
  const result = plan(scene([pool('old', { size: 3 }), pool('other')], { down: ['old-2'] }));
  expect(adopted(result)).toEqual(['old-0', 'old-1']);
  expect(result.skipped).toEqual([expect.stringContaining('old-2 is not Ready')]);
  expect(result.adoptions[0].spec).toMatchObject({
    instanceType: 'old',
    gke: { cluster: 'c' },
    grant: { zone: 'a', monthlyPrice: 80, machineType: 'n2-standard-8' },
  });
  expect(adoptedPoolsOf(result.group.spec)).toEqual([{ name: 'old', autoscaling: PER_ZONE }]);
});

test('a group that can buy nothing while GKE autoscales its one pool may adopt that pool', () => {
  const given = scene([pool('old')], { gke: { nodePools: ['old'] } });
  expect(given.group.problem.reason).toBe('AutoscaledByGke');
  expect(adopted(plan(given))).toHaveLength(2);
});

test('a second run adopts what is left, and keeps the settings that the first one remembered', () => {
  const gke = { adoptedPools: [{ name: 'old', autoscaling: PER_ZONE }] };
  const given = scene([pool('old', { autoscaling: undefined })], { gke });
  given.candidates.records.push(record('web-1', { phase: 'Ready', hostname: 'old-0' }));
  expect(adopted(plan(given))).toEqual(['old-1']);
  expect(adoptedPoolsOf(plan(given).group.spec)).toEqual(gke.adoptedPools);

  const changed = pool('old', { autoscaling: { maxNodeCount: 9 } });
  expect(adoptedPoolsOf(remembering(given.group.spec, [changed]))).toEqual([
    { name: 'old', autoscaling: { maxNodeCount: 9 } },
  ]);
});

test('no node is taken from a pool that the user has not named', () => {
  const given = scene([pool('old'), pool('fixed', { autoscaling: undefined })]);
  expect(adopted(plan(given, [], 'all'))).toEqual([]);
  expect(plan(given, [], 'all').otherPools).toEqual(['old', 'fixed']);
  expect(() => plan(given, [], ['old-0'])).toThrow('pass --pool old');
  expect(() => plan(given, [], ['fixed-0'])).toThrow('pass --pool fixed');
});

test('an instance that another record has asked for is not adopted', () => {
  const given = scene([pool('old')]);
  const request = { name: 'old-0', outcome: 'Accepted' };
  given.candidates.records.push(
    record('db-1', { spec: { nodeGroupName: 'db' }, phase: 'Provisioning', request }),
  );
  expect(adopted(plan(given))).toEqual(['old-1']);
});

test.each([
  [{}, false, undefined],
  [{}, true, 'it is Spot, which takes spotConfig.enabled: true'],
  [{ spec: { spotConfig: { enabled: true } } }, true, undefined],
  [{ spec: ONLY_E2 }, false, 'the requirements rule it out'],
  [{ gke: { nodePools: ['small'] } }, false, 'it is not in gke.nodePools'],
])('why a group with %j buys no node of an adopted pool (Spot: %s): %s', (fields, spot, cause) => {
  const old = pool('old');
  old.offerings[0].spot = spot;
  expect(whyNotBought(plan(scene([old], fields)).group, old)).toBe(cause);
});

describe('nothing is adopted', () => {
  const upgrading = pool('old');
  upgrading.offerings[0].upgrading = true;
  const selecting = [on('old-0', { nodeSelector: { [POOL_LABEL]: 'old' } })];
  const taints = [{ key: 'team', value: 'a', effect: 'NoSchedule' }];
  const dns = [rawPod('dns-0', { namespace: 'kube-system', nodeName: 'old-0' })];
  const daemonSets = [rawDaemonSet('agent', { nodeSelector: { [FAMILY]: 'n2' } })];

  test.each([
    ['from an unknown pool', scene([pool('new')]), 'no pool old. It has: new'],
    ['at no price', scene([pool('old', { offerings: [], problem: 'No price.' })]), 'No price.'],
    ['during an upgrade', scene([upgrading]), 'being upgraded'],
    ['above maxNodes', scene([pool('old')], { spec: { maxNodes: 1 } }), 'above its maxNodes'],
    [
      'if pods need a pool that the requirements rule out',
      scene([pool('old')], { spec: ONLY_E2, pods: selecting }),
      'No autoscaler could add a node for default/web-old-0',
    ],
    [
      'if pods need a pool of a fixed size, which the group could shrink and never grow',
      scene([pool('old', { autoscaling: undefined })], { spec: ONLY_E2, pods: selecting }),
      'would not buy from old, since the requirements rule it out',
    ],
    [
      "if the group's taints leave system pods nowhere to go",
      scene([pool('old')], { spec: { taints }, pods: dns }),
      'No autoscaler could add a node for kube-system/dns-0',
    ],
    [
      "if the group's labels would stop a DaemonSet's pods",
      scene([pool('old')], { spec: { labels: { [FAMILY]: 'x' } }, daemonSets }),
      'would stop the DaemonSet default/agent',
    ],
  ])('%s', (_, given, cause) => {
    expect(() => plan(given)).toThrow(cause);
  });

  const template = { spec: { nodeSelector: { [POOL_LABEL]: 'old' }, containers: [{}] } };
  const planWith = (fields, kind, spec) => {
    const { candidates, world } = scene([pool('old')], fields);
    const workload = { kind, metadata: { namespace: 'shop', name: 'report' }, spec };
    const idlePods = idlePodsOf([workload], [], world);
    return planAdoption({ nodes: [], pools: ['old'] }, candidates, world, idlePods);
  };

  test.each([
    ['CronJob', { jobTemplate: { spec: { template } } }],
    ['Job', { suspend: true, template }],
    ['Deployment', { replicas: 0, template }],
  ])('if a %s that has no pod now will need a pool that is ruled out', (kind, spec) => {
    expect(() => planWith({ spec: ONLY_E2 }, kind, spec)).toThrow('a node for shop/report any');
    expect(adopted(planWith({}, kind, spec))).toHaveLength(2);
  });

  test('but a Job that has ended is no obstacle', () => {
    expect(adopted(planWith({ spec: ONLY_E2 }, 'Job', { template }))).toHaveLength(2);
  });

  test('from a pool that another group has adopted', () => {
    const given = scene([pool('old', { autoscaling: undefined })]);
    const spec = remembering(given.group.spec, given.pools);
    given.world.fleet.groups.push({ ...given.group, key: 'default/db', spec });
    expect(() => plan(given)).toThrow('adopted by default/db');
  });

  test('unless those pods keep an autoscaler, whether ours or that of a pool that stays with GKE', () => {
    expect(adopted(plan(scene([pool('old')], { pods: selecting })))).toHaveLength(2);
    const beside = scene([pool('old'), pool('system')], { spec: { taints }, pods: dns });
    expect(adopted(plan(beside))).toHaveLength(2);
  });
});

describe('the preview says what will become of each node', () => {
  test('one that is well used stays, and an empty one goes', () => {
    expect(fates(scene([pool('old')], { pods: [on('old-0', { cpu: '7' })] }))).toEqual({
      'old-0': expect.stringMatching(/^Stays/),
      'old-1': 'Removed to save money: it runs no workload',
    });
  });

  test('one that is too large is replaced to save money, even in a group that is paused for now', () => {
    const given = scene([pool('old', { size: 1 })], {
      pods: [on('old-0')],
      spec: { paused: true },
    });
    expect(fates(given)['old-0']).toMatch(/^Replaced to save money: size small/);
    expect(outlookOf(plan(given), given.world).monthlyChange).toBe(-60);
  });

  test('one that saves nothing is replaced only if the requirements rule it out', () => {
    const pools = [pool('old', { size: 1, cpu: 2 })];
    expect(fates(scene(pools, { pods: [on('old-0')] }))['old-0']).toMatch(/^Stays/);
    expect(fates(scene(pools, { pods: [on('old-0')], spec: ONLY_E2 }))['old-0']).toMatch(
      /^Replaced by the group's rules: it does not meet the requirement .*machine-family/,
    );
  });

  test('a roll that was asked for earlier replaces none', () => {
    const given = scene([pool('old', { size: 1, cpu: 2 })], { pods: [on('old-0')] });
    given.group.resource.status = { rollout: { requestedAt: ago(60) } };
    expect(fates(given)['old-0']).toMatch(/^Stays: it is not underused/);
  });

  test("a local volume keeps a node for a user's pod, and not for one of GKE's own", () => {
    const volumes = [{ name: 'certs', hostPath: { path: '/etc/ssl/certs' } }];
    const fate = (annotations) =>
      fates(scene([pool('old', { size: 1 })], { pods: [on('old-0', { volumes, annotations })] }))[
        'old-0'
      ];
    expect(fate({})).toMatch(/^Stays: .*local volume certs/);
    expect(fate({ 'components.gke.io/component-name': 'event-exporter' })).toMatch(/^Replaced/);
  });
});
