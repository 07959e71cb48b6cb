import { view } from '../../../activities/nodes/machine/status.js';
import { withDefaults } from '../../../core/config/defaults.js';
import { proposeGroups, roomForGroups } from '../../../core/config/dynamic-groups.js';
import { fleetRules } from '../../../core/config/policy.js';
import { configStatus } from '../../../core/config/status.js';
import { toWorld } from '../../../core/manifests/world.js';
import { NO_INHERITANCE } from '../../../core/migration/inheritance.js';
import { paced } from '../../../core/scale-up/pace.js';
import { nodeGroupSpec } from '../../../core/api/node-group.js';
import { group, machine, NOW, rawNode, rawPod, rawPods } from '../../support/builders.js';
import { goConfig } from '../../support/go-cluster.js';
import { ago, nodeGroup, record } from '../../support/records.js';
import { plan, worldOf } from '../scale-up/support.js';
import { leaving, Scene } from '../scale-down/scene.js';

const BOUNDS = { minNodes: 0, maxNodes: 3 };
const policyOf = (config) => ({ requireManagedLabel: false, inheritance: NO_INHERITANCE, config });
const rules = (globalSettings) =>
  fleetRules(policyOf({ metadata: { name: 'default' }, spec: { globalSettings } }), {});

describe('defaults', () => {
  const filled = (spec, defaults, global = {}) =>
    withDefaults({ ...BOUNDS, ...spec }, { defaults, global });

  test('fill gaps, and never overwrite a false, a 0 or an empty list', () => {
    const own = { scaleDownPolicy: { enabled: false, cooldownSeconds: 0 }, taints: [] };
    const defaults = {
      minNodes: 2,
      scaleDownPolicy: { enabled: true, cooldownSeconds: 60, cpuThreshold: 30 },
      taints: [{ key: 'a', effect: 'NoSchedule' }],
    };
    expect(filled(own, defaults)).toEqual({
      ...BOUNDS,
      scaleDownPolicy: { enabled: false, cooldownSeconds: 0, cpuThreshold: 30 },
      taints: [],
    });
  });

  test('give a size only to a VPSie group that names none', () => {
    expect(filled({}, { kubeSizeID: 2 }).kubeSizeID).toBe(2);
    expect(filled({}, { kubeSizeID: 0 })).toEqual(BOUNDS);
    expect(filled({ offeringIDs: ['1'] }, { kubeSizeID: 2 }).kubeSizeID).toBeUndefined();
    expect(filled({ gke: { nodePools: ['a'] } }, { kubeSizeID: 2 }).kubeSizeID).toBeUndefined();
  });

  test('from globalSettings come last, and always make a valid spec', () => {
    const global = {
      scaleDownCooldownSeconds: 9000,
      podEvictionTimeoutSeconds: 120,
      enableRebalancing: false,
    };
    expect(
      nodeGroupSpec.parse(filled({}, { costOptimization: { enabled: true } }, global)),
    ).toEqual({
      ...BOUNDS,
      scaleDownPolicy: { cooldownSeconds: 3600 },
      costOptimization: { enabled: true },
      disruption: { drain: { timeout: '120s' } },
    });
  });
});

describe('globalSettings', () => {
  const pods = rawPods('web', 4, { cpu: 7 });

  test('maxClusterWorkers counts every node but the control plane, and 0 is no cap', () => {
    const master = rawNode('master', { labels: { 'node-role.kubernetes.io/control-plane': '' } });
    const objects = [master, rawNode('theirs'), ...pods];
    expect(plan(objects, rules({ maxClusterWorkers: 3 })).launch).toHaveLength(2);
    expect(plan(objects, rules({ maxClusterWorkers: 0 })).launch).toHaveLength(4);
  });

  test('maxConcurrentScaleUps counts the machines on their way', () => {
    const machines = [machine('a', { state: 'arriving' })];
    const world = worldOf([], { machines, ...rules({ maxConcurrentScaleUps: 3 }) });
    expect(paced(plan(pods).launch, world).launch).toHaveLength(2);
  });

  test("scaleUpCooldownSeconds holds a group's next round", () => {
    const groups = [group('web', {}, { status: { lastScaleUpTime: ago(10) } })];
    const at = (now) =>
      paced(
        plan(pods).launch,
        worldOf([], { groups, now, ...rules({ scaleUpCooldownSeconds: 60 }) }),
      );
    expect(at(NOW)).toEqual({ launch: [], recheckAt: NOW + 50_000 });
    expect(at(NOW + 50_000).launch).toHaveLength(4);
  });

  test('unschedulablePodGracePeriodSeconds holds the purchase for a young pod', () => {
    const young = [rawPod('web-0', { metadata: { creationTimestamp: ago(10) } })];
    const grace = rules({ unschedulablePodGracePeriodSeconds: 30 });
    expect(plan(young, grace)).toMatchObject({ launch: [], recheckAt: NOW + 20_000 });
    expect(plan(young, { ...grace, now: NOW + 20_000 }).launch).toHaveLength(1);
  });

  test("nodeReadyTimeoutSeconds sets a joining machine's deadline", async () => {
    const policy = { current: policyOf(goConfig({ nodeReadyTimeoutSeconds: 90 })) };
    const joining = record('a', { phase: 'Joining', provisionedAt: ago(0) });
    const { deadline } = await view({ policy, timings: { joinTimeout: 900_000 } }, joining);
    expect(deadline).toBe(NOW + 90_000);
  });

  test('maxConcurrentScaleDowns counts the machines that are leaving', () => {
    const scene = new Scene()
      .node('a')
      .node('b')
      .node('c', { machine: leaving('Empty') });
    expect(scene.plan().steps).toHaveLength(2);
    Object.assign(scene.fleet, rules({ maxConcurrentScaleDowns: 2 }));
    expect(scene.plan().steps).toHaveLength(1);
  });
});

describe('dynamic groups', () => {
  const propose = (pods, groups = [], existing = []) =>
    proposeGroups(plan(pods, { groups }).unschedulable, existing, {});
  const picky = rawPods('batch', 2, { nodeSelector: { pool: 'batch' } });

  test("take a pod's own selector and tolerations, but none of the system's", () => {
    const nodeSelector = {
      pool: 'a',
      'kubernetes.io/os': 'linux',
      'node-role.kubernetes.io/x': '',
    };
    const tolerations = [
      { key: 'gpu', operator: 'Exists' },
      { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' },
      { operator: 'Exists' },
    ];
    const [{ metadata, spec }] = propose([rawPod('a', { nodeSelector, tolerations })]);
    expect([metadata.namespace, spec.minNodes, spec.maxNodes]).toEqual(['kube-system', 1, 10]);
    expect([spec.labels, spec.taints]).toEqual([
      { pool: 'a' },
      [{ key: 'gpu', effect: 'NoSchedule' }],
    ]);
  });

  test('take no taint that would evict the pod when its toleration runs out', () => {
    const tolerations = [
      { key: 'a', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 9 },
    ];
    expect(propose([rawPod('a', { tolerations })])[0].spec.taints).toBeUndefined();
  });

  test('are made once for like pods, and are limited in number', () => {
    const made = propose(picky, [group()]);
    expect(made).toHaveLength(1);
    expect(propose(picky, [group()], made)).toEqual([]);
    expect(roomForGroups([...made, nodeGroup()])).toBe(19);
  });

  test('are no way round a group that suits and is paused or too small', () => {
    const labels = { pool: 'batch' };
    const halted = { code: 'Paused', reason: 'is paused' };
    expect(propose(picky, [group('batch', { labels }, { halted })])).toEqual([]);
    expect(propose([rawPod('big', { cpu: 64 })], [group()])).toEqual([]);
  });
});

test("a config's status stays the same while the config does", () => {
  const config = goConfig();
  const status = configStatus(config, policyOf(config), NOW);
  expect(configStatus({ ...config, status }, policyOf(config), NOW + 60_000)).toEqual(status);
});

test('a default spotConfig, which no group gets, is named as ignored', () => {
  const spec = { nodeGroupDefaults: { spotConfig: { enabled: false } } };
  const config = { metadata: { name: 'default' }, spec };
  expect(configStatus(config, policyOf(config), NOW).conditions).toMatchObject([
    { type: 'FieldsIgnored', message: 'No effect: nodeGroupDefaults.spotConfig.' },
  ]);
});

test('a plan from files applies the config among them', () => {
  const objects = [goConfig({}, { labels: { team: 'ops' } }), nodeGroup()];
  const documents = objects.map((value) => ({ value, placeOf: () => 'file' }));
  const { fleet } = toWorld({ documents, offerings: [], now: NOW });
  expect([fleet.limits.workers, fleet.groups[0].spec.labels]).toEqual([10, { team: 'ops' }]);
});
