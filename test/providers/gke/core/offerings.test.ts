import { parseDocuments } from '../../../../adapters/files/parse.js';
import { toJson } from '../../../../cli/offerings/output.js';
import { allowedOfferings } from '../../../../core/fleet/group.js';
import { predictAllocatable } from '../../../../providers/gke/core/allocatable.js';
import { parseKubeEnv } from '../../../../providers/gke/core/kube-env.js';
import { toCatalogue } from '../../../../providers/gke/core/offerings.js';
import { builtInPrices } from '../../../../providers/gke/core/prices/built-in.js';
import { ineffectiveFields } from '../../../../core/groups/ineffective-fields.js';
import { resolveGroup } from '../../../../core/groups/resolve.js';
import { toOfferings } from '../../../../core/manifests/offerings.js';
import { toWorld } from '../../../../core/manifests/world.js';
import { planPurchases } from '../../../../core/scale-up/plan-purchases.js';
import { driftIn } from '../../../../core/scale-down/drift.js';
import { grant, sizes } from '../../../core/scale-up/support.js';
import { machine, NOW, rawPods } from '../../../support/builders.js';
import { nodeGroup } from '../../../support/records.js';

const type = (name, guestCpus, gib, fields = {}) => ({
  ...{ name, guestCpus, memoryMb: gib * 1024, accelerators: [] },
  isSharedCpu: /^e2-(small|medium)/.test(name),
  ...fields,
});
const pool = (name, { config = {}, ...fields } = {}) => ({
  name,
  status: 'RUNNING',
  version: '1.34.1-gke.200',
  autoscaling: { enabled: false },
  instanceGroupUrls: ['a', 'b'].map(
    (z) => `projects/p/zones/us-east1-${z}/instanceGroupManagers/g`,
  ),
  config: {
    ...{ machineType: 'e2-standard-4', imageType: 'COS_CONTAINERD', diskSizeGb: 100 },
    ...{ labels: {}, taints: [], accelerators: [], ...config },
  },
  ...fields,
});
const E2 = type('e2-standard-4', 4, 16);
const ARM = type('t2a-standard-4', 4, 16, { architecture: 'ARM64' });

const LOCATION = { project: 'p', cluster: 'c', location: 'us-east1' };
const offeringOf = (one, machineType, { features = {}, kubeEnv = undefined } = {}) => {
  const kubeEnvs = new Map(kubeEnv ? [[one.name, parseKubeEnv(kubeEnv)]] : []);
  const gke = { nodePools: [], prices: { nodePools: { [one.name]: 1 } } };
  const pools = [{ ...one, config: { ...one.config, machineType: machineType.name } }];
  return toCatalogue(gke, {
    location: LOCATION,
    pools,
    machineTypes: [machineType],
    features,
    kubeEnvs,
    prices: [],
  }).offerings[0];
};

function resolved(pools, { nodePools = pools.map(({ name }) => name), prices, ...spec } = {}) {
  const gke = { project: 'p', cluster: 'c', nodePools, prices };
  const catalogue = toCatalogue(gke, {
    location: LOCATION,
    pools,
    machineTypes: [E2, ARM, type('new-4', 4, 16)],
    features: {},
    kubeEnvs: new Map(),
    prices: builtInPrices('us-east1'),
  });
  const defaultSizes = { kubeSizeID: 7 };
  return resolveGroup(nodeGroup({ gke, ...spec }), { catalogue, defaultSizes, stopped: false });
}
const condition = (group, type) => ineffectiveFields(group).find((each) => each.type === type);

test.each([
  [type('e2-small', 2, 2), 940, 1376],
  [type('e2-medium', 2, 4), 940, 2817],
  [type('e2-standard-2', 2, 8), 1930, 6042],
  [type('n1-standard-4', 4, 15), 3920, 12_377],
  [type('n2-standard-8', 8, 32), 7910, 28_412],
])("allocatable follows GKE's rules: %#", (machineType, cpu, memory) => {
  const allocatable = predictAllocatable(pool('a'), machineType);
  expect(allocatable.cpu).toBe(`${cpu}m`);
  expect(Math.abs(parseInt(allocatable.memory) - memory)).toBeLessThanOrEqual(1);
});

test('more than 110 pods a node cost CPU', () => {
  const dense = pool('a', { maxPodsConstraint: { maxPodsPerNode: '256' } });
  expect(predictAllocatable(dense, E2)).toMatchObject({ cpu: '3520m', pods: '256' });
});

test.each([
  ['1.36.3-gke.1', 'COS_CONTAINERD', 58_645],
  ['1.37.0-gke.1', 'COS_CONTAINERD', 62_067],
  ['1.37.0-gke.1', 'UBUNTU_CONTAINERD', 61_867],
  ['1.37.0-gke.1', 'WINDOWS_LTSC_CONTAINERD', 58_645],
])('a 64 GiB node of %s with %s has %iMi for pods', (version, imageType, memory) => {
  const large = type('n2-standard-16', 16, 64);
  const { allocatable } = offeringOf(pool('a', { version, config: { imageType } }), large);
  expect(allocatable.memory).toBe(`${memory}Mi`);
});

test('what the instance template states outweighs every prediction', () => {
  const kubeEnv =
    'kube_reserved=cpu=500m,memory=1Gi,ephemeral-storage=10Gi;evictionHard=memory.available=200Mi;' +
    'node_labels=example.gke.io/new=true;node_taints=example.gke.io/new=true:NoSchedule';
  const features = { calico: true };
  const [stated, predicted] = [kubeEnv, undefined].map((kubeEnv) =>
    offeringOf(pool('a'), ARM, { features, kubeEnv }),
  );
  expect(stated.allocatable).toMatchObject({ cpu: '3400m', memory: '14795Mi', pods: '109' });
  expect(stated.taints).toEqual([
    { key: 'example.gke.io/new', value: 'true', effect: 'NoSchedule' },
  ]);
  const keys = ['example.gke.io/new', 'projectcalico.org/ds-ready'];
  expect([stated, predicted].map(({ labels }) => keys.map((key) => labels[key]))).toEqual([
    ['true', undefined],
    [undefined, 'true'],
  ]);
  expect(stated.template).toBe(predicted.template);
});

test("a pool's template is the one under which the last release stored what it learned", () => {
  expect(offeringOf(pool('a'), E2).template).toBe('a094c55204a300');
});

test('Dataplane V2 runs no kube-proxy', () => {
  const cpu = (dataplaneV2) =>
    offeringOf(pool('a'), E2, { features: { dataplaneV2 } }).allocatable.cpu;
  expect([cpu(false), cpu(true)]).toEqual(['3820m', '3920m']);
});

const TPU = type('ct5lp-hightpu-4t', 112, 192, {
  accelerators: [{ guestAcceleratorType: 'ct5lp', guestAcceleratorCount: 4 }],
});
test.each([
  ['node.kubernetes.io/os=windows', E2, { imageType: 'WINDOWS_LTSC_CONTAINERD' }],
  ['sandbox.gke.io/runtime=gvisor', E2, { sandboxConfig: { type: 'GVISOR' } }],
  ['google.com/tpu=present', TPU, {}],
  ['kubernetes.io/arch=arm64', ARM, { taintConfig: { architectureTaintBehavior: 'ARM' } }],
  ['', ARM, { taintConfig: { architectureTaintBehavior: 'NONE' } }],
])("GKE's own taint is predicted: %s", (taint, machineType, config) => {
  const { taints } = offeringOf(pool('a', { config }), machineType);
  expect(taints.map(({ key, value }) => `${key}=${value}`).join()).toBe(taint);
});

test('a TPU node is not expected to advertise GPUs', () => {
  const { allocatable } = offeringOf(pool('a'), TPU);
  expect([allocatable['google.com/tpu'], allocatable['nvidia.com/gpu']]).toEqual(['4', undefined]);
});

test.each([
  ['AutoscaledByGke', pool('b', { autoscaling: { enabled: true } })],
  ['PoolNotReady', pool('b', { status: 'STOPPING' })],
  ['PoolNotFound', pool('other')],
  ['PriceUnknown', pool('b', { config: { machineType: 'new-4' } })],
  ['MachineTypeUnknown', pool('b', { config: { machineType: 'x9' } })],
])('%s is a condition, which halts only a group that has no other pool', (reason, troubled) => {
  const partly = resolved([pool('a'), troubled], { nodePools: ['a', 'b'] });
  expect(condition(partly, 'OfferingsUnavailable')).toMatchObject({ holds: true, reason });
  expect([partly.halted, condition(partly, 'FieldsIgnored').holds]).toEqual([undefined, false]);
  expect(partly.catalogue.filter(({ id }) => id === 'b')).toEqual([]);
  expect(driftIn(partly)(machine('m', { offering: 'b' }))).toBeUndefined();

  const wholly = resolved([troubled], { nodePools: ['b'] });
  expect([wholly.problem.reason, wholly.halted.code]).toEqual([reason, 'Broken']);
});

test('a price from the user puts a pool on sale in each of its zones, with its Arm taint', () => {
  const arm = pool('a', { config: { machineType: ARM.name } });
  const taints = [{ key: 'kubernetes.io/arch', value: 'arm64', effect: 'NoSchedule' }];
  expect(resolved([arm], { prices: { nodePools: { a: 90 } } }).catalogue).toMatchObject([
    { id: 'a', zone: 'us-east1-a', monthlyPrice: 90, taints },
    { id: 'a', zone: 'us-east1-b', monthlyPrice: 90, taints },
  ]);
});

test('a machine in a pool that the group no longer names has drifted', () => {
  const drift = driftIn(resolved([pool('a'), pool('b')], { nodePools: ['a'] }));
  expect(drift(machine('m', { offering: 'a' }))).toBeUndefined();
  expect(drift(machine('m', { offering: 'b' }))).toMatch(/no longer allowed/);
});

test.each([
  ['is behind its pool', 'RUNNING', 'v1.34.1-gke.90', 'v1.34.1-gke.90', true],
  ['GKE is upgrading', 'RECONCILING', 'v1.33.0-gke.1', 'v1.33.0-gke.1', false],
  ['GKE has upgraded', 'RUNNING', 'v1.33.0-gke.1', 'v1.34.1-gke.200', false],
  ['is ahead of an old reading', 'RUNNING', 'v1.33.0-gke.1', 'v1.35.0-gke.1', false],
  ["came older than its pool's version", 'RUNNING', 'v1.34.1-gke.200', 'v1.33.0-gke.1', false],
])('whether a node that %s is rolled', (_, status, version, kubeletVersion, rolled) => {
  const drift = driftIn(resolved([pool('a', { status })]));
  const node = machine('m', { offering: 'a', kubeletVersion, grant: grant({ version }) });
  expect(drift(node) !== undefined).toBe(rolled);
});

test("kubernetesVersion is compared with the pools'", () => {
  const ignored = (kubernetesVersion) =>
    condition(resolved([pool('a')], { kubernetesVersion }), 'VersionIgnored');
  expect(ignored('v1.34.1').holds).toBe(false);
  expect(ignored('v1.35.0').message).toMatch(/GKE decides .* \(v1.34.1-gke.200\)/);
});

const spot = pool('s', { config: { spot: true } });
test.each([
  [[pool('a'), spot], { maxSpotPercentage: 50 }, undefined],
  [[pool('a')], { enabled: true }, 'spotConfig (the group has no spot'],
  [[spot], { maxSpotPercentage: 50 }, 'maxSpotPercentage (the group has only spot'],
  [[pool('a'), spot], { enabled: false }, 'the spot size "s"'],
  [[pool('a'), spot], { allowedInterruptionRate: 5 }, 'spotConfig.allowedInterruptionRate'],
])('a part of spotConfig with no effect is named: %#', (pools, spotConfig, words) => {
  const { message } = condition(resolved(pools, { spotConfig }), 'FieldsIgnored');
  expect(message).toEqual(words && expect.stringContaining(words));
});

describe('Spot', () => {
  const other = pool('t', { config: { preemptible: true } });
  const off = (one) => ({ ...one, status: 'STOPPING' });
  const bought = (group) => [...new Set(allowedOfferings(group).map(({ id }) => id))].join();

  test.each([
    ['named beside on demand', [spot, pool('a')], {}, 'a'],
    ['named first, with no mixing', [spot, pool('a')], { allowMixedInstances: false }, 'a'],
    ['preferred', [spot, pool('a')], { preferredInstanceType: 's' }, 'a'],
    ['named beside a pool that is unavailable', [spot, off(pool('a'))], {}, ''],
    ['named beside a pool that is not found', [spot], { nodePools: ['s', 'a'] }, ''],
  ])('is not asked for by being %s, and a condition says so', (_, pools, spec, ids) => {
    const group = resolved(pools, spec);
    expect(bought(group)).toBe(ids);
    expect(condition(group, 'FieldsIgnored').message).toMatch(/Spot pool "s" .*spotConfig.enabled/);
  });

  test.each([
    ['spotConfig', [spot, pool('a')], { spotConfig: {} }, 's,a'],
    ['naming nothing else', [spot, other, pool('a')], { nodePools: ['s', 't'] }, 's,t'],
    ['naming nothing else, while one pool is unavailable', [spot, off(other)], {}, 's'],
  ])('is asked for by %s', (_, pools, spec, ids) => {
    const group = resolved(pools, spec);
    expect([bought(group), condition(group, 'FieldsIgnored').holds]).toEqual([ids, false]);
  });

  test.each([
    [{}, []],
    [{ allowMixedInstances: false }, []],
    [{ spotConfig: { enabled: false } }, ['s']],
  ])('under %j, the running machines that have drifted are %j', (spec, drifted) => {
    const drift = driftIn(resolved([spot, pool('a')], spec));
    expect(['s', 'a'].filter((offering) => drift(machine('m', { offering })))).toEqual(drifted);
  });
});

test("a plan from files keeps to the group's pools, as `offerings -o json` printed them", () => {
  const { catalogue, resource } = resolved([pool('other'), pool('a'), spot], {
    nodePools: ['a', 's'],
  });
  const printed = toJson(catalogue.map((offering) => ({ offering })));
  const nodeSelector = { 'node.kubernetes.io/instance-type': E2.name };
  const pods = rawPods('web', 5, { cpu: 3, nodeSelector });
  const files = JSON.stringify({
    kind: 'List',
    items: [{ ...resource, spec: { ...resource.spec, spotConfig: {} } }, ...pods],
  });
  const world = toWorld({
    documents: parseDocuments(files, 'in.json'),
    offerings: toOfferings(parseDocuments(printed, 'offerings.json')),
    now: NOW,
  });
  expect(allowedOfferings(world.fleet.groups[0]).map(({ id }) => id)).toEqual(['a', 'a', 's', 's']);
  expect(sizes(planPurchases({ ...world, now: NOW }))).toEqual(['a', 's', 's', 's', 's']);
});
